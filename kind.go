package erc

import (
	"context"
	"io"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/erc/erc/backend/graph"
)

// A Kind is one sort of model, such as MPLP. Its package passes it to [Register], and
// writes its folders with [Folder.Save]. Only Name and Open are required.
type Kind struct {
	// Name is the [Info.Kind] of its folders.
	Name string

	// Version is the newest [Computation.Version] that the kind implements. A folder with
	// a later one is refused with [ErrTooNew].
	Version int

	// Open loads a model from files whose checksums have been verified. If the classifier
	// is an io.Closer, [Model.Close] closes it.
	Open func(ctx context.Context, files fs.FS, info Info, o Options) (Classifier, error)

	// Describe tells package export what the files hold. Without it they are copied as they are.
	Describe func(ctx context.Context, files fs.FS, info Info) (Contents, error)

	// Recognise lets the kind open a folder that another tool wrote, which has no erc.json.
	// It returns what erc.json would have said, and the names of the model's files.
	// If the folder is not of this kind, it returns [ErrNotModel].
	Recognise func(ctx context.Context, files fs.FS) (info Info, names []string, err error)
}

// Contents says what the files of a model folder hold.
type Contents struct {
	// Networks lists the model's own networks, and its retriever's.
	Networks []Network
	// Text names the files that hold training text.
	Text []string
	// Instead has the files that a copy without the text needs in their place.
	Instead map[string]func(io.Writer) error

	// Index names the files, those in Instead too, that hold an index of the training words.
	// If the model cannot do without them, it is empty.
	Index []string
	// WithoutIndex is the computation of a copy that lacks those files.
	WithoutIndex Computation
}

// A Network is a program, and the safetensors file that has its weights.
type Network struct {
	File  string
	Build func() (*graph.Program, error)

	// Checkpoint names the files to read in place of File, if another tool wrote the weights.
	// An export replaces them with File.
	Checkpoint []string
	// Adapt, if it is set, finds the program's weights among those that are stored.
	Adapt func(stored graph.Weights) graph.Weights
}

var (
	kindsMu sync.RWMutex
	kinds   = map[string]Kind{}
)

// Register teaches [Open] a kind of model. A model's package calls it when it is
// imported, as image formats do.
func Register(k Kind) {
	kindsMu.Lock()
	defer kindsMu.Unlock()
	kinds[k.Name] = k
}

// LookupKind returns the registered kind with this name.
func LookupKind(name string) (Kind, bool) {
	kindsMu.RLock()
	defer kindsMu.RUnlock()
	k, ok := kinds[name]
	return k, ok
}

// sortedKinds returns the registered kinds in the order of their names.
func sortedKinds() []Kind {
	kindsMu.RLock()
	defer kindsMu.RUnlock()
	var sorted []Kind
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		sorted = append(sorted, kinds[name])
	}
	return sorted
}
