package erc

import (
	"errors"
	"fmt"

	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/folder"
)

// Errors from classifying, which callers can test for with errors.Is.
var (
	// ErrTooLarge means that the input is past [MaxUtteranceBytes], [MaxTurns] or [MaxLabels].
	ErrTooLarge = errors.New("erc: input too large")
	// ErrClosed means that the model was closed.
	ErrClosed = graph.ErrClosed
)

// Errors from opening and saving model folders.
var (
	// ErrNotModel means that the folder to open holds no model.
	ErrNotModel = folder.ErrNotModel
	// ErrTooNew means that a later release of erc wrote the folder.
	ErrTooNew = folder.ErrTooNew
	// ErrModelExists means that saving would replace a model, and was not forced to.
	ErrModelExists = folder.ErrModelExists
	// ErrDestination means that a model cannot be saved in that place, even by force.
	ErrDestination = folder.ErrDestination
)

// Errors from training.
var (
	// ErrNeedsDev means that the training data is too small to hold dev data out of.
	ErrNeedsDev = errors.New("no conversation can be held out as dev data without losing a label")
	// ErrNotLabels means that the labels probably came from the wrong column of a table.
	ErrNotLabels = errors.New("the labels are nearly all different numbers, so they look like ids or measurements")
	// ErrCheckpointsInUse means that another run is training with the same checkpoint folder.
	ErrCheckpointsInUse = errors.New("another run is training there")
	// ErrDiverged means that the loss stopped being finite. A lower learning rate may help.
	ErrDiverged = errors.New("diverged")
)

// A MemoryError says that training ran out of memory. It wraps [graph.ErrOutOfMemory].
type MemoryError struct {
	// Accumulate is the value to try next for the job's Accumulate. It is 0 if the
	// model does not fit even without a batch.
	Accumulate int
	Err        error
}

func (e *MemoryError) Error() string {
	if e.Accumulate == 0 {
		return fmt.Sprintf("%v: the model itself does not fit", e.Err)
	}
	return fmt.Sprintf("%v: a pass over a batch does not fit", e.Err)
}

func (e *MemoryError) Unwrap() error { return e.Err }

// A ConversationError says which conversation [ClassifyEach] could not label.
type ConversationError struct {
	Index int    // how many conversations came before it
	ID    string // empty if it has none
	Err   error
}

func (e *ConversationError) Error() string {
	if e.ID != "" {
		return fmt.Sprintf("conversation %q: %v", e.ID, e.Err)
	}
	return fmt.Sprintf("conversation %d: %v", e.Index+1, e.Err)
}

func (e *ConversationError) Unwrap() error { return e.Err }
