package retriever

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/bertscore"
	"github.com/erc/erc/internal/checkpoint"
)

// DefaultEncoder is the Hugging Face name of the usual encoder for [BERTScore].
const DefaultEncoder = "sentence-transformers/paraphrase-MiniLM-L6-v2"

// BERTScore ranks utterances by the F1 of matching each token with its nearest in the
// other text, as the bert-score package does by default. It is an [erc.IndexLoader]: the
// encoder and the corpus's vectors are kept in the model folder.
type BERTScore struct {
	Backend erc.Backend // the model's own if nil

	name, encoder string
	layer         int
}

const bertScoreName = "bertscore("

// NewBERTScore takes the folder of a BERT, RoBERTa or DistilBERT, as hub.Fetch returns.
// Layer 0 means the one that bert-score picks for an encoder of that name, or else the last.
func NewBERTScore(ctx context.Context, encoder string, layer int) (BERTScore, error) {
	files, name := os.DirFS(encoder), encoderName(encoder)
	bert, err := bertscore.ReadEncoder(files, cmp.Or(layer, bestLayers[name]))
	var base *checkpoint.Base
	if err == nil {
		base, err = checkpoint.Open(ctx, files)
	}
	if err != nil {
		return BERTScore{}, fmt.Errorf("cannot use %s for BERTScore: %w", encoder, err)
	}
	name = fmt.Sprintf("%s%s,layer=%d,%.8s)", bertScoreName, name, bert.Layers, base.Digest)
	return BERTScore{name: name, encoder: encoder, layer: bert.Layers}, base.Close()
}

// encoderName reads it from a path in Hugging Face's cache, or takes the folder's own.
func encoderName(dir string) string {
	if parent := filepath.Dir(filepath.Clean(dir)); filepath.Base(parent) == "snapshots" {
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
	return newMatcher(bertscore.New(ctx, r.backend(c), os.DirFS(r.encoder), r.layer, texts(c.Utterances)))
}

// LoadIndex implements [erc.IndexLoader].
func (r BERTScore) LoadIndex(ctx context.Context, c erc.Corpus, files fs.FS) (erc.Searcher, error) {
	return newMatcher(bertscore.Load(ctx, r.backend(c), files))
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

type matcher struct{ *bertscore.Index }

func newMatcher(x *bertscore.Index, err error) (erc.Searcher, error) {
	if err != nil {
		return nil, err
	}
	return matcher{x}, nil
}

func (m matcher) Search(ctx context.Context, query erc.Utterance, k int) ([]erc.Hit, error) {
	hits, err := m.SearchAll(ctx, []erc.Utterance{query}, k)
	return hits[0], err
}

func (m matcher) SearchAll(ctx context.Context, queries []erc.Utterance, k int) ([][]erc.Hit, error) {
	hits := make([][]erc.Hit, len(queries))
	if k < 1 {
		return hits, ctx.Err()
	}
	return hits, m.Score(ctx, texts(queries), func(query int, f1 []float32) {
		top := ranking{k: k, floor: -math.MaxFloat32}
		for doc, score := range f1 {
			top.offer(doc, score)
		}
		hits[query] = top.hits
	})
}

func (m matcher) IndexFiles() map[string]func(io.Writer) error { return m.Files }
