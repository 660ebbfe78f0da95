//go:build libtorch

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/erc/erc"
	"github.com/erc/erc/pretrained"
)

// compareEmbedded times the embedded model on all of MELD test. Each figure is the median of five rounds.
func compareEmbedded(ctx context.Context, dir string) error {
	conversations, err := meld("test")
	if err != nil {
		return err
	}
	const rounds = 5
	turns, took := flat(conversations), map[string][]time.Duration{}
	for range rounds {
		for _, name := range []string{"cpu", "onnx"} {
			m, err := pretrained.Open(ctx, erc.WithBackend(backends[name]))
			if err != nil {
				return err
			}
			bulk, _, err1 := timeBulk(ctx, m, conversations)
			live, _, err2 := timeLive(ctx, m, conversations, 1)
			if err := errors.Join(err1, err2, m.Close()); err != nil {
				return err
			}
			took[name+" bulk"], took[name+" live"] = append(took[name+" bulk"], bulk), append(took[name+" live"], live)
		}
	}
	median := func(key string) time.Duration { return slices.Sorted(slices.Values(took[key]))[rounds/2] }
	for _, way := range []string{"bulk", "live"} {
		report(fmt.Sprintf("embedded, %s, %d utterances", way, len(turns)), median("cpu "+way), "erc on ONNX", median("onnx "+way).Seconds())
	}
	theirs, err := peerOn(ctx, dir, conversations, "encoder_peers.py", "live", filepath.Join(dir, "minilm"))
	if err != nil {
		return err
	}
	report("embedded, live", median("cpu live"), "MiniLM rereading", theirs["rereading"])
	if err := compareHugot(ctx, dir, turns, median("cpu live")); err != nil {
		return err
	}
	for _, name := range []string{"onnx", "cpu"} {
		if err := sessions(ctx, name, filepath.Join("pretrained", "model"), conversations, turns, 9_999); err != nil {
			return err
		}
	}
	return coldStart(ctx, dir)
}

// compareHugot gives that library every 10th utterance, without its context.
func compareHugot(ctx context.Context, dir string, turns []erc.Utterance, ours time.Duration) error {
	if *python == "" { // which fetched its model
		return nil
	}
	command := exec.CommandContext(ctx, "go", "run", ".", filepath.Join(dir, "minilm"))
	command.Dir, command.Env = filepath.Join("bench", "hugot"), append(os.Environ(), "CGO_ENABLED=0")
	for group := range slices.Chunk(turns, 10) {
		command.Args = append(command.Args, group[0].Text)
	}
	theirs, err := figures(command)
	report("embedded, live", ours, "hugot", theirs["each"]*float64(len(turns)))
	return err
}

func coldStart(ctx context.Context, dir string) error {
	binary, err := build(ctx, dir, false)
	for i := 0; i < 3 && err == nil; i++ {
		err = timeCommand(ctx, "the command on the example", binary, "classify", filepath.Join("examples", "support-chat.txt"))
	}
	return err
}

// build makes the command, with the native backends or without cgo.
func build(ctx context.Context, dir string, native bool) (binary string, _ error) {
	binary = filepath.Join(dir, "erc")
	command := exec.CommandContext(ctx, "go", "build", "-o", binary, "./cmd/erc")
	if command.Stderr = os.Stderr; native {
		command.Args = slices.Insert(command.Args, 2, "-tags", "libtorch")
	} else {
		command.Env = append(os.Environ(), "CGO_ENABLED=0")
	}
	return binary, command.Run()
}

// timeCommand has GNU time start it, since a child would inherit this process's peak memory.
func timeCommand(ctx context.Context, name string, args ...string) error {
	command := exec.CommandContext(ctx, "time", append([]string{"-f", name + ": %e s, peak %M kB"}, args...)...)
	command.Stderr = os.Stdout
	return command.Run()
}
