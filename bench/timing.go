//go:build libtorch

package main

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/parts"
)

// A timing is how long some conversations took, and their predictions.
type timing struct {
	took        time.Duration
	predictions [][]erc.Prediction
}

func timeBulk(ctx context.Context, m erc.Classifier, conversations []erc.Conversation) (timing, error) {
	start := time.Now()
	var predictions [][]erc.Prediction
	for result, err := range erc.ClassifyEach(ctx, m, slices.Values(conversations)) {
		if err != nil {
			return timing{}, err
		}
		predictions = append(predictions, result.Predictions)
	}
	return timing{took: time.Since(start), predictions: predictions}, nil
}

// timeLive gives each conversation a Session, and runs atOnce of them at a time.
func timeLive(ctx context.Context, m erc.Classifier, conversations []erc.Conversation, atOnce int) (timing, error) {
	start := time.Now()
	predictions := make([][]erc.Prediction, len(conversations))
	var sessions errgroup.Group
	sessions.SetLimit(atOnce)
	for i, c := range conversations {
		sessions.Go(func() error {
			session := erc.NewSession(m)
			for _, u := range c.Utterances {
				p, err := session.Add(ctx, u)
				if err != nil {
					return err
				}
				predictions[i] = append(predictions[i], p)
			}
			return nil
		})
	}
	if err := sessions.Wait(); err != nil {
		return timing{}, err
	}
	return timing{took: time.Since(start), predictions: predictions}, nil
}

func median(times []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(times))
	return sorted[len(sorted)/2]
}

// A timedRunner adds the time of each run to a total. Its runs must not overlap.
type timedRunner struct {
	graph.Runner
	total *time.Duration
}

func (r timedRunner) BatchTokens() int { return parts.BatchTokens(r.Runner, 0) }

func (r timedRunner) Run(ctx context.Context, entry string, in graph.Inputs) (map[string]graph.Tensor, error) {
	start := time.Now()
	out, err := r.Runner.Run(ctx, entry, in)
	*r.total += time.Since(start)
	return out, err
}
