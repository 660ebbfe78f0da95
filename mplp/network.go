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

// stage1 builds the first stage, which classifies from BART's decoder state at the end of "speaker
// feels". That state is also the turn's feature. If training is set, it adds the loss.
func (n network) stage1(training bool) (*graph.Program, error) {
	s := nn.Root(new(graph.Builder))
	context := n.bart.Encode(s, s.Tokens("encoder", n.bart.Embed))         // eq. 1
	states := n.bart.Decode(s, s.Tokens("decoder", n.bart.Embed), context) // eq. 2, 3
	h := states.Select(s.Indices("feels"))                                 // [n, d]
	logits := s.In("head").NewHead(n.labels, n.HeadDropout, h)             // eq. 16, 17

	s.Entry(classifyEntry, map[string]graph.Value{"logits": logits, "features": h})
	if training {
		s.Entry(train.Entry, map[string]graph.Value{graph.Loss: classLoss(s, logits)})
	}
	return s.Program()
}

// stage2 builds the second stage: a BART classifier like the first, which also reads the history
// and experience vectors unless they are ablated. If training is set, it adds the losses.
func (n network) stage2(training bool) (*graph.Program, error) {
	s := nn.Root(new(graph.Builder))
	outputs := map[string]graph.Value{}
	target := s.Floats("target", n.bart.Width) // [n, d], from the frozen stage 1
	var vectors []graph.Value                  // each [n, d]
	if n.usesHistory() {
		summary, weights := s.In("history").NewHistory(s.Floats("history", n.bart.Width), graph.Value{}, n.HistoryDropout) // eq. 4-7
		vectors = append(vectors, summary.Add(target))
		outputs["history.weights"] = weights
	}
	if n.Retrieves() {
		vector, weights := n.experience(s.In("experience"), target)
		vectors = append(vectors, vector)
		outputs["experience.weights"] = weights
	}

	input := s.Tokens("encoder", n.bart.Embed)
	if n.prompts() > 0 {
		input.Rows = input.Rows.Join(vectors...).Select(s.Indices("encoder.rows")) // eq. 8, 12, 13
	}
	// "speaker feels" starts the paraphrase, and the decoder is causal, so this one
	// pass is both eq. 14 and eq. 15.
	states := n.bart.Decode(s, s.Tokens("decoder", n.bart.Embed), n.bart.Encode(s, input))
	h := states.Select(s.Indices("feels")) // [n, d]

	if n.has(Add) {
		for _, v := range vectors {
			h = h.Add(v)
		}
	}
	var logits graph.Value
	if n.has(Concat) {
		logits = s.In("concat").NewHead(n.labels, n.HeadDropout, h, vectors...)
	} else {
		logits = s.In("head").NewHead(n.labels, n.HeadDropout, h)
	}
	outputs["logits"] = logits
	s.Entry(classifyEntry, outputs)
	if training {
		s.Entry(train.Entry, n.losses(s, logits, states))
	}
	return s.Program()
}

// experience returns the experience prompt's vector, and each hit's weight in it.
func (n network) experience(s nn.Scope, target graph.Value) (vector, weights graph.Value) {
	hits := s.Floats("experience", n.bart.Width) // [hits, d], eq. 9
	segments := s.Segments("experience.segments")
	likeness := hits.Mul(target.Select(s.Indices("experience.targets")))
	weights = s.In("score").NewProjection(likeness, 1).SegmentSoftmax(segments) // eq. 10
	return hits.Mul(weights).SegmentSum(segments).Add(target), weights          // eq. 11
}

// classLoss returns the weighted cross-entropy of the logits against the true classes (eq. 19).
func classLoss(s nn.Scope, logits graph.Value) graph.Value {
	return logits.CrossEntropy(s.Indices("classes"), s.Floats("classes.weights", 1))
}

// losses returns stage 2's training loss and its parts: the class loss plus, unless it is ablated,
// Alpha times the loss of generating the label's gloss.
func (n network) losses(s nn.Scope, logits, states graph.Value) map[string]graph.Value {
	class := classLoss(s, logits)
	if n.has(NoParaphrase) {
		return map[string]graph.Value{graph.Loss: class}
	}
	before := states.Select(s.Indices("gloss.rows")) // the state before each gloss token
	table := n.bart.Embedding(s)
	next := before.Linear(table, graph.Value{}) // [gloss tokens, vocabulary]
	if n.has(SpecialToken) {
		fresh := s.NewParam("label_tokens.weight", n.bart.Width, n.labels, n.bart.Width)
		next = before.MatMul(table.Join(fresh), n.bart.Vocabulary+n.labels)
	}
	gloss := next.CrossEntropy(s.Indices("gloss.ids"), s.Floats("gloss.weights", 1)) // eq. 20
	return map[string]graph.Value{
		"class":    class,
		"gloss":    gloss,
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
