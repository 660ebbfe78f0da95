package erc

import (
	"context"
	"io"
	"io/fs"
)

// A Retriever finds training utterances that resemble a new one.
type Retriever interface {
	// Name is saved with a model. It must change with any setting that changes the hits.
	Name() string
	Index(ctx context.Context, c Corpus) (Searcher, error)
}

// A Corpus is a model's training utterances. A retriever must not change it.
type Corpus struct {
	Digest     string // names this exact corpus, so that an outside store can reuse its index
	Utterances []Utterance
	Backend    Backend // the model's own, for a retriever that runs a network; nil for the default
}

// A Searcher is an indexed corpus. It must be safe for concurrent use. If it is an
// io.Closer, the model closes it.
type Searcher interface {
	// Search returns at most k distinct hits, best first. The query has no Label.
	Search(ctx context.Context, query Utterance, k int) ([]Hit, error)
}

// SearchFunc adapts a function to [Searcher].
type SearchFunc func(ctx context.Context, query Utterance, k int) ([]Hit, error)

// Search calls f.
func (f SearchFunc) Search(ctx context.Context, query Utterance, k int) ([]Hit, error) {
	return f(ctx, query, k)
}

// A BatchSearcher is a searcher that is faster on many queries together.
type BatchSearcher interface {
	SearchAll(ctx context.Context, queries []Utterance, k int) ([][]Hit, error)
}

// An IndexSaver is a searcher that is kept in the model folder.
type IndexSaver interface {
	// IndexFiles returns a function that writes each file, by a plain name.
	IndexFiles() map[string]func(io.Writer) error
}

// An IndexLoader is a retriever that need not index a corpus twice. No other retriever
// can serve a folder that was exported without its training text.
type IndexLoader interface {
	// LoadIndex gets the files that an [IndexSaver] from a retriever of this name wrote,
	// if any. In an exported folder c's utterances have nothing but their labels.
	LoadIndex(ctx context.Context, c Corpus, files fs.FS) (Searcher, error)
}

// A Hit is a retrieved utterance.
type Hit struct {
	Index int // into Corpus.Utterances
	Score float64
}
