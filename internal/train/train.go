// Package train is the training loop of the neural models: shuffling, the schedule,
// selection on dev data, and checkpoints from which a run resumes exactly.
package train

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
)

// Entry is the entry of a program that training differentiates.
const Entry = "train"

// A Stage is one pass from starting weights to the best on dev data.
type Stage struct {
	Name     string
	Program  *graph.Program
	Weights  graph.Weights // may lack the program's new parameters
	Examples int
	Batch    func(part, whole []int) graph.Inputs // the losses of the parts add up to the whole's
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
	// Curve has the epochs done, and the mean loss since the point before.
	Curve [][2]float64 `json:"curve,omitempty"`
}

// Kept returns the best epoch.
func (r Result) Kept() Epoch { return r.Epochs[r.Best] }

// A position is all that a checkpoint needs beside its tensors, since shuffling and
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
	Passes      int // in a step, at most
	Checkpoints *Checkpoints
	Every       time.Duration // between checkpoints
	Progress    func(erc.Progress)
}

// Run trains a stage, or what is left of it. The best weights are then in the
// checkpoints, under the stage's name.
func (l Loop) Run(ctx context.Context, s Stage) (_ Result, err error) {
	r := run{Loop: l, Stage: s, at: l.Checkpoints.positions()[s.Name], saved: time.Now()}
	r.perEpoch = (s.Examples + s.BatchSize - 1) / s.BatchSize
	if len(r.at.Epochs) == s.Epochs {
		return r.at.Result, nil
	}
	if err := r.start(ctx); err != nil {
		return Result{}, r.explain(err)
	}
	defer func() { err = errors.Join(err, r.trainer.Close()) }()
	for len(r.at.Epochs) < s.Epochs {
		if err := r.epoch(ctx); err != nil {
			return Result{}, r.explain(err)
		}
	}
	l.Checkpoints.drop(r.stateKey())
	return r.at.Result, r.commit(ctx)
}

type run struct {
	Loop
	Stage
	trainer  graph.Trainer
	perEpoch int
	at       position
	saved    time.Time
	read     time.Time // when the loss last was
	mean     float64   // of this epoch's losses, as of then
}

func (r *run) epoch(ctx context.Context) error {
	number := len(r.at.Epochs)
	order := r.random("order", number).Perm(r.Examples)
	r.Progress(erc.Progress{Task: r.Name, Done: r.at.Step, Total: r.Epochs * r.perEpoch})
	for i := r.at.Step - number*r.perEpoch; i < r.perEpoch; i++ {
		if err := r.step(ctx, order[i*r.BatchSize:min((i+1)*r.BatchSize, len(order))]); err != nil {
			return err
		}
	}

	verdict, err := r.Evaluate(ctx, r.trainer)
	if err != nil {
		return err
	}
	e := Epoch{Loss: recorded(r.at.Loss / float64(r.perEpoch)), Verdict: verdict}
	r.at.Epochs, r.at.Loss = append(r.at.Epochs, e), 0
	r.Progress(erc.Progress{Note: fmt.Sprintf("%s, epoch %d of %d: loss %.3f, dev score %.4f", r.Name, number+1, r.Epochs, e.Loss, e.Score)})
	if e.Score < r.at.Kept().Score {
		return nil
	}
	r.at.Best = number
	return r.Checkpoints.stage(ctx, r.Name, func(w io.Writer) error { return r.write(ctx, w, graph.Weight) })
}

func (r *run) step(ctx context.Context, examples []int) error {
	seeds := r.random("dropout", r.at.Step)
	for pass, passes := 0, min(r.Passes, len(examples)); pass < passes; pass++ {
		part := examples[pass*len(examples)/passes : (pass+1)*len(examples)/passes]
		if err := r.trainer.Accumulate(ctx, Entry, r.Batch(part, examples), seeds.Uint64()); err != nil {
			return err
		}
	}
	total := r.Epochs * r.perEpoch
	update := r.Optimiser.Update(r.Program, r.at.Step, total)
	if err := r.trainer.Step(ctx, update); err != nil {
		return err
	}
	r.at.Step++

	// Reading the loss waits for the device, so quick steps are read several at a time.
	spacing := max(1, total/curvePoints)
	plotting, saving := r.at.Step%spacing == 0, time.Since(r.saved) >= r.Every
	if plotting || saving || r.at.Step%r.perEpoch == 0 || time.Since(r.read) > time.Second {
		if err := r.readLoss(ctx); err != nil {
			return err
		}
	}
	if plotting {
		point := [2]float64{float64(r.at.Step) / float64(r.perEpoch), recorded(r.at.Recent / float64(spacing))}
		r.at.Curve, r.at.Recent = append(r.at.Curve, point), 0
	}
	most := slices.MaxFunc(update.Groups, func(a, b graph.Group) int { return len(a.Params) - len(b.Params) })
	r.Progress(erc.Progress{Task: r.Name, Done: r.at.Step, Total: total, Loss: r.mean, Rate: most.Rate})
	if !saving {
		return nil
	}
	return r.save(ctx)
}

func (r *run) readLoss(ctx context.Context) error {
	losses, err := r.trainer.Losses(ctx)
	loss := losses[graph.Loss]
	if err == nil && (math.IsNaN(loss) || math.IsInf(loss, 0)) {
		err = fmt.Errorf("the loss: %w", graph.ErrNotFinite)
	}
	r.at.Loss, r.at.Recent, r.read = r.at.Loss+loss, r.at.Recent+loss, time.Now()
	r.mean = r.at.Loss / float64(r.at.Step-len(r.at.Epochs)*r.perEpoch)
	return err
}

// recorded drops the last digits of a loss, which depend on when its steps were read.
func recorded(loss float64) float64 { return float64(float32(loss)) }

// random returns a generator that depends on nothing but the seed and its arguments.
func (r *run) random(purpose string, n int) *rand.Rand {
	h := fnv.New64a()
	h.Write(fmt.Append(nil, r.Name, purpose, n))
	return rand.New(rand.NewPCG(r.Seed, h.Sum64()))
}

// explain adds the stage's name to an error, and gives a type to those that have a remedy.
func (r *run) explain(err error) error {
	started := r.trainer != nil
	switch {
	case errors.Is(err, graph.ErrOutOfMemory) && !started:
		return fmt.Errorf("%s: %w", r.Name, &erc.MemoryError{Err: err})
	case errors.Is(err, graph.ErrOutOfMemory):
		return fmt.Errorf("%s: %w", r.Name, &erc.MemoryError{Accumulate: 2 * r.Passes, Err: err})
	case !started:
		return err
	case !errors.Is(err, graph.ErrNotFinite):
		return fmt.Errorf("%s: %w", r.Name, err)
	}
	err = fmt.Errorf("%s %w by step %d (%w)", r.Name, erc.ErrDiverged, r.at.Step, err)
	if r.Checkpoints.empty() {
		return err
	}
	return fmt.Errorf("%w; the last good checkpoint is kept in %s, so move that away before training with other settings", err, r.Checkpoints.dir)
}
