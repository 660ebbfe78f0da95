package workspace

import (
	"bufio"
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/erc/erc/cmd/erc/internal/project"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/internal/folder"
	"github.com/erc/erc/ngram"
)

type corpusExport struct {
	CSV      bool `json:"csv"`      // and not JSON Lines
	Accepted bool `json:"accepted"` // those suggestions count as labels too
}

// A record is an exported turn. Its time has a name that no reader sorts by, since the turns
// are in order already.
type record struct {
	Conversation string      `json:"conversation"`
	Turn         json.Number `json:"turn"`
	ID           string      `json:"id"`
	SaidAt       string      `json:"said_at"`
	Speaker      string      `json:"speaker"`
	Text         string      `json:"text"`
	Label        string      `json:"label"`
	Accepted     string      `json:"accepted"`
	Suggested    string      `json:"suggested"`
	Confidence   json.Number `json:"confidence,omitempty"`
}

var columns = strings.Fields("conversation turn id said_at speaker text label accepted suggested confidence")

func (r record) cells() []string {
	cells := []string{r.Conversation, string(r.Turn), r.ID, r.SaidAt, r.Speaker, r.Text, r.Label, r.Accepted, r.Suggested, string(r.Confidence)}
	for i, text := range cells {
		cells[i] = dataset.GuardCell(text)
	}
	return cells
}

func (e corpusExport) record(s *project.State, turn int, opinion score) record {
	c, u, mark := s.Around(turn), s.Utterance(turn), s.Marks[turn]
	r := record{Conversation: c.Name, Turn: json.Number(strconv.Itoa(1 + turn - c.Start)), ID: u.ID, Speaker: u.Speaker, Text: u.Text, Label: u.Label}
	if !u.Time.IsZero() {
		r.SaidAt = u.Time.Format(time.RFC3339Nano)
	}
	if mark.Accepted {
		if r.Accepted = s.Tag(mark.Tag).Name; e.Accepted {
			r.Label = r.Accepted
		}
	} else if mark.Tag == 0 && opinion.label != "" {
		r.Suggested, r.Confidence = opinion.label, json.Number(strconv.FormatFloat(float64(opinion.confidence), 'f', 4, 32))
	}
	return r
}

// exportCorpus returns a way to write the project as it is now.
func (w *Workspace) exportCorpus(ctx context.Context, e corpusExport) (func(io.Writer) error, error) {
	var s *project.State
	var scores []score
	err := w.with(func() error {
		err := w.settle(ctx)
		s, scores = w.state, slices.Clone(w.scores)
		return err
	})
	return func(to io.Writer) error { return e.write(to, s, scores) }, err
}

func (e corpusExport) write(to io.Writer, s *project.State, scores []score) (err error) {
	out := bufio.NewWriter(to)
	table, lines := csv.NewWriter(out), json.NewEncoder(out)
	write := func(r record) error { return lines.Encode(r) }
	if lines.SetEscapeHTML(false); e.CSV {
		_, _ = out.WriteString("\uFEFF") // without which Excel garbles UTF-8; Flush reports an error
		write, err = func(r record) error { return table.Write(r.cells()) }, table.Write(columns)
	}
	for turn := 0; turn < len(scores) && err == nil; turn++ {
		err = write(e.record(s, turn, scores[turn]))
	}
	return cmp.Or(err, out.Flush())
}

type modelExport struct {
	Folder  string `json:"folder"` // from the project's own
	Replace bool   `json:"replace"`
}

// exportModel trains as erc train would on the project, and returns the folder's path.
func (w *Workspace) exportModel(ctx context.Context, e modelExport) (string, error) {
	var s *project.State
	if err := w.with(func() error { s = w.state; return canTrain(s) }); err != nil {
		return "", err
	}
	dir := strings.TrimSpace(e.Folder)
	if dir == "" {
		return "", errors.New("name the model's folder")
	} else if !filepath.IsAbs(dir) {
		dir = filepath.Join(filepath.Dir(w.path), dir)
	}
	if err := (folder.Target{Dir: dir, Force: e.Replace}).Check(); err != nil {
		return "", errors.New(strings.NewReplacer("pass --force", "tick the box", "--out", "folder").Replace(err.Error()))
	}
	model, err := w.train(ctx, cmp.Or(s.Method, string(ngram.Linear)), s.Corpus())
	if err != nil {
		return "", err
	}
	return dir, model.Save(ctx, dir, e.Replace)
}
