// Package parallel spreads a loop over the cores.
package parallel

import (
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Cores returns how many goroutines can run at once. GOMAXPROCS may be set above the number
// of cores, and workers that spin while they wait then take the time of those that have work.
func Cores() int { return min(runtime.GOMAXPROCS(0), runtime.NumCPU()) }

// NativeThreads returns the threads to give a native library when a user asks for a number,
// or for 0 to leave it open. Such threads spin too, but GOMAXPROCS does not bind them.
func NativeThreads(asked int) int {
	if asked <= 0 {
		return Cores()
	}
	return min(asked, runtime.NumCPU())
}

// For calls work for each number below n. A goroutine takes chunk numbers at a time, so a
// job of one chunk starts none. Each goroutine stops at its first error, and For returns
// one of those.
func For(n, chunk int, work func(i int) error) error {
	var taken atomic.Int64
	worker := func() error {
		for {
			start := int(taken.Add(int64(chunk))) - chunk
			if start >= n {
				return nil
			}
			for i := start; i < min(start+chunk, n); i++ {
				if err := work(i); err != nil {
					return err
				}
			}
		}
	}
	var others errgroup.Group
	for range min(Cores()-1, (n-1)/chunk) {
		others.Go(worker)
	}
	ownErr := worker()
	othersErr := others.Wait()
	if ownErr != nil {
		return ownErr
	}
	return othersErr
}

// Each is [For] for work that cannot fail.
func Each(n, chunk int, work func(i int)) {
	_ = For(n, chunk, func(i int) error {
		work(i)
		return nil
	})
}
