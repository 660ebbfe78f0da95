// Package erctest checks a backend, a retriever or a classifier against its contract, in
// one call from a test. Run it with -race too. Everything built into erc passes.
package erctest

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
)

// A check returns what it finds wrong.
type check struct {
	name string
	run  func(context.Context) error
}

// report fails the test once for each check that finds a fault or panics.
func report(t testing.TB, checks []check) {
	t.Helper()
	for _, c := range checks {
		if err := guarded(func() error { return c.run(t.Context()) }); err != nil {
			t.Errorf("%s: %v", c.name, err)
		}
	}
}

// guarded turns a panic in f into an error.
func guarded(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return f()
}

// together runs f on several goroutines at once, and returns one of its errors.
func together(f func(caller int) error) error {
	errs := make([]error, 8)
	var callers sync.WaitGroup
	for i := range errs {
		callers.Go(func() { errs[i] = guarded(func() error { return f(i) }) })
	}
	callers.Wait()
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

// expect returns the formatted error unless ok is true.
func expect(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf(format, args...)
}

// expectError returns an error unless err is, or wraps, want.
func expectError(err, want error) error {
	return expect(errors.Is(err, want), "got the error %v, want %v", err, want)
}

// cancelled returns a context that has already ended.
func cancelled(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	cancel()
	return ctx
}
