package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/erc/erc"
	"github.com/erc/erc/retriever"
)

type retrieverFlags struct {
	name, encoder string
	layer         int
	bm25          retriever.BM25
}

func (r *retrieverFlags) add(f *pflag.FlagSet) {
	f.StringVar(&r.name, "retriever", "", "finds similar training utterances: bm25 or bertscore (default the preset's, or bm25)")
	f.Float64Var(&r.bm25.K1, "bm25-k1", 1.5, "BM25's k1")
	f.Float64Var(&r.bm25.B, "bm25-b", 0.75, "BM25's b")
	f.StringVar(&r.encoder, "encoder", retriever.DefaultEncoder, "BERTScore's encoder, a Hugging Face name or a folder")
	f.IntVar(&r.layer, "encoder-layer", 0, "the layer that BERTScore reads (default the bert-score package's, or the last)")
}

// settle chooses the retriever, and refuses the other one's flags.
func (r *retrieverFlags) settle(given *pflag.FlagSet, presetHasBERTScore bool) error {
	forBM25, forBERTScore := given.Changed("bm25-k1") || given.Changed("bm25-b"), given.Changed("encoder") || given.Changed("encoder-layer")
	if r.name == "" {
		if r.name = "bm25"; forBERTScore || presetHasBERTScore && !forBM25 {
			r.name = "bertscore"
		}
	}
	switch {
	case r.name != "bm25" && r.name != "bertscore":
		return fmt.Errorf("unknown retriever %q: use bm25 or bertscore", r.name)
	case r.name == "bm25" && forBERTScore || r.name == "bertscore" && forBM25:
		return fmt.Errorf("the retriever is %s, so the other's flags do not apply", r.name)
	case r.bm25.K1 == 0:
		return errors.New("--bm25-k1 must be above 0")
	}
	return nil
}

func (r *retrieverFlags) open(ctx context.Context, status *status) (erc.Retriever, error) {
	if r.name == "bm25" {
		return r.bm25, nil
	}
	dir, err := fetch(ctx, "encoder", r.encoder, status)
	if err != nil {
		return nil, fmt.Errorf("%w; --retriever bm25 needs no download", err)
	}
	return retriever.NewBERTScore(ctx, dir, r.layer)
}
