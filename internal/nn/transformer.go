package nn

import "github.com/erc/erc/backend/graph"

// A Sequence is packed token vectors, with their places.
type Sequence struct {
	Rows      graph.Value // [tokens, width]
	Positions graph.Value // indices
	Segments  graph.Value
}

// Tokens declares the inputs that a [Packer] feeds under name, and returns them as a sequence
// whose rows are the ids looked up by embed.
func (s Scope) Tokens(name string, embed func(Scope, graph.Value) graph.Value) Sequence {
	return Sequence{
		Rows:      embed(s, s.Indices(name+".ids")),
		Positions: s.Indices(name + ".positions"),
		Segments:  s.Segments(name + ".segments"),
	}
}

// A Packer collects token sequences.
type Packer struct {
	FirstPosition  int
	IDs, positions graph.Indices
	Segments       graph.Segments
}

// Add appends a sequence and returns its first row.
func (p *Packer) Add(ids []int32) int {
	first := len(p.IDs)
	for i := range ids {
		p.positions = append(p.positions, int32(p.FirstPosition+i))
	}
	p.IDs = append(p.IDs, ids...)
	p.Segments = p.Segments.Append(len(ids))
	return first
}

// Feed sets the inputs that [Scope.Tokens] declares.
func (p *Packer) Feed(in graph.Inputs, name string) {
	in[name+".ids"] = p.IDs
	in[name+".positions"] = p.positions
	in[name+".segments"] = p.Segments
}

// A block is one layer of a transformer that normalises after each residual sum.
type block struct {
	Scope
	dropout, epsilon float64
	rows             graph.Value // indices of the only rows that are wanted of it, or allRows
}

// allRows stands in for indices where no rows are left out.
var allRows graph.Value

// Each family of checkpoints has its own names for a block's parts.
type (
	attentionNames   struct{ query, key, value, out, norm string }
	feedForwardNames struct{ in, out, norm string }
)

// attend applies the block's attention sublayer, with queries from x and keys and values from
// source, and then the residual sum and layer norm. It returns only the rows in b.rows.
func (b block) attend(n attentionNames, x, source graph.Value, a graph.Attention) graph.Value {
	q := b.In("%s", n.query).Linear(x, x.Cols())
	k := b.In("%s", n.key).Linear(source, x.Cols())
	v := b.In("%s", n.value).Linear(source, x.Cols())
	mixed := q.Attention(k, v, a)
	if b.rows != allRows {
		x = x.Select(b.rows)
		mixed = mixed.Select(b.rows)
	}
	return b.update(n.out, n.norm, x, mixed)
}

// feedForward applies the block's feed-forward sublayer to x, and then the residual sum and layer
// norm.
func (b block) feedForward(n feedForwardNames, x graph.Value, inner int, dropout float64) graph.Value {
	hidden := b.In("%s", n.in).Linear(x, inner).GELU().Dropout(dropout)
	return b.update(n.out, n.norm, x, hidden)
}

// update adds a projection of hidden to x, and normalises the sum.
func (b block) update(out, norm string, x, hidden graph.Value) graph.Value {
	change := b.In("%s", out).Linear(hidden, x.Cols())
	return b.In("%s", norm).LayerNorm(x.Add(change.Dropout(b.dropout)), b.epsilon)
}
