package server

import (
	"context"
	"runtime"
	"time"

	"golang.org/x/sync/semaphore"
)

// Limits bound what a server takes on.
type Limits struct {
	Requests  int           // at once, counted before their bodies are read; more get 503
	Turns     int           // in a request; more get 413
	BodyBytes int64         // in a request; more get 413
	Timeout   time.Duration // from the end of a request's body to its answer; then 503
}

// DefaultLimits suit the embedded model on two cores, which labels a request of the
// largest size well within the timeout.
var DefaultLimits = Limits{
	Requests:  128,
	Turns:     1000,
	BodyBytes: 256 << 10,
	Timeout:   30 * time.Second,
}

const (
	// smallBytes is the size up to which a request never waits for a budget. It keeps a
	// live chat from queueing behind bulk work.
	smallBytes = 4 << 10

	// bytesPerCore sizes a budget. It is a few seconds of the embedded model's work.
	bytesPerCore = 128 << 10
)

// A budget limits how many bytes of large requests are worked on at once. The others wait
// in the order of their arrival. Without it, an overloaded server would divide its time
// among all its requests, hold the tokens of them all, and finish none before the timeout.
type budget struct {
	size      int64
	semaphore *semaphore.Weighted
}

func newBudget() budget {
	size := bytesPerCore * int64(runtime.GOMAXPROCS(0))
	return budget{size: size, semaphore: semaphore.NewWeighted(size)}
}

// acquire waits until there is room for so many bytes, or ctx ends. Work that is larger
// than the whole budget runs alone.
func (b budget) acquire(ctx context.Context, bytes int) (release func(), err error) {
	if bytes <= smallBytes {
		return func() {}, nil
	}
	weight := min(int64(bytes), b.size)
	if err := b.semaphore.Acquire(ctx, weight); err != nil {
		return nil, err
	}
	return func() { b.semaphore.Release(weight) }, nil
}
