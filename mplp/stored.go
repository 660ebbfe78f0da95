package mplp

// The experience as a model folder holds it.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/bertscore"
	"github.com/erc/erc/internal/folder"
	"github.com/erc/erc/internal/tensorfile"
	"github.com/erc/erc/retriever"
)

// An outline is what an export keeps of the training utterances.
type outline struct {
	Digest string   `json:"digest"`
	Labels []string `json:"labels"`
}

func hasText(files fs.FS) bool {
	_, err := fs.Stat(files, outlineFile)
	return errors.Is(err, fs.ErrNotExist)
}

func hasIndex(files fs.FS) bool {
	names, _ := folder.List(files) // opening the folder has read them once
	return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, indexPrefix) })
}

func readExperience(files fs.FS) (*experience, error) {
	var utterances []erc.Utterance
	if hasText(files) {
		err := folder.ReadJSON(files, utterancesFile, &utterances)
		return newExperience(utterances), err
	}
	var o outline
	err := folder.ReadJSON(files, outlineFile, &o)
	for _, label := range o.Labels {
		utterances = append(utterances, erc.Utterance{Label: label})
	}
	return &experience{utterances: utterances, digest: o.Digest}, err
}

// open reads the features, and loads the saved index if the retriever is the one that made it.
func (x *experience) open(ctx context.Context, files fs.FS, n network, o erc.Options, trainedWith string) error {
	features, err := tensorfile.Open(files, featuresFile)
	if err != nil {
		return err
	}
	defer features.Close()
	if x.features, err = n.features(len(x.utterances)).Read(features); err != nil {
		return err
	}
	r := o.Retriever
	if r == nil {
		if r, err = retriever.Named(trainedWith); err != nil {
			return fmt.Errorf("the model was trained with the retriever %q: pass that, or another, with erc.WithRetriever", trainedWith)
		}
	}
	if loader, ok := r.(erc.IndexLoader); ok && r.Name() == trainedWith && (hasIndex(files) || !hasText(files)) {
		searcher, err := loader.LoadIndex(ctx, x.corpus(o.Backend), indexFS{files})
		return x.adopt(r, searcher, err)
	}
	if !hasText(files) {
		return fmt.Errorf("the folder has no training text for the retriever %q to index: export it with --keep-text, "+
			"or use an erc.IndexLoader called %q", r.Name(), trainedWith)
	}
	return x.index(ctx, r, o.Backend)
}

// An indexFS is the retriever's own files.
type indexFS struct{ folder fs.FS }

func (f indexFS) Open(name string) (fs.File, error) { return f.folder.Open(indexPrefix + name) }

func (x *experience) indexFiles() map[string]folder.Content {
	files := map[string]folder.Content{}
	if saver, ok := x.searcher.(erc.IndexSaver); ok {
		for name, content := range saver.IndexFiles() {
			files[indexPrefix+name] = content
		}
	}
	return files
}

func describeExperience(ctx context.Context, files fs.FS, trainedWith string) (f erc.Contents, err error) {
	x, err := readExperience(files)
	if err != nil {
		return f, err
	}
	o := outline{Digest: x.digest}
	for _, u := range x.utterances {
		o.Labels = append(o.Labels, u.Label)
	}
	f.Text, f.Instead = []string{utterancesFile}, map[string]folder.Content{outlineFile: folder.JSON(o)}
	switch r, _ := retriever.Named(trainedWith); r.(type) {
	case retriever.BERTScore:
		f.Networks, err = bertscore.Networks(indexFS{files})
		for i := range f.Networks {
			f.Networks[i].File = indexPrefix + f.Networks[i].File
		}
	case retriever.BM25:
		if !hasIndex(files) {
			err = x.index(ctx, r, nil)
			maps.Copy(f.Instead, x.indexFiles())
		}
	}
	return f, err
}
