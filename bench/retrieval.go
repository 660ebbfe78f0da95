//go:build libtorch

package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/erc/erc"
	"github.com/erc/erc/hub"
	"github.com/erc/erc/retriever"
)

// newIndex indexes a corpus on the cpu backend. The name is "bm25", or an encoder for BERTScore.
func newIndex(ctx context.Context, name string, corpus []erc.Utterance) (erc.Retriever, erc.Searcher, error) {
	r, err := newRetriever(ctx, name)
	if err != nil {
		return nil, nil, err
	}
	searcher, err := r.Index(ctx, erc.Corpus{Utterances: corpus})
	return r, searcher, err
}

func newRetriever(ctx context.Context, name string) (erc.Retriever, error) {
	if name == "bm25" {
		return retriever.BM25{}, nil
	}
	encoder, err := hub.Fetch(ctx, name, nil)
	if err != nil {
		return nil, err
	}
	return retriever.NewBERTScore(ctx, encoder, 0)
}

// release frees a searcher's networks, if it has any.
func release(searcher erc.Searcher) {
	if closer, ok := searcher.(io.Closer); ok {
		_ = closer.Close() // the figures do not depend on it
	}
}

func compareBM25(ctx context.Context, dir string) error {
	conversations, err := readDailyDialogTrain()
	if err != nil {
		return err
	}
	corpus := utterancesOf(conversations)
	start := time.Now()
	_, searcher, err := newIndex(ctx, "bm25", corpus)
	if err != nil {
		return err
	}
	if _, err := searcher.(erc.BatchSearcher).SearchAll(ctx, corpus, 5); err != nil {
		return err
	}
	ours := time.Since(start)

	theirs, err := runPeerOn(ctx, dir, conversations, "mplp_peers.py", "bm25")
	if err != nil {
		return err
	}
	report(fmt.Sprintf("BM25 top 5, %d queries", len(corpus)), ours, "bm25s", theirs["bm25"])
	return nil
}

// compareBERTScore searches MELD's training set for its own first utterances, one at a time.
func compareBERTScore(ctx context.Context, dir string) error {
	const queries = 10
	train, err := readMELD("train")
	if err != nil {
		return err
	}
	corpus := utterancesOf(train)
	start := time.Now()
	_, searcher, err := newIndex(ctx, retriever.DefaultEncoder, corpus)
	if err != nil {
		return err
	}
	defer release(searcher)
	encoding := time.Since(start)

	start = time.Now()
	for _, query := range corpus[:queries] {
		if _, err := searcher.Search(ctx, query, 3); err != nil {
			return err
		}
	}
	searching := time.Since(start)

	theirs, err := runPeerOn(ctx, dir, train, "encoder_peers.py", "bertscore", retriever.DefaultEncoder, fmt.Sprint(queries))
	if err != nil {
		return err
	}
	report(fmt.Sprintf("BERTScore, %d searches", queries), searching, "bert-score", theirs["score"])
	report("BERTScore, encoding the corpus", encoding, "bert-score", theirs["encode"])
	return nil
}

// compareEncoders counts how often the top three hits in MELD train have a dev query's label.
func compareEncoders(ctx context.Context, _ string) error {
	train, err := readMELD("train")
	if err != nil {
		return err
	}
	dev, err := readMELD("dev")
	if err != nil {
		return err
	}
	for name := range strings.SplitSeq(*encodersFlag, ",") {
		if err := judgeHits(ctx, name, utterancesOf(train), utterancesOf(dev)); err != nil {
			return err
		}
	}
	return nil
}

func judgeHits(ctx context.Context, name string, corpus, queries []erc.Utterance) error {
	const top = 3
	r, searcher, err := newIndex(ctx, name, corpus)
	if err != nil {
		return err
	}
	defer release(searcher)
	results, err := searcher.(erc.BatchSearcher).SearchAll(ctx, queries, top)
	if err != nil {
		return err
	}
	same := 0
	for i, hits := range results {
		for _, hit := range hits {
			if corpus[hit.Index].Label == queries[i].Label {
				same++
			}
		}
	}
	fmt.Printf("%-60s %.1f%% of hits have the query's label\n", r.Name(), 100*float64(same)/float64(top*len(queries)))
	return nil
}
