package ngram

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// inParallel calls work for each number below n, on all cores.
func inParallel(n int, work func(i int)) {
	const share = 64 // at a time, so that a short job starts no goroutine
	var taken atomic.Int64
	worker := func() {
		for end := int(taken.Add(share)); end-share < n; end = int(taken.Add(share)) {
			for i := end - share; i < min(end, n); i++ {
				work(i)
			}
		}
	}
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0)-1, n/share) {
		helpers.Go(worker)
	}
	worker()
	helpers.Wait()
}
