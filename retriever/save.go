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

func (x *index) IndexFiles() map[string]func(io.Writer) error {
	return map[string]func(io.Writer) error{bm25File: func(w io.Writer) error {
		saved := make([]savedTerm, len(x.terms))
		for i, word := range slices.Sorted(maps.Keys(x.terms)) {
			s := &saved[i]
			for _, p := range x.terms[word].postings {
				s.Word, s.Docs, s.Scores = word, append(s.Docs, p.doc), append(s.Scores, p.score)
			}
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
	x := &index{size: len(c.Utterances), terms: map[uint64]*term{}}
	for _, s := range saved {
		t := &term{word: s.Word}
		for i, doc := range s.Docs {
			if doc < 0 || int(doc) >= x.size || i >= len(s.Scores) {
				return nil, fmt.Errorf("%s is not an index of this corpus", bm25File)
			}
			t.postings = append(t.postings, posting{doc, s.Scores[i]})
		}
		t.finish(x.size)
		x.terms[s.Word] = t
	}
	return x, nil
}
