package mplp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/checkpoint"
	"github.com/erc/erc/internal/folder"
	"github.com/erc/erc/internal/nn"
	"github.com/erc/erc/internal/train"
)

// A base is the folder that training starts from: a pretrained BART, or a model with
// a finished stage 1.
type base struct {
	*checkpoint.Base
	stage1 *train.Result // nil for a pretrained BART
}

func (b base) weights() graph.Weights { return nn.BARTWeights(b.Set) }

func (t *trainer) openBase(ctx context.Context) error {
	if (t.Base == "") == (t.Stage1 == "") {
		return errors.New("give either a base to start from or a finished stage 1")
	}
	dir := t.Base
	if dir == "" {
		dir = t.Stage1
	}
	if err := t.readBase(ctx, os.DirFS(dir)); err != nil {
		return fmt.Errorf("cannot start from %s: %w", dir, err)
	}
	return nil
}

// readBase sets the trainer's layout and opens the base's weights. If the base is a finished stage
// 1, it also checks that it suits this run, and lists its file to be copied to the new model.
func (t *trainer) readBase(ctx context.Context, files fs.FS) error {
	var err error
	t.layout, err = newLayout(files, t.Settings, len(t.data.Labels))
	if err != nil {
		return err
	}
	if t.Stage1 == "" {
		t.base.Base, err = checkpoint.Open(ctx, files)
		return err
	}

	if err := t.adoptStage1(ctx, files); err != nil {
		return err
	}
	t.base.Base, err = checkpoint.Open(ctx, files, stage1File)
	if err != nil {
		return err
	}
	t.base.Copies[stage1File] = folder.Copy(files, stage1File)
	return nil
}

// adoptStage1 takes over the result, epochs and warm-up of the base's first stage. It fails unless
// that stage matches this run's data and settings, as stage1Identity lists them.
func (t *trainer) adoptStage1(ctx context.Context, files fs.FS) error {
	stored, err := erc.ReadFolder(ctx, files)
	if err != nil {
		return err
	}
	h, err := readHeader(files, stored.Info)
	if err != nil {
		return err
	}
	differences := stage1Identity(t.Settings, t.record).Differences(stage1Identity(h.Settings, h.Record))
	if differences != "" {
		return fmt.Errorf("its stage 1 is from another kind of run (%s): use the same, or train stage 1 afresh", differences)
	}
	t.base.stage1 = &h.Stages[0]
	t.Settings.Epochs1 = h.Epochs1
	t.Settings.Warmup1 = h.Warmup1
	return nil
}

// stage1Identity is what two runs must have in common to share a first stage.
func stage1Identity(s Settings, r train.Record) train.Identity {
	return train.Identity{
		"the training data": r.TrainDigest,
		"the dev data":      r.DevDigest,
		"context":           fmt.Sprint(s.Context),
		"max-tokens":        fmt.Sprint(s.MaxTokens),
		"metric":            string(s.Metric),
		"exclude":           fmt.Sprint(s.Exclude),
	}
}
