//go:build libtorch

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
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
	float, narrow := filepath.Join(dir, "float32"), filepath.Join(dir, "int8")
	if err := withFullIndex(ctx, *model, float); err != nil {
		return err
	}
	conversations, turns, err := sample(0)
	if err := cmp.Or(err, export.Folder(ctx, float, narrow, export.Options{Int8: true})); err != nil {
		return err
	}
	bart, err := hub.Fetch(ctx, *base, nil)
	if err != nil {
		return err
	}
	theirs, err := peerOn(ctx, dir, conversations, "mplp_peers.py", "classify", bart)
	if err != nil {
		return err
	}
	for _, way := range [][2]string{{"onnx", narrow}, {"cpu", narrow}, {"torch", float}, {"onnx", float}, {"cpu", float}} {
		// A process of its own shows its peak memory.
		command := exec.CommandContext(ctx, os.Args[0], "-data", *data, "-only", "serve", "-backend", way[0], "-model", way[1])
		command.Stderr = os.Stderr
		var s served
		out, err := command.Output()
		if err := cmp.Or(err, json.Unmarshal(out, &s)); err != nil {
			return err
		}
		for _, rival := range []string{"tuned PyTorch", "PyTorch int8", "plain ONNX"} {
			report(fmt.Sprintf("%s, %s, %d utterances", way[0], filepath.Base(way[1]), turns), s.Bulk, rival, theirs[rival])
		}
		fmt.Printf("    open %.1f s, one message %d ms (tuned PyTorch %.0f ms), peak %s\n", s.Open.Seconds(), s.Message.Milliseconds(), 1000*theirs["message"], s.Peak)
	}
	return compareSessions(ctx, narrow)
}

// memory returns a line of a process's status, if the system has those.
func memory(pid int, line string) string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return string(regexp.MustCompile(`\d+ kB`).Find(regexp.MustCompile(line + ".*").Find(status)))
}

type served struct {
	Open, Bulk, Message time.Duration
	Peak                string
}

// serve is compareServing's work for one backend.
func serve(ctx context.Context, _ string) error {
	conversations, _, err := sample(0)
	if err != nil {
		return err
	}
	start := time.Now()
	m, err := erc.Open(ctx, *model, erc.WithBackend(backends[*backend]))
	if err != nil {
		return err
	}
	defer m.Close()
	s, live := served{Open: time.Since(start)}, conversations[:2]
	if s.Bulk, _, err = timeBulk(ctx, m, conversations); err == nil {
		s.Message, _, err = timeLive(ctx, m, live, 1)
	}
	s.Message /= time.Duration(len(flat(live)))
	s.Peak = memory(os.Getpid(), "VmHWM")
	return cmp.Or(err, json.NewEncoder(os.Stdout).Encode(s))
}

// withFullIndex copies a trained folder, but for an experience of all MELD train, whose
// features are the folder's own over again.
func withFullIndex(ctx context.Context, from, to string) error {
	if from == "" {
		return errors.New("this comparison needs a trained MPLP folder: give -model")
	}
	conversations, err := meld("train")
	if err != nil {
		return err
	}
	r, searcher, err := index(ctx, retriever.DefaultEncoder, erc.Corpus{Utterances: flat(conversations)})
	if err != nil {
		return err
	}
	source, corpus := os.DirFS(from), flat(conversations)
	var record train.Record
	info, err1 := folder.Read[erc.Info](ctx, source)
	names, err2 := folder.List(source)
	stored, err3 := tensorfile.Open(source, "experience.safetensors")
	if err := errors.Join(err1, err2, err3, folder.ReadJSON(source, train.RecordFile, &record)); err != nil {
		return err
	}
	defer stored.Close()
	features, err := stored.Tensor("features")
	if err != nil {
		return err
	}
	width := features.Shape[1]
	features = graph.Matrix(slices.Repeat(features.Data, 1+len(corpus)/features.Shape[0])[:len(corpus)*width], width)

	files := map[string]folder.Content{}
	for _, name := range names {
		files[name] = folder.Copy(source, name)
	}
	for name, content := range searcher.(erc.IndexSaver).IndexFiles() {
		files["index-"+name] = content
	}
	record.Retriever = r.Name()
	files[train.RecordFile], files["experience.json"] = folder.JSON(record), folder.JSON(corpus)
	files["experience.safetensors"] = func(w io.Writer) error {
		return tensorfile.Write(w, []graph.Param{{Name: "features", Shape: features.Shape}}, graph.WeightMap{"features": features})
	}
	return folder.Target{Dir: to}.Save(ctx, info, nil, files)
}
