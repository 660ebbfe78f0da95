package nn

import "github.com/erc/erc/backend/graph"

// NewHistory summarises each target's earlier turns with attention and a BiLSTM. It is MPLP's
// history module, eq. 4 to 7. turns has a row for each earlier turn that an [Earlier] feeds. bias,
// which is optional, is added to those turns' scores.
//
// summary has a row for each target, which is zero if the target has no earlier turn.
// weights says how much each turn counts in its target's row.
func (s Scope) NewHistory(turns, bias graph.Value, dropout float64) (summary, weights graph.Value) {
	d := turns.Cols()
	segments := s.Segments("history.segments")
	same := s.Floats("history.same", 1)   // 1 if the target's speaker spoke the turn, or else 0
	other := s.Floats("history.other", 1) // the opposite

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
		e.same = append(e.same, same)
		e.other = append(e.other, 1-same)
	}
	e.segments = e.segments.Append(n)
}

// Feed sets the inputs that [Scope.NewHistory] declares.
func (e *Earlier) Feed(in graph.Inputs) {
	in["history.same"] = graph.Matrix(e.same, 1)
	in["history.other"] = graph.Matrix(e.other, 1)
	in["history.segments"] = e.segments
}

// NewHead returns the logits of a new two-layer classifier over h concatenated with joined. It is
// MPLP's eq. 16 and 17, before the softmax. It sums a linear layer over each part, which equals
// one over their concatenation.
func (s Scope) NewHead(labels int, dropout float64, h graph.Value, joined ...graph.Value) graph.Value {
	z := s.In("dense").NewLinear(h, h.Cols())
	for i, v := range joined {
		z = z.Add(s.In("dense%d", i+1).NewProjection(v, h.Cols()))
	}
	return s.In("out").NewLinear(z.Dropout(dropout).GELU(), labels)
}
