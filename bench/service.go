//go:build libtorch

package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/erc/erc"
	"github.com/erc/erc/pretrained"
)

// compareService sends MELD test's conversations whole, from this process, on the same cores.
func compareService(ctx context.Context, dir string) error {
	const callers = 64
	conversations, err := readMELD("test")
	if err != nil {
		return err
	}
	binary, err := buildCommand(ctx, dir, "cpu")
	if err != nil {
		return err
	}
	m, err := pretrained.Open(ctx)
	if err != nil {
		return err
	}
	defer m.Close()
	callLibrary := func(c erc.Conversation) outcome {
		if _, err := m.Classify(ctx, c); err != nil {
			return outcome(err.Error())
		}
		return answered
	}
	service, err := startServer(ctx, binary, "serve", "--addr")
	if err != nil {
		return err
	}

	// The library is timed before and after the service, in case the machine's speed drifts.
	before := applyLoad(conversations, callers, 15*time.Second, callLibrary)
	for _, delay := range []time.Duration{10 * time.Second, 35 * time.Second, 59 * time.Second} {
		time.AfterFunc(delay, func() {
			fmt.Printf("    after %v the server holds %s\n", delay, memoryOf(service.command.Process.Pid, "VmRSS"))
		})
	}
	ours := applyLoad(conversations, callers, time.Minute, service.call)
	after := applyLoad(conversations, callers, 15*time.Second, callLibrary)
	libraryRate := (before.rate() + after.rate()) / 2
	fmt.Printf("the service: %v; %.0f%% of the library's %.0f\n", ours, 100*ours.rate()/libraryRate, libraryRate)

	fmt.Println("overloaded by 512 connections:", applyLoad(conversations, 512, 8*time.Second, service.call))
	fmt.Println("and then:", applyLoad(conversations, callers, 4*time.Second, service.call))
	time.AfterFunc(2*time.Second, func() {
		_ = service.command.Process.Signal(syscall.SIGTERM) // Wait reports how it ended
	})
	fmt.Println("stopped under load:", applyLoad(conversations, callers, time.Minute, service.call))
	if err := service.command.Wait(); err != nil {
		return err
	}

	if *pythonFlag == "" {
		return nil
	}
	fastAPI, err := startServer(ctx, *pythonFlag, "bench/file_peers.py", "serve", "sentence-transformers/all-MiniLM-L6-v2")
	if err != nil {
		return err
	}
	defer kill(fastAPI.command)
	theirs := applyLoad(conversations, callers, 20*time.Second, fastAPI.call)
	fmt.Printf("FastAPI: %v; ratio %.2f\n", theirs, ours.rate()/theirs.rate())
	return nil
}

// applyLoad has each caller send conversations one after another, until the time is up or one fails.
func applyLoad(conversations []erc.Conversation, callers int, duration time.Duration, call func(erc.Conversation) outcome) *loadResult {
	result := &loadResult{latencies: map[outcome][]time.Duration{}}
	start := time.Now()
	var sent atomic.Int64
	var running sync.WaitGroup
	for range callers {
		running.Go(func() {
			for time.Since(start) < duration {
				next := int(sent.Add(1))
				c := conversations[next%len(conversations)]
				callStart := time.Now()
				got := call(c)
				result.record(got, time.Since(callStart), len(c.Utterances))
				if got == overloaded {
					time.Sleep(100 * time.Millisecond)
				} else if got != answered {
					return
				}
			}
		})
	}
	running.Wait()
	result.took = time.Since(start)
	return result
}

// A loadResult is what became of the calls of a load.
type loadResult struct {
	mu         sync.Mutex
	latencies  map[outcome][]time.Duration
	utterances int // in the calls that were answered
	took       time.Duration
}

func (r *loadResult) record(got outcome, latency time.Duration, utterances int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.latencies[got] = append(r.latencies[got], latency)
	if got == answered {
		r.utterances += utterances
	}
}

// rate returns utterances a second.
func (r *loadResult) rate() float64 { return float64(r.utterances) / r.took.Seconds() }

func (r *loadResult) String() string {
	parts := []string{fmt.Sprintf("%.0f utterances/s", r.rate())}
	for _, got := range slices.Sorted(maps.Keys(r.latencies)) {
		latencies := r.latencies[got]
		parts = append(parts, fmt.Sprintf("%s %d times, median %v", got, len(latencies), median(latencies).Round(100*time.Microsecond)))
	}
	return strings.Join(parts, "; ")
}
