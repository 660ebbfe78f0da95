package cli

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/erc/erc"
)

// A writer prints one labelled conversation after another.
type writer func(erc.Result) error

func newWriter(out io.Writer, format string, explain bool) (writer, error) {
	switch format {
	case "text":
		return textWriter(out), nil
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

func textWriter(out io.Writer) writer {
	gap := ""
	return func(r erc.Result) error {
		w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
		fmt.Fprintf(w, "%sconversation %s\n", gap, plain(r.Conversation.ID))
		gap = "\n"
		for i, u := range r.Conversation.Utterances {
			p := r.Predictions[i]
			fmt.Fprintf(w, "%s\t%3.0f%%\t%s\n", plain(p.Label), 100*p.Confidence, said(u.Speaker, u.Text))
			for _, e := range p.Evidence {
				source := strings.TrimSpace(string(e.Kind) + " " + plain(e.Label))
				fmt.Fprintf(w, "\t\t  %.2f %s | %s\n", e.Weight, source, said(e.Speaker, e.Text))
			}
		}
		return w.Flush()
	}
}

func said(speaker, text string) string {
	if speaker == "" {
		return plain(text)
	}
	return plain(speaker + ": " + text)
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
	return func(r erc.Result) error {
		for i, u := range r.Conversation.Utterances {
			p, scores := r.Predictions[i], map[string]float64{}
			for _, s := range p.Scores {
				scores[s.Label] = s.Probability
			}
			if err := e.Encode(line{r.Conversation.ID, i, u.ID, u.Time, u.Speaker, u.Text, p.Label, p.Confidence, scores, p.Evidence}); err != nil {
				return err
			}
		}
		return nil
	}
}

func csvWriter(out io.Writer) writer {
	rows := [][]string{{"conversation", "index", "id", "speaker", "text", "label", "confidence"}}
	return func(r erc.Result) error {
		for i, u := range r.Conversation.Utterances {
			p := r.Predictions[i]
			rows = append(rows, []string{
				inert(r.Conversation.ID), strconv.Itoa(i), inert(u.ID), inert(u.Speaker), inert(u.Text),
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
