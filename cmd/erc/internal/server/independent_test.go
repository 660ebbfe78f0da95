package server_test

import (
	"encoding/json"
	"math"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc/cmd/erc/internal/server"
	"github.com/erc/erc/huggingface"
	"github.com/erc/erc/internal/fixture"
)

func TestAMultiLabelModelAnswersWithIndependentProbabilities(t *testing.T) {
	m, err := huggingface.Open(t.Context(), fixture.Path("classifiers", "bert-multi"))
	require.NoError(t, err)
	defer m.Close()
	want := fixture.JSON[[]struct {
		Text   string
		Logits []float64
	}](t, fixture.Path("vectors", "logits-bert-multi.json"))[0]
	request, err := json.Marshal(map[string]any{"utterances": []map[string]string{{"text": want.Text}}, "last_only": true})
	require.NoError(t, err)

	status, body := call(server.New(m, server.DefaultLimits, ""), classify, string(request), "")
	require.Equal(t, http.StatusOK, status)
	var answer struct {
		Predictions []struct{ Scores, Independent map[string]float64 }
	}
	require.NoError(t, json.Unmarshal([]byte(body), &answer))
	require.Len(t, answer.Predictions, 1)
	sum := 0.0
	for id, label := range []string{"neutral", "love", "joy", "fear", "anger"} {
		assert.InDelta(t, 1/(1+math.Exp(-want.Logits[id])), answer.Predictions[0].Independent[label], 1e-4, label)
		sum += answer.Predictions[0].Scores[label]
	}
	assert.InDelta(t, 1, sum, 1e-9)
}
