package graph

import (
	"context"
	"errors"
)

// ErrClosed is returned by a runner or a model that is used after Close.
var ErrClosed = errors.New("erc: used after Close")

// ErrOutOfMemory is wrapped by an error that a smaller batch or model would avoid. A runner
// stays usable after it.
var ErrOutOfMemory = errors.New("the device ran out of memory")

// A Backend runs programs.
type Backend interface {
	Name() string
	// Load reads every parameter of p, with [Param.Read] or [Param.ReadStored], and
	// does not use w after it returns. It starts with [Program.CheckOps].
	Load(ctx context.Context, p *Program, w Weights) (Runner, error)
}

// A Runner is a loaded program. Its methods are safe for concurrent use.
type Runner interface {
	// Run computes an entry's outputs with dropout off, after checking the inputs
	// with [Program.Check]. The caller owns the result.
	Run(ctx context.Context, entry string, in Inputs) (map[string]Tensor, error)
	// Close waits for running calls and frees the weights. Later calls fail with
	// [ErrClosed].
	Close() error
}

// A BatchSizer is a runner that knows what size of batch suits it.
type BatchSizer interface {
	// BatchTokens is about how many tokens a call of Run should have, or 0 to let the model choose.
	BatchTokens() int
}

// A TrainingBackend is a backend that can also change a program's weights.
type TrainingBackend interface {
	Backend
	// Train is Load, with a gradient and the optimiser's moments, all zero, for
	// each parameter.
	Train(ctx context.Context, p *Program, w Weights) (Trainer, error)
}

// Loss names the output that [Trainer.Accumulate] differentiates.
const Loss = "loss"

// A Trainer is a runner whose weights learn. After an error from Accumulate or
// Step its gradients are undefined, and it is only good for closing.
type Trainer interface {
	Runner
	// Accumulate runs an entry with dropout on and adds the gradient of its [Loss]
	// output. The seed alone decides what is dropped.
	Accumulate(ctx context.Context, entry string, in Inputs, seed uint64) error
	// Step clips the gradients, updates the weights and zeroes the gradients.
	Step(ctx context.Context, u AdamW) error
	// Losses returns each output of Accumulate, summed since the last call. It may
	// wait for the device, which Accumulate and Step need not.
	Losses(ctx context.Context) (map[string]float64, error)
	// Read copies out one slot of a parameter.
	Read(ctx context.Context, s Slot, name string) (Tensor, error)
	// Write replaces one slot of a parameter.
	Write(ctx context.Context, s Slot, name string, t Tensor) error
}

// A Slot is one of the tensors that a trainer keeps for each parameter.
type Slot int

// The weight and the two moments are all the state that a trainer has between steps.
const (
	Weight Slot = iota
	Gradient
	FirstMoment
	SecondMoment
)

// AdamW is one update of Adam with decoupled weight decay.
type AdamW struct {
	Step         int // counted from 1
	Beta1, Beta2 float64
	Epsilon      float64
	Clip         float64 // limit on the norm of all gradients together; 0 for none
	Groups       []Group
}

// A Group is the parameters that share a learning rate and a weight decay.
type Group struct {
	Rate, Decay float64
	Params      []string
}
