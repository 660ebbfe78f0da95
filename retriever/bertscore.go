package retriever

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/bertscore"
	"github.com/erc/erc/internal/checkpoint"
	"github.com/erc/erc/internal/nearest"
)

// DefaultEncoder is the Hugging Face name of the usual encoder for [BERTScore].
const DefaultEncoder = "sentence-transformers/paraphrase-MiniLM-L6-v2"

// BERTScore ranks utterances by the F1 of matching each token with its nearest in the
// other text, as the bert-score package does by default. It is an [erc.IndexLoader]: the
// encoder and the corpus's vectors are kept in the model folder.
type BERTScore struct {
	Backend erc.Backend // the model's own if nil

	name    string
	encoder string // its folder
	layer   int
}

const bertScorePrefix = "bertscore("

// NewBERTScore returns a retriever that uses the encoder in a folder, such as a BERT or RoBERTa
// from hub.Fetch. Layer 0 means the one that bert-score picks for an encoder of that name, or else
// the last.
func NewBERTScore(ctx context.Context, encoder string, layer int) (BERTScore, error) {
	r, err := newBERTScore(ctx, encoder, layer)
	if err != nil {
		return BERTScore{}, fmt.Errorf("cannot use %s for BERTScore: %w", encoder, err)
	}
	return r, nil
}

func newBERTScore(ctx context.Context, dir string, layer int) (BERTScore, error) {
	files := os.DirFS(dir)
	name := encoderName(dir)
	if layer == 0 {
		layer = bestLayers[name]
	}
	encoder, err := bertscore.ReadEncoder(files, layer)
	if err != nil {
		return BERTScore{}, err
	}
	base, err := checkpoint.Open(ctx, files)
	if err != nil {
		return BERTScore{}, err
	}
	defer base.Close()
	return BERTScore{
		name:    fmt.Sprintf("%s%s,layer=%d,%.8s)", bertScorePrefix, name, encoder.Layers, base.Digest),
		encoder: dir,
		layer:   encoder.Layers,
	}, nil
}

// encoderName returns a folder's own name or, for a snapshot in Hugging Face's cache, its model's.
func encoderName(dir string) string {
	parent := filepath.Dir(filepath.Clean(dir))
	if filepath.Base(parent) == "snapshots" { // .../models--ORG--NAME/snapshots/COMMIT
		dir = strings.ReplaceAll(filepath.Dir(parent), "--", "/")
	}
	return filepath.Base(dir)
}

// Name has the encoder's name, the layer and a digest of the encoder's files.
func (r BERTScore) Name() string { return cmp.Or(r.name, "bertscore") }

// Index encodes the corpus. The searcher is also an [erc.BatchSearcher], an
// [erc.IndexSaver] and an io.Closer.
func (r BERTScore) Index(ctx context.Context, c erc.Corpus) (erc.Searcher, error) {
	if r.encoder == "" {
		return nil, errors.New("it has no encoder: make it with NewBERTScore")
	}
	index, err := bertscore.New(ctx, r.backend(c), os.DirFS(r.encoder), r.layer, texts(c.Utterances))
	if err != nil {
		return nil, err
	}
	return matcher{Index: index}, nil
}

// LoadIndex implements [erc.IndexLoader].
func (r BERTScore) LoadIndex(ctx context.Context, c erc.Corpus, files fs.FS) (erc.Searcher, error) {
	index, err := bertscore.Load(ctx, r.backend(c), files)
	if err != nil {
		return nil, err
	}
	return matcher{Index: index}, nil
}

func (r BERTScore) backend(c erc.Corpus) erc.Backend {
	if r.Backend != nil {
		return r.Backend
	}
	return c.Backend
}

func texts(utterances []erc.Utterance) []string {
	list := make([]string, len(utterances))
	for i, u := range utterances {
		list[i] = u.Text
	}
	return list
}

// A matcher is BERTScore's searcher.
type matcher struct{ *bertscore.Index }

func (m matcher) Search(ctx context.Context, query erc.Utterance, k int) ([]erc.Hit, error) {
	hits, err := m.SearchAll(ctx, []erc.Utterance{query}, k)
	if err != nil {
		return nil, err
	}
	return hits[0], nil
}

func (m matcher) SearchAll(ctx context.Context, queries []erc.Utterance, k int) ([][]erc.Hit, error) {
	hits := make([][]erc.Hit, len(queries))
	if k < 1 {
		return hits, ctx.Err()
	}
	keepBest := func(query int, f1 []float32) { hits[query] = nearest.Best(f1, k) }
	if err := m.Score(ctx, texts(queries), keepBest); err != nil {
		return nil, err
	}
	return hits, nil
}

func (m matcher) IndexFiles() map[string]func(io.Writer) error { return m.Files }
