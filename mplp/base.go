package mplp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/folder"
	"github.com/erc/erc/internal/nn"
	"github.com/erc/erc/internal/tensorfile"
	"github.com/erc/erc/internal/tokenizer"
	"github.com/erc/erc/internal/train"
)

// A base is the folder that training starts from: a pretrained BART, or a model with
// a finished stage 1.
type base struct {
	files   fs.FS
	kept    []string // the files that the new model folder gets too
	tensors *tensorfile.Set
	digest  string
	stage1  *train.Result // nil for a pretrained BART
}

func (t *trainer) openBase(ctx context.Context) error {
	if (t.Base == "") == (t.Stage1 == "") {
		return errors.New("give either a base to start from or a finished stage 1")
	}
	dir := cmp.Or(t.Base, t.Stage1)
	t.base = &base{files: os.DirFS(dir)}
	if err := t.readBase(ctx); err != nil {
		return fmt.Errorf("cannot start from %s: %w", dir, err)
	}
	return nil
}

func (t *trainer) readBase(ctx context.Context) (err error) {
	b := t.base
	if t.layout, err = newLayout(b.files, t.Settings, len(t.data.Labels)); err != nil {
		return err
	}
	if b.kept, err = tokenizer.Files(b.files); err != nil {
		return err
	}
	b.kept = append(b.kept, "config.json")
	weights := []string{stage1File}
	if t.Stage1 == "" {
		weights, err = tensorfile.Checkpoint(b.files)
	} else {
		b.kept, err = append(b.kept, stage1File), t.adoptStage1(ctx)
	}
	if err != nil {
		return err
	}
	if b.tensors, err = tensorfile.Open(b.files, weights...); err != nil {
		return err
	}
	h := sha256.New()
	for _, name := range slices.Compact(slices.Concat(b.kept, weights)) {
		sum, err := folder.SumOf(ctx, b.files, name)
		if err != nil {
			return err
		}
		h.Write(fmt.Appendln(nil, sum))
	}
	b.digest = fmt.Sprintf("%x", h.Sum(nil)[:12])
	return nil
}

// adoptStage1 checks that the base's first stage read this data in this way, and takes
// over its record.
func (t *trainer) adoptStage1(ctx context.Context) error {
	info, err := folder.Read[erc.Info](ctx, t.base.files)
	if err != nil {
		return err
	}
	h, err := readHeader(t.base.files, info)
	if err != nil {
		return err
	}
	shared := func(s Settings, r record) train.Identity {
		return train.Identity{
			"the training data": r.TrainDigest, "the dev data": r.DevDigest,
			"context": fmt.Sprint(s.Context), "max-tokens": fmt.Sprint(s.MaxTokens),
			"metric": string(s.Metric), "exclude": fmt.Sprint(s.Exclude),
		}
	}
	if differences := shared(t.Settings, t.record).Differences(shared(h.Settings, h.record)); differences != "" {
		return fmt.Errorf("its stage 1 is from another kind of run (%s): use the same, or train stage 1 afresh", differences)
	}
	t.base.stage1, t.Settings.Epochs1, t.Settings.Warmup1 = &h.Stages[0], h.Epochs1, h.Warmup1
	return nil
}

func (b *base) weights() graph.Weights { return nn.BARTWeights(b.tensors) }

func (b *base) copies() map[string]folder.Content {
	files := map[string]folder.Content{}
	for _, name := range b.kept {
		files[name] = folder.Copy(b.files, name)
	}
	return files
}
