// Package parallel spreads a loop over the cores.
package parallel

import (
	"cmp"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// For calls work for each number below n. A goroutine takes share of them at a time,
// so a shorter job starts none, and stops at its first error. For returns one of those.
func For(n, share int, work func(i int) error) error {
	var taken atomic.Int64
	worker := func() error {
		for end := int(taken.Add(int64(share))); end-share < n; end = int(taken.Add(int64(share))) {
			for i := end - share; i < min(end, n); i++ {
				if err := work(i); err != nil {
					return err
				}
			}
		}
		return nil
	}
	var helpers errgroup.Group
	for range min(runtime.GOMAXPROCS(0)-1, (n-1)/share) {
		helpers.Go(worker)
	}
	return cmp.Or(worker(), helpers.Wait())
}

// Each is [For] for work that cannot fail.
func Each(n, share int, work func(i int)) {
	_ = For(n, share, func(i int) error { work(i); return nil })
}
