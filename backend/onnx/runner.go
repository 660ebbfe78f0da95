//go:build cgo

package onnx

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	ort "github.com/yalue/onnxruntime_go"

	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/onnxfile"
)

// A session runs one entry.
type session struct {
	inputs, outputs []onnxfile.Port
	native          *ort.DynamicAdvancedSession
}

type runner struct {
	program     *graph.Program
	batchTokens int
	dir         string // gone after loading, unless the system keeps a mapped file

	mu       sync.RWMutex       // read-locked to run
	sessions map[string]session // by entry; nil once closed
}

func (r *runner) BatchTokens() int { return r.batchTokens }

func (r *runner) Run(ctx context.Context, entry string, in graph.Inputs) (map[string]graph.Tensor, error) {
	rows, err := r.program.Rows(entry, in)
	if err != nil {
		return nil, err
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	if r.sessions == nil {
		return nil, graph.ErrClosed
	}
	e := r.program.Entries[entry]
	out := map[string]graph.Tensor{}
	for name, node := range e.Outputs {
		out[name] = graph.Matrix(make([]float32, rows[node]*e.Nodes[node].Cols), e.Nodes[node].Cols)
	}
	err = r.sessions[entry].run(ctx, in, out)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, fmt.Errorf("onnx: %w", markOutOfMemory(err))
	}
	return out, nil
}

// outOfMemorySigns are how ONNX Runtime and the libraries under it say that memory ran out.
var outOfMemorySigns = []string{"Failed to allocate memory", "bad_alloc", "out of memory", "_ALLOC_FAILED", "_ALLOCATION_FAILED"}

// markOutOfMemory wraps err in [graph.ErrOutOfMemory] if its text says that memory ran out.
func markOutOfMemory(err error) error {
	for _, sign := range outOfMemorySigns {
		if strings.Contains(err.Error(), sign) {
			return fmt.Errorf("%w (%w)", graph.ErrOutOfMemory, err)
		}
	}
	return err
}

// run runs the session on in, and writes the results into the tensors of out, which must already
// have the right shapes.
func (s session) run(ctx context.Context, in graph.Inputs, out map[string]graph.Tensor) (err error) {
	var data []graph.Input // the inputs, and then the outputs
	for _, port := range s.inputs {
		data = append(data, in[port.Key])
	}
	for _, port := range s.outputs {
		data = append(data, out[port.Key])
	}
	var values []ort.Value
	defer func() {
		for _, v := range values {
			err = errors.Join(err, v.Destroy())
		}
	}()
	for _, d := range data {
		v, err := newValue(d)
		if err != nil {
			return err
		}
		values = append(values, v)
	}
	return s.runUntilCancelled(ctx, values[:len(s.inputs)], values[len(s.inputs):])
}

func newValue(in graph.Input) (ort.Value, error) {
	var list []int32
	switch in := in.(type) {
	case graph.Tensor:
		return ort.NewTensor(ort.NewShape(int64(in.Shape[0]), int64(in.Shape[1])), in.Data)
	case graph.Indices:
		list = in
	case graph.Segments:
		list = in
	}
	return ort.NewTensor(ort.NewShape(int64(len(list))), list)
}

// runUntilCancelled runs the session once, and stops it early if ctx is cancelled.
func (s session) runUntilCancelled(ctx context.Context, inputs, outputs []ort.Value) (err error) {
	options, err := ort.NewRunOptions()
	if err != nil {
		return err
	}
	terminated := make(chan error, 1)
	stop := context.AfterFunc(ctx, func() { terminated <- options.Terminate() })
	err = s.native.RunWithOptions(inputs, outputs, options)
	if !stop() { // Terminate has begun, and must end before the options are destroyed
		err = errors.Join(err, <-terminated)
	}
	return errors.Join(err, options.Destroy())
}

func (r *runner) Close() (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.sessions {
		err = errors.Join(err, s.native.Destroy())
	}
	r.sessions = nil
	return errors.Join(err, os.RemoveAll(r.dir))
}
