package train

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/folder"
	"github.com/erc/erc/internal/tensorfile"
)

// slotSuffixes extend a parameter's name in a checkpoint, for each slot that is saved.
var slotSuffixes = map[graph.Slot]string{graph.Weight: "", graph.FirstMoment: "#1", graph.SecondMoment: "#2"}

// stateKey names the checkpoint that has the stage's latest weights and the optimiser's moments.
func (r *run) stateKey() string { return r.Name + " state" }

// newTrainer starts from the stage's own weights, or from the checkpoint if there is one.
func (r *run) newTrainer(ctx context.Context) (graph.Trainer, error) {
	if r.at.Step == 0 {
		return r.Backend.Train(ctx, r.Program, graph.WithNew(r.Program, r.Weights, r.Seed))
	}
	r.Progress(erc.Progress{Note: fmt.Sprintf("resuming %s after step %d", r.Name, r.at.Step)})
	state, err := r.Checkpoints.Tensors(r.stateKey())
	if err != nil {
		return nil, err
	}
	defer state.Close()
	trainer, err := r.Backend.Train(ctx, r.Program, state)
	if err != nil {
		return nil, err
	}
	if err := r.restoreMoments(ctx, trainer, state); err != nil {
		return nil, errors.Join(err, trainer.Close())
	}
	return trainer, nil
}

// restoreMoments copies AdamW's first and second moments from a checkpoint into the trainer.
func (r *run) restoreMoments(ctx context.Context, trainer graph.Trainer, state graph.Weights) error {
	for _, slot := range []graph.Slot{graph.FirstMoment, graph.SecondMoment} {
		for _, param := range r.Program.Params {
			moment, err := state.Tensor(param.Name + slotSuffixes[slot])
			if err != nil {
				return err
			}
			if err := trainer.Write(ctx, slot, param.Name, moment); err != nil {
				return err
			}
		}
	}
	return nil
}

// saveCheckpoint saves all that is needed to resume after this step.
func (r *run) saveCheckpoint(ctx context.Context) error {
	state := r.content(ctx, graph.Weight, graph.FirstMoment, graph.SecondMoment)
	if err := r.Checkpoints.stage(ctx, r.stateKey(), state); err != nil {
		return err
	}
	return r.commit(ctx)
}

// commit saves the run's position, together with the files staged since the last commit.
func (r *run) commit(ctx context.Context) error {
	r.Checkpoints.setPosition(r.Name, r.at)
	r.savedAt = time.Now()
	return r.Checkpoints.commit(ctx)
}

// content returns a [folder.Content] that writes these slots of every parameter as safetensors. The
// values are read from the trainer when it is written, not now.
func (r *run) content(ctx context.Context, slots ...graph.Slot) folder.Content {
	type source struct {
		slot  graph.Slot
		param string
	}
	var tensors []graph.Param
	sources := map[string]source{} // by the name in the file
	for _, slot := range slots {
		for _, param := range r.Program.Params {
			tensor := param
			tensor.Name += slotSuffixes[slot]
			tensors = append(tensors, tensor)
			sources[tensor.Name] = source{slot: slot, param: param.Name}
		}
	}
	weights := graph.WeightsFunc(func(name string) (graph.Tensor, error) {
		return r.trainer.Read(ctx, sources[name].slot, sources[name].param)
	})
	return func(w io.Writer) error { return tensorfile.Write(w, tensors, weights) }
}
