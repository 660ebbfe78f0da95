package compact

import (
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/nn"
	"github.com/erc/erc/internal/train"
)

const (
	classifyEntry = "classify"
	own           = "compact" // the scope of all but the encoder
	places        = 8         // distances back that are told apart
)

// A network builds the model. In the shapes, n is the turns of a batch and d is the
// encoder's width. batch.go fills the inputs.
type network struct {
	Settings
	bert   nn.Encoder
	labels int
}

// memoryWidth is that of what later turns remember. The BiLSTM needs it even.
func (n network) memoryWidth() int { return min(128, n.bert.Width+n.bert.Width%2) }

func (n network) program(training bool) (*graph.Program, error) {
	root := nn.Root(new(graph.Builder))
	states := n.bert.Encode(root, "encoder") // [tokens, d]

	// Learnt weights pool the tokens, so that a few words can decide a long message.
	s, utterances := root.In(own), root.Segments("utterances")
	shares := s.In("pool").NewProjection(states, 1).SegmentSoftmax(utterances)
	h := states.Mul(shares).SegmentSum(utterances) // [n, d]

	outputs := map[string]graph.Value{}
	if n.History > 0 {
		memories := s.In("memory").NewLinear(h, n.memoryWidth())
		summary, weights := n.history(s.In("history"), memories)
		h = h.Add(s.In("recall").NewProjection(summary, h.Cols()))
		outputs["memories"], outputs["history.weights"] = memories, weights
	}
	outputs["logits"] = s.In("head").NewHead(n.labels, n.HeadDropout, h) // [n, labels]
	s.Entry(classifyEntry, outputs)
	if training {
		loss := outputs["logits"].CrossEntropy(s.Floats("targets", n.labels), s.Floats("targets.weights", 1))
		s.Entry(train.Entry, map[string]graph.Value{graph.Loss: loss})
	}
	return s.Program()
}

// history runs MPLP's module over the memories of past batches and of this one. A turn's
// weight also depends on its likeness to the target, its distance and its speaker.
func (n network) history(s nn.Scope, memories graph.Value) (summary, weights graph.Value) {
	turns := memories.Join(s.Floats("remembered", n.memoryWidth())).Select(s.Indices("history.rows"))
	likeness := s.In("likeness").NewProjection(turns.Mul(memories.Select(s.Indices("history.targets"))), 1)
	place := s.NewParam(own+".history.place.weight", n.memoryWidth(), 2*places, 1).Select(s.Indices("history.places"))
	return s.NewHistory(turns, likeness.Add(place.Scale(10)), n.HeadDropout) // scaled so that so few weights learn in time
}
