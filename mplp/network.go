package mplp

import (
	"strings"

	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/nn"
	"github.com/erc/erc/internal/train"
)

// classifyEntry is the entry of both stages that gives "logits".
const classifyEntry = "classify"

// A network builds the two stages. In the shapes, n is the examples of a batch and
// d is BART's width. batch.go fills the inputs.
type network struct {
	Settings
	bart   nn.BART
	labels int
}

func (n network) stage1(training bool) (*graph.Program, error) {
	s := nn.Root(new(graph.Builder))
	context := n.bart.Encode(s, n.tokens(s, "encoder"))         // eq. 1
	states := n.bart.Decode(s, n.tokens(s, "decoder"), context) // eq. 2, 3
	h := states.Select(s.Indices("feels"))                      // [n, d]
	logits := n.head(s.In("head"), h)

	s.Entry(classifyEntry, map[string]graph.Value{"logits": logits, "features": h})
	if training {
		s.Entry(train.Entry, map[string]graph.Value{graph.Loss: classLoss(s, logits)})
	}
	return s.Program()
}

func (n network) stage2(training bool) (*graph.Program, error) {
	s := nn.Root(new(graph.Builder))
	outputs := map[string]graph.Value{}
	target := s.Floats("target", n.bart.Width) // [n, d], from the frozen stage 1
	var vectors []graph.Value                  // each [n, d]
	if n.usesHistory() {
		vector, weights := n.history(s.In("history"), target)
		vectors, outputs["history"] = append(vectors, vector), weights
	}
	if n.usesExperience() {
		vector, weights := n.experience(s.In("experience"), target)
		vectors, outputs["experience"] = append(vectors, vector), weights
	}

	input := n.tokens(s, "encoder")
	if n.prompts() > 0 {
		input.Rows = input.Rows.Join(vectors...).Select(s.Indices("encoder.rows")) // eq. 8, 12, 13
	}
	// "speaker feels" starts the paraphrase, and the decoder is causal, so this one
	// pass is both eq. 14 and eq. 15.
	states := n.bart.Decode(s, n.tokens(s, "decoder"), n.bart.Encode(s, input))
	h := states.Select(s.Indices("feels")) // [n, d]

	var logits graph.Value
	switch {
	case n.has(Concat):
		logits = n.head(s.In("concat"), h, vectors...)
	case n.has(Add):
		for _, v := range vectors {
			h = h.Add(v)
		}
		fallthrough
	default:
		logits = n.head(s.In("head"), h)
	}
	outputs["logits"] = logits
	s.Entry(classifyEntry, outputs)
	if training {
		s.Entry(train.Entry, n.losses(s, logits, states))
	}
	return s.Program()
}

func (n network) tokens(s nn.Scope, name string) nn.Sequence {
	return nn.Sequence{
		Rows:      n.bart.Embed(s, s.Indices(name+".ids")),
		Positions: s.Indices(name + ".positions"),
		Segments:  s.Segments(name + ".segments"),
	}
}

// history returns the history prompt's vector, and each earlier turn's weight in it.
func (n network) history(s nn.Scope, target graph.Value) (vector, weights graph.Value) {
	d := n.bart.Width
	turns, segments := s.Floats("history", d), s.Segments("history.segments") // [turns, d]
	same, other := s.Floats("history.same", 1), s.Floats("history.other", 1)  // 1 or 0, by speaker

	// Eq. 4 also scores the target, but that term is equal for all turns and cancels.
	weights = s.In("score").NewProjection(turns, 1).SegmentSoftmax(segments)
	related := s.In("same").NewProjection(turns.Mul(same), d).
		Add(s.In("other").NewProjection(turns.Mul(other), d)) // eq. 5
	states := s.In("lstm").NewBiLSTM(related, segments, 2, n.HistoryDropout) // eq. 6
	return states.Mul(weights).SegmentSum(segments).Add(target), weights     // eq. 7
}

// experience returns the experience prompt's vector, and each hit's weight in it.
func (n network) experience(s nn.Scope, target graph.Value) (vector, weights graph.Value) {
	hits, segments := s.Floats("experience", n.bart.Width), s.Segments("experience.segments") // [hits, d], eq. 9
	likeness := hits.Mul(target.Select(s.Indices("experience.targets")))
	weights = s.In("score").NewProjection(likeness, 1).SegmentSoftmax(segments) // eq. 10
	return hits.Mul(weights).SegmentSum(segments).Add(target), weights          // eq. 11
}

// head is eq. 16 and 17, before the softmax. A linear layer over h joined with other
// vectors is the sum of one over each.
func (n network) head(s nn.Scope, h graph.Value, joined ...graph.Value) graph.Value {
	z := s.In("dense").NewLinear(h, n.bart.Width)
	for i, v := range joined {
		z = z.Add(s.In("dense%d", i+1).NewProjection(v, n.bart.Width))
	}
	return s.In("out").NewLinear(z.Dropout(n.HeadDropout).GELU(), n.labels) // [n, labels]
}

// classLoss is eq. 19.
func classLoss(s nn.Scope, logits graph.Value) graph.Value {
	return logits.CrossEntropy(s.Indices("classes"), s.Floats("classes.weights", 1))
}

func (n network) losses(s nn.Scope, logits, states graph.Value) map[string]graph.Value {
	class := classLoss(s, logits)
	if n.has(NoParaphrase) {
		return map[string]graph.Value{graph.Loss: class}
	}
	before, table := states.Select(s.Indices("gloss.rows")), n.bart.Embedding(s) // the state before each gloss token
	next := before.Linear(table, graph.Value{})                                  // [gloss tokens, vocabulary]
	if n.has(SpecialToken) {
		fresh := s.NewParam("label_tokens.weight", n.bart.Width, n.labels, n.bart.Width)
		next = before.MatMul(table.Join(fresh), n.bart.Vocabulary+n.labels)
	}
	gloss := next.CrossEntropy(s.Indices("gloss.ids"), s.Floats("gloss.weights", 1)) // eq. 20
	return map[string]graph.Value{
		"class": class, "gloss": gloss,
		graph.Loss: class.Add(gloss.Scale(n.Alpha)), // eq. 21
	}
}

func (n network) optimiser(warmup float64) train.Optimiser {
	rate := func(param string) float64 {
		if strings.HasPrefix(param, "history.") || strings.HasPrefix(param, "experience.") {
			return n.PromptRate
		}
		return n.Rate
	}
	return train.Optimiser{Rate: rate, Warmup: warmup, Epsilon: n.Epsilon, Decay: n.WeightDecay, Clip: n.Clip}
}
