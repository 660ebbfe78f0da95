// Package nearest finds the best matches for a query.
package nearest

import (
	"math"
	"slices"
	"sort"

	"github.com/erc/erc"
)

// A Ranking keeps the K best hits in order. Ties go to the lower index.
type Ranking struct {
	K    int
	Hits []erc.Hit
	// Floor is the least score that can still get in. It rises once there are K hits.
	Floor float32
}

// Offer keeps a hit if it is among the best so far.
func (r *Ranking) Offer(index int, score float32) {
	if score < r.Floor {
		return
	}
	hit := erc.Hit{Index: index, Score: float64(score)}
	place := sort.Search(len(r.Hits), func(i int) bool { return beats(hit, r.Hits[i]) })
	if place >= r.K {
		return
	}
	kept := r.Hits[:min(len(r.Hits), r.K-1)]
	r.Hits = slices.Insert(kept, place, hit)
	if len(r.Hits) == r.K {
		r.Floor = float32(r.Hits[r.K-1].Score)
	}
}

func beats(a, b erc.Hit) bool {
	if a.Score != b.Score {
		return a.Score > b.Score
	}
	return a.Index < b.Index
}

// Best returns the k highest scores, leaving out any that is -∞.
func Best(scores []float32, k int) []erc.Hit {
	top := Ranking{K: k, Floor: -math.MaxFloat32}
	for index, score := range scores {
		top.Offer(index, score)
	}
	return top.Hits
}
