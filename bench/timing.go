//go:build libtorch

package main

import (
	"context"
	"math"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/cpu"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/backend/onnx"
	"github.com/erc/erc/backend/torch"
	"github.com/erc/erc/internal/parts"
)

var backends = map[string]erc.Backend{"cpu": cpu.Backend{}, "onnx": onnx.Backend{}, "torch": torch.Backend{}}

// timeBulk returns the time for all the conversations, and their predictions.
func timeBulk(ctx context.Context, m erc.Classifier, conversations []erc.Conversation) (_ time.Duration, all [][]erc.Prediction, _ error) {
	start := time.Now()
	for result, err := range erc.ClassifyEach(ctx, m, slices.Values(conversations)) {
		if err != nil {
			return 0, nil, err
		}
		all = append(all, result.Predictions)
	}
	return time.Since(start), all, nil
}

// timeLive gives each conversation a Session, with so many of them going at once.
func timeLive(ctx context.Context, m erc.Classifier, conversations []erc.Conversation, atOnce int) (time.Duration, [][]erc.Prediction, error) {
	start, all := time.Now(), make([][]erc.Prediction, len(conversations))
	var sessions errgroup.Group
	sessions.SetLimit(atOnce)
	for i, c := range conversations {
		sessions.Go(func() error {
			session := erc.NewSession(m)
			for _, u := range c.Utterances {
				p, err := session.Add(ctx, u)
				if all[i] = append(all[i], p); err != nil {
					return err
				}
			}
			return nil
		})
	}
	err := sessions.Wait()
	return time.Since(start), all, err
}

// difference returns the largest between two runs' probabilities.
func difference(a, b [][]erc.Prediction) (worst float64) {
	others := slices.Concat(b...)
	for i, p := range slices.Concat(a...) {
		other := others[i].Probabilities()
		for _, s := range p.Scores {
			worst = max(worst, math.Abs(s.Probability-other[s.Label]))
		}
	}
	return worst
}

// A stopwatch is a backend that adds up the time of a model's own passes, without its retriever's.
type stopwatch struct {
	graph.Backend
	passes time.Duration
}

type timedRunner struct {
	graph.Runner
	*stopwatch
}

func (s *stopwatch) Load(ctx context.Context, p *graph.Program, w graph.Weights) (graph.Runner, error) {
	r, err := s.Backend.Load(ctx, p, w)
	if p.Entries["classify"] == nil {
		return r, err
	}
	return timedRunner{r, s}, err
}

func (r timedRunner) BatchTokens() int { return parts.BatchTokens(r.Runner, 0) }

func (r timedRunner) Run(ctx context.Context, entry string, in graph.Inputs) (map[string]graph.Tensor, error) {
	defer func(start time.Time) { r.passes += time.Since(start) }(time.Now())
	return r.Runner.Run(ctx, entry, in)
}

// lateTurns returns the cost of ten turns from the 10,000th, as a multiple of their passes. The
// Session is rebuilt from all but the last stepped of the turns before.
func (s *stopwatch) lateTurns(ctx context.Context, m erc.Classifier, turns []erc.Utterance, stepped int) (float64, error) {
	const late = 10_000 - 1
	turns = slices.Repeat(turns, 2+late/len(turns))
	session, start := erc.NewSession(m, turns[:late-stepped]...), time.Now()
	for i := late - stepped; i < late+10; i++ {
		if i == late {
			s.passes, start = 0, time.Now()
		}
		if _, err := session.Add(ctx, turns[i]); err != nil {
			return 0, err
		}
	}
	return float64(time.Since(start)) / float64(s.passes), nil
}
