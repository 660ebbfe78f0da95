package graph

import (
	"fmt"
	"slices"
)

// CheckOps returns an error if p uses an operation that is unknown or is listed in lacking. A
// backend calls it in Load, passing the operations that it does not implement.
func (p *Program) CheckOps(lacking ...Op) error {
	for name, e := range p.Entries {
		for _, n := range e.Nodes {
			if !slices.Contains(ops, n.Op) || slices.Contains(lacking, n.Op) {
				return fmt.Errorf("the backend lacks the operation %q, which entry %s needs", n.Op, name)
			}
		}
	}
	return nil
}

// Check returns the named entry if the inputs fit it: all are present, rows agree,
// segments cover their rows and indices are in range. A backend that calls it
// needs no bounds checks of its own.
func (p *Program) Check(entry string, in Inputs) (*Entry, error) {
	if _, err := p.Rows(entry, in); err != nil {
		return nil, err
	}
	return p.Entries[entry], nil
}

// Rows is Check, but returns how many rows each node of the entry will have.
func (p *Program) Rows(entry string, in Inputs) ([]int, error) {
	e, ok := p.Entries[entry]
	if !ok {
		return nil, fmt.Errorf("graph: no entry %q", entry)
	}
	c := checker{nodes: e.Nodes, in: in, rows: make([]int, len(e.Nodes)), params: p.Params}
	for i, n := range e.Nodes {
		rows, err := c.node(n)
		if err != nil {
			return nil, fmt.Errorf("graph: entry %s, node %d (%s): %w", entry, i, n.Op, err)
		}
		c.rows[i] = rows
	}
	return c.rows, nil
}

type checker struct {
	nodes  []Node
	params []Param // those not yet passed; nodes name them in this order
	in     Inputs
	rows   []int // of each node; for segments, the rows that they cover
}

// node checks n's arguments and returns its number of rows.
func (c *checker) node(n Node) (int, error) {
	switch n.Op {
	case OpFloats, OpIndices, OpSegments:
		return inputRows(n, c.in[n.Name])
	case OpParam:
		for c.params[0].Name != n.Name {
			c.params = c.params[1:]
		}
		return c.params[0].Shape[0], nil
	}
	a := n.Args
	rows := c.rows[a[0]]
	switch n.Op {
	case OpSelect:
		return c.rows[a[1]], c.below(a[1], rows)
	case OpJoin:
		for _, arg := range a[1:] {
			rows += c.rows[arg]
		}
		return rows, nil
	case OpMatMul:
		return rows, c.have(n.Cols, a[1])
	case OpAdd, OpMul, OpRotary, OpBiLSTM, OpSegmentSoftmax:
		return rows, c.have(rows, a[1])
	case OpSegmentSum, OpSegmentMax:
		return c.segments(a[1]).Count(), c.have(rows, a[1])
	case OpCrossEntropy:
		if err := c.have(rows, a[1], a[2]); err != nil {
			return 0, err
		}
		return 1, c.below(a[1], c.nodes[a[0]].Cols)
	case OpAttention, OpRelativeAttention:
		return rows, c.attention(n)
	default:
		return rows, nil
	}
}

// attention checks that an attention node's queries, keys, values, segments and bias agree in
// their numbers of rows and sequences.
func (c *checker) attention(n Node) error {
	queries, keys, values := n.Args[0], n.Args[1], n.Args[2]
	querySegments, keySegments := n.Args[3], n.Args[4]
	if err := c.have(c.rows[queries], querySegments); err != nil {
		return err
	}
	if err := c.have(c.rows[keys], values, keySegments); err != nil {
		return err
	}
	if n.Op == OpAttention {
		bias := n.Args[5:]
		if err := c.have(c.rows[keys], bias...); err != nil {
			return err
		}
	}
	return paired(c.segments(querySegments), c.segments(keySegments))
}

// inputRows returns the number of rows that an input has or, for segments, covers. It fails if the
// input is missing, malformed or not of the kind that n declares.
func inputRows(n Node, in Input) (int, error) {
	switch in := in.(type) {
	case Tensor:
		if n.Op == OpFloats && len(in.Shape) == 2 && in.Shape[1] == n.Cols && len(in.Data) == Size(in.Shape) {
			return in.Shape[0], nil
		}
	case Indices:
		if n.Op == OpIndices {
			return len(in), nil
		}
	case Segments:
		if n.Op == OpSegments && len(in) > 0 && in[0] == 0 && slices.IsSorted(in) {
			return int(in[len(in)-1]), nil
		}
	}
	return 0, fmt.Errorf("input %s is missing or malformed", n.Name)
}

func (c *checker) segments(node int) Segments {
	s, _ := c.in[c.nodes[node].Name].(Segments)
	return s
}

// have checks that each of nodes has this many rows.
func (c *checker) have(rows int, nodes ...int) error {
	for _, node := range nodes {
		if c.rows[node] != rows {
			return fmt.Errorf("an argument has %d rows where %d are needed", c.rows[node], rows)
		}
	}
	return nil
}

// below checks that all of a node's indices are in [0, limit). A node that is not indices passes.
func (c *checker) below(node, limit int) error {
	name := c.nodes[node].Name
	indices, _ := c.in[name].(Indices)
	for _, i := range indices {
		if i < 0 || int(i) >= limit {
			return fmt.Errorf("input %s has index %d, outside [0, %d)", name, i, limit)
		}
	}
	return nil
}

// paired checks that each sequence of queries has keys to attend to.
func paired(queries, keys Segments) error {
	if len(queries) != len(keys) {
		return fmt.Errorf("%d sequences of queries but %d of keys", queries.Count(), keys.Count())
	}
	for i := range queries.Count() {
		if queries.Len(i) > 0 && keys.Len(i) == 0 {
			return fmt.Errorf("sequence %d has queries but no keys", i)
		}
	}
	return nil
}
