// Package batch lets concurrent calls share the runs of one model.
package batch

import (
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

	mu      sync.Mutex
	waiting []*call[T]
	working bool // the worker goroutine is running
	closed  bool
	worker  sync.WaitGroup
}

type call[T any] struct {
	ctx   context.Context
	items []T // not yet run
	taken int // how many of those are in the running batch
	done  chan error
}

// New returns a queue whose batches are full when their items' costs reach the budget.
// run gets each call's items in order, and must be able to run an item again.
func New[T any](budget int, cost func(T) int, run func(context.Context, []T) error) *Queue[T] {
	return &Queue[T]{run: run, cost: cost, budget: budget, places: make(chan struct{}, MaxCalls)}
}

// Do waits for a place in the queue, and only then calls prepare for the items, so that a
// caller outside the queue costs nothing. It returns when the items have run, or ctx has
// ended. After an error the items may still be in use.
func (q *Queue[T]) Do(ctx context.Context, prepare func() ([]T, error)) error {
	c, err := q.enter(ctx, prepare)
	if err != nil {
		return err
	}
	select {
	case err := <-c.done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// enter takes a place and makes the call wait for the worker, which frees the place later.
func (q *Queue[T]) enter(ctx context.Context, prepare func() ([]T, error)) (*call[T], error) {
	select {
	case q.places <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	entered := false
	defer func() {
		if !entered {
			<-q.places
		}
	}()
	if q.isClosed() {
		return nil, graph.ErrClosed
	}
	items, err := prepare()
	if err != nil {
		return nil, err
	}

	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		return nil, graph.ErrClosed
	}
	c := &call[T]{ctx: ctx, items: items, done: make(chan error, 1)}
	q.waiting = append(q.waiting, c)
	entered = true
	if !q.working {
		q.working = true
		q.worker.Go(q.work)
	}
	return c, nil
}

func (q *Queue[T]) isClosed() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.closed
}

// finish frees a call's place, and gives its caller the result.
func (q *Queue[T]) finish(c *call[T], err error) {
	<-q.places
	c.done <- err
}

// work runs batches until no call is waiting.
func (q *Queue[T]) work() {
	var unfinished []*call[T]
	for {
		calls := q.nextBatch(unfinished)
		if len(calls) == 0 {
			return
		}
		unfinished = q.serve(calls)
	}
}

// nextBatch puts unfinished calls at the back, and fills a batch from the front.
func (q *Queue[T]) nextBatch(unfinished []*call[T]) []*call[T] {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, unfinished...)

	// First each call gets one item in.
	var calls []*call[T]
	spent := 0
	for len(q.waiting) > 0 && spent < q.budget {
		c := q.waiting[0]
		q.waiting[0] = nil // lets the collector free the call
		q.waiting = q.waiting[1:]
		switch {
		case q.closed:
			q.finish(c, graph.ErrClosed)
		case c.ctx.Err() != nil:
			q.finish(c, c.ctx.Err())
		case len(c.items) == 0:
			q.finish(c, nil)
		default:
			spent += q.take(c)
			calls = append(calls, c)
		}
	}

	// Then those calls take turns to fill the room that is left.
	for grew := true; grew; {
		grew = false
		for _, c := range calls {
			if spent < q.budget && c.taken < len(c.items) {
				spent += q.take(c)
				grew = true
			}
		}
	}
	q.working = len(calls) > 0
	return calls
}

// take adds a call's next item to the batch, and returns its cost.
func (q *Queue[T]) take(c *call[T]) int {
	item := c.items[c.taken]
	c.taken++
	return q.cost(item)
}

// serve runs a batch and returns its unfinished calls. If the batch fails, each call
// runs by itself, so that an error reaches only those that cause it.
func (q *Queue[T]) serve(calls []*call[T]) (unfinished []*call[T]) {
	batchErr := q.attempt(calls...)
	for _, c := range calls {
		err := batchErr
		if c.ctx.Err() != nil {
			err = c.ctx.Err()
		} else if batchErr != nil && len(calls) > 1 {
			err = q.attempt(c)
		}
		c.items = c.items[c.taken:]
		c.taken = 0
		if err != nil || len(c.items) == 0 {
			q.finish(c, err)
		} else {
			unfinished = append(unfinished, c)
		}
	}
	return unfinished
}

// attempt runs the calls' taken items. It is cancelled once all their callers have given up.
func (q *Queue[T]) attempt(calls ...*call[T]) (err error) {
	// A plug-in may panic, and no caller can guard this goroutine.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("erc: panic in a batch: %v", cause)
		}
	}()
	if len(calls) == 1 {
		c := calls[0]
		return q.run(c.ctx, c.items[:c.taken])
	}

	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var items []T
	var cancelled atomic.Int32
	for _, c := range calls {
		items = append(items, c.items[:c.taken]...)
		stop := context.AfterFunc(c.ctx, func() {
			if int(cancelled.Add(1)) == len(calls) {
				cancel()
			}
		})
		defer stop()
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
