// Package onnxfile lowers a program to ONNX, without cgo. The weights stay in a file of
// their own, in erc's layout, and the runtime folds the nodes that rearrange them.
package onnxfile

import (
	"fmt"
	"maps"
	"slices"

	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/tensorfile"
)

// A Model is one entry of a program as an .onnx file.
type Model struct {
	Bytes           []byte
	Inputs, Outputs []Port
}

// A Port is an input or an output: a float32 matrix, or with no columns an int32 list.
type Port struct {
	Name string
	Key  string // the program's name for it, which differs for an output named like an input
	Op   graph.Op
	Cols int
}

// Lower takes the name of the file beside the model that has the weights, and their places in it.
func Lower(p *graph.Program, entry, file string, places map[string]tensorfile.Place) (Model, error) {
	e := p.Entries[entry]
	l := &lowering{nodes: e.Nodes, values: make([]value, len(e.Nodes)), file: file, places: places}
	l.made, l.domains, l.shapes = map[string]value{}, map[string]bool{}, map[string][]int{}
	for _, param := range p.Params {
		l.shapes[param.Name] = param.Shape
	}
	var m Model
	taken := map[string]bool{}
	for i, n := range e.Nodes {
		switch taken[n.Name] = true; n.Op {
		case graph.OpFloats, graph.OpIndices, graph.OpSegments:
			port := Port{n.Name, n.Name, n.Op, n.Cols}
			l.values[i], m.Inputs, l.graph = value(n.Name), append(m.Inputs, port), l.graph.bytes(inputField, portProto(port))
		case graph.OpParam: // declared when it is read
		default:
			if l.values[i] = l.node(n); l.values[i] == "" {
				return m, fmt.Errorf("ONNX has no lowering for the operation %q", n.Op)
			}
		}
	}
	if len(m.Inputs) == 0 { // onnxruntime_go cannot run such a model
		m.Inputs = []Port{{Name: "/unused", Op: graph.OpIndices}}
		l.graph = l.graph.bytes(inputField, portProto(m.Inputs[0]))
	}
	for _, key := range slices.Sorted(maps.Keys(e.Outputs)) {
		port := Port{key, key, graph.OpFloats, e.Nodes[e.Outputs[key]].Cols}
		if taken[key] {
			port.Name += ".out"
		}
		copied := nodeProto("", "Identity", port.Name, []string{string(l.arg(e.Outputs[key]))}, nil)
		m.Outputs, l.graph = append(m.Outputs, port), l.graph.bytes(nodeField, copied).bytes(outputField, portProto(port))
	}
	m.Bytes = modelProto(entry, l.graph, l.domains)
	return m, nil
}

// A value is the name of a tensor in the ONNX graph.
type value string

type lowering struct {
	nodes  []graph.Node
	values []value // by node
	file   string
	places map[string]tensorfile.Place
	shapes map[string][]int

	graph   message
	domains map[string]bool
	made    map[string]value // by definition, so that equal nodes are one
}

// define adds what encode makes, unless the graph has an equal thing.
func (l *lowering) define(encode func(name string) message, node bool) value {
	key := string(encode(""))
	if _, ok := l.made[key]; !ok {
		l.made[key] = value(fmt.Sprint("/", len(l.made)))
		if m := encode(string(l.made[key])); node {
			l.graph = l.graph.bytes(nodeField, m)
		} else {
			l.graph = l.graph.bytes(initialiserField, m)
		}
	}
	return l.made[key]
}

// op adds a standard node, whose arguments are values and attributes.
func (l *lowering) op(op string, args ...any) value { return l.opIn("", op, args...) }

func (l *lowering) opIn(domain, op string, args ...any) value {
	var inputs []string
	var attributes []attribute
	for _, arg := range args {
		if a, ok := arg.(attribute); ok {
			attributes = append(attributes, a)
		} else {
			inputs = append(inputs, string(arg.(value)))
		}
	}
	l.domains[domain] = true
	return l.define(func(name string) message { return nodeProto(domain, op, name, inputs, attributes) }, true)
}

func constant[T float32 | int8 | int64](l *lowering, kind int64, shape []int, values ...T) value {
	return l.define(func(name string) message { return inline(tensorProto(name, kind, shape), values...) }, false)
}

func (l *lowering) float(v float64) value { return constant(l, float32Type, nil, float32(v)) }
func (l *lowering) integer(v int) value   { return constant(l, int64Type, nil, int64(v)) }
func (l *lowering) list(values ...int64) value {
	return constant(l, int64Type, []int{len(values)}, values...)
}

// stored declares a parameter as the file has it. scales is empty for float32.
func (l *lowering) stored(name string) (values, scales value) {
	place, shape := l.places[name], l.shapes[name]
	declare := func(kind, offset, width int64, shape []int) value {
		return l.define(func(name string) message {
			return external(tensorProto(name, kind, shape), l.file, offset, width*int64(graph.Size(shape)))
		}, false)
	}
	if !place.Int8 {
		return declare(float32Type, place.Offset, 4, shape), ""
	}
	return declare(int8Type, place.Offset+4*int64(shape[0]), 1, shape), declare(float32Type, place.Offset, 4, shape[:1])
}

func (l *lowering) isInt8(node int) bool {
	return l.nodes[node].Op == graph.OpParam && l.places[l.nodes[node].Name].Int8
}

// arg returns a node's value, with a parameter in float32.
func (l *lowering) arg(node int) value {
	if l.nodes[node].Op != graph.OpParam {
		return l.values[node]
	}
	values, scales := l.stored(l.nodes[node].Name)
	if scales == "" {
		return values
	}
	return l.widen(values, scales, l.nodes[node].Cols)
}

func (l *lowering) cast(v value, kind int) value { return l.op("Cast", v, attr("to", kind)) }

func (l *lowering) unsqueeze(v value, axes ...int64) value {
	return l.op("Unsqueeze", v, l.list(axes...))
}

func (l *lowering) reshape(v value, shape ...int) value {
	dims := make([]int64, len(shape))
	for i, d := range shape {
		dims[i] = int64(d)
	}
	return l.op("Reshape", v, l.list(dims...))
}
