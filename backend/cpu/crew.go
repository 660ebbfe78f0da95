package cpu

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/erc/erc/backend/cpu/internal/kernel"
)

// A crew shares the loops of one run among the cores. A loop over one message lasts
// microseconds, less than it takes to wake a thread, so helpers spin until the run ends.
type crew struct {
	workers []worker // the first is the caller
	helpers int
	current atomic.Pointer[loop]
	active  sync.WaitGroup
}

// A worker is the scratch memory of one goroutine.
type worker struct {
	kernel.Scratch
	keys, values kernel.Weights
	floats       []float32
	bytes        kernel.View
	held         holding  // by bytes
	_            [64]byte // keeps workers out of each other's cache lines
}

func (w *worker) matrix(rows, cols int) kernel.View {
	w.floats = kernel.Resize(w.floats, rows*cols)
	return kernel.Dense(w.floats, cols)
}

type loop struct {
	tasks       int64
	work        func(task int, w *worker)
	taken, done atomic.Int64
}

var dismissed = new(loop)

func newCrew(threads int) *crew { return &crew{workers: make([]worker, threads)} }

// each runs work for every task.
func (c *crew) each(tasks int, work func(task int, w *worker)) {
	if tasks <= 1 || len(c.workers) == 1 {
		for task := range tasks {
			work(task, &c.workers[0])
		}
		return
	}
	l := &loop{tasks: int64(tasks), work: work}
	c.current.Store(l)
	for c.helpers+1 < min(tasks, len(c.workers)) {
		c.helpers++
		w := &c.workers[c.helpers]
		c.active.Go(func() { c.help(w) })
	}
	l.share(&c.workers[0])
	spinUntil(func() bool { return l.done.Load() == l.tasks })
}

func (c *crew) help(w *worker) {
	for l := c.current.Load(); l != dismissed; l = c.current.Load() {
		l.share(w)
		spinUntil(func() bool { return c.current.Load() != l })
	}
}

func (l *loop) share(w *worker) {
	done := int64(0)
	for task := l.taken.Add(1); task <= l.tasks; task = l.taken.Add(1) {
		l.work(int(task-1), w)
		done++
	}
	l.done.Add(done)
}

// spinUntil lets the host's other goroutines run meanwhile.
func spinUntil(ready func() bool) {
	for spins := 1; !ready(); spins++ {
		if spins%4096 == 0 {
			runtime.Gosched()
		}
	}
}

// dismiss ends the helpers.
func (c *crew) dismiss() {
	c.current.Store(dismissed)
	c.active.Wait()
	c.helpers = 0
}

// worthwhile returns how many tasks light work on a matrix is worth.
func (c *crew) worthwhile(v kernel.View) int { return min(len(c.workers), 1+v.Rows*v.Cols>>15) }

// rows runs light work for every row.
func (c *crew) rows(v kernel.View, work func(row int)) {
	tasks := c.worthwhile(v)
	c.each(tasks, func(task int, _ *worker) {
		for r := share(v.Rows, task, tasks); r.start < r.end; r.start++ {
			work(r.start)
		}
	})
}

type rowRange struct{ start, end int }

func (r rowRange) of(v kernel.View) kernel.View { return v.Part(r.start, r.end, 0, v.Cols) }

// share returns part i of n nearly equal ones.
func share(rows, i, n int) rowRange { return rowRange{i * rows / n, (i + 1) * rows / n} }
