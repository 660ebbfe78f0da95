//go:build libtorch

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/erc/erc"
	"github.com/erc/erc/pretrained"
)

var embeddedModelDir = filepath.Join("pretrained", "model")

// compareEmbedded times the embedded model on all of MELD test. Each figure is the median of five rounds.
func compareEmbedded(ctx context.Context, dir string) error {
	conversations, err := readMELD("test")
	if err != nil {
		return err
	}
	turns := utterancesOf(conversations)
	var onCPU, onONNX embeddedRounds
	for range 5 {
		if err := onCPU.add(ctx, "cpu", conversations); err != nil {
			return err
		}
		if err := onONNX.add(ctx, "onnx", conversations); err != nil {
			return err
		}
	}
	live := median(onCPU.live)
	report(fmt.Sprintf("embedded, bulk, %d utterances", len(turns)), median(onCPU.bulk), "erc on ONNX", median(onONNX.bulk).Seconds())
	report(fmt.Sprintf("embedded, live, %d utterances", len(turns)), live, "erc on ONNX", median(onONNX.live).Seconds())

	if *pythonFlag != "" {
		miniLMDir := filepath.Join(dir, "minilm") // the peer leaves the model there, for hugot
		theirs, err := runPeerOn(ctx, dir, conversations, "encoder_peers.py", "live", miniLMDir)
		if err != nil {
			return err
		}
		report("embedded, live", live, "MiniLM rereading", theirs["rereading"])
		if err := compareHugot(ctx, miniLMDir, turns, live); err != nil {
			return err
		}
	}

	for _, backend := range []string{"onnx", "cpu"} {
		test := sessionTest{modelDir: embeddedModelDir, conversations: conversations, history: turns, liveTurns: turnsBeforeLate}
		if err := test.run(ctx, backend); err != nil {
			return err
		}
	}
	return timeColdStart(ctx, dir)
}

// embeddedRounds are the embedded model's times on one backend.
type embeddedRounds struct{ bulk, live []time.Duration }

func (r *embeddedRounds) add(ctx context.Context, backend string, conversations []erc.Conversation) error {
	m, err := pretrained.Open(ctx, erc.WithBackend(backends[backend]))
	if err != nil {
		return err
	}
	defer m.Close()
	bulk, err := timeBulk(ctx, m, conversations)
	if err != nil {
		return err
	}
	live, err := timeLive(ctx, m, conversations, 1)
	if err != nil {
		return err
	}
	r.bulk = append(r.bulk, bulk.took)
	r.live = append(r.live, live.took)
	return nil
}

// compareHugot gives that library every 10th utterance, without its context.
func compareHugot(ctx context.Context, modelDir string, turns []erc.Utterance, ours time.Duration) error {
	command := exec.CommandContext(ctx, "go", "run", ".", modelDir)
	command.Dir = filepath.Join("bench", "hugot")
	command.Env = append(os.Environ(), "CGO_ENABLED=0")
	for group := range slices.Chunk(turns, 10) {
		command.Args = append(command.Args, group[0].Text)
	}
	theirs, err := runForFigures(command)
	if err != nil {
		return err
	}
	report("embedded, live", ours, "hugot", theirs["each"]*float64(len(turns)))
	return nil
}

func timeColdStart(ctx context.Context, dir string) error {
	binary, err := buildCommand(ctx, dir, "cpu")
	if err != nil {
		return err
	}
	example := filepath.Join("examples", "support-chat.txt")
	for range 3 {
		if err := timeCommand(ctx, "the command on the example", binary, "classify", example); err != nil {
			return err
		}
	}
	return nil
}
