package nearest

import (
	"context"
	"math"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
)

// VectorsParam names the one parameter of [Program].
const VectorsParam = "vectors"

const entry = "run"

// Program multiplies each query by every row of a matrix. The products are cosines if both
// have length 1.
func Program(rows, width int) (*graph.Program, error) {
	var b graph.Builder
	vectors := b.Param(VectorsParam, rows, width)
	b.Entry(entry, map[string]graph.Value{"cosines": b.Floats("query", width).Linear(vectors, graph.Value{})})
	return b.Program()
}

// Products runs a loaded [Program], and returns a row for each query.
func Products(ctx context.Context, r graph.Runner, queries graph.Tensor) (graph.Tensor, error) {
	out, err := r.Run(ctx, entry, graph.Inputs{"query": queries})
	if err != nil {
		return graph.Tensor{}, err
	}
	return out["cosines"], nil
}

// An Index ranks the rows of a matrix by their cosine with a query. It is safe for concurrent use.
type Index struct {
	runner       graph.Runner
	inverseNorms []float32
}

// NewIndex puts a float32 matrix on a backend.
func NewIndex(ctx context.Context, b erc.Backend, vectors graph.Tensor) (*Index, error) {
	program, err := Program(vectors.Shape[0], vectors.Shape[1])
	if err != nil {
		return nil, err
	}
	runner, err := b.Load(ctx, program, graph.WeightMap{VectorsParam: vectors})
	if err != nil {
		return nil, err
	}
	x := &Index{runner: runner, inverseNorms: make([]float32, vectors.Shape[0])}
	for i := range x.inverseNorms {
		x.inverseNorms[i] = inverseNorm(vectors.Row(i))
	}
	return x, nil
}

// inverseNorm is 0 for a vector of zeros.
func inverseNorm(vector []float32) float32 {
	squares := 0.0
	for _, v := range vector {
		squares += float64(v) * float64(v)
	}
	if squares == 0 {
		return 0
	}
	return float32(1 / math.Sqrt(squares))
}

// Search returns the k nearest rows for each row of queries. A score is the cosine times the
// query's length.
func (x *Index) Search(ctx context.Context, queries graph.Tensor, k int) ([][]erc.Hit, error) {
	products, err := Products(ctx, x.runner, queries)
	if err != nil {
		return nil, err
	}
	hits := make([][]erc.Hit, queries.Shape[0])
	for query := range hits {
		scores := products.Row(query)
		for i := range scores {
			scores[i] *= x.inverseNorms[i]
		}
		hits[query] = Best(scores, k)
	}
	return hits, nil
}

// Close frees the backend's copy of the matrix.
func (x *Index) Close() error { return x.runner.Close() }
