//go:build libtorch

package torch

import (
	"context"
	"runtime"
	"sync"

	"github.com/sugarme/gotch/libtch"

	"github.com/erc/erc/backend/graph"
)

// A device is numbered as in gotch: a CUDA index, or -1 for the CPU.
type device int32

func (d device) isGPU() bool { return d != graph.CPU }

// queues maps a device to the channel that feeds its thread.
var queues sync.Map

// do runs job on the one thread that serves d, and waits for it. libtorch keeps
// errors and the gradient mode per thread, and starts a pool of workers for every
// thread that calls it; with one caller, models take turns on one pool.
func (d device) do(ctx context.Context, job func(*scope) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	done := make(chan error, 1)
	run := func() {
		s := &scope{device: d}
		err := job(s)
		s.release()
		if err == nil {
			err = s.err
		}
		done <- err
	}
	select {
	case d.queue() <- run:
	case <-ctx.Done():
		return ctx.Err()
	}
	err := <-done
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// queue starts the device's thread the first time that it is called.
func (d device) queue() chan<- func() {
	entry, started := queues.LoadOrStore(d, make(chan func()))
	jobs := entry.(chan func())
	if !started {
		go func() {
			runtime.LockOSThread()
			prepareThread()
			for job := range jobs {
				job()
			}
		}()
	}
	return jobs
}

// runAKernel is a job that fails on a device that libtorch cannot compute on. Zeros alone
// would not show that, since a GPU sets them without a kernel.
func runAKernel(s *scope) error {
	s.read(s.unary(libtch.AtgExp, s.zeros(1)))
	return nil
}
