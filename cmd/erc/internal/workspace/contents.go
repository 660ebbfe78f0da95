package workspace

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"mime/multipart"
	"slices"

	"github.com/erc/erc/cmd/erc/internal/project"
	"github.com/erc/erc/dataset"
)

// maxUpload is the most bytes that one import may send.
const maxUpload = 256 << 20

type imported struct {
	Summary  string   `json:"summary"`
	Warnings []string `json:"warnings"`
}

// upload takes a part with dataset's options in JSON, and then files. It reads all before it adds any.
func (w *Workspace) upload(parts *multipart.Reader) (done imported, _ error) {
	options := dataset.Options{Warn: func(warning string) { done.Warnings = append(done.Warnings, warning) }}
	var files []project.File
	for {
		part, err := parts.NextPart()
		switch {
		case errors.Is(err, io.EOF) && files != nil:
			n, err := w.Import(files...)
			done.Summary = n.String()
			return done, err
		case errors.Is(err, io.EOF):
			err = errors.New("there is no file to import")
		case err == nil && part.FileName() == "":
			err = json.NewDecoder(part).Decode(&options)
		case err == nil:
			f := project.File{Name: part.FileName()}
			f.Conversations, err = dataset.Decode(part, f.Name, options)
			files = append(files, f)
		}
		if err != nil {
			return done, err
		}
	}
}

type conversation struct {
	ID     int64  `json:"id"`
	Name   string `json:"name"`
	Source string `json:"source"`
	Size   int    `json:"size"`
	Given  int    `json:"given"`
}

func (w *Workspace) describe(c project.Conversation) conversation {
	d := conversation{ID: c.ID, Name: c.Name, Source: c.Source, Size: c.End - c.Start}
	for _, m := range w.state.Marks[c.Start:c.End] {
		if m.Given() {
			d.Given++
		}
	}
	return d
}

// A source is an imported file.
type source struct {
	Name  string `json:"name"`
	First int64  `json:"first"` // turn
	Size  int    `json:"size"`
	Given int    `json:"given"`
}

type contents struct {
	Sources  []source `json:"sources"`
	Speakers []string `json:"speakers"` // the commonest
}

func (w *Workspace) contents(context.Context, struct{}) (all contents, err error) {
	err = w.with(func() error {
		places, turns := map[string]int{}, map[string]int{}
		for _, c := range w.state.Conversations {
			if _, seen := places[c.Source]; !seen {
				places[c.Source], all.Sources = len(all.Sources), append(all.Sources, source{Name: c.Source, First: w.state.IDs[c.Start]})
			}
			s, d := &all.Sources[places[c.Source]], w.describe(c)
			s.Size, s.Given = s.Size+d.Size, s.Given+d.Given
		}
		for _, u := range w.state.Turns {
			turns[u.Speaker]++
		}
		delete(turns, "")
		all.Speakers = slices.SortedFunc(maps.Keys(turns), func(a, b string) int { return cmp.Or(turns[b]-turns[a], cmp.Compare(a, b)) })
		all.Speakers = all.Speakers[:min(len(all.Speakers), 200)]
		return nil
	})
	return all, err
}

// A deletion names a conversation or a source.
type deletion struct {
	Conversation int64  `json:"conversation"`
	Source       string `json:"source"`
}

func (w *Workspace) delete(d deletion) error {
	return w.project.Delete(func(c project.Conversation) bool { return c.ID == d.Conversation || c.Source == d.Source })
}
