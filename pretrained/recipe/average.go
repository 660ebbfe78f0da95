//go:build libtorch

package main

import (
	"context"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/tensorfile"
)

// neutralBias is added to neutral's logit. Where a turn's feeling is split between, say,
// anger and sadness, neutral would otherwise win with under half. It was chosen on the dev data.
const neutralBias = -0.45

const weightsFile = "model.safetensors"

// average saves at out the mean of some float32 models that were trained from one start, with
// bias added to neutral's. Each has overfitted in its own way, which the mean evens out.
// All but the weights comes from the first.
func average(ctx context.Context, dirs []string, bias float32, out string) error {
	model, err := erc.ReadFolder(ctx, os.DirFS(dirs[0]))
	if err != nil {
		return err
	}
	mean := graph.WeightMap{}
	for _, dir := range dirs {
		if err := addWeights(mean, dir, 1/float32(len(dirs))); err != nil {
			return err
		}
	}
	mean["compact.head.out.bias"].Data[slices.Index(labels, neutral)] += bias

	var params []graph.Param
	for _, name := range slices.Sorted(maps.Keys(mean)) {
		params = append(params, graph.Param{Name: name, Shape: mean[name].Shape})
	}
	model.Files[weightsFile] = func(w io.Writer) error { return tensorfile.Write(w, params, mean) }
	return model.Save(ctx, out, true)
}

// addWeights adds a fraction of a model's weights to sum.
func addWeights(sum graph.WeightMap, dir string, fraction float32) error {
	stored, err := tensorfile.Open(os.DirFS(dir), weightsFile)
	if err != nil {
		return err
	}
	defer stored.Close()
	for _, name := range stored.Names() {
		t, err := stored.Tensor(name)
		if err != nil {
			return err
		}
		if _, ok := sum[name]; !ok {
			sum[name] = graph.Tensor{Shape: t.Shape, Data: make([]float32, len(t.Data))}
		}
		total := sum[name].Data
		for i, v := range t.Data {
			total[i] += fraction * v
		}
	}
	return nil
}
