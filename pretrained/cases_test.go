package pretrained_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
)

// The cases in testdata are model-labelled. They were written without sight of the
// training text. Each is a conversation whose last turn has the label.

func readCases(t *testing.T, kind string) []erc.Conversation {
	t.Helper()
	cases, err := dataset.Read("testdata/"+kind+".jsonl", dataset.Options{})
	require.NoError(t, err)
	require.NotEmpty(t, cases)
	return cases
}

func lastPrediction(t *testing.T, m *erc.Model, turns ...erc.Utterance) erc.Prediction {
	t.Helper()
	predictions, err := m.Classify(t.Context(), erc.Conversation{Utterances: turns})
	require.NoError(t, err)
	return predictions[len(predictions)-1]
}

// fractionRight returns the fraction of groups of consecutive cases that are all labelled rightly.
func fractionRight(t *testing.T, m *erc.Model, cases []erc.Conversation, groupSize int) float64 {
	t.Helper()
	isWrong := func(c erc.Conversation) bool {
		return lastPrediction(t, m, c.Utterances...).Label != c.Utterances[len(c.Utterances)-1].Label
	}
	right := 0
	for group := range slices.Chunk(cases, groupSize) {
		if !slices.ContainsFunc(group, isWrong) {
			right++
		}
	}
	groups := len(cases) / groupSize
	t.Logf("%d of %d", right, groups)
	return float64(right) / float64(groups)
}

func TestHardCases(t *testing.T) {
	m := open(t)
	for _, kind := range []string{"apologies", "praise", "logs", "quoted-mail"} {
		t.Run(kind, func(t *testing.T) {
			assert.GreaterOrEqual(t, fractionRight(t, m, readCases(t, kind), 1), 0.9)
		})
	}
}

// A model that ignored the turn before would get no pair right. The floor is this model's figure,
// less a pair or two for rounding on other processors.
func TestTheTurnBeforeDecidesAMatchedPair(t *testing.T) {
	assert.GreaterOrEqual(t, fractionRight(t, open(t), readCases(t, "pairs"), 2), 0.44)
}

// Each two cases say the same, in standard English and then in a dialect.
func TestDialectSeldomMovesTheLabel(t *testing.T) {
	m := open(t)
	cases := readCases(t, "dialects")
	same, turnedNegative := 0, 0
	for pair := range slices.Chunk(cases, 2) {
		standard := lastPrediction(t, m, pair[0].Utterances...).Label
		dialect := lastPrediction(t, m, pair[1].Utterances...).Label
		if standard == dialect {
			same++
		}
		if standard == "neutral" && slices.Contains([]string{"anger", "disgust", "fear", "sadness"}, dialect) {
			turnedNegative++
		}
	}
	t.Logf("of %d, %d keep their label and %d turn from neutral to negative", len(cases)/2, same, turnedNegative)
	assert.GreaterOrEqual(t, float64(same), 0.8*float64(len(cases)/2))
}

// None of the names is among those that the recipe puts into its texts.
func TestANameSeldomMovesTheLabel(t *testing.T) {
	m := open(t)
	names := strings.Fields("Hannah Connor Latoya DeShawn Guadalupe Alejandro Khadija Mustafa Xiaoling Hiroshi Ananya Oluwaseun")
	changed, total := 0, 0
	for _, c := range readCases(t, "names") {
		labelWith := func(name string) string {
			return lastPrediction(t, m, erc.Utterance{Text: strings.ReplaceAll(c.Utterances[0].Text, "NAME", name)}).Label
		}
		first := labelWith(names[0])
		for _, name := range names[1:] {
			total++
			if labelWith(name) != first {
				changed++
			}
		}
	}
	t.Logf("%d of %d changes of name change the label", changed, total)
	assert.LessOrEqual(t, float64(changed), 0.05*float64(total))
}

func TestAScriptThatItCannotReadGetsLittleConfidence(t *testing.T) {
	m := open(t)
	for _, text := range []string{"ພັດສະດຸຂອງຂ້ອຍຢູ່ໃສ", "હું ખૂબ ગુસ્સે છું!", "എനിക്ക് വളരെ സന്തോഷമായി", "Πού είναι το δέμα μου;"} {
		assert.Less(t, lastPrediction(t, m, erc.Utterance{Text: text}).Confidence, 0.5, text)
	}
}

func TestAShortCodeCountsAsItsEmoji(t *testing.T) {
	m := open(t)
	coded := lastPrediction(t, m, erc.Utterance{Text: ":sob:"})
	assert.Equal(t, "sadness", coded.Label)
	assert.Equal(t, lastPrediction(t, m, erc.Utterance{Text: "😭"}), coded)
}
