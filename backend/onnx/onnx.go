//go:build cgo

package onnx

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	ort "github.com/yalue/onnxruntime_go"

	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/onnxfile"
	"github.com/erc/erc/internal/parallel"
	"github.com/erc/erc/internal/tensorfile"
)

// Backend is a [graph.Backend]. The zero value uses the CPU.
type Backend struct {
	Device  string // "cpu", "cuda" or "cuda:N"
	Threads int    // for work on the CPU; 0 means all cores, up to GOMAXPROCS
	// Library is the path of the shared library. If empty it is $ONNXRUNTIME, or one in
	// erc's cache, or the system's. A process keeps the first that it loads.
	Library string
}

// Name returns "onnx".
func (Backend) Name() string { return "onnx" }

const weightsFile = "weights"

// Load converts each entry of p to an ONNX model and opens a session for it. The weights pass
// through a private temporary folder, which needs room for them, since ONNX Runtime reads large
// models only from files.
func (b Backend) Load(ctx context.Context, p *graph.Program, w graph.Weights) (graph.Runner, error) {
	device, err := graph.ParseDevice(b.Device)
	if err != nil {
		return nil, fmt.Errorf("onnx: %w", err)
	}
	if err := p.CheckOps(); err != nil {
		return nil, fmt.Errorf("onnx: %w", err)
	}
	b.Threads = parallel.NativeThreads(b.Threads)
	options, err := b.options(device)
	if err != nil {
		return nil, err
	}
	defer func() { _ = options.Destroy() }() // fails only the second time

	dir, err := os.MkdirTemp("", "erc-onnx-")
	if err != nil {
		return nil, fmt.Errorf("onnx: %w", err)
	}
	defer os.RemoveAll(dir)
	r := &runner{program: p, dir: dir, sessions: map[string]session{}, batchTokens: b.batchTokens(device)}
	if err := r.load(ctx, w, device, options); err != nil {
		return nil, errors.Join(fmt.Errorf("onnx: %w", err), r.Close())
	}
	return r, nil
}

func (b Backend) batchTokens(device int) int {
	if device != graph.CPU {
		return graph.GPUBatchTokens
	}
	// A layer is many operations here, so a CPU does best on a batch that stays in its caches.
	const perThread, most = 160, 1024
	return min(perThread*max(2, b.Threads), most)
}

// load makes a session for each entry.
func (r *runner) load(ctx context.Context, w graph.Weights, device int, options *ort.SessionOptions) error {
	places, err := r.writeWeights(ctx, w, device)
	if err != nil {
		return err
	}
	path := filepath.Join(r.dir, "model.onnx")
	for entry := range r.program.Entries {
		model, err := onnxfile.Lower(r.program, entry, weightsFile, places)
		if err != nil {
			return err
		}
		if err := os.WriteFile(path, model.Bytes, 0o600); err != nil {
			return err
		}
		native, err := ort.NewDynamicAdvancedSession(path, names(model.Inputs), names(model.Outputs), options)
		if err != nil {
			return markOutOfMemory(err)
		}
		r.sessions[entry] = session{inputs: model.Inputs, outputs: model.Outputs, native: native}
	}
	return ctx.Err()
}

// writeWeights writes all the parameters to one file in the temporary folder, and returns where
// each is. For a GPU they are widened to float32.
func (r *runner) writeWeights(ctx context.Context, w graph.Weights, device int) (_ map[string]tensorfile.Place, err error) {
	f, err := os.Create(filepath.Join(r.dir, weightsFile))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	places := map[string]tensorfile.Place{}
	var offset int64
	for _, p := range r.program.Params {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		t, err := p.ReadStored(w)
		if err != nil {
			return nil, err
		}
		if device != graph.CPU {
			t = t.Widen()
		}
		size, err := tensorfile.WriteRaw(f, t)
		if err != nil {
			return nil, fmt.Errorf("%w; set TMPDIR to a folder with room for the weights", err)
		}
		places[p.Name] = tensorfile.Place{Offset: offset, Encoding: t.Encoding()}
		offset += size
	}
	return places, nil
}

func names(ports []onnxfile.Port) (list []string) {
	for _, p := range ports {
		list = append(list, p.Name)
	}
	return list
}

// options loads the library if need be, and returns session options for the device. The caller
// must destroy them.
func (b Backend) options(device int) (*ort.SessionOptions, error) {
	if _, err := b.Version(); err != nil {
		return nil, err
	}
	o, err := ort.NewSessionOptions()
	if err != nil {
		return nil, fmt.Errorf("onnx: %w", err)
	}
	if err := b.configure(o, device); err != nil {
		return nil, errors.Join(fmt.Errorf("onnx: cannot use device %q: %w", b.Device, err), o.Destroy())
	}
	return o, nil
}

func (b Backend) configure(o *ort.SessionOptions, device int) error {
	if err := o.SetIntraOpNumThreads(b.Threads); err != nil {
		return err
	}
	if err := o.SetLogSeverityLevel(ort.LoggingLevelFatal); err != nil {
		return err
	}
	// Memory patterns would keep a plan for every shape of input that a session ever saw.
	if err := o.SetMemPattern(false); err != nil {
		return err
	}
	// Each session has its own threads, which must not spin while another session runs.
	if err := o.AddSessionConfigEntry("session.force_spinning_stop", "1"); err != nil {
		return err
	}
	if device == graph.CPU {
		return nil
	}
	return useCUDA(o, device)
}

// useCUDA makes sessions run on the given GPU, in full float32 precision rather than TF32.
func useCUDA(o *ort.SessionOptions, device int) (err error) {
	cuda, err := ort.NewCUDAProviderOptions()
	if err != nil {
		return fmt.Errorf("it needs a CUDA build of ONNX Runtime (%w)", err)
	}
	defer func() { err = errors.Join(err, cuda.Destroy()) }()
	if err := cuda.Update(map[string]string{"device_id": strconv.Itoa(device), "use_tf32": "0"}); err != nil {
		return err
	}
	return o.AppendExecutionProviderCUDA(cuda)
}
