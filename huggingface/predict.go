package huggingface

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/calibrate"
	"github.com/erc/erc/internal/normalise"
	"github.com/erc/erc/internal/turns"
)

// An exported copy records computationVersion. It stands for the way that this file reads a
// long message, which must not change for a copy that has it.
const (
	computationVersion = 1

	windowTokens  = 512 // with the special ones; attention's cost grows with its square
	specialTokens = 2   // around each window
	maxWindows    = 8
)

// A turn is a message's token ids, in windows that the encoder reads separately.
type turn struct{ windows [][]int32 }

type target = turns.Target[turn]

// read tokenises an utterance and splits it into windows that fit the encoder. It does not
// normalise the text or put a space before it, since the model was not trained that way.
func (n network) read(u erc.Utterance) *turn {
	ids := n.encoder.Tokenizer.Encode(normalise.Sample(u.Text))
	size := min(windowTokens-specialTokens, n.encoder.Longest())
	return &turn{windows: turns.Windows(ids, size, maxWindows)}
}

// tokens returns how many tokens the encoder reads for a target, including the special ones.
func tokens(t *target) int {
	count := 0
	for _, window := range t.Turn.windows {
		count += len(window) + specialTokens
	}
	return count
}

type predictor struct {
	network network
	runner  graph.Runner
}

// predict runs all of a batch's windows through the network at once, and sets each target's
// Prediction from the mean of its windows' logits.
func (p predictor) predict(ctx context.Context, batch []*target) error {
	var windows [][]int32
	for _, t := range batch {
		windows = append(windows, t.Turn.windows...)
	}
	in := graph.Inputs{}
	p.network.encoder.Feed(in, encoderInput, windows)
	out, err := p.runner.Run(ctx, classifyEntry, in)
	if err != nil {
		return err
	}

	start := 0
	for _, t := range batch {
		end := start + len(t.Turn.windows)
		t.Prediction, err = p.network.head.prediction(meanOfRows(out["logits"], start, end))
		if err != nil {
			return fmt.Errorf("huggingface: %w", err)
		}
		start = end
	}
	return nil
}

// meanOfRows returns the mean of the matrix's rows from start up to, but not including, end. It is
// unweighted, since a message's windows are nearly equal in length.
func meanOfRows(matrix graph.Tensor, start, end int) []float32 {
	mean := make([]float32, len(matrix.Row(start)))
	for row := start; row < end; row++ {
		for i, value := range matrix.Row(row) {
			mean[i] += value / float32(end-start)
		}
	}
	return mean
}

// prediction turns logits into a prediction, by softmax. For a multi-label head, that gives each
// label's probability if exactly one label holds, so Independent also gets each label's sigmoid.
func (h head) prediction(logits []float32) (erc.Prediction, error) {
	const temperature = 1
	p, err := calibrate.Predict(h.labels, logits, temperature)
	if err != nil {
		return erc.Prediction{}, err
	}
	if h.multiLabel {
		p.Independent = h.sigmoids(logits)
	}
	return p, nil
}

// sigmoids returns each label's own probability, best first.
func (h head) sigmoids(logits []float32) []erc.Score {
	scores := make([]erc.Score, len(logits))
	for i, logit := range logits {
		scores[i] = erc.Score{Label: h.labels[i], Probability: 1 / (1 + math.Exp(-float64(logit)))}
	}
	slices.SortStableFunc(scores, func(a, b erc.Score) int { return cmp.Compare(b.Probability, a.Probability) })
	return scores
}
