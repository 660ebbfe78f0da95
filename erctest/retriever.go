package erctest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/erc/erc"
)

// Retriever indexes a small corpus, and checks that hits are valid, in order and
// repeatable, and that an utterance is among its own top three. It also checks the
// optional interfaces that r and its searcher have.
func Retriever(t testing.TB, r erc.Retriever) {
	t.Helper()
	s := &retrieverSuite{
		retriever: r,
		corpus:    erc.Corpus{Digest: "erctest", Utterances: chat()},
		queries:   withoutLabels(chat()),
	}
	report(t, []check{{name: "indexing", run: s.index}})
	if s.searcher == nil {
		return
	}
	report(t, []check{
		{name: "hits", run: s.hits},
		{name: "batches", run: s.batches},
		{name: "saving", run: s.saving},
		{name: "concurrent searches", run: s.concurrent},
		{name: "closing", run: func(context.Context) error { return closeIfAble(s.searcher) }},
	})
}

type retrieverSuite struct {
	retriever erc.Retriever
	corpus    erc.Corpus
	queries   []erc.Utterance
	searcher  erc.Searcher
	want      [][]erc.Hit // from one search at a time
}

// top is how many hits most checks ask for.
const top = 3

// oneByOne hides a searcher's SearchAll.
func oneByOne(s erc.Searcher) erc.Searcher { return erc.SearchFunc(s.Search) }

func (s *retrieverSuite) search(ctx context.Context, searcher erc.Searcher, queries []erc.Utterance, k int) ([][]erc.Hit, error) {
	return erc.Search(ctx, searcher, len(s.corpus.Utterances), queries, k)
}

func (s *retrieverSuite) index(ctx context.Context) error {
	name := s.retriever.Name()
	searcher, err := s.retriever.Index(ctx, s.corpus)
	if err != nil {
		return err
	}
	if searcher == nil {
		return errors.New("it gave no searcher")
	}
	s.searcher = searcher
	s.want, err = s.search(ctx, oneByOne(searcher), s.queries, top)
	if err != nil {
		return err
	}
	if name == "" || name != s.retriever.Name() {
		return errors.New("its name is empty or changes")
	}
	return expect(slices.Equal(s.corpus.Utterances, chat()), "it changed the corpus")
}

func (s *retrieverSuite) hits(ctx context.Context) error {
	for i, found := range s.want {
		if !slices.ContainsFunc(found, func(h erc.Hit) bool { return h.Index == i }) {
			return fmt.Errorf("utterance %d is not among its own hits, %v", i, found)
		}
	}
	for _, k := range []int{1, top, 1000} {
		results, err := s.search(ctx, s.searcher, append(awkward(), s.queries...), k)
		if err != nil {
			return err
		}
		for _, found := range results {
			if len(found) > k || !slices.IsSortedFunc(found, func(a, b erc.Hit) int { return cmp.Compare(b.Score, a.Score) }) {
				return fmt.Errorf("the hits %v are not the best %d in order", found, k)
			}
		}
	}
	return nil
}

// same checks that a searcher gives the hits that the first searches did. It compares
// scores by rank, since rounding may swap hits that tie.
func (s *retrieverSuite) same(ctx context.Context, searcher erc.Searcher) error {
	results, err := s.search(ctx, searcher, s.queries, top)
	if err != nil {
		return err
	}
	return expect(slices.EqualFunc(results, s.want, sameScores), "the hits were %v and are now %v", s.want, results)
}

func sameScores(a, b []erc.Hit) bool {
	return slices.EqualFunc(a, b, func(a, b erc.Hit) bool {
		return math.Abs(a.Score-b.Score) <= 1e-4*max(1, math.Abs(a.Score))
	})
}

func (s *retrieverSuite) batches(ctx context.Context) error { return s.same(ctx, s.searcher) }

func (s *retrieverSuite) concurrent(ctx context.Context) error {
	return together(func(int) error { return s.same(ctx, oneByOne(s.searcher)) })
}

// saving checks that an index loads from its files alone, as it must in an exported folder.
func (s *retrieverSuite) saving(ctx context.Context) error {
	loader, loads := s.retriever.(erc.IndexLoader)
	saver, saves := s.searcher.(erc.IndexSaver)
	if !loads {
		return expect(!saves, "its searcher saves files, but it is no erc.IndexLoader")
	}
	files := fstest.MapFS{}
	if saves {
		for name, write := range saver.IndexFiles() {
			var data bytes.Buffer
			if err := write(&data); err != nil {
				return err
			}
			files[name] = &fstest.MapFile{Data: data.Bytes()}
		}
	}
	exported := erc.Corpus{Digest: s.corpus.Digest}
	for _, u := range s.corpus.Utterances {
		exported.Utterances = append(exported.Utterances, erc.Utterance{Label: u.Label})
	}
	loaded, err := loader.LoadIndex(ctx, exported, files)
	if err != nil {
		return err
	}
	err = s.same(ctx, loaded)
	return errors.Join(err, closeIfAble(loaded))
}

func closeIfAble(s erc.Searcher) error {
	if c, ok := s.(io.Closer); ok {
		return c.Close()
	}
	return nil
}
