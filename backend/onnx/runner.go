//go:build cgo

package onnx

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	ort "github.com/yalue/onnxruntime_go"

	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/onnxfile"
)

type session struct {
	onnxfile.Model
	ort *ort.DynamicAdvancedSession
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
	e, out := r.program.Entries[entry], map[string]graph.Tensor{}
	for name, node := range e.Outputs {
		out[name] = graph.Matrix(make([]float32, rows[node]*e.Nodes[node].Cols), e.Nodes[node].Cols)
	}
	if err := r.sessions[entry].run(ctx, in, out); ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, fmt.Errorf("onnx: %w", err)
	}
	return out, nil
}

// run fills the tensors of out.
func (s session) run(ctx context.Context, in graph.Inputs, out map[string]graph.Tensor) (err error) {
	var values []ort.Value
	defer func() {
		for _, v := range values {
			err = errors.Join(err, v.Destroy())
		}
	}()
	for i, port := range slices.Concat(s.Inputs, s.Outputs) {
		data := in[port.Key]
		if i >= len(s.Inputs) {
			data = out[port.Key]
		}
		v, err := newValue(data)
		if err != nil {
			return err
		}
		values = append(values, v)
	}
	return s.runUntil(ctx, values[:len(s.Inputs)], values[len(s.Inputs):])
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

func (s session) runUntil(ctx context.Context, inputs, outputs []ort.Value) (err error) {
	options, err := ort.NewRunOptions()
	if err != nil {
		return err
	}
	terminated := make(chan error, 1)
	stop := context.AfterFunc(ctx, func() { terminated <- options.Terminate() })
	if err = s.ort.RunWithOptions(inputs, outputs, options); !stop() {
		err = errors.Join(err, <-terminated)
	}
	return errors.Join(err, options.Destroy())
}

func (r *runner) Close() (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.sessions {
		err = errors.Join(err, s.ort.Destroy())
	}
	r.sessions = nil
	return errors.Join(err, os.RemoveAll(r.dir))
}
