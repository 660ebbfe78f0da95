// Package erc tells a program how each speaker in a conversation feels, turn by
// turn, from what has been said so far.
//
// [Open] loads a model folder, and package pretrained has a ready-made model. Give the
// model a whole [Conversation], or follow a live one with a [Session]. The engine that
// does the arithmetic ([Backend]) and the search for similar training utterances
// ([Retriever]) can both be replaced.
//
// Errors never quote an utterance.
package erc

import (
	"context"
	"slices"
	"time"

	"github.com/erc/erc/backend/graph"
)

// An Utterance is one speaker's turn.
type Utterance struct {
	Speaker string    `json:"speaker"`
	Text    string    `json:"text"`
	Label   string    `json:"label,omitempty"` // the true ("gold") label, if known; no classifier reads it
	ID      string    `json:"id,omitempty"`    // optional, echoed in output
	Time    time.Time `json:"time,omitzero"`   // optional
}

// A Conversation lists utterances from first to last.
type Conversation struct {
	ID         string      `json:"id,omitempty"`
	Utterances []Utterance `json:"utterances"`
}

// A Prediction is a classifier's answer for one utterance.
type Prediction struct {
	Label string
	// Confidence is the chance that Label is right, if the model is [Model.Calibrated].
	Confidence float64
	// Scores has every label, best first. The probabilities sum to 1.
	Scores []Score
	// Independent is set only by a multi-label model, for which several labels can hold at
	// once. It has every label's own probability, best first. These need not sum to 1.
	Independent []Score
	// Evidence is set only with [WithEvidence], since it quotes people.
	Evidence []Evidence
}

func (p Prediction) clone() Prediction {
	p.Scores = slices.Clone(p.Scores)
	p.Independent = slices.Clone(p.Independent)
	p.Evidence = slices.Clone(p.Evidence)
	return p
}

// Probabilities returns the scores by label.
func (p Prediction) Probabilities() map[string]float64 {
	byLabel := make(map[string]float64, len(p.Scores))
	for _, s := range p.Scores {
		byLabel[s.Label] = s.Probability
	}
	return byLabel
}

// A Score is a label's probability.
type Score struct {
	Label       string
	Probability float64
}

// Evidence is one thing that a prediction drew on.
type Evidence struct {
	Kind    EvidenceKind `json:"kind"`
	Speaker string       `json:"speaker,omitempty"`
	Text    string       `json:"text"`
	Label   string       `json:"label,omitempty"` // the label that it points to, if any
	Weight  float64      `json:"weight"`          // comparable within one kind
}

// An EvidenceKind says where evidence comes from.
type EvidenceKind string

// The kinds of evidence.
const (
	EarlierTurn EvidenceKind = "turn"    // a turn of this conversation
	Example     EvidenceKind = "example" // a retrieved training utterance
	NGram       EvidenceKind = "ngram"   // tokens of this utterance, in lower case with spaces between
	Feature     EvidenceKind = "feature" // a fact about its length or the turn before
)

// A Classifier labels conversations. It must be safe for concurrent use.
type Classifier interface {
	Labels() []string
	// Classify returns a prediction for each utterance. Prediction i depends on the
	// speakers and texts of utterances 0 to i only.
	Classify(ctx context.Context, c Conversation) ([]Prediction, error)
}

// A Stepper is a classifier that can label one more turn without rereading the
// conversation. A [Session] uses it, unless the classifier has it from an embedded field.
type Stepper interface {
	// Window is how many earlier turns can change a prediction.
	Window() int
	// Step labels u, which follows the turns that s stands for.
	Step(ctx context.Context, s State, u Utterance) (Prediction, State, error)
}

// A Resumer is a [Stepper] that can read earlier turns faster than it labels them.
// [NewSession] makes use of it.
type Resumer interface {
	// Resume returns the state that stepping through the turns would.
	Resume(ctx context.Context, earlier []Utterance) (State, error)
}

// A State is a [Stepper]'s memory of a conversation, and nil at its start. It is
// never changed once returned, and its size is bounded.
type State any

// A BulkClassifier is faster on many conversations together than on one at a time.
// [ClassifyEach] uses it, unless the classifier has it from an embedded field.
type BulkClassifier interface {
	ClassifyAll(ctx context.Context, cs []Conversation) ([][]Prediction, error)
}

// The engine's interfaces are declared in package graph, so that a backend need
// not import this one.
type (
	// A Backend runs a model's arithmetic.
	Backend = graph.Backend
	// A Runner is a program that a Backend has loaded.
	Runner = graph.Runner
)

// Progress reports on long work.
type Progress struct {
	Task        string  // such as "stage 1"
	Done, Total int     // in the task's own units; Done starts above 0 on resuming
	Loss, Rate  float64 // in training: this epoch's mean loss, and the learning rate
	Note        string  // a finding worth keeping; if set, the other fields are not
}
