package workspace

import (
	"context"
	"net/http"
	"time"

	"github.com/erc/erc/cmd/erc/internal/project"
)

// saved answers a change that is on disk.
type saved struct {
	Step int64 `json:"step"` // the step that it made or redid, if any
	Turn int64 `json:"turn"` // the turn that an undo or a redo changed, if there was just one
}

// newStep returns the id of a step that was made or redone within withProject, or 0.
func (w *Workspace) newStep() int64 {
	if latest := w.project.State().Undo.ID; latest > w.state.Undo.ID {
		return latest
	}
	return 0
}

// editHandler returns a handler that calls change under the lock with the request's JSON, and
// answers with the step that it made, if any.
func editHandler[In any](w *Workspace, change func(In) error) http.Handler {
	return jsonHandler(func(_ context.Context, in In) (saved, error) {
		return locked(w, func() (saved, error) {
			if err := change(in); err != nil {
				return saved{}, err
			}
			return saved{Step: w.newStep()}, nil
		})
	})
}

// replayHandler serves the project's Undo or Redo.
func replayHandler(w *Workspace, replay func(stepID int64) (turnID int64, err error)) http.Handler {
	return jsonHandler(func(_ context.Context, step project.StepName) (saved, error) {
		return locked(w, func() (saved, error) {
			turn, err := replay(step.ID)
			if err != nil {
				return saved{}, err
			}
			return saved{Step: w.newStep(), Turn: turn}, nil
		})
	})
}

// mark saves a person's choice of tag for a turn. It pauses the background work briefly, to leave
// the cores free while the page redraws.
func (w *Workspace) mark(c project.Change[project.Mark]) error {
	const pageRedraw = 40 * time.Millisecond
	w.pausedUntil = time.Now().Add(pageRedraw)
	c.To.Accepted = false
	return w.project.Mark(c)
}

type tagAddition struct{ Names []string }

func (w *Workspace) addTags(a tagAddition) error { return w.project.AddTags(a.Names...) }

type tagEdit struct{ From, To project.Tag }

func (w *Workspace) editTag(e tagEdit) error { return w.project.EditTag(e.From, e.To) }

type tagRemoval struct{ ID, MergeInto int64 }

func (w *Workspace) removeTag(r tagRemoval) error { return w.project.RemoveTag(r.ID, r.MergeInto) }

// A deletion names a conversation or a source.
type deletion struct {
	Conversation int64  `json:"conversation"`
	Source       string `json:"source"`
}

func (w *Workspace) delete(d deletion) error {
	return w.project.Delete(func(c project.Conversation) bool { return c.ID == d.Conversation || c.Source == d.Source })
}

type methodChoice struct{ Method string }

func (w *Workspace) chooseMethod(_ context.Context, c methodChoice) (saved, error) {
	return saved{}, w.Use(c.Method)
}
