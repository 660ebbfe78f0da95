//go:build libtorch

package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/erc/erc"
	"github.com/erc/erc/pretrained"
)

// A tally is what became of the calls of a load, by outcome.
type tally struct {
	mu         sync.Mutex
	took       map[string][]time.Duration
	utterances int
	start, end time.Time
}

func (t *tally) rate() float64 { return float64(t.utterances) / t.end.Sub(t.start).Seconds() }

func (t *tally) String() string {
	parts := []string{fmt.Sprintf("%.0f utterances/s", t.rate())}
	for _, outcome := range slices.Sorted(maps.Keys(t.took)) {
		took := slices.Sorted(slices.Values(t.took[outcome]))
		parts = append(parts, fmt.Sprintf("%s %d times, median %v", outcome, len(took), took[len(took)/2].Round(100*time.Microsecond)))
	}
	return strings.Join(parts, "; ")
}

// load has callers send conversations one after another, until the time is up or one fails.
func load(conversations []erc.Conversation, callers int, duration time.Duration, call func(erc.Conversation) string) *tally {
	t := &tally{took: map[string][]time.Duration{}, start: time.Now()}
	var next atomic.Int64
	var all sync.WaitGroup
	for range callers {
		all.Go(func() {
			for outcome := "200"; time.Since(t.start) < duration && (outcome == "200" || outcome == "503"); {
				c, start := conversations[int(next.Add(1))%len(conversations)], time.Now()
				outcome = call(c)
				t.mu.Lock()
				if t.took[outcome] = append(t.took[outcome], time.Since(start)); outcome == "200" {
					t.utterances += len(c.Utterances)
				}
				if t.mu.Unlock(); outcome == "503" {
					time.Sleep(100 * time.Millisecond)
				}
			}
		})
	}
	all.Wait()
	t.end = time.Now()
	return t
}

// start runs a server, whose last argument is its address, and returns a way to call it.
func start(ctx context.Context, args ...string) (*exec.Cmd, func(erc.Conversation) string, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, err
	}
	command := exec.CommandContext(ctx, args[0], append(args[1:], free.Addr().String())...)
	command.Stderr = os.Stderr
	if err := cmp.Or(free.Close(), command.Start()); err != nil {
		return nil, nil, err
	}
	client := http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1000}}
	call := func(c erc.Conversation) string {
		body, _ := json.Marshal(c) // strings cannot fail
		r, err := client.Post("http://"+free.Addr().String()+"/v1/classify", "application/json", bytes.NewReader(body))
		if err == nil {
			defer r.Body.Close()
			_, err = io.Copy(io.Discard, r.Body)
		}
		if errors.Is(err, syscall.ECONNREFUSED) {
			return "not listening"
		} else if err != nil {
			return "LOST"
		}
		return fmt.Sprint(r.StatusCode)
	}
	for range 12_000 {
		if call(erc.Conversation{Utterances: []erc.Utterance{{Text: "Hello"}}}) == "200" {
			return command, call, nil
		}
		time.Sleep(5 * time.Millisecond)
	}
	stop(command)
	return nil, nil, errors.New("the server did not start")
}

func stop(command *exec.Cmd) { _, _ = command.Process.Kill(), command.Wait() } // it is of no more use

// compareService sends MELD test's conversations whole, from this process, on the same cores.
func compareService(ctx context.Context, dir string) error {
	conversations, err1 := meld("test")
	binary, err2 := build(ctx, dir, false)
	m, err3 := pretrained.Open(ctx)
	if err := cmp.Or(err1, err2, err3); err != nil {
		return err
	}
	defer m.Close()
	library := func() *tally {
		return load(conversations, 64, 15*time.Second, func(c erc.Conversation) string {
			if _, err := m.Classify(ctx, c); err != nil {
				return err.Error()
			}
			return "200"
		})
	}
	server, call, err := start(ctx, binary, "serve", "--addr")
	if err != nil {
		return err
	}
	before := library()
	for _, at := range []time.Duration{10, 35, 59} {
		time.AfterFunc(at*time.Second, func() { fmt.Printf("    after %d s the server holds %s\n", at, memory(server.Process.Pid, "VmRSS")) })
	}
	served := load(conversations, 64, time.Minute, call)
	direct := (before.rate() + library().rate()) / 2
	fmt.Printf("the service: %v; %.0f%% of the library's %.0f\n", served, 100*served.rate()/direct, direct)
	fmt.Println("overloaded by 512 connections:", load(conversations, 512, 8*time.Second, call))
	fmt.Println("and then:", load(conversations, 64, 4*time.Second, call))
	time.AfterFunc(2*time.Second, func() { _ = server.Process.Signal(syscall.SIGTERM) }) // Wait shows what became of it
	fmt.Println("stopped under load:", load(conversations, 64, time.Minute, call))
	if err := server.Wait(); err != nil || *python == "" {
		return err
	}

	if server, call, err = start(ctx, *python, "bench/file_peers.py", "serve", "sentence-transformers/all-MiniLM-L6-v2"); err != nil {
		return err
	}
	defer stop(server)
	theirs := load(conversations, 64, 20*time.Second, call)
	fmt.Printf("FastAPI: %v; ratio %.2f\n", theirs, served.rate()/theirs.rate())
	return nil
}
