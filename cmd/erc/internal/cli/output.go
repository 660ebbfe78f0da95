package cli

import (
	"bufio"
	"encoding/json"
	"io"
	"time"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
)

// A writer prints labelled turns, or the record of a bad row.
type writer func(dataset.Result) error

// A view says what output has.
type view struct {
	explain, noText, keepGoing bool
	several                    bool // files are read
	look                       *look
}

func (v view) writer(out *bufio.Writer, format string) (writer, error) {
	switch format {
	case "text":
		return v.look.writer(out), nil
	case "jsonl":
		return v.jsonWriter(out), nil
	case "csv":
		if v.explain {
			return nil, usagef("--explain needs --output text or jsonl")
		}
		return newTableWriter(v, out).write, nil
	}
	return nil, usagef("unknown output %q: use text, jsonl or csv", format)
}

func (v view) jsonWriter(out io.Writer) writer {
	type line struct {
		Conversation string             `json:"conversation"`
		Index        int                `json:"index"`
		ID           string             `json:"id,omitempty"`
		Time         time.Time          `json:"time,omitzero"`
		Speaker      string             `json:"speaker"`
		Text         *string            `json:"text,omitempty"`
		Label        string             `json:"label"`
		Confidence   float64            `json:"confidence"`
		Scores       map[string]float64 `json:"scores"`
		Evidence     []erc.Evidence     `json:"evidence,omitempty"`
	}
	e := json.NewEncoder(out)
	e.SetEscapeHTML(false)
	return func(r dataset.Result) error {
		if r.Err != nil {
			return e.Encode(map[string]any{"error": r.Err.Error(), "line": r.Rows[0].Line})
		}
		for i, u := range r.Utterances {
			p, text := r.Predictions[i], &u.Text
			if v.noText {
				text = nil
			}
			if err := e.Encode(line{r.ID, r.Start + i, u.ID, u.Time, u.Speaker, text, p.Label, p.Confidence, p.Probabilities(), p.Evidence}); err != nil {
				return err
			}
		}
		return nil
	}
}
