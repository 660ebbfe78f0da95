package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/rivo/uniseg"
	"golang.org/x/term"

	"github.com/erc/erc/dataset"
)

// A look is how text output is laid out. On a terminal the speakers line up too.
type look struct {
	terminal, colour bool
	labels           []string
}

func newLook(out io.Writer) *look {
	f, ok := out.(*os.File)
	terminal := ok && term.IsTerminal(int(f.Fd()))
	return &look{terminal: terminal, colour: terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// These are the terminal's own colours, so they suit its theme.
const bold, faint = 1, 2

var colours = map[string]int{"neutral": faint, "none": faint, "anger": 31, "joy": 32, "disgust": 33, "sadness": 34, "fear": 35, "surprise": 36}

func (l *look) paint(code int, text string) string {
	if !l.colour {
		return text
	}
	return fmt.Sprintf("\x1b[%dm%s\x1b[0m", code, text)
}

func (l *look) label(label string, width int) string {
	code, known := colours[label]
	if !known {
		code = 31 + slices.Index(l.labels, label)%6
	}
	return l.paint(code, pad(plain(label), width))
}

func pad(text string, width int) string {
	return text + strings.Repeat(" ", max(0, width-uniseg.StringWidth(text)))
}

func (l *look) said(speaker, text string, width int) string {
	if speaker == "" {
		return pad("", width) + plain(text)
	}
	return l.paint(bold, pad(plain(speaker)+": ", width)) + plain(text)
}

func (l *look) writer(out io.Writer) writer {
	const longestName = 24 // a longer one moves only its own line
	gap, current, labelWidth, nameWidth := "", "", 0, 0
	return func(r dataset.Result) error {
		if r.Err != nil {
			_, err := fmt.Fprintln(out, l.paint(bold, "error: "+plain(r.Err.Error())))
			return err
		}
		for i := 0; i < len(l.labels) && gap == ""; i++ {
			labelWidth = max(labelWidth, uniseg.StringWidth(l.labels[i]))
		}
		if !r.Single && (r.Start == 0 || r.ID != current) {
			fmt.Fprintln(out, gap+l.paint(faint, "conversation "+plain(r.ID)))
			current, nameWidth = r.ID, 0
		}
		gap = "\n"
		for _, u := range r.Utterances {
			if l.terminal && u.Speaker != "" {
				nameWidth = max(nameWidth, min(longestName, uniseg.StringWidth(u.Speaker)+2))
			}
		}
		for i, u := range r.Utterances {
			p := r.Predictions[i]
			fmt.Fprintf(out, "%s  %s  %s\n", l.label(p.Label, labelWidth), l.paint(faint, fmt.Sprintf("%3.0f%%", 100*p.Confidence)), l.said(u.Speaker, u.Text, nameWidth))
			for _, e := range p.Evidence {
				source := strings.TrimSpace(string(e.Kind) + " " + plain(e.Label))
				fmt.Fprintf(out, "%*s%.2f %s | %s\n", labelWidth+10, "", e.Weight, source, l.said(e.Speaker, e.Text, 0))
			}
		}
		_, err := out.Write(nil) // a buffered writer keeps its error
		return err
	}
}
