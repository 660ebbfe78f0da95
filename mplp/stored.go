package mplp

// The experience as a model folder holds it.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/folder"
	"github.com/erc/erc/internal/nearest"
	"github.com/erc/erc/internal/parts"
	"github.com/erc/erc/internal/tensorfile"
	"github.com/erc/erc/retriever"
)

// ErrNoText means that an exported folder was opened with a retriever that would have to
// index its training text. An export has that only with export.Options.KeepText.
var ErrNoText = errors.New("the folder has no training text to index")

// An outline is what an export keeps of the training utterances.
type outline struct {
	Digest string   `json:"digest"`
	Labels []string `json:"labels"`
}

func (x *experience) outline() outline {
	o := outline{Digest: x.digest}
	for _, u := range x.utterances {
		o.Labels = append(o.Labels, u.Label)
	}
	return o
}

// hasText reports whether a folder holds its training text. One without it has an outline instead.
func hasText(files fs.FS) bool {
	_, err := fs.Stat(files, outlineFile)
	return errors.Is(err, fs.ErrNotExist)
}

// savedIndex returns the names of the retriever's files.
func savedIndex(files fs.FS) ([]string, error) {
	names, err := folder.List(files)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, indexPrefix) }), nil
}

// readExperience reads the training utterances, which in an export have only their labels.
func readExperience(files fs.FS) (*experience, error) {
	if hasText(files) {
		var utterances []erc.Utterance
		if err := folder.ReadJSON(files, utterancesFile, &utterances); err != nil {
			return nil, err
		}
		return newExperience(utterances), nil
	}

	var o outline
	if err := folder.ReadJSON(files, outlineFile, &o); err != nil {
		return nil, err
	}
	x := &experience{digest: o.Digest}
	for _, label := range o.Labels {
		x.utterances = append(x.utterances, erc.Utterance{Label: label})
	}
	return x, nil
}

func (x *experience) readFeatures(files fs.FS, n network) error {
	tensors, err := tensorfile.Open(files, featuresFile)
	if err != nil {
		return err
	}
	defer tensors.Close()
	x.features, err = n.features(len(x.utterances)).Read(tensors)
	return err
}

// openSearch sets up retrieval for a model that is being opened. It uses the caller's retriever if
// there is one, and otherwise what the folder names: a search by feature, or a built-in retriever.
// A retriever loads the saved index if that is its own, and otherwise indexes the training text.
func (x *experience) openSearch(ctx context.Context, files fs.FS, h header, o erc.Options) error {
	r := o.Retriever
	var err error
	if r == nil && h.SearchFeatures {
		x.byFeature, err = nearest.NewIndex(ctx, parts.OrDefault(o.Backend), x.features)
		return err
	}
	if r == nil {
		r, err = retriever.Named(h.Retriever)
		if err != nil {
			return fmt.Errorf("the model was trained with the retriever %q: pass that, or another, with erc.WithRetriever", h.Retriever)
		}
	}

	x.retriever = r.Name()
	saved, err := savedIndex(files)
	if err != nil {
		return err
	}
	loader, canLoad := r.(erc.IndexLoader)
	ownsIndex := canLoad && r.Name() == h.Retriever && !h.SearchFeatures
	switch {
	case ownsIndex && len(saved) > 0:
		return x.loadIndex(ctx, loader, files, o.Backend)
	case hasText(files):
		return x.index(ctx, r, o.Backend)
	case ownsIndex: // it may keep its index outside the folder
		return x.loadIndex(ctx, loader, files, o.Backend)
	default:
		return x.blame(ErrNoText)
	}
}

func (x *experience) loadIndex(ctx context.Context, loader erc.IndexLoader, files fs.FS, b erc.Backend) error {
	searcher, err := loader.LoadIndex(ctx, x.corpus(b), indexFS{folder: files})
	if err != nil {
		return x.blame(err)
	}
	return x.setSearcher(searcher)
}

// An indexFS is the retriever's own files.
type indexFS struct{ folder fs.FS }

func (f indexFS) Open(name string) (fs.File, error) {
	if name == "erc.json" { // its format decides how the retriever's tokenizer is read
		return f.folder.Open(name)
	}
	return f.folder.Open(indexPrefix + name)
}

// indexFiles returns the files that the searcher saves, if any, by their names in a model folder.
func (x *experience) indexFiles() map[string]folder.Content {
	files := map[string]folder.Content{}
	if saver, ok := x.searcher.(erc.IndexSaver); ok {
		for name, content := range saver.IndexFiles() {
			files[indexPrefix+name] = content
		}
	}
	return files
}
