//go:build libtorch

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/erc/erc"
)

// An entryPoint labels conversations, and returns the time from its start to the last answer.
type entryPoint func(trial, context.Context, []erc.Conversation) (time.Duration, error)

var entryPoints = map[string]entryPoint{
	"Go":        trial.library,
	"command":   trial.command,
	"service":   trial.service,
	"workspace": trial.workspace,
	"MiniLM":    trial.miniLM,
}

// A trial is a model to time, with the command and a folder for files.
type trial struct{ dir, binary, modelDir string }

// args returns a subcommand's arguments, with the trial's model and backend.
func (t trial) args(subcommand string, more ...string) []string {
	return slices.Concat([]string{subcommand, "--model", t.modelDir, "--backend", *backendFlag}, more)
}

func (t trial) open(ctx context.Context) (*erc.Model, error) {
	return erc.Open(ctx, t.modelDir, erc.WithBackend(backends[*backendFlag]))
}

// startService sets the service's limits so high that no input reaches them.
func (t trial) startService(ctx context.Context) (*server, error) {
	args := t.args("serve", "--max-turns", "1000000", "--max-bytes", "1000000000", "--timeout", "1h", "--addr")
	return startServer(ctx, t.binary, args...)
}

func (t trial) library(ctx context.Context, conversations []erc.Conversation) (time.Duration, error) {
	start := time.Now()
	m, err := t.open(ctx)
	if err != nil {
		return 0, err
	}
	defer m.Close()
	if _, err := timeBulk(ctx, m, conversations); err != nil {
		return 0, err
	}
	return time.Since(start), nil
}

func (t trial) command(ctx context.Context, conversations []erc.Conversation) (time.Duration, error) {
	path := filepath.Join(t.dir, "corpus.jsonl")
	if err := writeCorpus(path, conversations); err != nil {
		return 0, err
	}
	command := exec.CommandContext(ctx, t.binary, t.args("classify", "--output", "jsonl", path)...)
	start := time.Now()
	if err := command.Run(); err != nil {
		return 0, err
	}
	return time.Since(start), nil
}

// service sends each conversation whole, on 16 connections.
func (t trial) service(ctx context.Context, conversations []erc.Conversation) (time.Duration, error) {
	start := time.Now()
	service, err := t.startService(ctx)
	if err != nil {
		return 0, err
	}
	defer kill(service.command)
	var calls errgroup.Group
	calls.SetLimit(16)
	for _, c := range conversations {
		calls.Go(func() error { return service.classify(c) })
	}
	if err := calls.Wait(); err != nil {
		return 0, err
	}
	return time.Since(start), nil
}

// workspace imports the conversations, and waits until each turn has a suggestion.
func (t trial) workspace(ctx context.Context, conversations []erc.Conversation) (time.Duration, error) {
	path := filepath.Join(t.dir, "corpus.jsonl")
	if err := writeCorpus(path, conversations); err != nil {
		return 0, err
	}
	project := filepath.Join(t.dir, "project.erc")
	if err := os.RemoveAll(project); err != nil {
		return 0, err
	}
	args := t.args("tag", "--label-column", "none", "--import", path, "--addr", "127.0.0.1:0", project)
	command := exec.CommandContext(ctx, t.binary, args...)
	stderr, err := command.StderrPipe()
	if err != nil {
		return 0, err
	}

	start := time.Now()
	if err := command.Start(); err != nil {
		return 0, err
	}
	defer kill(command)
	link, err := readLink(stderr)
	if err != nil {
		return 0, err
	}
	for {
		left, err := unscoredTurns(ctx, link)
		if err != nil {
			return 0, err
		}
		if left == 0 {
			return time.Since(start), nil
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// readLink returns the link that the workspace prints when it has started.
func readLink(stderr io.Reader) (string, error) {
	var line string
	lines := bufio.NewScanner(stderr)
	for lines.Scan() {
		line = lines.Text()
		if link, ok := strings.CutPrefix(line, "Open "); ok {
			return link, nil
		}
	}
	return "", fmt.Errorf("the workspace did not start: %s", line)
}

// unscoredTurns asks the workspace how many turns have no suggestion yet.
func unscoredTurns(ctx context.Context, link string) (int, error) {
	url, secret, _ := strings.Cut(link, "#")
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url+"api/view", strings.NewReader("{}"))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Authorization", "Bearer "+secret)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("the workspace answered %s", response.Status)
	}
	var view struct {
		Unscored int
		Problem  string
	}
	if err := json.NewDecoder(response.Body).Decode(&view); err != nil {
		return 0, err
	}
	if view.Problem != "" {
		return 0, errors.New(view.Problem)
	}
	return view.Unscored, nil
}

func (t trial) miniLM(ctx context.Context, conversations []erc.Conversation) (time.Duration, error) {
	theirs, err := runPeerOn(ctx, t.dir, conversations, "encoder_peers.py", "bulk")
	if err != nil {
		return 0, err
	}
	return time.Duration(theirs["bulk"] * float64(time.Second)), nil
}

// timeMessages sends one message at a time: to a Session, and to the service with no history.
func (t trial) timeMessages(ctx context.Context, messages []erc.Utterance) error {
	m, err := t.open(ctx)
	if err != nil {
		return err
	}
	inSession, err := timeLive(ctx, m, []erc.Conversation{{Utterances: messages}}, 1)
	if err != nil {
		return errors.Join(err, m.Close())
	}
	if err := m.Close(); err != nil { // frees its memory for the service
		return err
	}

	service, err := t.startService(ctx)
	if err != nil {
		return err
	}
	defer kill(service.command)
	start := time.Now()
	for _, message := range messages {
		if err := service.classify(erc.Conversation{Utterances: []erc.Utterance{message}}); err != nil {
			return err
		}
	}
	count := time.Duration(len(messages))
	fmt.Printf("one message: Go %v, service %v\n", inSession.took/count, time.Since(start)/count)
	return nil
}
