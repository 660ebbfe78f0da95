package erc

import (
	"context"
	"io"
	"slices"
	"sync/atomic"
)

// A Model is the handle on a loaded model of any kind. It is safe for concurrent use. It is
// a [Classifier], a [BulkClassifier], a [Stepper] and a [Resumer], whichever of those its
// kind implements.
//
// To log or redact, embed a *Model in a struct and override Classify. A [Session] and
// [ClassifyEach] then send every turn through that method.
type Model struct {
	classifier Classifier
	stepper    Stepper // the classifier itself, if it can step
	info       Info
	digest     string
	trainedOn  []uint64 // sorted fingerprints
	closed     atomic.Bool
}

// Labels returns the labels that the model can give.
func (m *Model) Labels() []string { return m.classifier.Labels() }

// Classify returns a prediction for each utterance of a conversation.
func (m *Model) Classify(ctx context.Context, c Conversation) ([]Prediction, error) {
	if m.closed.Load() {
		return nil, ErrClosed
	}
	if cache := sessionCacheIn(ctx); cache != nil {
		return cache.classify(ctx, m, c)
	}
	return classifyOne(ctx, m.classifier, c)
}

// ClassifyAll returns the predictions for each of several conversations. It is faster than
// calling Classify on one after another.
func (m *Model) ClassifyAll(ctx context.Context, conversations []Conversation) ([][]Prediction, error) {
	if m.closed.Load() {
		return nil, ErrClosed
	}
	return classifyAll(ctx, m.classifier, conversations)
}

// Window returns how many earlier turns can change a prediction. It is [MaxTurns] for a
// kind that states no limit.
func (m *Model) Window() int { return m.stepper.Window() }

// Step labels u, which follows the turns that s stands for, and returns the state after
// it. Most programs use a [Session], which keeps the state for them.
func (m *Model) Step(ctx context.Context, s State, u Utterance) (Prediction, State, error) {
	if m.closed.Load() {
		return Prediction{}, s, ErrClosed
	}
	return m.stepper.Step(ctx, s, u)
}

// Resume returns the state that stepping through the earlier turns would.
func (m *Model) Resume(ctx context.Context, earlier []Utterance) (State, error) {
	if m.closed.Load() {
		return nil, ErrClosed
	}
	return resume(ctx, m.stepper, earlier)
}

// Info returns a copy of the folder's description.
func (m *Model) Info() Info { return m.info.clone() }

// Calibrated reports whether a prediction's confidence is the chance that it is right.
func (m *Model) Calibrated() bool { return !m.info.Uncalibrated }

// Digest names the folder's contents. It changes with any setting, label or weight.
func (m *Model) Digest() string { return m.digest }

// TrainedOn reports whether a training conversation had c's [Conversation.Fingerprint].
func (m *Model) TrainedOn(c Conversation) bool {
	_, found := slices.BinarySearch(m.trainedOn, c.Fingerprint())
	return found
}

// Close frees the model. Later calls fail with [ErrClosed].
func (m *Model) Close() error {
	m.closed.Store(true)
	if closer, ok := m.classifier.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}
