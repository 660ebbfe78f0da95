package compact

import (
	"io/fs"

	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/nn"
	"github.com/erc/erc/internal/train"
)

const (
	classifyEntry = "classify"
	ownScope      = "compact" // of every parameter but the encoder's
)

// A network builds the model. In the shapes, n is the turns of a batch and d is the
// encoder's width. batch.go fills the inputs.
type network struct {
	Settings
	computation
	encoder nn.Encoder
	labels  int
}

// newNetwork reads the encoder's configuration from a checkpoint or a model folder.
func newNetwork(files fs.FS, s Settings, c computation, labels int) (network, error) {
	encoder, err := nn.ReadEncoder(files)
	if err != nil {
		return network{}, err
	}
	return network{Settings: s, computation: c, encoder: encoder, labels: labels}, nil
}

// memoryWidth is how many numbers later turns remember of a turn. The BiLSTM needs it even.
func (n network) memoryWidth() int {
	return min(n.MemoryWidth, n.encoder.Width+n.encoder.Width%2)
}

// program builds the network: it encodes and pools each turn, adds a summary of the earlier turns
// if History is above 0, and classifies the result. If training is set, it adds the loss.
func (n network) program(training bool) (*graph.Program, error) {
	root := nn.Root(new(graph.Builder))
	states := n.encoder.Encode(root, "encoder") // [tokens, d]

	// Learnt weights pool the tokens, so that a few words can decide a long message.
	s := root.In(ownScope)
	utterances := root.Segments("utterances")
	pooling := s.In("pool").NewProjection(states, 1).SegmentSoftmax(utterances)
	h := states.Mul(pooling).SegmentSum(utterances) // [n, d]

	outputs := map[string]graph.Value{}
	if n.History > 0 {
		memories := s.In("memory").NewLinear(h, n.memoryWidth())
		summary, weights := n.history(s.In("history"), memories)
		h = h.Add(s.In("recall").NewProjection(summary, h.Cols()))
		outputs["memories"] = memories
		outputs["history.weights"] = weights
	}
	logits := s.In("head").NewHead(n.labels, n.HeadDropout, h) // [n, labels]
	outputs["logits"] = logits
	s.Entry(classifyEntry, outputs)
	if training {
		loss := logits.CrossEntropy(s.Floats("targets", n.labels), s.Floats("targets.weights", 1))
		s.Entry(train.Entry, map[string]graph.Value{graph.Loss: loss})
	}
	return s.Program()
}

// history returns a summary of each target's earlier turns, and each turn's weight in it. It runs
// MPLP's history module over the memories of this batch and past ones, with an extra score for a
// turn's likeness to the target, its distance and its speaker.
func (n network) history(s nn.Scope, memories graph.Value) (summary, weights graph.Value) {
	all := memories.Join(s.Floats("remembered", n.memoryWidth()))
	earlier := all.Select(s.Indices("history.rows"))
	targets := memories.Select(s.Indices("history.targets"))
	likeness := s.In("likeness").NewProjection(earlier.Mul(targets), 1)

	// The table has so few weights that, unscaled, they would not learn in time.
	const placeScale = 10
	places := s.NewParam(ownScope+".history.place.weight", n.memoryWidth(), 2*n.Distances, 1)
	place := places.Select(s.Indices("history.places")).Scale(placeScale)
	return s.NewHistory(earlier, likeness.Add(place), n.HeadDropout)
}
