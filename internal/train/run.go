package train

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
)

// A run is a stage that is being trained.
type run struct {
	Loop
	Stage
	trainer       graph.Trainer
	stepsPerEpoch int
	at            position

	savedAt    time.Time // when the last checkpoint was saved
	lossReadAt time.Time // when the loss was last read from the device
	meanLoss   float64   // of this epoch, as of lossReadAt
}

func (r *run) totalSteps() int { return r.Epochs * r.stepsPerEpoch }

// stepsInEpoch returns how many steps of the current epoch are done.
func (r *run) stepsInEpoch() int { return r.at.Step - len(r.at.Epochs)*r.stepsPerEpoch }

// trainEpoch takes the steps that are left of the current epoch.
func (r *run) trainEpoch(ctx context.Context) error {
	r.Progress(erc.Progress{Task: r.Name, Done: r.at.Step, Total: r.totalSteps()})
	order := r.random("order", len(r.at.Epochs)).Perm(r.Examples)
	for r.stepsInEpoch() < r.stepsPerEpoch {
		start := r.stepsInEpoch() * r.BatchSize
		end := min(start+r.BatchSize, len(order))
		update, err := r.step(ctx, order[start:end])
		if err != nil {
			return err
		}
		if err := r.afterStep(ctx, update); err != nil {
			return err
		}
	}
	return nil
}

// evaluateEpoch scores the model on the dev data and records the epoch. Unless an earlier epoch
// scored higher, it also stages the weights as the best so far.
func (r *run) evaluateEpoch(ctx context.Context) error {
	verdict, err := r.Evaluate(ctx, r.trainer)
	if err != nil {
		return err
	}
	epoch := Epoch{Loss: roundLoss(r.at.Loss / float64(r.stepsPerEpoch)), Verdict: verdict}
	r.at.Epochs = append(r.at.Epochs, epoch)
	r.at.Loss = 0
	r.Progress(erc.Progress{Note: fmt.Sprintf("%s, epoch %d of %d: loss %.3f, dev score %.4f",
		r.Name, len(r.at.Epochs), r.Epochs, epoch.Loss, epoch.Score)})
	if epoch.Score < r.at.Kept().Score {
		return nil
	}
	r.at.Best = len(r.at.Epochs) - 1
	return r.Checkpoints.stage(ctx, r.Name, r.content(ctx, graph.Weight))
}

// step updates the weights from one batch of examples, accumulating the gradient over up to
// r.Passes parts. It returns the update that it applied.
func (r *run) step(ctx context.Context, batch []int) (graph.AdamW, error) {
	dropoutSeeds := r.random("dropout", r.at.Step)
	passes := min(r.Passes, len(batch))
	for pass := range passes {
		start := pass * len(batch) / passes
		end := (pass + 1) * len(batch) / passes
		inputs := r.Batch(batch[start:end], batch)
		if err := r.trainer.Accumulate(ctx, Entry, inputs, dropoutSeeds.Uint64()); err != nil {
			return graph.AdamW{}, err
		}
	}
	update := r.Optimiser.Update(r.Program, r.at.Step, r.totalSteps())
	if err := r.trainer.Step(ctx, update); err != nil {
		return graph.AdamW{}, err
	}
	r.at.Step++
	return update, nil
}

// afterStep extends the loss curve and saves a checkpoint when those are due, and reports progress.
func (r *run) afterStep(ctx context.Context, update graph.AdamW) error {
	stepsPerPoint := max(1, r.totalSteps()/curvePoints)
	pointDue := r.at.Step%stepsPerPoint == 0
	checkpointDue := time.Since(r.savedAt) >= r.Every
	epochDone := r.stepsInEpoch() == r.stepsPerEpoch

	// Reading the loss waits for the device, so quick steps are read several at a time.
	if pointDue || checkpointDue || epochDone || time.Since(r.lossReadAt) > time.Second {
		if err := r.readLoss(ctx); err != nil {
			return err
		}
	}
	if pointDue {
		epochs := float64(r.at.Step) / float64(r.stepsPerEpoch)
		loss := roundLoss(r.at.Recent / float64(stepsPerPoint))
		r.at.Curve = append(r.at.Curve, [2]float64{epochs, loss})
		r.at.Recent = 0
	}
	r.Progress(erc.Progress{
		Task:  r.Name,
		Done:  r.at.Step,
		Total: r.totalSteps(),
		Loss:  r.meanLoss,
		Rate:  commonestRate(update),
	})
	if checkpointDue {
		return r.saveCheckpoint(ctx)
	}
	return nil
}

// commonestRate returns the learning rate of the group with the most parameters.
func commonestRate(update graph.AdamW) float64 {
	if len(update.Groups) == 0 {
		return 0
	}
	largest := slices.MaxFunc(update.Groups, func(a, b graph.Group) int { return len(a.Params) - len(b.Params) })
	return largest.Rate
}

// readLoss adds the losses since the last read to the run's sums.
func (r *run) readLoss(ctx context.Context) error {
	losses, err := r.trainer.Losses(ctx)
	if err != nil {
		return err
	}
	loss := losses[graph.Loss]
	if math.IsNaN(loss) || math.IsInf(loss, 0) {
		return fmt.Errorf("the loss: %w", graph.ErrNotFinite)
	}
	r.at.Loss += loss
	r.at.Recent += loss
	r.lossReadAt = time.Now()
	r.meanLoss = r.at.Loss / float64(r.stepsInEpoch())
	return nil
}

// roundLoss rounds a loss to float32 precision, because its last digits depend on when its steps
// were read.
func roundLoss(loss float64) float64 { return float64(float32(loss)) }

// random returns a generator that depends only on the seed, the stage's name and the arguments, so
// that a resumed run draws the same numbers.
func (r *run) random(purpose string, n int) *rand.Rand {
	h := fnv.New64a()
	h.Write(fmt.Append(nil, r.Name, purpose, n))
	return rand.New(rand.NewPCG(r.Seed, h.Sum64()))
}

// explain wraps an error from training for the user. Running out of memory becomes an
// [erc.MemoryError], and a value that is not finite becomes [erc.ErrDiverged]. Errors gain the
// stage's name, but before the trainer has started only a memory error is wrapped.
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
