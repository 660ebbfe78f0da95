package workspace

import (
	"path/filepath"

	"github.com/erc/erc/cmd/erc/internal/project"
)

// An overview is what every part of the page shows of the project.
type overview struct {
	Name string           `json:"name"`
	Tags []tagCount       `json:"tags"`
	Undo project.StepName `json:"undo"`
	Redo project.StepName `json:"redo"`
	Size int              `json:"size"` // in turns
	counts

	Method   string   `json:"method"`
	Starter  []string `json:"starter"` // the starter's labels
	Training bool     `json:"training"`
	Unscored int      `json:"unscored"` // turns that the background has yet to score
	Problem  string   `json:"problem"`
}

// counts are of the turns that a person tagged, and of the suggestions accepted in bulk.
type counts struct {
	Given    int `json:"given"`
	Accepted int `json:"accepted"`
}

type tagCount struct {
	project.Tag
	counts
}

func (w *Workspace) overview() overview {
	s := w.state
	o := overview{
		Name:     filepath.Base(w.path),
		Tags:     make([]tagCount, len(s.Tags)),
		Undo:     s.Undo,
		Redo:     s.Redo,
		Size:     len(s.Turns),
		Method:   s.Method,
		Starter:  w.starter.Labels(),
		Training: w.training(),
		Problem:  w.problem,
	}
	for turn := range s.Marks {
		if w.problem == "" && w.stale(turn) {
			o.Unscored++
		}
	}
	for i, tag := range s.Tags {
		n := counts{
			Given:    s.Uses[project.Mark{Tag: tag.ID}],
			Accepted: s.Uses[project.Mark{Tag: tag.ID, Accepted: true}],
		}
		o.Tags[i] = tagCount{Tag: tag, counts: n}
		o.Given += n.Given
		o.Accepted += n.Accepted
	}
	return o
}
