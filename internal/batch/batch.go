// Package batch lets concurrent calls share the runs of one model.
package batch

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/erc/erc/backend/graph"
)

// MaxCalls is how many calls a queue holds. More wait outside it.
const MaxCalls = 1024

// A Queue runs one batch at a time, made of whatever is waiting when the last one
// ends, so a lone call never waits for company. Calls put in one item each in turn,
// so a long one cannot starve a short one.
type Queue[T any] struct {
	run    func(context.Context, []T) error
	cost   func(T) int
	budget int
	places chan struct{} // holds a token for each call in the queue

	mu              sync.Mutex
	waiting         []*call[T]
	working, closed bool
	worker          sync.WaitGroup
}

type call[T any] struct {
	ctx   context.Context
	items []T // not yet run
	taken int // of those, by the running batch
	done  chan error
}

// New returns a queue whose batches are full when their items' costs reach the budget.
// run gets each call's items in order, and must be able to run an item again.
func New[T any](budget int, cost func(T) int, run func(context.Context, []T) error) *Queue[T] {
	return &Queue[T]{run: run, cost: cost, budget: budget, places: make(chan struct{}, MaxCalls)}
}

// Do returns when the items have run, or ctx has ended. After an error they may still
// be in use.
func (q *Queue[T]) Do(ctx context.Context, items ...T) error {
	select {
	case q.places <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	c := &call[T]{ctx: ctx, items: items, done: make(chan error, 1)}
	q.mu.Lock()
	if q.closed {
		q.finish(c, graph.ErrClosed)
	} else if q.waiting = append(q.waiting, c); !q.working {
		q.working = true
		q.worker.Go(q.work)
	}
	q.mu.Unlock()
	select {
	case err := <-c.done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (q *Queue[T]) finish(c *call[T], err error) {
	<-q.places
	c.done <- err
}

func (q *Queue[T]) work() {
	for calls := q.next(nil); len(calls) > 0; {
		calls = q.next(q.serve(calls))
	}
}

// next puts unfinished calls at the back, and fills a batch from the front.
func (q *Queue[T]) next(unfinished []*call[T]) (calls []*call[T]) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, unfinished...)
	spent := 0
	take := func(c *call[T]) bool {
		if c.taken == len(c.items) || spent >= q.budget {
			return false
		}
		spent, c.taken = spent+q.cost(c.items[c.taken]), c.taken+1
		return true
	}
	for len(q.waiting) > 0 && spent < q.budget {
		c := q.waiting[0]
		q.waiting[0], q.waiting = nil, q.waiting[1:]
		switch {
		case q.closed:
			q.finish(c, graph.ErrClosed)
		case c.ctx.Err() != nil || !take(c):
			q.finish(c, c.ctx.Err())
		default:
			calls = append(calls, c)
		}
	}
	for more := true; more; {
		more = false
		for _, c := range calls {
			more = take(c) || more
		}
	}
	q.working = len(calls) > 0
	return calls
}

// serve runs a batch and returns its unfinished calls. If the batch fails, each call
// runs by itself, so that an error reaches only those that cause it.
func (q *Queue[T]) serve(calls []*call[T]) (unfinished []*call[T]) {
	shared := q.attempt(calls...)
	for _, c := range calls {
		err := cmp.Or(c.ctx.Err(), shared)
		if err != nil && len(calls) > 1 && c.ctx.Err() == nil {
			err = q.attempt(c)
		}
		if c.items, c.taken = c.items[c.taken:], 0; err != nil || len(c.items) == 0 {
			q.finish(c, err)
		} else {
			unfinished = append(unfinished, c)
		}
	}
	return unfinished
}

// attempt runs the taken items until all their callers have given up.
func (q *Queue[T]) attempt(calls ...*call[T]) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // from a plug-in, on a goroutine that no caller can guard
			err = fmt.Errorf("erc: panic in a batch: %v", cause)
		}
	}()
	if c := calls[0]; len(calls) == 1 {
		return q.run(c.ctx, c.items[:c.taken])
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var items []T
	var gone atomic.Int32
	for _, c := range calls {
		items = append(items, c.items[:c.taken]...)
		defer context.AfterFunc(c.ctx, func() {
			if int(gone.Add(1)) == len(calls) {
				cancel()
			}
		})()
	}
	return q.run(ctx, items)
}

// Close waits for the running batch. Waiting and later calls fail with [graph.ErrClosed].
func (q *Queue[T]) Close() {
	q.mu.Lock()
	q.closed = true
	q.mu.Unlock()
	q.worker.Wait()
}
