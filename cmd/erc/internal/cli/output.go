package cli

import (
	"bufio"
	"encoding/json"
	"io"
	"time"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
)

// A resultWriter prints labelled turns, or the error record of a bad row.
type resultWriter interface {
	write(dataset.Result) error
}

// outputFlags say what erc classify prints.
type outputFlags struct {
	format    string
	explain   bool
	noText    bool
	keepGoing bool
}

func (o outputFlags) check() error {
	if o.format != "text" && o.format != "jsonl" && o.format != "csv" {
		return usagef("unknown output %q: use text, jsonl or csv", o.format)
	}
	if o.format == "csv" && o.explain {
		return usagef("--explain needs --output text or jsonl")
	}
	return nil
}

func (o outputFlags) newWriter(out *bufio.Writer, style textStyle, labels []string, severalFiles bool) resultWriter {
	switch o.format {
	case "jsonl":
		return newJSONWriter(out, o.noText)
	case "csv":
		return newCSVWriter(out, o, severalFiles)
	default:
		return newTextWriter(out, style, labels)
	}
}

// A jsonWriter writes JSON Lines.
type jsonWriter struct {
	encoder *json.Encoder
	noText  bool
}

type jsonLine struct {
	Conversation string             `json:"conversation"`
	Index        int                `json:"index"`
	ID           string             `json:"id,omitempty"`
	Time         time.Time          `json:"time,omitzero"`
	Speaker      string             `json:"speaker"`
	Text         *string            `json:"text,omitempty"` // nil with --no-text; an empty text keeps its key
	Label        string             `json:"label"`
	Confidence   float64            `json:"confidence"`
	Scores       map[string]float64 `json:"scores"`
	Independent  map[string]float64 `json:"independent,omitempty"` // only from a multi-label model
	Evidence     []erc.Evidence     `json:"evidence,omitempty"`
}

func newJSONWriter(out io.Writer, noText bool) *jsonWriter {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return &jsonWriter{encoder: encoder, noText: noText}
}

// write prints a line of JSON for each of a result's utterances, or one for a bad row's error.
func (w *jsonWriter) write(r dataset.Result) error {
	if r.Err != nil {
		return w.encoder.Encode(map[string]any{"error": describeError(r.Err), "line": r.Rows[0].Line})
	}
	for i, u := range r.Utterances {
		p := r.Predictions[i]
		line := jsonLine{
			Conversation: r.ID,
			Index:        r.Start + i,
			ID:           u.ID,
			Time:         u.Time,
			Speaker:      u.Speaker,
			Label:        p.Label,
			Confidence:   p.Confidence,
			Scores:       p.Probabilities(),
			Independent:  erc.Prediction{Scores: p.Independent}.Probabilities(),
			Evidence:     p.Evidence,
		}
		if !w.noText {
			line.Text = &u.Text
		}
		if err := w.encoder.Encode(line); err != nil {
			return err
		}
	}
	return nil
}
