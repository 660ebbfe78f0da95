package cli

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/erc/erc"
	"github.com/erc/erc/hub"
	"github.com/erc/erc/retriever"
)

// retrieverFlags choose how MPLP finds similar training utterances.
type retrieverFlags struct {
	name    string
	bm25    retriever.BM25
	encoder string
	layer   int
}

func (r *retrieverFlags) add(f *pflag.FlagSet) {
	f.StringVar(&r.name, "retriever", "", "finds similar training utterances: bm25 or bertscore (default the preset's, or bm25)")
	f.Float64Var(&r.bm25.K1, "bm25-k1", 1.5, "BM25's k1")
	f.Float64Var(&r.bm25.B, "bm25-b", 0.75, "BM25's b")
	f.StringVar(&r.encoder, "encoder", retriever.DefaultEncoder, "BERTScore's encoder, a Hugging Face name or a folder")
	f.IntVar(&r.layer, "encoder-layer", 0, "the layer that BERTScore reads (default the bert-score package's, or the last)")
}

// choose decides between BM25 and BERTScore, sets r.name, and refuses the flags of the one not
// chosen. --retriever decides if it was given, then any retriever's own flags, then the preset.
func (r *retrieverFlags) choose(commandLine *pflag.FlagSet, presetUsesBERTScore bool) error {
	hasBM25Flags := commandLine.Changed("bm25-k1") || commandLine.Changed("bm25-b")
	hasBERTScoreFlags := commandLine.Changed("encoder") || commandLine.Changed("encoder-layer")
	if r.name == "" {
		r.name = "bm25"
		if hasBERTScoreFlags || (presetUsesBERTScore && !hasBM25Flags) {
			r.name = "bertscore"
		}
	}

	var hasOthersFlags bool
	switch r.name {
	case "bm25":
		hasOthersFlags = hasBERTScoreFlags
	case "bertscore":
		hasOthersFlags = hasBM25Flags
	default:
		return usagef("unknown retriever %q: use bm25 or bertscore", r.name)
	}
	if hasOthersFlags {
		return usagef("the retriever is %s, so the other's flags do not apply", r.name)
	}
	if r.bm25.K1 == 0 { // which the library would take for its default
		return usagef("--bm25-k1 must be above 0")
	}
	return nil
}

// open returns the chosen retriever, downloading BERTScore's encoder if need be.
func (r *retrieverFlags) open(ctx context.Context, status *status) (erc.Retriever, error) {
	if r.name == "bm25" {
		return r.bm25, nil
	}
	dir, err := fetchCheckpoint(ctx, "encoder", r.encoder, hub.CheckEncoder, status)
	if err != nil {
		return nil, fmt.Errorf("%w; --retriever bm25 needs no download", err)
	}
	return retriever.NewBERTScore(ctx, dir, r.layer)
}
