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
	scores       []float32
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

// rows runs work for every row, in tasks that are worth handing over.
func (c *crew) rows(v kernel.View, work func(row int, w *worker)) {
	const values = 4096
	share := 1 + values/v.Cols
	c.each((v.Rows+share-1)/share, func(task int, w *worker) {
		for row := task * share; row < min(v.Rows, (task+1)*share); row++ {
			work(row, w)
		}
	})
}
