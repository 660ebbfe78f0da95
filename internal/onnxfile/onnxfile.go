// Package onnxfile lowers a program to ONNX, without cgo. The weights stay in a file of
// their own, in erc's layout, and the runtime folds the nodes that rearrange them.
package onnxfile

import (
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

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

// Lower turns one entry into a model. file is the name of the file beside the model that has
// the weights, and places says where each of them is in it.
func Lower(p *graph.Program, entry, file string, places map[string]tensorfile.Place) (Model, error) {
	e := p.Entries[entry]
	l := &lowering{
		nodes:   e.Nodes,
		values:  make([]value, len(e.Nodes)),
		file:    file,
		places:  places,
		shapes:  map[string][]int{},
		domains: map[string]bool{},
		made:    map[string]value{},
	}
	for _, param := range p.Params {
		l.shapes[param.Name] = param.Shape
	}
	var m Model
	taken := map[string]bool{} // names that an output cannot have
	for i, n := range e.Nodes {
		taken[n.Name] = true
		switch n.Op {
		case graph.OpFloats, graph.OpIndices, graph.OpSegments:
			l.values[i] = value(n.Name)
			l.addInput(&m, Port{Name: n.Name, Key: n.Name, Op: n.Op, Cols: n.Cols})
		case graph.OpParam: // declared when it is read
		default:
			l.values[i] = l.node(n)
			if l.values[i] == "" {
				return Model{}, fmt.Errorf("ONNX has no lowering for the operation %q", n.Op)
			}
		}
	}
	if len(m.Inputs) == 0 { // onnxruntime_go cannot run such a model
		l.addInput(&m, Port{Name: "/unused", Op: graph.OpIndices})
	}
	for _, key := range slices.Sorted(maps.Keys(e.Outputs)) {
		node := e.Outputs[key]
		port := Port{Name: key, Key: key, Op: graph.OpFloats, Cols: e.Nodes[node].Cols}
		if taken[key] {
			port.Name += ".out"
		}
		l.addOutput(&m, port, l.arg(node))
	}
	m.Bytes = modelProto(entry, l.graph, l.domains)
	return m, nil
}

func (l *lowering) addInput(m *Model, port Port) {
	m.Inputs = append(m.Inputs, port)
	l.graph = l.graph.bytes(inputField, portProto(port))
}

func (l *lowering) addOutput(m *Model, port Port, v value) {
	m.Outputs = append(m.Outputs, port)
	l.graph = l.graph.bytes(nodeField, nodeProto("", "Identity", port.Name, []string{string(v)}, nil))
	l.graph = l.graph.bytes(outputField, portProto(port))
}

// A value is the name of a tensor in the ONNX graph.
type value string

// A lowering is an ONNX graph under construction.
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

// define adds the node or initialiser that encode makes, under a new name, and returns that name.
// If the graph already has an identical one, it returns that one's name instead.
func (l *lowering) define(field protowire.Number, encode func(name string) message) value {
	key := string(encode(""))
	if v, ok := l.made[key]; ok {
		return v
	}
	name := fmt.Sprint("/", len(l.made))
	l.made[key] = value(name)
	l.graph = l.graph.bytes(field, encode(name))
	return value(name)
}

// op adds a node for a standard ONNX operator and returns its output. Each of args is either a
// value, which becomes an input, or an attribute.
func (l *lowering) op(op string, args ...any) value { return l.opIn("", op, args...) }

// opIn is like op, for an operator of the given domain.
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
	return l.define(nodeField, func(name string) message { return nodeProto(domain, op, name, inputs, attributes) })
}

func constant[T float32 | int8 | int64](l *lowering, kind int64, shape []int, values ...T) value {
	return l.define(initialiserField, func(name string) message { return inline(tensorProto(name, kind, shape), values...) })
}

func (l *lowering) float(v float64) value { return constant(l, float32Type, nil, float32(v)) }
func (l *lowering) integer(v int) value   { return constant(l, int64Type, nil, int64(v)) }
func (l *lowering) list(values ...int64) value {
	return constant(l, int64Type, []int{len(values)}, values...)
}

// elementTypes has ONNX's type for the values of each encoding.
var elementTypes = map[graph.Encoding]int64{graph.Float32: float32Type, graph.Int8: int8Type}

// encoding returns how a node's values are stored. Only a parameter can be other than float32.
func (l *lowering) encoding(node int) graph.Encoding {
	if l.nodes[node].Op == graph.OpParam {
		return l.places[l.nodes[node].Name].Encoding
	}
	return graph.Float32
}

// stored declares a parameter in its stored encoding, and returns its values and its rows' scales.
// scales is empty if the encoding has none; otherwise the file has them before the values.
func (l *lowering) stored(node int) (values, scales value) {
	name := l.nodes[node].Name
	shape := l.shapes[name]
	offset := l.places[name].Offset
	encoding := l.encoding(node)
	if !encoding.Traits().RowScales {
		return l.external(encoding, shape, offset), ""
	}
	scaleBytes := int64(graph.Float32.Traits().ValueBytes * shape[0])
	values = l.external(encoding, shape, offset+scaleBytes)
	scales = l.external(graph.Float32, shape[:1], offset)
	return values, scales
}

// external declares an array in the file of weights.
func (l *lowering) external(e graph.Encoding, shape []int, offset int64) value {
	length := int64(e.Traits().ValueBytes) * int64(graph.Size(shape))
	return l.define(initialiserField, func(name string) message {
		return external(tensorProto(name, elementTypes[e], shape), l.file, offset, length)
	})
}

// arg returns the ONNX value of a node. A parameter is declared on first use, and widened to
// float32 if it is stored otherwise.
func (l *lowering) arg(node int) value {
	if l.nodes[node].Op != graph.OpParam {
		return l.values[node]
	}
	values, scales := l.stored(node)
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

func (l *lowering) concat(axis int, x, y value) value {
	return l.op("Concat", x, y, attr("axis", axis))
}

func (l *lowering) transpose(v value, axes ...int) value {
	return l.op("Transpose", v, attr("perm", axes))
}
