package cli

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/erc/erc"
)

// A writer prints labelled turns. start is the index of the first, which is above 0 if
// they carry on from the last call.
type writer func(r erc.Result, start int) error

func newWriter(out io.Writer, format string, explain bool, look *look) (writer, error) {
	switch format {
	case "text":
		return look.writer(out), nil
	case "jsonl":
		return jsonWriter(out), nil
	case "csv":
		if explain {
			return nil, usagef("--explain needs --output text or jsonl")
		}
		return csvWriter(out), nil
	}
	return nil, usagef("unknown output %q: use text, jsonl or csv", format)
}

func jsonWriter(out io.Writer) writer {
	type line struct {
		Conversation string             `json:"conversation"`
		Index        int                `json:"index"`
		ID           string             `json:"id,omitempty"`
		Time         time.Time          `json:"time,omitzero"`
		Speaker      string             `json:"speaker"`
		Text         string             `json:"text"`
		Label        string             `json:"label"`
		Confidence   float64            `json:"confidence"`
		Scores       map[string]float64 `json:"scores"`
		Evidence     []erc.Evidence     `json:"evidence,omitempty"`
	}
	e := json.NewEncoder(out)
	e.SetEscapeHTML(false)
	return func(r erc.Result, start int) error {
		for i, u := range r.Conversation.Utterances {
			p, scores := r.Predictions[i], map[string]float64{}
			for _, s := range p.Scores {
				scores[s.Label] = s.Probability
			}
			if err := e.Encode(line{r.Conversation.ID, start + i, u.ID, u.Time, u.Speaker, u.Text, p.Label, p.Confidence, scores, p.Evidence}); err != nil {
				return err
			}
		}
		return nil
	}
}

func csvWriter(out io.Writer) writer {
	rows := [][]string{{"conversation", "index", "id", "speaker", "text", "label", "confidence"}}
	return func(r erc.Result, start int) error {
		for i, u := range r.Conversation.Utterances {
			p := r.Predictions[i]
			rows = append(rows, []string{
				inert(r.Conversation.ID), strconv.Itoa(start + i), inert(u.ID), inert(u.Speaker), inert(u.Text),
				inert(p.Label), strconv.FormatFloat(p.Confidence, 'f', 4, 64),
			})
		}
		defer func() { rows = nil }()
		return csv.NewWriter(out).WriteAll(rows)
	}
}

// inert keeps a spreadsheet from running a cell as a formula.
func inert(cell string) string {
	if start := strings.TrimSpace(cell); start != "" && strings.ContainsRune("=+-@", rune(start[0])) {
		return "'" + cell
	}
	return cell
}
