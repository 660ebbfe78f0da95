//go:build libtorch

package main

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/hub"
	"github.com/erc/erc/retriever"
)

func meld(split string) ([]erc.Conversation, error) {
	return dataset.Read(filepath.Join(*data, "meld", split+"_sent_emo.csv"), dataset.Options{})
}

func flat(conversations []erc.Conversation) (all []erc.Utterance) {
	for _, c := range conversations {
		all = append(all, c.Utterances...)
	}
	return all
}

// index takes "bm25", or the name of an encoder for BERTScore.
func index(ctx context.Context, name string, c erc.Corpus) (r erc.Retriever, s erc.Searcher, err error) {
	if r = (retriever.BM25{}); name != "bm25" {
		if name, err = hub.Fetch(ctx, name, nil); err == nil {
			r, err = retriever.NewBERTScore(ctx, name, 0)
		}
	}
	if err == nil {
		s, err = r.Index(ctx, c)
	}
	return r, s, err
}

func compareBM25(ctx context.Context, dir string) error {
	conversations, err := dataset.Read(filepath.Join(*data, "dailydialog", "train"), dataset.Options{})
	if err != nil {
		return err
	}
	start, queries := time.Now(), flat(conversations)
	_, searcher, err := index(ctx, "bm25", erc.Corpus{Utterances: queries})
	if err != nil {
		return err
	}
	if _, err := searcher.(erc.BatchSearcher).SearchAll(ctx, queries, 5); err != nil {
		return err
	}
	ours := time.Since(start)
	theirs, err := peerOn(ctx, dir, conversations, "mplp_peers.py", "bm25")
	report(fmt.Sprintf("BM25 top 5, %d queries", len(queries)), ours, "bm25s", theirs["bm25"])
	return err
}

// compareBERTScore searches MELD's training set for its own first utterances, one at a time.
func compareBERTScore(ctx context.Context, dir string) error {
	const queries = 10
	train, err := meld("train")
	if err != nil {
		return err
	}
	start := time.Now()
	_, searcher, err := index(ctx, retriever.DefaultEncoder, erc.Corpus{Utterances: flat(train)})
	if err != nil {
		return err
	}
	indexed := time.Now()
	for _, query := range flat(train)[:queries] {
		if _, err := searcher.Search(ctx, query, 3); err != nil {
			return err
		}
	}
	ours := time.Since(indexed)
	theirs, err := peerOn(ctx, dir, train, "encoder_peers.py", "bertscore", retriever.DefaultEncoder, fmt.Sprint(queries))
	report(fmt.Sprintf("BERTScore, %d searches", queries), ours, "bert-score", theirs["score"])
	report("BERTScore, encoding the corpus", indexed.Sub(start), "bert-score", theirs["encode"])
	return err
}

// compareEncoders counts how often the top three hits in MELD train share a dev query's label.
func compareEncoders(ctx context.Context, _ string) error {
	train, err := meld("train")
	if err != nil {
		return err
	}
	dev, err := meld("dev")
	if err != nil {
		return err
	}
	corpus, queries := flat(train), flat(dev)
	for name := range strings.SplitSeq(*encoders, ",") {
		r, searcher, err := index(ctx, name, erc.Corpus{Utterances: corpus})
		if err != nil {
			return err
		}
		results, err := searcher.(erc.BatchSearcher).SearchAll(ctx, queries, 3)
		if closer, ok := searcher.(io.Closer); ok && err == nil {
			err = closer.Close()
		}
		if err != nil {
			return err
		}
		shared := 0
		for i, hits := range results {
			shared += len(slices.DeleteFunc(hits, func(h erc.Hit) bool { return corpus[h.Index].Label != queries[i].Label }))
		}
		fmt.Printf("%-60s %.1f%% of hits share the label\n", r.Name(), 100*float64(shared)/float64(3*len(queries)))
	}
	return nil
}
