package train

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/tensorfile"
)

// suffixes extend a parameter's name, in a file, for each slot that is saved.
var suffixes = map[graph.Slot]string{graph.Weight: "", graph.FirstMoment: "#1", graph.SecondMoment: "#2"}

func (r *run) stateKey() string { return r.Name + " state" }

// start makes the trainer, from the checkpoint if there is one.
func (r *run) start(ctx context.Context) (err error) {
	if r.at.Step == 0 {
		r.trainer, err = r.Backend.Train(ctx, r.Program, graph.WithNew(r.Program, r.Weights, r.Seed))
		return err
	}
	r.Progress(erc.Progress{Note: fmt.Sprintf("resuming %s after step %d", r.Name, r.at.Step)})
	state, err := r.Checkpoints.Tensors(r.stateKey())
	if err != nil {
		return err
	}
	defer state.Close()
	if r.trainer, err = r.Backend.Train(ctx, r.Program, state); err != nil {
		return err
	}
	for _, slot := range []graph.Slot{graph.FirstMoment, graph.SecondMoment} {
		for _, p := range r.Program.Params {
			t, err := state.Tensor(p.Name + suffixes[slot])
			if err == nil {
				err = r.trainer.Write(ctx, slot, p.Name, t)
			}
			if err != nil {
				return errors.Join(err, r.trainer.Close())
			}
		}
	}
	return nil
}

func (r *run) save(ctx context.Context) error {
	err := r.Checkpoints.stage(ctx, r.stateKey(), func(w io.Writer) error {
		return r.write(ctx, w, graph.Weight, graph.FirstMoment, graph.SecondMoment)
	})
	if err != nil {
		return err
	}
	return r.commit(ctx)
}

func (r *run) commit(ctx context.Context) error {
	r.Checkpoints.positions()[r.Name], r.saved = r.at, time.Now()
	return r.Checkpoints.commit(ctx)
}

// write saves some slots of every parameter as safetensors.
func (r *run) write(ctx context.Context, w io.Writer, slots ...graph.Slot) error {
	var listed []graph.Param
	slotOf := map[string]graph.Slot{}
	for _, slot := range slots {
		for _, p := range r.Program.Params {
			p.Name += suffixes[slot]
			listed, slotOf[p.Name] = append(listed, p), slot
		}
	}
	return tensorfile.Write(w, listed, graph.WeightsFunc(func(name string) (graph.Tensor, error) {
		return r.trainer.Read(ctx, slotOf[name], strings.TrimSuffix(name, suffixes[slotOf[name]]))
	}))
}
