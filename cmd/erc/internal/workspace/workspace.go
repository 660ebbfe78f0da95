// Package workspace is erc tag: a local web page on which a person tags a project's
// utterances, while a model learns from them and suggests the rest.
//
// A tag is a label together with its key and colour. The starter is the ready-made model,
// which makes the suggestions until the person trains a method of their own.
package workspace

import (
	"context"
	"sync"
	"time"

	"github.com/erc/erc/cmd/erc/internal/project"
)

// A Workspace is an open project, and what its model makes of it. One goroutine trains and
// scores in the background.
type Workspace struct {
	path       string
	starter    Suggester
	trainingMu sync.Mutex // held while training, so that only one new model is in memory
	stop       context.CancelFunc
	stopped    chan struct{}

	// mu guards all that follows. An unexported method is called with it held, unless it
	// takes the lock itself, through withProject or locked, or says otherwise.
	mu      sync.Mutex
	changed *sync.Cond // there may be background work, or that work may be done
	project *project.Project
	state   *project.State

	learner       *learner // nil until the state's method has been trained
	needsTraining bool
	problem       string    // why there are no suggestions
	pausedUntil   time.Time // until then the background leaves the cores to the page
	scoreboard

	searchTexts    []string // each turn's text as a search reads it; made at the first search
	matchBuffer    []int
	lastOffer      *offer
	lastValidation *validation
}

// Open opens or makes a project. The caller closes the starter, after the workspace.
func Open(path string, starter Suggester) (*Workspace, error) {
	p, err := project.Open(path)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	w := &Workspace{
		path:    path,
		starter: starter,
		stop:    stop,
		stopped: make(chan struct{}),
		project: p,
		state:   &project.State{Text: &project.Text{}},
	}
	w.changed = sync.NewCond(&w.mu)
	w.catchUp()
	go w.work(ctx)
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

// withProject runs f while holding the lock. It first rereads the project, which another
// process may have changed.
func (w *Workspace) withProject(f func() error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.project.Refresh(); err != nil {
		return err
	}
	// The model and the scores follow the other process's changes now, and f's afterwards.
	w.catchUp()
	defer w.catchUp()
	return f()
}

// locked is withProject for a function that has a result.
func locked[T any](w *Workspace, f func() (T, error)) (T, error) {
	var result T
	err := w.withProject(func() error {
		var err error
		result, err = f()
		return err
	})
	return result, err
}

// unlocked lets go of the lock while f runs.
func (w *Workspace) unlocked(f func()) {
	w.mu.Unlock()
	defer w.mu.Lock()
	f()
}

// catchUp adopts the project's latest state, updates the learner and the scores to match it, and
// wakes the background goroutine.
func (w *Workspace) catchUp() {
	old := w.state
	w.state = w.project.State()
	if w.state == old {
		return
	}
	if w.state.Text != old.Text {
		w.searchTexts = nil
		w.carryScores(old.Text, w.state.Text)
	}
	if w.state.Method != old.Method {
		w.learner = nil
		w.problem = ""
		w.forgetScores()
	}
	if w.state.Method != "" {
		w.updateLearner()
	}
	w.changed.Broadcast()
}

// work trains and scores until ctx ends.
func (w *Workspace) work(ctx context.Context) {
	defer close(w.stopped)
	w.mu.Lock()
	defer w.mu.Unlock()
	for ctx.Err() == nil {
		if pause := time.Until(w.pausedUntil); pause > 0 {
			w.unlocked(func() { time.Sleep(pause) })
			continue
		}
		if w.training() {
			w.retrain(ctx)
			continue
		}
		if turn, ok := w.nextStale(); ok {
			w.scoreFrom(ctx, turn)
			continue
		}
		w.changed.Broadcast()
		w.waitForChange(ctx)
	}
}

// waitForChange lets go of the lock and waits until w.changed is signalled or ctx ends.
func (w *Workspace) waitForChange(ctx context.Context) {
	stop := context.AfterFunc(ctx, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.changed.Broadcast()
	})
	defer stop()
	w.changed.Wait()
}

// waitForScores waits until training is done and every score is up to date. It returns at once if
// the model is slow.
func (w *Workspace) waitForScores(ctx context.Context) error {
	for ctx.Err() == nil && w.modelIsQuick() && w.hasWork() {
		w.waitForChange(ctx)
	}
	return ctx.Err()
}

func (w *Workspace) hasWork() bool {
	if w.training() {
		return true
	}
	_, stale := w.nextStale()
	return stale
}
