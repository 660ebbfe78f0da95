package cpu

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/erc/erc/backend/cpu/internal/kernel"
)

// A pool divides the loops of one run among the cores. A loop over one message lasts
// microseconds, less than it takes to wake a thread, so workers spin until the run ends.
type pool struct {
	workers []worker // the first is the caller
	started int      // goroutines for the others, in this run
	current atomic.Pointer[loop]
	running sync.WaitGroup
}

// A worker is the scratch memory of one goroutine.
type worker struct {
	kernel.Scratch
	keys, values kernel.Weights
	floats       []float32
	quantised    kernel.View
	quantisedOf  rowsOfNode
	_            [64]byte // keeps workers out of each other's cache lines
}

// matrix returns scratch memory, which is good until the next call.
func (w *worker) matrix(rows, cols int) kernel.View {
	w.floats = kernel.Resize(w.floats, rows*cols)
	return kernel.Dense(w.floats, cols)
}

// A loop is a number of tasks, which workers take one at a time.
type loop struct {
	tasks       int64
	work        func(task int, w *worker)
	taken, done atomic.Int64
}

// stopped is the current loop of a pool whose goroutines are to end.
var stopped = new(loop)

func newPool(threads int) *pool { return &pool{workers: make([]worker, threads)} }

func (p *pool) size() int { return len(p.workers) }

// each calls work for every task, in parallel, and returns when all are done. The calling
// goroutine works too, and the others are started when first needed.
func (p *pool) each(tasks int, work func(task int, w *worker)) {
	caller := &p.workers[0]
	if tasks <= 1 || p.size() == 1 {
		for task := range tasks {
			work(task, caller)
		}
		return
	}
	l := &loop{tasks: int64(tasks), work: work}
	p.current.Store(l)
	for p.started+1 < min(tasks, p.size()) {
		p.started++
		w := &p.workers[p.started]
		p.running.Go(func() { p.serve(w) })
	}
	l.takeTasks(caller)
	spinUntil(func() bool { return l.done.Load() == l.tasks })
}

// serve works on one loop after another until the pool stops.
func (p *pool) serve(w *worker) {
	for l := p.current.Load(); l != stopped; l = p.current.Load() {
		l.takeTasks(w)
		spinUntil(func() bool { return p.current.Load() != l })
	}
}

// takeTasks claims and runs tasks until none is left, and then adds them to the loop's done count.
func (l *loop) takeTasks(w *worker) {
	done := int64(0)
	for task := l.taken.Add(1); task <= l.tasks; task = l.taken.Add(1) {
		l.work(int(task-1), w)
		done++
	}
	l.done.Add(done)
}

// spinUntil busy-waits until ready returns true, yielding now and then to other goroutines.
func spinUntil(ready func() bool) {
	for spins := 1; !ready(); spins++ {
		if spins%4096 == 0 {
			runtime.Gosched()
		}
	}
}

// stop ends the goroutines. The next loop starts them again.
func (p *pool) stop() {
	p.current.Store(stopped)
	p.running.Wait()
	p.started = 0
}

// lightTasks returns how many tasks to divide v among when the work on each value is cheap.
func (p *pool) lightTasks(v kernel.View) int {
	const valuesPerTask = 32 << 10
	return min(p.size(), 1+v.Rows*v.Cols/valuesPerTask)
}

// eachRow calls work for every row of v, in parallel if v is large. The work should be cheap.
func (p *pool) eachRow(v kernel.View, work func(row int)) {
	tasks := p.lightTasks(v)
	p.each(tasks, func(task int, _ *worker) {
		rows := partition(v.Rows, task, tasks)
		for row := rows.start; row < rows.end; row++ {
			work(row)
		}
	})
}

// A span is the numbers from start up to end.
type span struct{ start, end int }

func (s span) length() int { return s.end - s.start }

// of returns those rows of v.
func (s span) of(v kernel.View) kernel.View { return v.Part(s.start, s.end, 0, v.Cols) }

// partition divides the numbers below n into nearly equal parts, and returns part i.
func partition(n, i, parts int) span { return span{start: i * n / parts, end: (i + 1) * n / parts} }

func divideUp(n, by int) int { return (n + by - 1) / by }

func roundUp(n, unit int) int { return divideUp(n, unit) * unit }
