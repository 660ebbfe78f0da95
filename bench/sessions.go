//go:build libtorch

package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
)

const (
	concurrentSessions = 64
	turnsBeforeLate    = 9_999 // so that the timing of late turns starts at the 10,000th
)

// compareMPLPSessions runs a sessionTest on an int8 MPLP, with conversations of three turns.
func compareMPLPSessions(ctx context.Context, modelDir string) error {
	const turns = 3
	all, err := readMELD("test")
	if err != nil {
		return err
	}
	test := sessionTest{modelDir: modelDir, history: utterancesOf(all), liveTurns: 1}
	for _, c := range all {
		if len(c.Utterances) >= turns && len(test.conversations) < concurrentSessions {
			c.Utterances = c.Utterances[:turns]
			test.conversations = append(test.conversations, c)
		}
	}
	for _, backend := range []string{"onnx", "cpu"} {
		if err := test.run(ctx, backend); err != nil {
			return err
		}
	}
	return nil
}

// A sessionTest compares the rate and the answers of live calls with those of bulk ones, and
// times the late turns of a very long conversation.
type sessionTest struct {
	modelDir      string
	conversations []erc.Conversation
	history       []erc.Utterance // repeated to make the long conversation
	liveTurns     int             // how many of the turns before the late ones are added one at a time
}

func (t sessionTest) run(ctx context.Context, backend string) error {
	timer := &passTimer{Backend: backends[backend]}
	m, err := erc.Open(ctx, t.modelDir, erc.WithBackend(timer))
	if err != nil {
		return err
	}
	defer m.Close()
	alone, err := timeLive(ctx, m, t.conversations[:len(t.conversations)/4], 1)
	if err != nil {
		return err
	}
	bulk, err := timeBulk(ctx, m, t.conversations)
	if err != nil {
		return err
	}
	together, err := timeLive(ctx, m, t.conversations, concurrentSessions)
	if err != nil {
		return err
	}
	lateCost, err := t.lateTurnCost(ctx, m, timer)
	if err != nil {
		return err
	}
	fmt.Printf("%s on %s: %d Sessions reach %.0f%% of the bulk rate, ",
		m.Info().Kind, backend, concurrentSessions, 100*bulk.took.Seconds()/together.took.Seconds())
	fmt.Printf("within %.1e of its answers and %.1e of those alone; ",
		largestDifference(bulk, together), largestDifference(alone, together))
	fmt.Printf("turn 10,000 costs %.2f times its passes\n", lateCost)
	return nil
}

// lateTurnCost returns the time of ten late turns, as a multiple of the time of their passes
// through the network.
func (t sessionTest) lateTurnCost(ctx context.Context, m erc.Classifier, timer *passTimer) (float64, error) {
	turns := slices.Repeat(t.history, 2+turnsBeforeLate/len(t.history))
	resumed := turnsBeforeLate - t.liveTurns
	session := erc.NewSession(m, turns[:resumed]...)
	if err := addAll(ctx, session, turns[resumed:turnsBeforeLate]); err != nil {
		return 0, err
	}
	timer.passes = 0
	start := time.Now()
	if err := addAll(ctx, session, turns[turnsBeforeLate:turnsBeforeLate+10]); err != nil {
		return 0, err
	}
	return float64(time.Since(start)) / float64(timer.passes), nil
}

func addAll(ctx context.Context, session *erc.Session, turns []erc.Utterance) error {
	for _, u := range turns {
		if _, err := session.Add(ctx, u); err != nil {
			return err
		}
	}
	return nil
}

// largestDifference compares each probability in a with the same one in b, which may have more.
func largestDifference(a, b timing) float64 {
	largest := 0.0
	others := slices.Concat(b.predictions...)
	for i, p := range slices.Concat(a.predictions...) {
		other := others[i].Probabilities()
		for _, s := range p.Scores {
			largest = max(largest, math.Abs(s.Probability-other[s.Label]))
		}
	}
	return largest
}

// A passTimer is a backend that adds up the time of a model's own passes, without its retriever's.
type passTimer struct {
	graph.Backend
	passes time.Duration
}

func (b *passTimer) Load(ctx context.Context, p *graph.Program, w graph.Weights) (graph.Runner, error) {
	runner, err := b.Backend.Load(ctx, p, w)
	if err != nil {
		return nil, err
	}
	if p.Entries["classify"] == nil {
		return runner, nil
	}
	return timedRunner{Runner: runner, total: &b.passes}, nil
}
