//go:build libtorch

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/erc/erc"
)

// figures are what a peer measured, by name. Times are in seconds.
type figures map[string]float64

// runPeer runs a script of this folder. Without a Python, it returns no figures.
func runPeer(ctx context.Context, script string, args ...string) (figures, error) {
	if *pythonFlag == "" {
		return nil, nil
	}
	args = slices.Concat([]string{filepath.Join("bench", script)}, args)
	return runForFigures(exec.CommandContext(ctx, *pythonFlag, args...))
}

// runPeerOn is runPeer for a job whose first argument is a corpus.
func runPeerOn(ctx context.Context, dir string, corpus []erc.Conversation, script, job string, args ...string) (figures, error) {
	path := filepath.Join(dir, "corpus.jsonl")
	if err := writeCorpus(path, corpus); err != nil {
		return nil, err
	}
	return runPeer(ctx, script, slices.Concat([]string{job, path}, args)...)
}

// runForFigures runs a command, and reads the JSON object on the last line of its output.
func runForFigures(command *exec.Cmd) (figures, error) {
	command.Stderr = os.Stderr
	out, err := command.Output()
	if err != nil {
		return nil, err
	}
	lines := bytes.Split(bytes.TrimSpace(out), []byte("\n"))
	var measured figures
	err = json.Unmarshal(lines[len(lines)-1], &measured)
	return measured, err
}

// writeCorpus writes JSON Lines, with one utterance on a line.
func writeCorpus(path string, conversations []erc.Conversation) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	for _, c := range conversations {
		for _, u := range c.Utterances {
			row := map[string]string{"conversation": c.ID, "speaker": u.Speaker, "text": u.Text, "label": u.Label}
			if err := encoder.Encode(row); err != nil {
				return err
			}
		}
	}
	return os.WriteFile(path, text.Bytes(), 0o600)
}

// report prints erc's time beside a peer's. A ratio above 1 means that erc is faster.
func report(work string, ours time.Duration, peer string, peerSeconds float64) {
	fmt.Printf("%-36s erc %7.2f s   %-17s %7.2f s   ratio %5.2f\n", work, ours.Seconds(), peer, peerSeconds, peerSeconds/ours.Seconds())
}
