package paraphrase_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc/internal/fixture"
	"github.com/erc/erc/paraphrase"
)

func Example() {
	own := paraphrase.Glosses{"hangry": "cross for want of lunch"}
	for _, label := range []string{"hangry", "fru", "Churn_Risk"} {
		fmt.Println(own.Gloss(label))
	}
	// Output:
	// cross for want of lunch
	// annoyed and discouraged at being held back
	// churn risk
}

func TestEveryPublicLabelHasAGloss(t *testing.T) {
	const labels = "neutral joy sadness anger fear surprise disgust none happiness neu hap sad ang fru exc Joyful Mad Peaceful Powerful Scared"
	for label := range strings.FieldsSeq(labels) {
		assert.Contains(t, paraphrase.Glosses(nil).Gloss(label), " ", label)
	}
}

func TestSentiWordNet(t *testing.T) {
	glosses, err := paraphrase.ReadSentiWordNet(strings.NewReader("\uFEFF# a comment\r\n" +
		"a\t1\t0.5\t0\tjoyful#3\tthe third sense\r\n" +
		"a\t2\t0\t0\tjoyful#1\tunscored\r\n" +
		"a\t3\t0\t0.25\tglad#9 joyful#2\tthe second; and more; \"an example\"; \"another\"\r\n" +
		"n\t4\t1\t0\tjoyful#1\ta noun\r\n" +
		"\t\t\t\t#\t\r\n"))
	require.NoError(t, err)
	assert.Equal(t, "the second; and more", glosses.Gloss("Joy"))

	for text, want := range map[string]string{"#\na\t1\n": "line 2 has 2", "a\t1\tx\t0\tw#1\tg": "line 1 has a bad score", "": "not SentiWordNet"} {
		_, err := paraphrase.ReadSentiWordNet(strings.NewReader(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestRealSentiWordNet(t *testing.T) {
	file, err := os.Open(fixture.Corpus(t, "sentiwordnet", "adjectives.rebuilt.txt"))
	require.NoError(t, err)
	defer file.Close()
	glosses, err := paraphrase.ReadSentiWordNet(file)
	require.NoError(t, err)
	for label := range strings.FieldsSeq("neutral joy sadness anger fear surprise disgust happiness fru exc") {
		assert.Regexp(t, `^[^"]{8,}[^; ]$`, glosses[paraphrase.Adjective(label)], label)
	}
}
