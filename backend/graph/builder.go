package graph

import (
	"fmt"
	"math"
	"slices"
)

// A Builder collects the nodes of a program. It remembers the first mistake and
// reports it from [Builder.Program], so that a model reads as plain arithmetic.
// The zero value is ready to use.
type Builder struct {
	nodes   []Node
	leaves  map[string]Value // inputs and parameters
	params  map[string]Param
	entries map[string]map[string]Value
	err     error
}

// A Value is a node under construction. Where an argument is optional, the zero
// Value leaves it out.
type Value struct {
	b  *Builder
	id int
}

// Floats declares an input matrix.
func (b *Builder) Floats(name string, cols int) Value {
	b.require(cols > 0, "input %s has %d columns", name, cols)
	return b.leaf(Node{Op: OpFloats, Name: name, Cols: cols})
}

// Indices declares an input of [Indices].
func (b *Builder) Indices(name string) Value { return b.leaf(Node{Op: OpIndices, Name: name}) }

// Segments declares an input of [Segments].
func (b *Builder) Segments(name string) Value { return b.leaf(Node{Op: OpSegments, Name: name}) }

// Param declares a pretrained vector or matrix. A name declared twice is one
// weight, which is how weights are tied.
func (b *Builder) Param(name string, shape ...int) Value {
	return b.param(Param{Name: name, Shape: shape})
}

// NewParam declares a weight that starts at random, within ±1/√fanIn.
func (b *Builder) NewParam(name string, fanIn int, shape ...int) Value {
	return b.param(Param{Name: name, Shape: shape, New: true, Bound: 1 / math.Sqrt(float64(fanIn))})
}

// param declares p and returns its node. It records an error if the shape is invalid, or differs
// from an earlier declaration of the name.
func (b *Builder) param(p Param) Value {
	if len(p.Shape) == 0 || len(p.Shape) > 2 || slices.Min(p.Shape) < 1 {
		b.require(false, "parameter %s has shape %v", p.Name, p.Shape)
		p.Shape = []int{1}
	}
	if b.params == nil {
		b.params = map[string]Param{}
	}
	earlier, declared := b.params[p.Name]
	b.require(!declared || slices.Equal(earlier.Shape, p.Shape), "parameter %s has two shapes", p.Name)
	b.params[p.Name] = p
	return b.leaf(Node{Op: OpParam, Name: p.Name, Cols: p.Shape[len(p.Shape)-1]})
}

// Entry names a set of outputs that can be run together.
func (b *Builder) Entry(name string, outputs map[string]Value) {
	if b.entries == nil {
		b.entries = map[string]map[string]Value{}
	}
	for output, v := range outputs {
		b.require(v.b == b && v.isMatrix(), "output %s of %s is not a matrix of this builder", output, name)
	}
	b.entries[name] = outputs
}

// Program returns the entries, with just the nodes and parameters that they need.
func (b *Builder) Program() (*Program, error) {
	b.require(len(b.entries) > 0, "the program has no entry")
	if b.err != nil {
		return nil, b.err
	}
	p := &Program{Entries: map[string]*Entry{}}
	used := make([]bool, len(b.nodes))
	for name, outputs := range b.entries {
		p.Entries[name] = b.extract(outputs, used)
	}
	for id, n := range b.nodes {
		if used[id] && n.Op == OpParam {
			p.Params = append(p.Params, b.params[n.Name])
		}
	}
	return p, nil
}

// extract returns an entry of just the nodes that outputs depend on, renumbered and with LastUse
// set. It also marks those nodes in used.
func (b *Builder) extract(outputs map[string]Value, used []bool) *Entry {
	needed := make([]bool, len(b.nodes))
	for _, v := range outputs {
		needed[v.id] = true
	}
	for id, n := range slices.Backward(b.nodes) {
		for _, arg := range n.Args {
			needed[arg] = needed[arg] || needed[id]
		}
	}
	e := &Entry{Outputs: map[string]int{}}
	place := make([]int, len(b.nodes)) // of each node in the entry
	for id, n := range b.nodes {
		if !needed[id] {
			continue
		}
		used[id] = true
		place[id] = len(e.Nodes)
		n.Args = slices.Clone(n.Args)
		for i, arg := range n.Args {
			n.Args[i] = place[arg]
			e.Nodes[place[arg]].LastUse = place[id]
		}
		e.Nodes = append(e.Nodes, n)
	}
	for name, v := range outputs {
		e.Outputs[name] = place[v.id]
		e.Nodes[place[v.id]].LastUse = len(e.Nodes)
	}
	return e
}

// leaf declares an input or a parameter, or finds the one that has its name.
func (b *Builder) leaf(n Node) Value {
	if v, ok := b.leaves[n.Name]; ok {
		b.require(v.node().Op == n.Op && v.Cols() == n.Cols, "%s is declared in two ways", n.Name)
		return v
	}
	if b.leaves == nil {
		b.leaves = map[string]Value{}
	}
	b.leaves[n.Name] = b.add(n)
	return b.leaves[n.Name]
}

func (b *Builder) add(n Node, args ...Value) Value {
	for _, arg := range args {
		b.require(arg.b == b, "%s: an argument is missing or from another builder", n.Op)
		n.Args = append(n.Args, arg.id)
	}
	b.nodes = append(b.nodes, n)
	return Value{b: b, id: len(b.nodes) - 1}
}

// require records an error if ok is false. The builder keeps only its first error.
func (b *Builder) require(ok bool, format string, args ...any) {
	if !ok && b.err == nil {
		b.err = fmt.Errorf("graph: "+format, args...)
	}
}

// Cols returns the width of a matrix, and 0 for anything else.
func (v Value) Cols() int { return v.node().Cols }

// IsZero reports whether v is the zero Value.
func (v Value) IsZero() bool { return v.b == nil }

func (v Value) node() Node {
	if v.IsZero() {
		return Node{}
	}
	return v.b.nodes[v.id]
}

// shape returns a parameter's shape, and nil for anything else.
func (v Value) shape() []int {
	if v.node().Op != OpParam {
		return nil
	}
	return v.b.params[v.node().Name].Shape
}

func (v Value) isMatrix() bool            { return v.Cols() > 0 && len(v.shape()) != 1 }
func (v Value) isParam(shape ...int) bool { return slices.Equal(v.shape(), shape) }
func (v Value) is(op Op) bool             { return v.node().Op == op }
