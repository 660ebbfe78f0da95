package erc_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
)

var errRefused = errors.New("refused")

// echo labels a turn with the texts of the last three, and refuses "!".
type echo struct{}

func (echo) Labels() []string { return nil }

func (echo) Classify(ctx context.Context, c erc.Conversation) (all []erc.Prediction, err error) {
	var state erc.State
	all = make([]erc.Prediction, len(c.Utterances))
	for i := 0; i < len(all) && err == nil; i++ {
		all[i], state, err = new(steppingEcho).Step(ctx, state, c.Utterances[i])
	}
	return all, err
}

type steppingEcho struct {
	echo
	steps int
}

func (*steppingEcho) Window() int { return 2 }

func (e *steppingEcho) Step(_ context.Context, s erc.State, u erc.Utterance) (erc.Prediction, erc.State, error) {
	if e.steps++; u.Text == "!" {
		return erc.Prediction{}, nil, errRefused
	}
	before, _ := s.(string)
	label := before + u.Text
	return erc.Prediction{Label: label}, label[max(0, len(label)-2):], nil
}

func turns(letters string) (us []erc.Utterance) {
	for _, r := range letters {
		us = append(us, erc.Utterance{Text: string(r)})
	}
	return us
}

func TestSessionContinuesAndSurvivesAnError(t *testing.T) {
	for _, c := range []erc.Classifier{echo{}, new(steppingEcho)} {
		s := erc.NewSession(c, turns("abcd")...)
		p, err := s.Add(t.Context(), erc.Utterance{Text: "e"})
		require.NoError(t, err)
		assert.Equal(t, "cde", p.Label)

		_, err = s.Add(t.Context(), erc.Utterance{Text: "!"})
		require.ErrorIs(t, err, errRefused)
		p, err = s.Add(t.Context(), erc.Utterance{Text: "f"})
		require.NoError(t, err)
		assert.Equal(t, "def", p.Label)
	}
}

func TestSessionRereadsOnlyTheWindow(t *testing.T) {
	c := new(steppingEcho)
	_, err := erc.NewSession(c, turns(strings.Repeat("a", 1000))...).Add(t.Context(), erc.Utterance{Text: "b"})
	require.NoError(t, err)
	assert.Equal(t, 3, c.steps)
}

type silent struct{ echo }

func (silent) Classify(context.Context, erc.Conversation) ([]erc.Prediction, error) { return nil, nil }

func TestTooFewPredictionsAreAnError(t *testing.T) {
	_, err := erc.NewSession(silent{}).Add(t.Context(), erc.Utterance{})
	assert.ErrorContains(t, err, "one prediction for each utterance")
}

func TestClassifyEachKeepsOrderAndStopsAtAnError(t *testing.T) {
	cs := []erc.Conversation{{Utterances: turns("ab")}, {Utterances: turns("c")}, {Utterances: turns("!")}, {Utterances: turns("d")}}
	var seen []string
	for r, err := range erc.ClassifyEach(t.Context(), echo{}, slices.Values(cs)) {
		if err != nil {
			seen = append(seen, err.Error())
			continue
		}
		seen = append(seen, r.Predictions[len(r.Predictions)-1].Label)
	}
	assert.Equal(t, []string{"ab", "c", "conversation 3: refused"}, seen)
}

func TestLimits(t *testing.T) {
	full := erc.Utterance{Text: strings.Repeat("s", erc.MaxUtteranceBytes)}
	require.NoError(t, full.Check())
	full.Speaker = "A"
	err := erc.Conversation{Utterances: []erc.Utterance{{}, full}}.Check()
	require.ErrorIs(t, err, erc.ErrTooLarge)
	assert.Contains(t, err.Error(), "turn 2")
	assert.NotContains(t, err.Error(), "sss")
	assert.ErrorIs(t, erc.Conversation{Utterances: make([]erc.Utterance, erc.MaxTurns+1)}.Check(), erc.ErrTooLarge)
}

func TestFingerprint(t *testing.T) {
	of := func(texts ...string) uint64 {
		var c erc.Conversation
		for _, text := range texts {
			c.Utterances = append(c.Utterances, erc.Utterance{Text: text})
		}
		return c.Fingerprint()
	}
	assert.Equal(t, of("Hello , you"), of("hello, YOU"))
	assert.NotEqual(t, of("a", "b"), of("ab"))
	assert.Equal(t, uint64(0x089bdc07b544e7b2), of("a"), "saved models depend on FNV-1a of the text and a newline")
}
