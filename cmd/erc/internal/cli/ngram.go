package cli

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/erc/erc/internal/folder"
	"github.com/erc/erc/mplp"
	"github.com/erc/erc/ngram"
)

type ngramFlags struct{ given ngram.Settings }

func (n *ngramFlags) add(f *pflag.FlagSet) {
	s := &n.given
	f.IntVar(&s.Order, "order", 0, "n-grams: the longest, in tokens (default 5, and 3 for linear)")
	f.IntVar(&s.MinCount, "min-count", 0, "ignore n-grams that are seen less often (default chosen in training)")
	f.Float64SliceVar(&s.OrderWeights, "order-weights", nil, "each n's weight in the weighted methods (default 0.4,0.4,0.5,0.8,0.8)")
	f.Float64Var(&s.LengthExponent, "length-exponent", 0, "the power of the length weight (default chosen in training)")
	f.Float64Var(&s.Smoothing, "smoothing", 0, "what analytical adds to each word's count (default chosen in training)")
	f.IntVar(&s.Epochs, "epochs", 0, "how often linear reads its data (default by its size)")
	f.Lookup("order-weights").DefValue = ""
}

// settings takes the seed and the metric from goal.
func (n *ngramFlags) settings(method string, goal mplp.Settings) (ngram.Settings, error) {
	s := n.given
	s.Method, s.Seed, s.Metric, s.Exclude = ngram.Method(method), goal.Seed, goal.Metric, goal.Exclude
	if err := s.Check(); err != nil {
		return s, usageError{err}
	}
	return s, nil
}

func (n *ngramFlags) trainer(method string, goal mplp.Settings) (trainer, error) {
	s, err := n.settings(method, goal)
	return func(ctx context.Context, t task) (o outcome, _ error) {
		if err := (folder.Target{Dir: t.out, Force: t.force}).Check(); err != nil {
			return o, err
		}
		m, err := ngram.Train(ctx, s, t.train, t.dev)
		if err != nil {
			return o, err
		}
		if score, missed := m.Dev(); score > 0 || missed != nil {
			o = outcome{[]devScore{{method, score}}, missed}
		}
		return o, m.Save(ctx, t.out, t.force)
	}, err
}
