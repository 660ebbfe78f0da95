//go:build libtorch

// Command bench times erc and its Python peers on the same inputs, in one run.
// docs/results.md describes the method.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/retriever"
)

var (
	data   = flag.String("data", os.Getenv("ERC_DATA"), "the folder with meld/, dailydialog/ and swda/")
	base   = flag.String("base", "facebook/bart-large", "the BART to time")
	python = flag.String("python", "python3", "a Python with oracle/requirements.txt; empty to time erc alone")
	steps  = flag.Int("steps", 6, "training steps to time in each stage")
	only   = flag.String("only", "bm25,ngram,mplp", "the comparisons to run")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "erc-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	comparisons := map[string]func(context.Context, string) error{"bm25": compareBM25, "ngram": compareNGrams, "mplp": compareMPLP}
	for name := range strings.SplitSeq(*only, ",") {
		compare, ok := comparisons[name]
		if !ok {
			return fmt.Errorf("no comparison is called %q", name)
		}
		if err := compare(ctx, dir); err != nil {
			return err
		}
	}
	return nil
}

// peer runs a script of this folder and returns its figures.
func peer(ctx context.Context, script string, args ...string) (map[string]float64, error) {
	var figures map[string]float64
	if *python == "" {
		return figures, nil
	}
	command := exec.CommandContext(ctx, *python, slices.Concat([]string{filepath.Join("bench", script)}, args)...)
	command.Stderr = os.Stderr
	out, err := command.Output()
	if err != nil {
		return nil, err
	}
	return figures, json.Unmarshal(out, &figures)
}

func report(work string, ours time.Duration, rival string, seconds float64) {
	fmt.Printf("%-34s erc %7.2f s   %-16s %7.2f s   ratio %5.2f\n", work, ours.Seconds(), rival, seconds, seconds/ours.Seconds())
}

// share writes conversations for the peer to read.
func share(path string, conversations []erc.Conversation) error {
	var text []byte
	for _, c := range conversations {
		for _, u := range c.Utterances {
			line, err := json.Marshal(map[string]string{"conversation": c.ID, "speaker": u.Speaker, "text": u.Text, "label": u.Label})
			if err != nil {
				return err
			}
			text = append(append(text, line...), '\n')
		}
	}
	return os.WriteFile(path, text, 0o600)
}

func compareBM25(ctx context.Context, dir string) error {
	conversations, err := dataset.Read(filepath.Join(*data, "dailydialog", "train"), dataset.Options{})
	if err != nil {
		return err
	}
	var corpus erc.Corpus
	for _, c := range conversations {
		corpus.Utterances = append(corpus.Utterances, c.Utterances...)
	}
	start := time.Now()
	searcher, err := retriever.BM25{}.Index(ctx, corpus)
	if err != nil {
		return err
	}
	if _, err := searcher.(erc.BatchSearcher).SearchAll(ctx, corpus.Utterances, 5); err != nil {
		return err
	}
	ours := time.Since(start)

	path := filepath.Join(dir, "dailydialog.jsonl")
	if err := share(path, conversations); err != nil {
		return err
	}
	theirs, err := peer(ctx, "mplp_peers.py", "bm25", path)
	report(fmt.Sprintf("BM25 top 5, %d queries", len(corpus.Utterances)), ours, "bm25s", theirs["bm25"])
	return err
}
