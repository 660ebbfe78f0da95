package bertscore

import (
	"context"
	"math"

	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/nearest"
	"github.com/erc/erc/internal/parallel"
)

// Score calls found, for each query, with its F1 against every text of the corpus. The slice is
// valid only until found returns. The score is -∞ where either text is empty.
func (x *Index) Score(ctx context.Context, queries []string, found func(query int, f1 []float32)) error {
	vectors, segments, err := x.encode(ctx, queries)
	if err != nil {
		return err
	}
	// A run compares as many query tokens as keep its result near 32 MB, so it may hold
	// several queries, or part of one.
	corpusTokens := rows(x.tokens)
	runTokens := max(16, 8<<20/corpusTokens)
	width := x.model.Width
	m := matching{tokens: x.tokens, recall: make([]int32, corpusTokens), precision: make([]float32, x.tokens.Count())}
	query := 0
	for start := 0; start < rows(segments); start += runTokens {
		end := min(start+runTokens, rows(segments))
		cosines, err := nearest.Products(ctx, x.cosines, graph.Matrix(vectors.Data[start*width:end*width], width))
		if err != nil {
			return err
		}
		for query < len(queries) && int(segments[query]) < end {
			// These count from the run's first row.
			first := int(segments[query]) - start
			last := int(segments[query+1]) - 1 - start
			m.add(cosines, first, last)
			if last >= end-start {
				break // the next run has the rest of this query
			}
			found(query, m.f1(segments.Len(query)-specialTokens))
			m.reset()
			query++
		}
	}
	return nil
}

// A matching pairs each token with its nearest in the other text, for one query and all
// the corpus. The special tokens can be the nearest, and need no match themselves.
type matching struct {
	tokens    graph.Segments
	recall    []int32   // each corpus token's best cosine so far, as a key
	precision []float32 // by text, the sum of the query tokens' best cosines
}

// keyOf returns a key: an integer that sorts as the cosine does, so that a maximum takes no branch.
// The bits of positive floats sort so, and adding 2 makes a cosine positive.
func keyOf(cosine float32) int32 { return int32(math.Float32bits(cosine + 2)) }
func cosineOf(key int32) float32 { return math.Float32frombits(uint32(key)) - 2 }

// add updates the recall and precision with one query's rows of cosines, which has a row for each
// query token and a column for each corpus token. Rows first and last are the query's special
// tokens, and either may lie outside the matrix.
func (m *matching) add(cosines graph.Tensor, first, last int) {
	const blockTexts = 256 // whose keys stay in the nearest cache
	texts := m.tokens.Count()
	blocks := (texts + blockTexts - 1) / blockTexts
	parallel.Each(blocks, 2, func(block int) {
		firstText := block * blockTexts
		endText := min(firstText+blockTexts, texts)
		for row := max(first, 0); row <= min(last, cosines.Shape[0]-1); row++ {
			rowCosines := cosines.Row(row)
			for text := firstText; text < endText; text++ {
				start, end := m.tokens[text], m.tokens[text+1]
				best := raise(m.recall[start:end], rowCosines[start:end])
				if row != first && row != last {
					m.precision[text] += cosineOf(best)
				}
			}
		}
	})
}

// raise lifts each key to at least that of its cosine, and returns the key of the highest cosine.
func raise(keys []int32, cosines []float32) (best int32) {
	for i, cosine := range cosines[:len(keys)] {
		key := keyOf(cosine)
		keys[i] = max(keys[i], key)
		best = max(best, key)
	}
	return best
}

// f1 returns the query's F1 against each text, overwriting m.precision with it. queryTokens is the
// query's length without its special tokens.
func (m *matching) f1(queryTokens int) []float32 {
	scores := m.precision
	for text := range scores {
		scores[text] = m.f1Of(text, queryTokens)
	}
	return scores
}

// f1Of returns the query's F1 against one text, or -∞ if either is empty or F1 is undefined.
func (m *matching) f1Of(text, queryTokens int) float32 {
	noScore := float32(math.Inf(-1))
	textTokens := m.tokens.Len(text) - specialTokens
	if queryTokens == 0 || textTokens <= 0 {
		return noScore
	}
	var sum float32
	afterSpecial := m.tokens[text] + 1
	for _, best := range m.recall[afterSpecial:][:textTokens] {
		sum += cosineOf(best)
	}
	recall := sum / float32(textTokens)
	precision := m.precision[text] / float32(queryTokens)
	if precision+recall == 0 {
		return noScore
	}
	return 2 * precision * recall / (precision + recall)
}

func (m *matching) reset() {
	clear(m.recall)
	clear(m.precision)
}
