// Package train is the training loop of the neural models: shuffling, the schedule,
// selection on dev data, and checkpoints from which a run resumes exactly.
package train

import (
	"context"
	"errors"
	"time"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
)

// Entry is the entry of a program that training differentiates.
const Entry = "train"

// A Stage trains one program, from its starting weights to the best on the dev data.
type Stage struct {
	Name     string
	Program  *graph.Program
	Weights  graph.Weights // may lack the program's new parameters
	Examples int           // how many there are

	// Batch returns the inputs for part of a batch. Both arguments are indices of examples.
	// The losses of the parts must add up to the loss of the whole.
	Batch func(part, whole []int) graph.Inputs
	// Evaluate judges the current weights on the dev data, after each epoch.
	Evaluate func(context.Context, graph.Runner) (Verdict, error)

	Epochs, BatchSize int
	Seed              uint64
	Optimiser         Optimiser
}

// An Epoch is the record of one pass over the examples.
type Epoch struct {
	Loss float64 `json:"loss"` // the mean over its steps
	Verdict
}

// A Result is the record of a stage.
type Result struct {
	Epochs []Epoch `json:"epochs"`
	Best   int     `json:"best"` // index of the epoch whose weights were kept
	// Each point of Curve is the number of epochs done, and the mean loss since the point before.
	Curve [][2]float64 `json:"curve,omitempty"`
}

// Kept returns the best epoch.
func (r Result) Kept() Epoch { return r.Epochs[r.Best] }

// A position is all that a checkpoint needs besides its tensors, since shuffling and
// dropout follow from the seed and the step.
type position struct {
	Result
	Step   int     `json:"step"`
	Loss   float64 `json:"loss"`   // summed over this epoch so far
	Recent float64 `json:"recent"` // summed since the curve's last point
}

// A Loop trains stages.
type Loop struct {
	Backend     graph.TrainingBackend
	Passes      int // how many parts a batch is divided into, at most
	Checkpoints *Checkpoints
	Every       time.Duration // between checkpoints
	Progress    func(erc.Progress)
}

// Run trains a stage, or what is left of it. The best weights are then in the
// checkpoints, under the stage's name.
func (l Loop) Run(ctx context.Context, s Stage) (_ Result, err error) {
	r := run{
		Loop:          l,
		Stage:         s,
		stepsPerEpoch: (s.Examples + s.BatchSize - 1) / s.BatchSize,
		at:            l.Checkpoints.position(s.Name),
		savedAt:       time.Now(),
	}
	if len(r.at.Epochs) == s.Epochs {
		return r.at.Result, nil
	}
	trainer, err := r.newTrainer(ctx)
	if err != nil {
		return Result{}, r.explain(err)
	}
	r.trainer = trainer
	defer func() { err = errors.Join(err, trainer.Close()) }()

	for len(r.at.Epochs) < s.Epochs {
		if err := r.trainEpoch(ctx); err != nil {
			return Result{}, r.explain(err)
		}
		if err := r.evaluateEpoch(ctx); err != nil {
			return Result{}, r.explain(err)
		}
	}
	l.Checkpoints.drop(r.stateKey())
	if err := r.commit(ctx); err != nil {
		return Result{}, err
	}
	return r.at.Result, nil
}
