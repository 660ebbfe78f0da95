//go:build libtorch

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/erc/erc"
)

// compareSessions holds live calls on an int8 MPLP to the rate and the answers of bulk ones.
func compareSessions(ctx context.Context, narrow string) error {
	all, err := meld("test")
	if err != nil {
		return err
	}
	turns := flat(all)
	conversations := slices.DeleteFunc(all, func(c erc.Conversation) bool { return len(c.Utterances) < 3 })[:64]
	for i := range conversations {
		conversations[i].Utterances = conversations[i].Utterances[:3]
	}
	for _, name := range []string{"onnx", "cpu"} {
		if err := sessions(ctx, name, narrow, conversations, turns, 1); err != nil {
			return err
		}
	}
	return nil
}

func sessions(ctx context.Context, backend, dir string, conversations []erc.Conversation, turns []erc.Utterance, stepped int) error {
	watch := &stopwatch{Backend: backends[backend]}
	m, err := erc.Open(ctx, dir, erc.WithBackend(watch))
	if err != nil {
		return err
	}
	defer m.Close()
	_, alone, err1 := timeLive(ctx, m, conversations[:len(conversations)/4], 1)
	bulk, offline, err2 := timeBulk(ctx, m, conversations)
	live, together, err3 := timeLive(ctx, m, conversations, 64)
	late, err4 := watch.lateTurns(ctx, m, turns, stepped)
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return err
	}
	fmt.Printf("%s on %s: 64 Sessions reach %.0f%% of the bulk rate, within %.1e of its answers and %.1e of those alone; turn 10,000 costs %.2f times its passes\n",
		m.Info().Kind, backend, 100*bulk.Seconds()/live.Seconds(), difference(offline, together), difference(alone, together), late)
	return nil
}
