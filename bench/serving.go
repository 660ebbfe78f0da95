//go:build libtorch

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/export"
	"github.com/erc/erc/hub"
	"github.com/erc/erc/internal/folder"
	"github.com/erc/erc/internal/tensorfile"
	"github.com/erc/erc/internal/train"
	"github.com/erc/erc/retriever"
)

// compareServing times MPLP on every backend, searching all of MELD train with BERTScore.
func compareServing(ctx context.Context, dir string) error {
	if *modelFlag == "" {
		return errors.New("this comparison needs a trained MPLP folder: give -model")
	}
	float32Dir := filepath.Join(dir, "float32")
	if err := copyWithMELDExperience(ctx, os.DirFS(*modelFlag), float32Dir); err != nil {
		return err
	}
	// Without its index, the export would search by stage-1 features in place of BERTScore.
	int8Dir := filepath.Join(dir, "int8")
	if err := export.Folder(ctx, float32Dir, int8Dir, export.Options{Int8: true, KeepIndex: true}); err != nil {
		return err
	}
	conversations, err := readMELDSample()
	if err != nil {
		return err
	}
	bart, err := hub.Fetch(ctx, *baseFlag, nil)
	if err != nil {
		return err
	}
	theirs, err := runPeerOn(ctx, dir, conversations, "mplp_peers.py", "classify", bart)
	if err != nil {
		return err
	}

	for _, setup := range []struct{ backend, modelDir string }{
		{backend: "onnx", modelDir: int8Dir},
		{backend: "cpu", modelDir: int8Dir},
		{backend: "torch", modelDir: float32Dir},
		{backend: "onnx", modelDir: float32Dir},
		{backend: "cpu", modelDir: float32Dir},
	} {
		ours, err := serveInChild(ctx, setup.backend, setup.modelDir)
		if err != nil {
			return err
		}
		work := fmt.Sprintf("%s, %s, %d utterances", setup.backend, filepath.Base(setup.modelDir), len(utterancesOf(conversations)))
		for _, peer := range []string{"tuned PyTorch", "PyTorch int8", "plain ONNX"} {
			report(work, ours.Bulk, peer, theirs[peer])
		}
		fmt.Printf("    open %.1f s, one message %d ms (tuned PyTorch %.0f ms), peak %s\n",
			ours.Open.Seconds(), ours.Message.Milliseconds(), 1000*theirs["message"], ours.PeakMemory)
	}
	return compareMPLPSessions(ctx, int8Dir)
}

// A servingResult is what one backend measured.
type servingResult struct {
	Open, Bulk, Message time.Duration
	PeakMemory          string
}

// serveInChild runs serveOneBackend in a new process, so that the peak memory is its own.
func serveInChild(ctx context.Context, backend, modelDir string) (servingResult, error) {
	command := exec.CommandContext(ctx, os.Args[0], "-data", *dataFlag, "-only", "serve", "-backend", backend, "-model", modelDir)
	command.Stderr = os.Stderr
	out, err := command.Output()
	if err != nil {
		return servingResult{}, err
	}
	var result servingResult
	err = json.Unmarshal(out, &result)
	return result, err
}

// serveOneBackend times -model on -backend, and prints a servingResult as JSON.
func serveOneBackend(ctx context.Context, _ string) error {
	conversations, err := readMELDSample()
	if err != nil {
		return err
	}
	start := time.Now()
	m, err := erc.Open(ctx, *modelFlag, erc.WithBackend(backends[*backendFlag]))
	if err != nil {
		return err
	}
	defer m.Close()
	opening := time.Since(start)

	bulk, err := timeBulk(ctx, m, conversations)
	if err != nil {
		return err
	}
	firstTwo := conversations[:2]
	live, err := timeLive(ctx, m, firstTwo, 1)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(servingResult{
		Open:       opening,
		Bulk:       bulk.took,
		Message:    live.took / time.Duration(len(utterancesOf(firstTwo))),
		PeakMemory: memoryOf(os.Getpid(), "VmHWM"),
	})
}

const experienceFeaturesFile = "experience.safetensors"

// copyWithMELDExperience copies a trained MPLP folder, and replaces its training utterances
// with all of MELD train, indexed by BERTScore.
func copyWithMELDExperience(ctx context.Context, source fs.FS, out string) error {
	info, err := folder.Read[erc.Info](ctx, source)
	if err != nil {
		return err
	}
	names, err := folder.List(source)
	if err != nil {
		return err
	}
	var record train.Record
	if err := folder.ReadJSON(source, train.RecordFile, &record); err != nil {
		return err
	}
	conversations, err := readMELD("train")
	if err != nil {
		return err
	}
	corpus := utterancesOf(conversations)
	features, err := repeatFeatures(source, len(corpus))
	if err != nil {
		return err
	}
	r, searcher, err := newIndex(ctx, retriever.DefaultEncoder, corpus)
	if err != nil {
		return err
	}
	defer release(searcher)
	record.Retriever = r.Name()

	files := map[string]folder.Content{}
	for _, name := range names {
		files[name] = folder.Copy(source, name)
	}
	for name, content := range searcher.(erc.IndexSaver).IndexFiles() {
		files["index-"+name] = content
	}
	files[train.RecordFile] = folder.JSON(record)
	files["experience.json"] = folder.JSON(corpus)
	files[experienceFeaturesFile] = func(w io.Writer) error {
		params := []graph.Param{{Name: "features", Shape: features.Shape}}
		return tensorfile.Write(w, params, graph.WeightMap{"features": features})
	}
	return folder.Target{Dir: out}.Save(ctx, info, nil, files)
}

// repeatFeatures repeats a folder's stage-1 features to fill so many rows. Their values do
// not change the speed.
func repeatFeatures(source fs.FS, rows int) (graph.Tensor, error) {
	stored, err := tensorfile.Open(source, experienceFeaturesFile)
	if err != nil {
		return graph.Tensor{}, err
	}
	defer stored.Close()
	features, err := stored.Tensor("features")
	if err != nil {
		return graph.Tensor{}, err
	}
	width := features.Shape[1]
	repeated := slices.Repeat(features.Data, 1+rows/features.Shape[0])
	return graph.Matrix(repeated[:rows*width], width), nil
}
