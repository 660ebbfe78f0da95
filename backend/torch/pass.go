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

	values   []tensor         // by node, each freed after its last use
	paddings map[int]*padding // by segments node; every layer shares them
}

// forward returns the outputs, which belong to the scope.
func (p *pass) forward(ctx context.Context) map[string]tensor {
	p.values, p.paddings = make([]tensor, len(p.entry.Nodes)), map[int]*padding{}
	defer func() {
		p.owned = append(p.owned, p.values...)
		for _, pad := range p.paddings {
			p.owned = append(p.owned, pad.gather, pad.scatter, pad.mask)
		}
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
		outputs[name] = p.widen(p.values[i])
	}
	return outputs
}

func (p *pass) node(n graph.Node) tensor {
	args := make([]tensor, len(n.Args), len(n.Args)+1) // an optional last argument reads as nil
	for i, arg := range n.Args {
		if args[i] = p.values[arg]; !takesNarrow[n.Op] {
			args[i] = p.widen(args[i])
		}
	}
	a := args[:cap(args)]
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
			// A sparse gradient touches only the selected rows of a large table, but adding it makes a GPU wait.
			return p.op(func(out *tensor) { libtch.AtgEmbedding(out, a[0], a[1], -1, 0, flag(!p.gpuWays)) })
		}
		return p.selectRows(a[0], a[1])
	case graph.OpJoin:
		return p.join(args)
	case graph.OpLinear:
		var layer [2]*param
		for i, arg := range n.Args[1:] {
			layer[i] = p.params[p.entry.Nodes[arg].Name]
		}
		return p.linear(a[0], layer[0], layer[1], p.stop)
	case graph.OpMatMul:
		return p.op(func(out *tensor) { libtch.AtgLinear(out, a[0], a[1], nil) })
	case graph.OpAdd:
		return p.binary(libtch.AtgAdd, a[0], a[1])
	case graph.OpMul:
		return p.binary(libtch.AtgMul, a[0], a[1])
	case graph.OpScale:
		return p.withScalar(libtch.AtgMulScalar, a[0], n.Scalar)
	case graph.OpGELU:
		return p.gelu(a[0])
	case graph.OpLayerNorm:
		return p.op(func(out *tensor) { libtch.AtgLayerNorm(out, a[0], []int64{int64(n.Cols)}, 1, a[1], a[2], n.Scalar, 1) })
	case graph.OpL2Norm:
		return p.l2Norm(a[0], n.Scalar)
	case graph.OpDropout:
		if !p.training {
			return a[0]
		}
		return p.dropout(a[0], n.Scalar)
	case graph.OpCrossEntropy:
		return p.crossEntropy(a[0], a[1], a[2])
	case graph.OpAttention:
		return p.attention(n, a[0], a[1], a[2], a[5])
	case graph.OpBiLSTM:
		return p.biLSTM(a[0], p.segments(n.Args[1]), args[2:], n.Cols)
	case graph.OpSegmentSoftmax, graph.OpSegmentSum, graph.OpSegmentMax:
		return p.bySegment(n, a[0], p.segments(n.Args[1]))
	default:
		p.err = fmt.Errorf("torch: unknown operation %q", n.Op)
		return nil
	}
}

func (p *pass) segments(node int) graph.Segments {
	return p.in[p.entry.Nodes[node].Name].(graph.Segments)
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
