package retriever

import (
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"

	"github.com/erc/erc"
)

const bm25File = "bm25.gob"

type savedTerm struct {
	Word   uint64
	Docs   []int32
	Scores []float32
}

func (t *term) saved() savedTerm {
	s := savedTerm{Word: t.word}
	for _, p := range t.postings {
		s.Docs = append(s.Docs, p.doc)
		s.Scores = append(s.Scores, p.score)
	}
	return s
}

func (x *index) IndexFiles() map[string]func(io.Writer) error {
	return map[string]func(io.Writer) error{bm25File: func(w io.Writer) error {
		saved := make([]savedTerm, len(x.terms))
		for i, word := range slices.Sorted(maps.Keys(x.terms)) {
			saved[i] = x.terms[word].saved()
		}
		return gob.NewEncoder(w).Encode(saved)
	}}
}

// LoadIndex implements [erc.IndexLoader].
func (BM25) LoadIndex(_ context.Context, c erc.Corpus, files fs.FS) (erc.Searcher, error) {
	f, err := files.Open(bm25File)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var saved []savedTerm
	if err := gob.NewDecoder(f).Decode(&saved); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", bm25File, err)
	}
	x := newIndex(len(c.Utterances))
	for _, s := range saved {
		t := &term{word: s.Word}
		for i, doc := range s.Docs {
			if doc < 0 || int(doc) >= x.size || i >= len(s.Scores) {
				return nil, fmt.Errorf("%s is not an index of this corpus", bm25File)
			}
			t.postings = append(t.postings, posting{doc: doc, score: s.Scores[i]})
		}
		t.finish(x.size)
		x.terms[s.Word] = t
	}
	return x, nil
}
