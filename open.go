package erc

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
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

// anyKind tells open to accept a model of any kind.
const anyKind = ""

// Open loads a model folder, without the network. Import the package of the model's
// kind, such as mplp, to register it.
func Open(ctx context.Context, dir string, options ...Option) (*Model, error) {
	return OpenKind(ctx, anyKind, dir, options...)
}

// OpenFS is [Open] for a model folder at the root of files.
func OpenFS(ctx context.Context, files fs.FS, options ...Option) (*Model, error) {
	return open(ctx, anyKind, files, options)
}

// OpenKind is [Open] for a folder that must hold the named kind of model.
func OpenKind(ctx context.Context, kind, dir string, options ...Option) (*Model, error) {
	m, err := open(ctx, kind, os.DirFS(dir), options)
	if err != nil {
		return nil, fmt.Errorf("open model %s: %w", dir, err)
	}
	return m, nil
}

// OpenAs is [Open] for a kind whose classifier has methods of its own, such as
// *ngram.Model. It returns that classifier in place of the handle.
func OpenAs[T Classifier](ctx context.Context, dir string, options ...Option) (T, error) {
	var none T
	m, err := Open(ctx, dir, options...)
	if err != nil {
		return none, err
	}
	typed, ok := m.classifier.(T)
	if !ok {
		err := fmt.Errorf("%s holds a model of kind %s, not a %T", dir, m.info.Kind, none)
		return none, errors.Join(err, m.Close())
	}
	return typed, nil
}

func open(ctx context.Context, wantKind string, files fs.FS, options []Option) (*Model, error) {
	stored, err := readStored(ctx, files)
	if err != nil {
		return nil, err
	}
	info := stored.Info
	if wantKind != anyKind && info.Kind != wantKind {
		return nil, fmt.Errorf("it holds a model of kind %s, not %s", info.Kind, wantKind)
	}
	kind, ok := LookupKind(info.Kind)
	if !ok || kind.Open == nil {
		return nil, fmt.Errorf("unknown kind of model %q: import the package that provides it, or upgrade erc", info.Kind)
	}

	var chosen Options
	for _, option := range options {
		option(&chosen)
	}
	classifier, err := kind.Open(ctx, files, info.clone(), chosen)
	if err != nil {
		return nil, err
	}
	return &Model{
		classifier: classifier,
		stepper:    stepperFor(classifier),
		info:       info,
		digest:     stored.Digest,
		trainedOn:  stored.TrainedOn,
	}, nil
}
