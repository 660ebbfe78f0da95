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
	"github.com/erc/erc/dataset"
)

// A shape is an input of one kind.
type shape struct {
	name          string
	conversations []erc.Conversation
}

// shapes cuts the same text, on which no speed was tuned, in several ways.
func shapes() ([]shape, error) {
	all, err := dataset.Read(filepath.Join(*data, "dailydialog", "train"), dataset.Options{})
	if err != nil {
		return nil, err
	}
	text := flat(all)
	text = slices.Repeat(text, 1+*turns/len(text))[:*turns]
	var long []erc.Utterance
	for forty := range slices.Chunk(text, 40) {
		var parts []string
		for _, u := range forty {
			parts = append(parts, u.Text)
		}
		long = append(long, erc.Utterance{Speaker: forty[0].Speaker, Text: strings.Join(parts, " ")})
	}
	cut := func(turns []erc.Utterance, size int) (all []erc.Conversation) {
		for part := range slices.Chunk(turns, size) {
			all = append(all, erc.Conversation{ID: fmt.Sprint(len(all)), Utterances: part})
		}
		return all
	}
	return []shape{
		{"cold start", cut(text[:1], 1)}, {"long messages", cut(long, 5)},
		{"one conversation", cut(text, len(text))}, {"many short ones", cut(text, 2)},
	}, nil
}

func compareSizes(ctx context.Context, dir string) error { return compareSizesOf(ctx, dir, *model) }

// compareSizesOf times one model on one backend, through each way in. The first shape's times
// include starting, and the others have that taken off.
func compareSizesOf(ctx context.Context, dir, model string) error {
	all, err1 := shapes()
	binary, err2 := build(ctx, dir, *backend != "cpu")
	if err := cmp.Or(err1, err2); err != nil {
		return err
	}
	t := trial{dir: dir, binary: binary, model: cmp.Or(model, filepath.Join("pretrained", "model"))}
	ways := map[string]way{"Go": t.library, "command": t.command, "service": t.service, "workspace": t.workspace}
	if model == "" && *python != "" {
		ways["MiniLM"] = t.miniLM
	}
	for name := range strings.SplitSeq(*waysIn, ",") {
		if ways[name] == nil {
			continue
		}
		fmt.Printf("%s on %s, %d turns, %-9s", filepath.Base(t.model), *backend, *turns, name)
		if _, err := ways[name](ctx, all[0].conversations); err != nil { // a machine's first start is slower
			return err
		}
		starting := 0.0
		for _, s := range all {
			seconds, err := ways[name](ctx, s.conversations)
			if err != nil {
				return err
			}
			fmt.Printf("  %s %6.2f s", s.name, seconds-starting)
			starting = cmp.Or(starting, seconds)
		}
		fmt.Println()
	}
	return t.live(ctx, flat(all[2].conversations)[:max(1, *turns/4)])
}
