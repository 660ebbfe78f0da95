package nn

import "github.com/erc/erc/backend/graph"

// NewHistory is MPLP's history module, eq. 4 to 7. It takes a row for each earlier
// turn that an [Earlier] feeds, and returns a row for each target, which is zero
// if it has no such turn, and each turn's weight in it. bias, which is optional, is
// added to the turns' scores.
func (s Scope) NewHistory(turns, bias graph.Value, dropout float64) (summary, weights graph.Value) {
	segments, d := s.Segments("history.segments"), turns.Cols()
	same, other := s.Floats("history.same", 1), s.Floats("history.other", 1) // 1 or 0, by speaker

	// Eq. 4 also scores the target, but that term is equal for all turns and cancels.
	scores := s.In("score").NewProjection(turns, 1)
	if !bias.IsZero() {
		scores = scores.Add(bias)
	}
	weights = scores.SegmentSoftmax(segments)
	related := s.In("same").NewProjection(turns.Mul(same), d).
		Add(s.In("other").NewProjection(turns.Mul(other), d)) // eq. 5
	states := s.In("lstm").NewBiLSTM(related, segments, 2, dropout) // eq. 6
	return states.Mul(weights).SegmentSum(segments), weights        // eq. 7
}

// Earlier collects who spoke the earlier turns of a batch's targets.
type Earlier struct {
	same, other []float32
	segments    graph.Segments
}

// Add appends a target with n earlier turns.
func (e *Earlier) Add(n int, sameSpeaker func(turn int) bool) {
	for i := range n {
		same := float32(0)
		if sameSpeaker(i) {
			same = 1
		}
		e.same, e.other = append(e.same, same), append(e.other, 1-same)
	}
	e.segments = e.segments.Append(n)
}

// Feed sets the inputs that [Scope.NewHistory] declares.
func (e *Earlier) Feed(in graph.Inputs) {
	in["history.same"], in["history.other"], in["history.segments"] = graph.Matrix(e.same, 1), graph.Matrix(e.other, 1), e.segments
}

// NewHead is MPLP's eq. 16 and 17, before the softmax. A linear layer over h joined with
// other vectors is the sum of one over each.
func (s Scope) NewHead(labels int, dropout float64, h graph.Value, joined ...graph.Value) graph.Value {
	z := s.In("dense").NewLinear(h, h.Cols())
	for i, v := range joined {
		z = z.Add(s.In("dense%d", i+1).NewProjection(v, h.Cols()))
	}
	return s.In("out").NewLinear(z.Dropout(dropout).GELU(), labels)
}
