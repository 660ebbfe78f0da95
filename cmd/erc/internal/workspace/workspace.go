// Package workspace is erc tag: a local web page on which a person tags a project's
// utterances, while a model learns from them and suggests the rest.
package workspace

import (
	"context"
	"sync"

	"github.com/erc/erc/cmd/erc/internal/project"
)

// A Workspace is an open project, and what its model makes of it.
type Workspace struct {
	path    string
	starter Suggester  // suggests until a method is trained
	heavy   sync.Mutex // held while training, so that memory has room for one more model only
	stop    context.CancelFunc
	stopped chan struct{}

	mu      sync.Mutex
	changed *sync.Cond // of mu: there may be work, or the work may be done
	project *project.Project
	state   *project.State
	folded  []string // each turn's text as searches read it, once there has been one
	matched []int
	learner *learner // nil until the state's method has been trained
	due     bool     // it should be trained afresh
	problem string   // why there are no suggestions
	ranking
	offer   *offer
	checked *check
}

// Open opens or makes a project. The caller closes the starter, after the workspace.
func Open(path string, starter Suggester) (*Workspace, error) {
	p, err := project.Open(path)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	w := &Workspace{path: path, starter: starter, project: p, stop: stop, stopped: make(chan struct{})}
	w.changed, w.state = sync.NewCond(&w.mu), &project.State{Text: &project.Text{}}
	go w.work(ctx)
	if err := w.with(func() error { return nil }); err != nil {
		_ = w.Close() // the first error says why
		return nil, err
	}
	return w, nil
}

// Close ends the background work. Everything has been saved already.
func (w *Workspace) Close() error {
	w.stop()
	<-w.stopped
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.project.Close()
}

// with runs f alone, on the project as it is on disk, and then follows what f changed.
func (w *Workspace) with(f func() error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.project.Refresh(); err != nil {
		return err
	}
	w.follow()
	defer w.follow()
	return f()
}

// follow brings the model and the scores up to the project's state.
func (w *Workspace) follow() {
	was, now := w.state, w.project.State()
	if was == now {
		return
	}
	if w.state = now; was.Text != now.Text {
		w.folded = nil
		w.carryScores(was.Text, now.Text)
	}
	if was.Method != now.Method {
		w.learner, w.problem = nil, ""
		w.forgetScores()
	}
	if now.Method != "" {
		w.teach()
	}
	w.changed.Broadcast()
}

// Import adds the files' new conversations, all or none.
func (w *Workspace) Import(files ...project.File) (n project.Imported, err error) {
	err = w.with(func() error {
		n, err = w.project.Import(files...)
		return err
	})
	return n, err
}
