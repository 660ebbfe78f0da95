package erc_test

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/cpu"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/compact"
	"github.com/erc/erc/erctest"
	"github.com/erc/erc/internal/fixture"
	"github.com/erc/erc/metrics"
	"github.com/erc/erc/ngram"
)

// A countingBackend counts the turns that a compact model's network reads.
type countingBackend struct {
	cpu.Backend
	graph.Runner
	turns atomic.Int64
}

func (b *countingBackend) Load(ctx context.Context, p *graph.Program, w graph.Weights) (graph.Runner, error) {
	runner, err := b.Backend.Load(ctx, p, w)
	b.Runner = runner
	return b, err
}

func (b *countingBackend) Run(ctx context.Context, entry string, in graph.Inputs) (map[string]graph.Tensor, error) {
	out, err := b.Runner.Run(ctx, entry, in)
	if err == nil {
		b.turns.Add(int64(out["logits"].Shape[0]))
	}
	return out, err
}

func openCompact(t *testing.T, options ...erc.Option) *erc.Model {
	t.Helper()
	m, err := compact.Open(t.Context(), fixture.Path("models", "compact-format1"), options...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, m.Close()) })
	return m
}

// redact hides digits in place, as a careless wrapper would.
func redact(c erc.Conversation) erc.Conversation {
	for i := range c.Utterances {
		c.Utterances[i].Text = strings.ReplaceAll(c.Utterances[i].Text, "4821", "the van")
	}
	return c
}

// A redactor wraps a model by embedding it, and so inherits Step and ClassifyAll.
type redactor struct {
	*erc.Model
	lastTurns []string // of each call
}

func (r *redactor) Classify(ctx context.Context, c erc.Conversation) ([]erc.Prediction, error) {
	r.lastTurns = append(r.lastTurns, c.Utterances[len(c.Utterances)-1].Text)
	return r.Model.Classify(ctx, redact(c))
}

type ngramRedactor struct{ *ngram.Model }

func (r ngramRedactor) Classify(ctx context.Context, c erc.Conversation) ([]erc.Prediction, error) {
	return r.Model.Classify(ctx, redact(c))
}

// opaque hides every method of a classifier but Labels and Classify.
type opaque struct{ erc.Classifier }

func longChat() (chat []erc.Utterance, texts []string) {
	texts = slices.Repeat([]string{"my pin is 4821", "That is great!", "no", "4821 is here", "I hate this"}, 8)
	for i, text := range texts {
		chat = append(chat, erc.Utterance{Speaker: string(rune('A' + i%3)), Text: text})
	}
	return chat, texts
}

func assertSessionGives(t *testing.T, want []erc.Prediction, session *erc.Session, chat []erc.Utterance) {
	t.Helper()
	for i, u := range chat {
		got, err := session.Add(t.Context(), u)
		require.NoError(t, err)
		assert.InDeltaMapValues(t, want[i].Probabilities(), got.Probabilities(), 1e-5, "turn %d", i)
	}
}

func TestAWrapperSeesEveryTurnAndTheModelReadsEachOnce(t *testing.T) {
	backend := new(countingBackend)
	m := openCompact(t, erc.WithBackend(backend))
	chat, texts := longChat()
	require.Greater(t, len(chat), 2*m.Window())
	want, err := m.Classify(t.Context(), redact(erc.Conversation{Utterances: slices.Clone(chat)}))
	require.NoError(t, err)

	backend.turns.Store(0)
	wrapper := &redactor{Model: m}
	assertSessionGives(t, want, erc.NewSession(wrapper), chat)
	assert.Equal(t, texts, wrapper.lastTurns)
	assert.EqualValues(t, len(chat), backend.turns.Load())

	backend.turns.Store(0)
	assertSessionGives(t, want, erc.NewSession(opaque{wrapper}), chat)
	assert.EqualValues(t, len(chat), backend.turns.Load(), "a wrapper with no Window")

	assertSessionGives(t, want[25:], erc.NewSession(wrapper, chat[:25]...), chat[25:])

	wrapper.lastTurns = nil
	conversations := []erc.Conversation{{Utterances: chat[1:2]}, {Utterances: chat[2:3]}}
	for _, err := range erc.ClassifyEach(t.Context(), wrapper, slices.Values(conversations)) {
		require.NoError(t, err)
	}
	assert.Equal(t, texts[1:3], wrapper.lastTurns)
}

func TestAWrapperOfAnNGramModelSeesEveryTurn(t *testing.T) {
	m, err := ngram.Open(t.Context(), fixture.Path("models", "linear-format1"))
	require.NoError(t, err)
	chat, _ := longChat()
	want, err := m.Classify(t.Context(), redact(erc.Conversation{Utterances: slices.Clone(chat)}))
	require.NoError(t, err)
	assertSessionGives(t, want, erc.NewSession(ngramRedactor{m}), chat)
}

// An editor changes the conversation as it likes, and records what an unwrapped model answers.
type editor struct {
	*erc.Model
	edit func([]erc.Utterance)
	want erc.Prediction
}

func (e *editor) Classify(ctx context.Context, c erc.Conversation) ([]erc.Prediction, error) {
	e.edit(c.Utterances)
	plain, err := e.Model.Classify(context.Background(), c) //nolint:contextcheck // without the session's cache
	if err != nil {
		return nil, err
	}
	e.want = plain[len(plain)-1]
	return e.Model.Classify(ctx, c)
}

func TestAWrapperThatEditsEarlierTurnsGetsTheAnswerForItsEdit(t *testing.T) {
	m := openCompact(t)
	chat, texts := longChat()
	fixture.Property(t, func(rt *rapid.T) {
		wrapper := &editor{Model: m, edit: func(turns []erc.Utterance) {
			if i := rapid.IntRange(0, 4*len(turns)).Draw(rt, "turn"); i < len(turns) {
				turns[i].Text = rapid.SampledFrom(texts).Draw(rt, "text")
			}
		}}
		session := erc.NewSession(wrapper)
		for _, u := range chat[:m.Window()+3] {
			got, err := session.Add(t.Context(), u)
			require.NoError(rt, err)
			require.InDeltaMapValues(rt, wrapper.want.Probabilities(), got.Probabilities(), 1e-5)
		}
	})
}

func TestAWrappedModelKeepsItsContract(t *testing.T) {
	erctest.Classifier(t, struct{ *erc.Model }{openCompact(t)})
}

func TestATypedOpenKnowsItsKindAndItsTrainingData(t *testing.T) {
	corpus := []erc.Conversation{
		{Utterances: []erc.Utterance{{Text: "great", Label: "joy"}}},
		{Utterances: []erc.Utterance{{Text: "awful", Label: "anger"}}},
		{Utterances: []erc.Utterance{{Text: "lovely", Label: "joy"}}},
	}
	trained, err := ngram.Train(t.Context(), ngram.Settings{Method: ngram.Linear}, corpus[:2], nil)
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, trained.Save(t.Context(), dir, false))
	opened, err := ngram.Open(t.Context(), dir)
	require.NoError(t, err)
	for _, m := range []erc.Classifier{trained, opened} {
		e, err := metrics.Evaluate(t.Context(), m, corpus, metrics.Options{})
		require.NoError(t, err)
		assert.Equal(t, 2, e.TrainedOn)
	}

	_, err = compact.Open(t.Context(), dir)
	assert.ErrorContains(t, err, "a model of kind ngram, not compact")
}

func TestClassifyEachGivesTheResultsBeforeAnOversizedMessage(t *testing.T) {
	huge := erc.Utterance{Text: strings.Repeat("s", erc.MaxUtteranceBytes+1)}
	conversations := []erc.Conversation{
		{ID: "first", Utterances: turns("ab")},
		{ID: "second", Utterances: turns("c")},
		{ID: "third", Utterances: []erc.Utterance{{}, huge}},
		{ID: "fourth", Utterances: turns("d")},
	}
	var ids []string
	var failure error
	for result, err := range erc.ClassifyEach(t.Context(), openCompact(t), slices.Values(conversations)) {
		ids = append(ids, result.Conversation.ID)
		failure = err
		if err == nil {
			assert.Len(t, result.Predictions, len(result.Conversation.Utterances))
		}
	}
	assert.Equal(t, []string{"first", "second", "third"}, ids)
	require.ErrorIs(t, failure, erc.ErrTooLarge)
	require.ErrorContains(t, failure, `conversation "third": turn 2`)
	var which *erc.ConversationError
	require.ErrorAs(t, failure, &which)
	assert.Equal(t, 2, which.Index)
}
