//go:build libtorch

// Command bench times erc and its Python peers on the same inputs, in one run.
// docs/results.md describes the method.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/cpu"
	"github.com/erc/erc/backend/onnx"
	"github.com/erc/erc/backend/torch"
	"github.com/erc/erc/retriever"
)

var (
	dataFlag   = flag.String("data", os.Getenv("ERC_DATA"), "the folder with meld/, dailydialog/ and swda/")
	baseFlag   = flag.String("base", "facebook/bart-large", "the BART to time")
	pythonFlag = flag.String("python", "python3", "a Python with oracle/requirements.txt; empty to time erc alone")
	stepsFlag  = flag.Int("steps", 6, "training steps to time in each stage")
	onlyFlag   = flag.String("only", "bm25,bertscore,ngram,training,embedded,reading,service",
		"the comparisons to run; also classifier, serving, sizes, labels, corpus, encoders and gpu")

	modelFlag      = flag.String("model", "", "for serving, a trained MPLP folder; for sizes, any model in place of the embedded one")
	backendFlag    = flag.String("backend", "cpu", "the backend that sizes times")
	waysFlag       = flag.String("ways", "Go,command,service,workspace,MiniLM", "the entry points that sizes times")
	turnsFlag      = flag.Int("turns", 2000, "utterances in each input of sizes")
	encodersFlag   = flag.String("encoders", "bm25,"+retriever.DefaultEncoder, "the retrievers whose hits to judge")
	classifierFlag = flag.String("classifier", "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
		"the DistilBERT classifier to time, as a name or a folder")
)

// A comparison prints its figures. It may write files in dir.
type comparison func(ctx context.Context, dir string) error

var comparisons = map[string]comparison{
	"bertscore":  compareBERTScore,
	"bm25":       compareBM25,
	"classifier": compareClassifier,
	"corpus":     compareCorpus,
	"embedded":   compareEmbedded,
	"encoders":   compareEncoders,
	"gpu":        compareGPU,
	"labels":     compareLabels,
	"ngram":      compareNGrams,
	"reading":    compareReading,
	"serve":      serveOneBackend,
	"service":    compareService,
	"serving":    compareServing,
	"sizes":      compareSizes,
	"training":   compareTraining,
}

var backends = map[string]erc.Backend{"cpu": cpu.Backend{}, "onnx": onnx.Backend{}, "torch": torch.Backend{}}

func main() {
	flag.Parse()
	log.SetFlags(0)
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	// Every name is checked first, because a comparison can take many minutes.
	chosen := strings.Split(*onlyFlag, ",")
	if err := checkNames("-only", comparisons, chosen...); err != nil {
		return err
	}
	if err := checkNames("-ways", entryPoints, strings.Split(*waysFlag, ",")...); err != nil {
		return err
	}
	if err := checkNames("-backend", backends, *backendFlag); err != nil {
		return err
	}

	dir, err := os.MkdirTemp("", "erc-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	for _, name := range chosen {
		if err := comparisons[name](ctx, dir); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// checkNames returns an error for the first name that is not a key of known.
func checkNames[V any](flagName string, known map[string]V, names ...string) error {
	for _, name := range names {
		if _, ok := known[name]; !ok {
			choices := strings.Join(slices.Sorted(maps.Keys(known)), ", ")
			return fmt.Errorf("%s: unknown name %q; choose from %s", flagName, name, choices)
		}
	}
	return nil
}
