//go:build libtorch

package torch

import (
	"context"
	"fmt"

	"github.com/sugarme/gotch/libtch"

	"github.com/erc/erc/backend/graph"
)

// A pass evaluates one entry on inputs that [graph.Program.Check] has accepted.
type pass struct {
	*scope
	entry    *graph.Entry
	in       graph.Inputs
	params   map[string]*param
	training bool
	stop     *int32 // see stopFlag

	values   []tensor          // by node, each freed after its last use
	paddings map[int]*padding  // by segments node
	made     map[string]tensor // by once
	kept     []tensor          // until the pass ends
}

// forward returns the outputs, which belong to the scope.
func (p *pass) forward(ctx context.Context) map[string]tensor {
	p.values = make([]tensor, len(p.entry.Nodes))
	p.paddings = map[int]*padding{}
	p.made = map[string]tensor{}
	defer func() {
		p.owned = append(p.owned, p.values...)
		p.owned = append(p.owned, p.kept...)
	}()
	for i, n := range p.entry.Nodes {
		if p.err == nil {
			p.err = ctx.Err()
		}
		if p.err != nil {
			return nil
		}
		if n.Op != graph.OpSegments { // these stay in Go
			p.values[i] = p.keep(p.node(n))
		}
		p.release()
		for _, arg := range n.Args {
			if p.entry.Nodes[arg].LastUse == i {
				free(p.values[arg])
				p.values[arg] = nil
			}
		}
	}
	outputs := map[string]tensor{}
	for name, i := range p.entry.Outputs {
		outputs[name] = p.toFloat32(p.values[i])
	}
	return outputs
}

// keepForPass returns a handle to t that lasts until the pass ends.
func (p *pass) keepForPass(t tensor) tensor {
	t = p.keep(t)
	p.kept = append(p.kept, t)
	return t
}

// once makes a tensor the first time that a pass asks for its key.
func (p *pass) once(key string, build func() tensor) tensor {
	if _, ok := p.made[key]; !ok {
		p.made[key] = p.keepForPass(build())
	}
	return p.made[key]
}

func (p *pass) node(n graph.Node) tensor {
	a := make([]tensor, len(n.Args))
	for i, arg := range n.Args {
		a[i] = p.values[arg]
		if !takesBF16[n.Op] {
			a[i] = p.toFloat32(a[i])
		}
	}
	switch n.Op {
	case graph.OpFloats:
		t := p.in[n.Name].(graph.Tensor)
		return p.floats(t.Data, t.Shape...)
	case graph.OpIndices:
		return p.indices(p.in[n.Name].(graph.Indices))
	case graph.OpParam:
		return p.params[n.Name].slot[graph.Weight]
	case graph.OpSelect:
		if p.entry.Nodes[n.Args[0]].Op == graph.OpParam {
			return p.embedding(a[0], a[1])
		}
		return p.selectRows(a[0], a[1])
	case graph.OpJoin:
		return p.join(a)
	case graph.OpLinear:
		return p.linear(a[0], p.paramArg(n, 1), p.paramArg(n, 2), p.stop)
	case graph.OpMatMul:
		return p.op(func(out *tensor) { libtch.AtgLinear(out, a[0], a[1], nil) })
	case graph.OpAdd:
		return p.add(a[0], a[1])
	case graph.OpMul:
		return p.mul(a[0], a[1])
	case graph.OpScale:
		return p.withScalar(libtch.AtgMulScalar, a[0], n.Scalar)
	case graph.OpGELU:
		return p.gelu(a[0])
	case graph.OpReLU:
		return p.unary(libtch.AtgRelu, a[0])
	case graph.OpTanh:
		return p.unary(libtch.AtgTanh, a[0])
	case graph.OpRotary:
		return p.rotary(n, a[0], a[1])
	case graph.OpLayerNorm:
		return p.op(func(out *tensor) {
			libtch.AtgLayerNorm(out, a[0], []int64{int64(n.Cols)}, 1, a[1], optional(a, 2), n.Scalar, 1)
		})
	case graph.OpL2Norm:
		return p.l2Norm(a[0], n.Scalar)
	case graph.OpDropout:
		if !p.training {
			return a[0]
		}
		return p.dropout(a[0], n.Scalar)
	case graph.OpCrossEntropy:
		return p.crossEntropy(a[0], a[1], a[2])
	case graph.OpAttention, graph.OpRelativeAttention:
		return p.attention(n, a[0], a[1], a[2], optional(a, 5))
	case graph.OpBiLSTM:
		return p.biLSTM(a[0], p.segments(n.Args[1]), a[2:], n.Cols)
	case graph.OpSegmentSoftmax, graph.OpSegmentSum, graph.OpSegmentMax:
		return p.bySegment(n, a[0], p.segments(n.Args[1]))
	default:
		p.err = fmt.Errorf("torch: unknown operation %q", n.Op)
		return nil
	}
}

// optional returns an argument, or nil if the node has none in that place.
func optional(args []tensor, place int) tensor {
	if place >= len(args) {
		return nil
	}
	return args[place]
}

// paramArg returns the parameter that is an argument of n, or nil if n has none in that place.
func (p *pass) paramArg(n graph.Node, place int) *param {
	if place >= len(n.Args) {
		return nil
	}
	return p.params[p.entry.Nodes[n.Args[place]].Name]
}

func (p *pass) segments(node int) graph.Segments {
	return p.in[p.entry.Nodes[node].Name].(graph.Segments)
}

// embedding has a sparse gradient on a CPU, which touches only the selected rows of a large
// table. Adding such a gradient would make a GPU wait.
func (s *scope) embedding(table, ids tensor) tensor {
	const noPadding, unscaled = -1, 0
	sparse := flag(!s.likeGPU)
	return s.op(func(out *tensor) { libtch.AtgEmbedding(out, table, ids, noPadding, unscaled, sparse) })
}

func (s *scope) l2Norm(x tensor, epsilon float64) tensor {
	length := s.withScalar(func(out *tensor, x tensor, order libtch.Cscalar) {
		libtch.AtgNormScalaroptDim(out, x, order, []int64{1}, 1, 1)
	}, x, 2)
	return s.binary(libtch.AtgDiv, x, s.withScalar(libtch.AtgClampMin, length, epsilon))
}

func (s *scope) crossEntropy(logits, targets, weights tensor) tensor {
	const perRow, ignoreNone = 0, -100
	losses := s.op(func(out *tensor) { libtch.AtgCrossEntropyLoss(out, logits, targets, nil, perRow, ignoreNone, 0) })
	return s.reshape(s.binary(libtch.AtgMatmul, losses, weights), 1, 1)
}
