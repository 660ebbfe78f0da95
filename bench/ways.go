//go:build libtorch

package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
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

// A way returns the seconds from its start to the last answer.
type way func(context.Context, []erc.Conversation) (float64, error)

// A trial is a model to time.
type trial struct{ dir, binary, model string }

func (t trial) args(more ...string) []string {
	return slices.Concat([]string{t.binary, more[0], "--model", t.model, "--backend", *backend}, more[1:])
}

func (t trial) library(ctx context.Context, conversations []erc.Conversation) (float64, error) {
	began := time.Now()
	m, err := erc.Open(ctx, t.model, erc.WithBackend(backends[*backend]))
	if err != nil {
		return 0, err
	}
	defer m.Close()
	_, _, err = timeBulk(ctx, m, conversations)
	return time.Since(began).Seconds(), err
}

func (t trial) command(ctx context.Context, conversations []erc.Conversation) (float64, error) {
	path := filepath.Join(t.dir, "corpus.jsonl")
	err := share(path, conversations)
	began, args := time.Now(), t.args("classify", "--output", "jsonl", path)
	err = cmp.Or(err, exec.CommandContext(ctx, args[0], args[1:]...).Run())
	return time.Since(began).Seconds(), err
}

// serving runs the service, with no limit in the way, until use returns.
func (t trial) serving(ctx context.Context, use func(call func(erc.Conversation) error) error) error {
	server, call, err := start(ctx, t.args("serve", "--max-turns", "1000000", "--max-bytes", "1000000000", "--timeout", "1h", "--addr")...)
	if err != nil {
		return err
	}
	defer stop(server)
	return use(func(c erc.Conversation) error {
		if outcome := call(c); outcome != "200" {
			return fmt.Errorf("the service answered %s", outcome)
		}
		return nil
	})
}

// service sends each conversation whole, on 16 connections.
func (t trial) service(ctx context.Context, conversations []erc.Conversation) (seconds float64, _ error) {
	began := time.Now()
	err := t.serving(ctx, func(call func(erc.Conversation) error) error {
		var calls errgroup.Group
		calls.SetLimit(16)
		for _, c := range conversations {
			calls.Go(func() error { return call(c) })
		}
		defer func() { seconds = time.Since(began).Seconds() }()
		return calls.Wait()
	})
	return seconds, err
}

// workspace imports the conversations, and waits until each turn has a suggestion.
func (t trial) workspace(ctx context.Context, conversations []erc.Conversation) (float64, error) {
	path, project := filepath.Join(t.dir, "corpus.jsonl"), filepath.Join(t.dir, "project.erc")
	args := t.args("tag", "--label-column", "none", "--import", path, "--addr", "127.0.0.1:0", project)
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	stderr, err := command.StderrPipe()
	err = errors.Join(err, os.RemoveAll(project), share(path, conversations))
	began := time.Now()
	if err := cmp.Or(err, command.Start()); err != nil {
		return 0, err
	}
	defer stop(command)
	lines := bufio.NewScanner(stderr)
	for !strings.HasPrefix(lines.Text(), "Open ") {
		if last := lines.Text(); !lines.Scan() {
			return 0, fmt.Errorf("the workspace did not start: %s", last)
		}
	}
	for {
		left, err := unscored(ctx, strings.TrimPrefix(lines.Text(), "Open "))
		if err != nil || left == 0 {
			return time.Since(began).Seconds(), err
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func unscored(ctx context.Context, link string) (int, error) {
	url, secret, _ := strings.Cut(link, "#")
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url+"api/view", strings.NewReader("{}"))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Authorization", "Bearer "+secret)
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer answer.Body.Close()
	var view struct {
		Unscored int
		Problem  string
	}
	if err = json.NewDecoder(answer.Body).Decode(&view); view.Problem != "" {
		err = errors.New(view.Problem)
	}
	return view.Unscored, err
}

func (t trial) miniLM(ctx context.Context, conversations []erc.Conversation) (float64, error) {
	theirs, err := peerOn(ctx, t.dir, conversations, "encoder_peers.py", "bulk")
	return theirs["bulk"], err
}

// live sends one message at a time: to a Session, and to the service with no history.
func (t trial) live(ctx context.Context, messages []erc.Utterance) error {
	m, err := erc.Open(ctx, t.model, erc.WithBackend(backends[*backend]))
	if err != nil {
		return err
	}
	took, _, err := timeLive(ctx, m, []erc.Conversation{{Utterances: messages}}, 1)
	if err := errors.Join(err, m.Close()); err != nil {
		return err
	}
	return t.serving(ctx, func(call func(erc.Conversation) error) (err error) {
		began, n := time.Now(), time.Duration(len(messages))
		for i := 0; i < len(messages) && err == nil; i++ {
			err = call(erc.Conversation{Utterances: messages[i : i+1]})
		}
		fmt.Printf("one message: Go %v, service %v\n", took/n, time.Since(began)/n)
		return err
	})
}
