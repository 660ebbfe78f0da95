//go:build cgo

package onnx

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"

	ort "github.com/yalue/onnxruntime_go"

	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/onnxfile"
	"github.com/erc/erc/internal/tensorfile"
)

// Backend is a [graph.Backend]. The zero value uses the CPU.
type Backend struct {
	Device  string // "cpu", "cuda" or "cuda:N"
	Threads int    // for work on the CPU; 0 means GOMAXPROCS
	// Library is the path of the shared library. If empty it is $ONNXRUNTIME, or one in
	// erc's cache, or the system's. A process keeps the first that it loads.
	Library string
}

// Name returns "onnx".
func (Backend) Name() string { return "onnx" }

const weightsFile = "weights"

// Load hands the weights over through a private temporary folder, which needs room for
// them, since ONNX Runtime reads large models from files alone.
func (b Backend) Load(ctx context.Context, p *graph.Program, w graph.Weights) (_ graph.Runner, err error) {
	gpu, err := graph.ParseDevice(b.Device)
	if err := cmp.Or(err, p.CheckOps()); err != nil {
		return nil, fmt.Errorf("onnx: %w", err)
	}
	if b.Threads <= 0 {
		b.Threads = runtime.GOMAXPROCS(0)
	}
	options, err := b.options(gpu)
	if err != nil {
		return nil, err
	}
	defer func() { _ = options.Destroy() }() // fails only the second time

	// A layer is many operations here, so a CPU does best on a batch that stays in its caches.
	r := &runner{program: p, sessions: map[string]session{}, batchTokens: min(160*max(2, b.Threads), 1024)}
	if gpu != graph.CPU {
		r.batchTokens = graph.GPUBatchTokens
	}
	if r.dir, err = os.MkdirTemp("", "erc-onnx-"); err == nil {
		defer os.RemoveAll(r.dir)
		err = r.load(ctx, w, gpu == graph.CPU, options)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("onnx: %w", err), r.Close())
	}
	return r, nil
}

func (r *runner) load(ctx context.Context, w graph.Weights, keepInt8 bool, options *ort.SessionOptions) error {
	places, err := r.spill(ctx, w, keepInt8)
	if err != nil {
		return err
	}
	for entry := range r.program.Entries {
		var s session
		if s.Model, err = onnxfile.Lower(r.program, entry, weightsFile, places); err != nil {
			return err
		}
		path := filepath.Join(r.dir, "model.onnx")
		if err := os.WriteFile(path, s.Bytes, 0o600); err != nil {
			return err
		}
		if s.ort, err = ort.NewDynamicAdvancedSession(path, names(s.Inputs), names(s.Outputs), options); err != nil {
			return err
		}
		s.Bytes = nil
		r.sessions[entry] = s
	}
	return ctx.Err()
}

// spill writes the weights to the temporary folder.
func (r *runner) spill(ctx context.Context, w graph.Weights, keepInt8 bool) (_ map[string]tensorfile.Place, err error) {
	f, err := os.Create(filepath.Join(r.dir, weightsFile))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	places, offset := map[string]tensorfile.Place{}, int64(0)
	for _, p := range r.program.Params {
		t, err := p.ReadStored(w)
		if err := errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		if !keepInt8 {
			t = t.Widen()
		}
		n, err := tensorfile.WriteRaw(f, t)
		if err != nil {
			return nil, fmt.Errorf("%w; set TMPDIR to a folder with room for the weights", err)
		}
		places[p.Name], offset = tensorfile.Place{Offset: offset, Int8: t.Int8 != nil}, offset+n
	}
	return places, nil
}

func names(ports []onnxfile.Port) (list []string) {
	for _, p := range ports {
		list = append(list, p.Name)
	}
	return list
}

func (b Backend) options(gpu int) (*ort.SessionOptions, error) {
	if _, err := b.Version(); err != nil {
		return nil, err
	}
	o, err := ort.NewSessionOptions()
	if err != nil {
		return nil, fmt.Errorf("onnx: %w", err)
	}
	err = errors.Join(
		o.SetIntraOpNumThreads(b.Threads),
		o.SetLogSeverityLevel(ort.LoggingLevelFatal),
		o.SetMemPattern(false),                                      // it would keep a plan for every shape that it ever saw
		o.AddSessionConfigEntry("session.force_spinning_stop", "1"), // each session has its own threads
	)
	if err == nil && gpu != graph.CPU {
		err = useCUDA(o, gpu)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("onnx: cannot use device %q: %w", b.Device, err), o.Destroy())
	}
	return o, nil
}

func useCUDA(o *ort.SessionOptions, gpu int) error {
	cuda, err := ort.NewCUDAProviderOptions()
	if err != nil {
		return fmt.Errorf("it needs a CUDA build of ONNX Runtime (%w)", err)
	}
	if err = cuda.Update(map[string]string{"device_id": strconv.Itoa(gpu), "use_tf32": "0"}); err == nil {
		err = o.AppendExecutionProviderCUDA(cuda)
	}
	return errors.Join(err, cuda.Destroy())
}
