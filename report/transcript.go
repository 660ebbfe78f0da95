package report

import (
	"fmt"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/page"
)

// A label is shown as its name and a dot of its colour.
type label struct {
	Name string
	Hue  string // a CSS class
}

// newLabel returns a label with its colour, which is chosen with regard to all the page's labels.
func newLabel(name string, labels []string) label {
	return label{Name: name, Hue: page.Hue(name, labels)}
}

// A turn is a line of a transcript.
type turn struct {
	Anchor     string // what a link to the turn names, if any can
	Number     int    // from 1
	Speaker    string
	Text       string
	Label      label
	Confidence float64
	Marked     bool // it is highlighted
}

func transcript(r erc.Result, labels []string) []turn {
	turns := make([]turn, len(r.Predictions))
	for i, u := range r.Conversation.Utterances {
		p := r.Predictions[i]
		turns[i] = turn{
			Number:     i + 1,
			Speaker:    u.Speaker,
			Text:       u.Text,
			Label:      newLabel(p.Label, labels),
			Confidence: p.Confidence,
		}
	}
	return turns
}

// addAnchors lets links point to the turns of the conversation with this number.
func addAnchors(turns []turn, conversation int) {
	for i := range turns {
		turns[i].Anchor = fmt.Sprintf("c%dt%d", conversation, turns[i].Number)
	}
}
