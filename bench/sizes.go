//go:build libtorch

package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/erc/erc"
)

func compareSizes(ctx context.Context, dir string) error { return compareSizesOf(ctx, dir, *modelFlag) }

// compareSizesOf times one model on one backend, through each entry point. An empty modelDir
// means the embedded model. No speed was tuned on the text, which is DailyDialog's.
func compareSizesOf(ctx context.Context, dir, modelDir string) error {
	conversations, err := readDailyDialogTrain()
	if err != nil {
		return err
	}
	turns := utterancesOf(conversations)
	turns = slices.Repeat(turns, 1+*turnsFlag/len(turns))
	turns = turns[:*turnsFlag]

	binary, err := buildCommand(ctx, dir, *backendFlag)
	if err != nil {
		return err
	}
	t := trial{dir: dir, binary: binary, modelDir: cmp.Or(modelDir, embeddedModelDir)}
	for name := range strings.SplitSeq(*waysFlag, ",") {
		if name == "MiniLM" && (modelDir != "" || *pythonFlag == "") {
			continue // it is a peer of the embedded model alone, and runs in Python
		}
		fmt.Printf("%s on %s, %d turns, %-9s", filepath.Base(t.modelDir), *backendFlag, len(turns), name)
		if err := timeShapes(ctx, t, entryPoints[name], turns); err != nil {
			return err
		}
	}
	return t.timeMessages(ctx, turns[:max(1, len(turns)/4)])
}

// timeShapes prints the time of a cold start, and then of the same turns in three shapes, with
// the cold start taken off.
func timeShapes(ctx context.Context, t trial, run entryPoint, turns []erc.Utterance) error {
	oneTurn := conversationsOf(turns[:1], 1)
	if _, err := run(t, ctx, oneTurn); err != nil { // a machine's first start is slower
		return err
	}
	coldStart, err := run(t, ctx, oneTurn)
	if err != nil {
		return err
	}
	fmt.Printf("  cold start %6.2f s", coldStart.Seconds())

	for _, shape := range []struct {
		name          string
		conversations []erc.Conversation
	}{
		{name: "long messages", conversations: conversationsOf(joinTurns(turns, 40), 5)},
		{name: "one conversation", conversations: conversationsOf(turns, len(turns))},
		{name: "many short ones", conversations: conversationsOf(turns, 2)},
	} {
		took, err := run(t, ctx, shape.conversations)
		if err != nil {
			return err
		}
		fmt.Printf("  %s %6.2f s", shape.name, (took - coldStart).Seconds())
	}
	fmt.Println()
	return nil
}

// conversationsOf cuts turns into conversations of one size.
func conversationsOf(turns []erc.Utterance, size int) []erc.Conversation {
	var all []erc.Conversation
	for group := range slices.Chunk(turns, size) {
		all = append(all, erc.Conversation{ID: fmt.Sprint(len(all)), Utterances: group})
	}
	return all
}

// joinTurns makes one message of each so many turns.
func joinTurns(turns []erc.Utterance, size int) []erc.Utterance {
	var messages []erc.Utterance
	for group := range slices.Chunk(turns, size) {
		var texts []string
		for _, u := range group {
			texts = append(texts, u.Text)
		}
		messages = append(messages, erc.Utterance{Speaker: group[0].Speaker, Text: strings.Join(texts, " ")})
	}
	return messages
}
