package workspace

import (
	"bufio"
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/erc/erc"
	"github.com/erc/erc/cmd/erc/internal/project"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/ngram"
)

type corpusExport struct {
	CSV      bool `json:"csv"`      // otherwise JSON Lines
	Accepted bool `json:"accepted"` // accepted suggestions count as labels too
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

var csvHeader = []string{"conversation", "turn", "id", "said_at", "speaker", "text", "label", "accepted", "suggested", "confidence"}

// cells returns the record as a CSV row, guarded so that a spreadsheet runs no cell as a formula.
func (r record) cells() []string {
	cells := []string{r.Conversation, string(r.Turn), r.ID, r.SaidAt, r.Speaker, r.Text, r.Label, r.Accepted, r.Suggested, string(r.Confidence)}
	for i, text := range cells {
		cells[i] = dataset.GuardCell(text)
	}
	return cells
}

// record returns a turn as it is exported, with the person's label, the accepted suggestion or the
// model's current suggestion, whichever it has.
func (e corpusExport) record(s *project.State, turn int, scored score) record {
	c := s.ConversationOf(turn)
	u := s.Utterance(turn)
	r := record{
		Conversation: c.Name,
		Turn:         json.Number(strconv.Itoa(1 + turn - c.Start)),
		ID:           u.ID,
		SaidAt:       project.FormatTime(u.Time),
		Speaker:      u.Speaker,
		Text:         u.Text,
		Label:        u.Label,
	}
	mark := s.Marks[turn]
	switch {
	case mark.Accepted:
		r.Accepted = s.Tag(mark.Tag).Name
		if e.Accepted {
			r.Label = r.Accepted
		}
	case mark.Tag == 0 && scored.label != "":
		r.Suggested = scored.label
		r.Confidence = json.Number(strconv.FormatFloat(float64(scored.confidence), 'f', 4, 32))
	}
	return r
}

// A snapshot is a project and its scores at one moment, so that writing it needs no lock.
type snapshot struct {
	state  *project.State
	scores []score
}

// snapshot returns the state and a copy of its scores, after waiting for a quick model to finish.
func (w *Workspace) snapshot(ctx context.Context) (snapshot, error) {
	return locked(w, func() (snapshot, error) {
		if err := w.waitForScores(ctx); err != nil {
			return snapshot{}, err
		}
		return snapshot{state: w.state, scores: slices.Clone(w.scores)}, nil
	})
}

func (w *Workspace) serveCorpus(out http.ResponseWriter, r *http.Request) {
	var e corpusExport
	if err := readJSON(out, r, &e); err != nil {
		writeError(out, err)
		return
	}
	s, err := w.snapshot(r.Context())
	if err != nil {
		writeError(out, err)
		return
	}
	out.Header().Set("Content-Type", "application/octet-stream")
	_ = e.write(out, s) // it fails only if the client has gone
}

func (e corpusExport) write(out io.Writer, s snapshot) error {
	if e.CSV {
		return e.writeCSV(out, s)
	}
	return e.writeJSONLines(out, s)
}

func (e corpusExport) writeCSV(out io.Writer, s snapshot) error {
	const byteOrderMark = "\uFEFF" // without which Excel garbles UTF-8
	if _, err := io.WriteString(out, byteOrderMark); err != nil {
		return err
	}
	table := csv.NewWriter(out)
	if err := table.Write(csvHeader); err != nil {
		return err
	}
	for turn, scored := range s.scores {
		if err := table.Write(e.record(s.state, turn, scored).cells()); err != nil {
			return err
		}
	}
	table.Flush()
	return table.Error()
}

func (e corpusExport) writeJSONLines(out io.Writer, s snapshot) error {
	buffered := bufio.NewWriter(out)
	encoder := json.NewEncoder(buffered)
	encoder.SetEscapeHTML(false)
	for turn, scored := range s.scores {
		if err := encoder.Encode(e.record(s.state, turn, scored)); err != nil {
			return err
		}
	}
	return buffered.Flush()
}

type modelExport struct {
	Folder  string `json:"folder"` // relative to the project's folder
	Replace bool   `json:"replace"`
}

// exportModel trains a model on the project as erc train would, saves it, and returns its folder's
// path. It uses the project's method, or the linear one if none has been chosen.
func (w *Workspace) exportModel(ctx context.Context, e modelExport) (string, error) {
	s, err := locked(w, func() (*project.State, error) { return w.state, nil })
	if err != nil {
		return "", err
	}
	if err := checkTrainable(s); err != nil {
		return "", err
	}
	dir := strings.TrimSpace(e.Folder)
	if dir == "" {
		return "", errors.New("name the model's folder")
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(filepath.Dir(w.path), dir)
	}
	if err := erc.CheckSave(dir, e.Replace); err != nil { // before the wait for training
		return "", err
	}
	model, err := w.train(ctx, cmp.Or(s.Method, string(ngram.Linear)), s.Corpus())
	if err != nil {
		return "", err
	}
	if err := model.Save(ctx, dir, e.Replace); err != nil {
		return "", err
	}
	return dir, nil
}
