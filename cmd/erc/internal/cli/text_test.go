package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
)

func TestATerminalGetsAlignedNamesAndColourUnlessItDeclines(t *testing.T) {
	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil || !isTerminal(terminal) {
		t.Skip("needs a pseudo-terminal")
	}
	defer terminal.Close()
	show := func(noColour string) string {
		t.Setenv("TERM", "xterm")
		t.Setenv("NO_COLOR", noColour)
		var out strings.Builder
		w := newTextWriter(&out, styleFor(terminal), []string{"anger", "joy"})
		require.NoError(t, w.write(dataset.Result{
			Part:        dataset.Part{Conversation: erc.Conversation{ID: "1", Utterances: []erc.Utterance{{Speaker: "李", Text: "a\x1b[2J"}, {Speaker: "Cleo", Text: "b"}}}},
			Predictions: []erc.Prediction{{Label: "joy", Confidence: 1}, {Label: "anger", Confidence: 0.5}},
		}))
		return out.String()
	}
	assert.Equal(t, "conversation 1\njoy    100%  李:   a [2J\nanger   50%  Cleo: b\n", show("1"))
	assert.Contains(t, show(""), "\x1b[31manger\x1b[0m")
}
