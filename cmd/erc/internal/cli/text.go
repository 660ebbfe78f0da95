package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
)

// A textStyle is what text output gains on a terminal.
type textStyle struct {
	alignSpeakers bool
	colour        bool
}

// styleFor returns the style that suits out: plain for a file or a pipe, and aligned for a
// terminal, with colour unless NO_COLOR is set or TERM is dumb.
func styleFor(out *os.File) textStyle {
	if !isTerminal(out) {
		return textStyle{}
	}
	colour := os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return textStyle{alignSpeakers: true, colour: colour}
}

// ANSI codes. These colours are the terminal's own, so they suit its theme.
const (
	bold    = 1
	faint   = 2
	red     = 31
	green   = 32
	yellow  = 33
	blue    = 34
	magenta = 35
	cyan    = 36
)

var usualColours = map[string]int{
	"neutral":  faint,
	"none":     faint,
	"anger":    red,
	"joy":      green,
	"disgust":  yellow,
	"sadness":  blue,
	"fear":     magenta,
	"surprise": cyan,
}

// otherColours go to the labels that have no usual one, by their position.
var otherColours = []int{red, green, yellow, blue, magenta, cyan}

func (s textStyle) paint(code int, text string) string {
	if !s.colour {
		return text
	}
	return fmt.Sprintf("\x1b[%dm%s\x1b[0m", code, text)
}

// A textWriter writes a line for each turn, for a person to read.
type textWriter struct {
	textStyle
	out        io.Writer
	labels     []string
	labelWidth int

	started      bool   // a turn has been written
	conversation string // the ID in the latest heading
	speakerWidth int    // of the speakers' column in that conversation
}

func newTextWriter(out io.Writer, style textStyle, labels []string) *textWriter {
	w := &textWriter{textStyle: style, out: out, labels: labels}
	for _, label := range labels {
		w.labelWidth = max(w.labelWidth, uniseg.StringWidth(label))
	}
	return w
}

// write prints a result's turns, or a bad row's error. It prints a heading whenever a conversation
// starts or resumes, unless the result is marked Single.
func (w *textWriter) write(r dataset.Result) error {
	if r.Err != nil {
		_, err := fmt.Fprintln(w.out, w.paint(bold, "error: "+printable(describeError(r.Err))))
		return err
	}
	if !r.Single && (r.Start == 0 || r.ID != w.conversation) {
		if err := w.startConversation(r.ID); err != nil {
			return err
		}
	}
	w.started = true
	if w.alignSpeakers {
		w.widenSpeakers(r.Utterances)
	}
	for i, u := range r.Utterances {
		if err := w.writeTurn(u, r.Predictions[i]); err != nil {
			return err
		}
	}
	return nil
}

func (w *textWriter) startConversation(id string) error {
	w.conversation = id
	w.speakerWidth = 0
	heading := w.paint(faint, "conversation "+printable(id))
	if w.started {
		heading = "\n" + heading
	}
	_, err := fmt.Fprintln(w.out, heading)
	return err
}

// widenSpeakers widens the speakers' column to fit these utterances' names, up to a limit.
func (w *textWriter) widenSpeakers(utterances []erc.Utterance) {
	const maxWidth = 24 // a longer name pushes only its own line to the right
	for _, u := range utterances {
		if u.Speaker != "" {
			width := uniseg.StringWidth(u.Speaker) + len(": ")
			w.speakerWidth = max(w.speakerWidth, min(width, maxWidth))
		}
	}
}

// writeTurn prints a turn's label, confidence and message on one line, and then an indented line
// for each piece of evidence.
func (w *textWriter) writeTurn(u erc.Utterance, p erc.Prediction) error {
	label := w.paint(w.colourOf(p.Label), pad(printable(p.Label), w.labelWidth))
	confidence := w.paint(faint, fmt.Sprintf("%3.0f%%", 100*p.Confidence))
	message := w.formatMessage(u.Speaker, u.Text, w.speakerWidth)
	if _, err := fmt.Fprintf(w.out, "%s  %s  %s\n", label, confidence, message); err != nil {
		return err
	}
	for _, e := range p.Evidence {
		indent := pad("", w.labelWidth+10) // a little further than the message
		source := strings.TrimSpace(string(e.Kind) + " " + printable(e.Label))
		quote := w.formatMessage(e.Speaker, e.Text, 0)
		if _, err := fmt.Fprintf(w.out, "%s%.2f %s | %s\n", indent, e.Weight, source, quote); err != nil {
			return err
		}
	}
	return nil
}

// colourOf returns a label's ANSI code: its usual one, or else one chosen by its position among the
// model's labels.
func (w *textWriter) colourOf(label string) int {
	if code, ok := usualColours[label]; ok {
		return code
	}
	position := max(0, slices.Index(w.labels, label))
	return otherColours[position%len(otherColours)]
}

// formatMessage returns "speaker: text", with the speaker's part padded to speakerWidth. Without a
// speaker, that part is only padding.
func (w *textWriter) formatMessage(speaker, text string, speakerWidth int) string {
	if speaker == "" {
		return pad("", speakerWidth) + printable(text)
	}
	return w.paint(bold, pad(printable(speaker)+": ", speakerWidth)) + printable(text)
}

// pad appends spaces to text until it is at least width terminal columns wide.
func pad(text string, width int) string {
	return text + strings.Repeat(" ", max(0, width-uniseg.StringWidth(text)))
}
