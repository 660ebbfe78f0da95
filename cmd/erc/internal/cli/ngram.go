package cli

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/erc/erc"
	"github.com/erc/erc/mplp"
	"github.com/erc/erc/ngram"
)

// ngramFlags are those that only the n-gram methods take. A zero leaves the choice to the method.
type ngramFlags struct{ given ngram.Settings }

func (n *ngramFlags) add(f *pflag.FlagSet) {
	s := &n.given
	f.IntVar(&s.Order, "order", 0, "n-grams: the longest, in tokens (default 5, and 3 for linear)")
	f.IntVar(&s.MinCount, "min-count", 0, "ignore n-grams that are seen less often (default chosen in training)")
	f.Float64SliceVar(&s.OrderWeights, "order-weights", nil, "each n's weight in the weighted methods (default 0.4,0.4,0.5,0.8,0.8)")
	f.Float64Var(&s.LengthExponent, "length-exponent", 0, "the power of the length weight (default chosen in training)")
	f.Float64Var(&s.Smoothing, "smoothing", 0, "what analytical adds to each word's count (default chosen in training)")
	f.IntVar(&s.Epochs, "epochs", 0, "how often linear reads its data (default by its size)")
	f.Lookup("order-weights").DefValue = "" // or the help would add "(default [])"
}

// settings returns a method's checked settings: the n-gram flags, with the seed, metric and
// excluded labels of common.
func (n *ngramFlags) settings(method string, common mplp.Settings) (ngram.Settings, error) {
	s := n.given
	s.Method = ngram.Method(method)
	s.Seed = common.Seed
	s.Metric = common.Metric
	s.Exclude = common.Exclude
	if err := s.Check(); err != nil {
		return ngram.Settings{}, usageError{err}
	}
	return s, nil
}

type ngramTrainer struct{ settings ngram.Settings }

func (t ngramTrainer) train(ctx context.Context, task trainingTask) (trainingResult, error) {
	// Saving checks this too, but by then the training would be wasted.
	if err := erc.CheckSave(task.out, task.force); err != nil {
		return trainingResult{}, err
	}
	model, err := ngram.Train(ctx, t.settings, task.train, task.dev)
	if err != nil {
		return trainingResult{}, err
	}
	if err := model.Save(ctx, task.out, task.force); err != nil {
		return trainingResult{}, err
	}
	score, missed := model.Dev()
	if score == 0 && missed == nil {
		return trainingResult{}, nil // the corpus was too small to hold out dev data
	}
	scores := []devScore{{name: string(t.settings.Method), value: score}}
	return trainingResult{scores: scores, missed: missed}, nil
}
