package erc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"

	"github.com/erc/erc/internal/folder"
)

// Options are what the caller of [Open] chose. A nil field leaves the choice to the model.
type Options struct {
	Backend   Backend
	Retriever Retriever
	Evidence  bool
}

// An Option changes how a model opens.
type Option func(*Options)

// WithBackend runs the model on b, in place of the pure-Go one in backend/cpu.
func WithBackend(b Backend) Option { return func(o *Options) { o.Backend = b } }

// WithRetriever searches the model's training utterances with r, in place of the
// retriever that it was trained with.
func WithRetriever(r Retriever) Option { return func(o *Options) { o.Retriever = r } }

// WithEvidence fills in [Prediction.Evidence], which can quote training data.
func WithEvidence() Option { return func(o *Options) { o.Evidence = true } }

// Info is what a model folder says of itself.
type Info struct {
	Kind     string          `json:"kind"`
	Labels   []string        `json:"labels"`
	Seed     uint64          `json:"seed"`
	Metric   string          `json:"metric"`    // what training selected on
	DevScore float64         `json:"dev_score"` // that metric on the dev data
	Settings json.RawMessage `json:"settings"`  // the kind's own
}

// An Opener loads one kind of model from files whose checksums have been verified.
type Opener func(ctx context.Context, files fs.FS, info Info, o Options) (Classifier, error)

var openers sync.Map

// Register teaches [Open] a kind of model. A model's package calls it when it is
// imported, as image formats do.
func Register(kind string, open Opener) { openers.Store(kind, open) }

// A Model is a classifier loaded from a folder.
type Model struct {
	classifier Classifier
	info       Info
	digest     string
	trainedOn  []uint64 // sorted fingerprints
}

// Open loads a model folder, without the network. Import the package of the model's
// kind, such as mplp, to register it.
func Open(ctx context.Context, dir string, options ...Option) (*Model, error) {
	m, err := OpenFS(ctx, os.DirFS(dir), options...)
	if err != nil {
		return nil, fmt.Errorf("open model %s: %w", dir, err)
	}
	return m, nil
}

// OpenAs is [Open] for a folder that must hold a classifier of type T, such as *mplp.Model.
func OpenAs[T Classifier](ctx context.Context, dir string, options ...Option) (typed T, err error) {
	m, err := Open(ctx, dir, options...)
	if err != nil {
		return typed, err
	}
	typed, ok := m.classifier.(T)
	if !ok {
		return typed, errors.Join(fmt.Errorf("%s holds a model of kind %s, not a %T", dir, m.info.Kind, typed), m.Close())
	}
	return typed, nil
}

// OpenFS is [Open] for a model folder at the root of files.
func OpenFS(ctx context.Context, files fs.FS, options ...Option) (*Model, error) {
	var o Options
	for _, option := range options {
		option(&o)
	}
	info, err := folder.Read[Info](ctx, files)
	if err != nil {
		return nil, err
	}
	trainedOn, err := folder.TrainedOn(files)
	digest, digestErr := folder.ManifestDigest(files)
	if err := errors.Join(err, digestErr); err != nil {
		return nil, err
	}
	open, ok := openers.Load(info.Kind)
	if !ok {
		return nil, fmt.Errorf("unknown kind of model %q: import the package that provides it, or upgrade erc", info.Kind)
	}
	c, err := open.(Opener)(ctx, files, info, o)
	if err != nil {
		return nil, err
	}
	return &Model{classifier: c, info: info, digest: digest, trainedOn: trainedOn}, nil
}

// Labels implements [Classifier].
func (m *Model) Labels() []string { return m.classifier.Labels() }

// Classify implements [Classifier].
func (m *Model) Classify(ctx context.Context, c Conversation) ([]Prediction, error) {
	return m.classifier.Classify(ctx, c)
}

// Info returns a copy of the folder's description.
func (m *Model) Info() Info {
	info := m.info
	info.Labels, info.Settings = slices.Clone(info.Labels), slices.Clone(info.Settings)
	return info
}

// Digest names the folder's contents. It changes with any setting, label or weight.
func (m *Model) Digest() string { return m.digest }

// Window returns how many earlier turns can change a prediction: [MaxTurns], unless the
// model is a [Stepper].
func (m *Model) Window() int {
	if s, ok := m.classifier.(Stepper); ok {
		return s.Window()
	}
	return MaxTurns
}

// TrainedOn reports whether a training conversation had c's [Conversation.Fingerprint].
func (m *Model) TrainedOn(c Conversation) bool {
	_, found := slices.BinarySearch(m.trainedOn, c.Fingerprint())
	return found
}

// unwrap reveals the optional interfaces of the classifier inside a Model.
func unwrap(c Classifier) Classifier {
	if m, ok := c.(*Model); ok {
		return m.classifier
	}
	return c
}

// Close frees the model. Later calls fail with [ErrClosed].
func (m *Model) Close() error {
	if c, ok := m.classifier.(io.Closer); ok {
		return c.Close()
	}
	return nil
}
