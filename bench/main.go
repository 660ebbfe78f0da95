//go:build libtorch

// Command bench times erc and its Python peers on the same inputs, in one run.
// docs/results.md describes the method.
package main

import (
	"bytes"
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
	"github.com/erc/erc/retriever"
)

var (
	data   = flag.String("data", os.Getenv("ERC_DATA"), "the folder with meld/, dailydialog/ and swda/")
	base   = flag.String("base", "facebook/bart-large", "the BART to time")
	python = flag.String("python", "python3", "a Python with oracle/requirements.txt; empty to time erc alone")
	steps  = flag.Int("steps", 6, "training steps to time in each stage")
	only   = flag.String("only", "bm25,bertscore,ngram,training,embedded,reading,service", "the comparisons to run; also serving, sizes, labels, corpus, encoders and gpu")

	model    = flag.String("model", "", "a trained MPLP folder, for serving; for sizes, any in place of the embedded model")
	backend  = flag.String("backend", "cpu", "for sizes; and for serve, which is serving's work for one backend")
	waysIn   = flag.String("ways", "Go,command,service,workspace,MiniLM", "those that sizes times")
	turns    = flag.Int("turns", 2000, "utterances in each input of sizes")
	encoders = flag.String("encoders", "bm25,"+retriever.DefaultEncoder, "those whose hits to judge")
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
	comparisons := map[string]func(context.Context, string) error{
		"bm25": compareBM25, "bertscore": compareBERTScore, "encoders": compareEncoders, "ngram": compareNGrams,
		"training": compareTraining, "serving": compareServing, "serve": serve, "embedded": compareEmbedded,
		"reading": compareReading, "service": compareService, "gpu": compareGPU, "sizes": compareSizes,
		"labels": compareLabels, "corpus": compareCorpus,
	}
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
	if *python == "" {
		return nil, nil
	}
	return figures(exec.CommandContext(ctx, *python, slices.Concat([]string{filepath.Join("bench", script)}, args)...))
}

// peerOn is peer for a job whose first argument is a corpus.
func peerOn(ctx context.Context, dir string, conversations []erc.Conversation, script, job string, args ...string) (map[string]float64, error) {
	path := filepath.Join(dir, "corpus.jsonl")
	if err := share(path, conversations); err != nil {
		return nil, err
	}
	return peer(ctx, script, append([]string{job, path}, args...)...)
}

// figures reads the JSON object on a command's last line.
func figures(command *exec.Cmd) (all map[string]float64, _ error) {
	command.Stderr = os.Stderr
	out, err := command.Output()
	if err != nil {
		return nil, err
	}
	return all, json.Unmarshal(out[bytes.LastIndexByte(bytes.TrimSpace(out), '\n')+1:], &all)
}

func report(work string, ours time.Duration, rival string, seconds float64) {
	fmt.Printf("%-36s erc %7.2f s   %-16s %7.2f s   ratio %5.2f\n", work, ours.Seconds(), rival, seconds, seconds/ours.Seconds())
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
