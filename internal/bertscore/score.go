package bertscore

import (
	"context"
	"math"

	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/parallel"
)

// Score calls found with each query's F1 against every text of the corpus, which is valid
// until found returns. The score is -∞ where either text is empty.
func (x *Index) Score(ctx context.Context, queries []string, found func(query int, f1 []float32)) error {
	vectors, segments, err := x.encode(ctx, queries)
	if err != nil {
		return err
	}
	// A run compares as many query tokens as keep its result near 32 MB.
	columns := int(x.tokens[x.tokens.Count()])
	step := max(16, 8<<20/columns)
	m := matching{tokens: x.tokens, recall: make([]int32, columns), precision: make([]float32, x.tokens.Count())}
	query := 0
	for start := 0; start < vectors.Shape[0]; start += step {
		end := min(start+step, vectors.Shape[0])
		out, err := x.cosines.Run(ctx, entry, graph.Inputs{"query": graph.Matrix(vectors.Data[start*x.bert.Width:end*x.bert.Width], x.bert.Width)})
		if err != nil {
			return err
		}
		for row := start; row < end; {
			first, last := int(segments[query]), int(segments[query+1])-1
			m.add(out["cosines"], row-start, min(last+1, end)-start, first-start, last-start)
			if row = last + 1; row <= end {
				found(query, m.f1(last-first-1))
				m.reset()
				query++
			}
		}
	}
	return nil
}

// A matching pairs each token with its nearest in the other text, for one query and all
// the corpus. The special tokens can be the nearest, and need no match themselves.
type matching struct {
	tokens    graph.Segments
	recall    []int32   // each corpus token's best cosine so far, as a rank
	precision []float32 // by text, the sum of the query tokens' best cosines
}

// A rank orders as its cosine does, and takes a maximum without a branch.
func rank(cosine float32) int32 { return int32(math.Float32bits(cosine + 2)) }
func cosine(rank int32) float32 { return math.Float32frombits(uint32(rank)) - 2 }

// add takes the rows from start up to end, of a query whose special tokens are in rows first and last.
func (m *matching) add(cosines graph.Tensor, start, end, first, last int) {
	const block = 256 // texts whose ranks stay in the nearest cache
	texts := len(m.precision)
	parallel.Each((texts+block-1)/block, 2, func(b int) {
		for row := start; row < end; row++ {
			all := cosines.Row(row)
			for text := b * block; text < min((b+1)*block, texts); text++ {
				best := raise(m.recall[m.tokens[text]:m.tokens[text+1]], all[m.tokens[text]:])
				if row != first && row != last {
					m.precision[text] += cosine(best)
				}
			}
		}
	})
}

// raise lifts each rank to that of its cosine, and returns the highest of those.
func raise(ranks []int32, cosines []float32) (best int32) {
	for i, c := range cosines[:len(ranks)] {
		r := rank(c)
		ranks[i], best = max(ranks[i], r), max(best, r)
	}
	return best
}

// f1 overwrites the precisions. words counts the query's ordinary tokens.
func (m *matching) f1(words int) []float32 {
	for text, sum := range m.precision {
		m.precision[text] = float32(math.Inf(-1))
		if words == 0 || m.tokens.Len(text) <= 2 {
			continue
		}
		p, r := sum/float32(words), float32(0)
		for _, best := range m.recall[m.tokens[text]+1 : m.tokens[text+1]-1] {
			r += cosine(best)
		}
		if r /= float32(m.tokens.Len(text) - 2); p+r != 0 {
			m.precision[text] = 2 * p * r / (p + r)
		}
	}
	return m.precision
}

func (m *matching) reset() {
	clear(m.recall)
	clear(m.precision)
}
