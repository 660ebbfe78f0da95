// Package export makes the copy of a model folder that is fit to ship: without its
// training text, and optionally in int8 and with ONNX files. It needs no cgo.
package export

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/erc/erc"
	_ "github.com/erc/erc/compact"     // registers its kind
	_ "github.com/erc/erc/huggingface" // registers its kind
	"github.com/erc/erc/internal/folder"
	"github.com/erc/erc/internal/tokenizer"
	_ "github.com/erc/erc/mplp"  // registers its kind
	_ "github.com/erc/erc/ngram" // registers its kind
)

// Options say what the copy holds.
type Options struct {
	Int8  bool // large matrices in a quarter of the space
	ONNX  bool // a file for each network that ONNX Runtime runs, and a page on them
	Force bool // replace a model that is at out

	// KeepIndex keeps the index of MPLP's built-in retriever, from which the training words
	// can be recovered. Without it, the copy retrieves by its stage-1 features.
	KeepIndex bool
	// KeepText also keeps MPLP's training utterances, for evidence and for other retrievers.
	KeepText bool

	// Dev is labelled data to score the copy on. Without it, the copy has its source's dev
	// score, marked by [erc.Info.DevScoreOfSource].
	Dev []erc.Conversation
	// OpenWith has the options to open the copy with for that, such as a custom retriever.
	OpenWith []erc.Option
}

// ErrNoNetwork means that int8 or ONNX was asked of a model that is not neural.
var ErrNoNetwork = errors.New("it has no network to quantise or to write as ONNX")

// Folder exports the model in dir to a new folder, out, which [erc.Open] opens too.
func Folder(ctx context.Context, dir, out string, o Options) error {
	if err := checkOutside(dir, out); err != nil {
		return err
	}
	if err := FS(ctx, os.DirFS(dir), out, o); err != nil {
		return fmt.Errorf("export %s: %w", dir, err)
	}
	return nil
}

// checkOutside returns an error if out is dir or lies inside it, even by another name such as a
// link.
func checkOutside(dir, out string) error {
	source, _ := os.Stat(dir) // reading it reports any error
	path, err := folder.Target{Dir: out}.Path()
	if err != nil {
		return err
	}
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		found, err := os.Stat(path)
		if err == nil && os.SameFile(source, found) {
			return fmt.Errorf("%w: an export never changes its input, %s", erc.ErrDestination, dir)
		}
	}
	return nil
}

// FS is [Folder] for a model at the root of files.
func FS(ctx context.Context, files fs.FS, out string, o Options) error {
	if err := erc.CheckSave(out, o.Force); err != nil {
		return err
	}
	f, err := newCopy(ctx, files, o)
	if err != nil {
		return err
	}
	if len(o.Dev) > 0 {
		return scoreAndSave(ctx, f, out, o)
	}
	f.Info.DevScoreOfSource = f.Info.Metric != "" // a model that has no metric has no score
	return f.Save(ctx, out, o.Force)
}

// newCopy returns the exported folder, ready to save: the source with its networks converted, less
// the training text and index unless o keeps them. Its files are read from the source only as they
// are written.
func newCopy(ctx context.Context, source fs.FS, o Options) (erc.Folder, error) {
	f, err := erc.ReadFolder(ctx, source)
	if err != nil {
		return erc.Folder{}, err
	}
	contents, err := describe(ctx, source, f.Info)
	if err != nil {
		return erc.Folder{}, err
	}
	if len(contents.Networks) == 0 && (o.Int8 || o.ONNX) {
		return erc.Folder{}, fmt.Errorf("a model of kind %s: %w", f.Info.Kind, ErrNoNetwork)
	}
	upgrades, err := tokenizer.Upgrades(source)
	if err != nil {
		return erc.Folder{}, err
	}
	maps.Copy(f.Files, upgrades)

	if err := convertNetworks(f, source, contents, o); err != nil {
		return erc.Folder{}, err
	}
	if !o.KeepText {
		removeFiles(f, contents.Text)
		maps.Copy(f.Files, contents.Instead)
	}
	if !o.keepsIndex() && len(contents.Index) > 0 {
		removeFiles(f, contents.Index)
		f.Info.Computation = contents.WithoutIndex
	}
	return f, nil
}

func (o Options) keepsIndex() bool { return o.KeepIndex || o.KeepText }

// describe asks the model's kind what the folder's files hold. The contents are empty if the kind
// is unknown or has no Describe.
func describe(ctx context.Context, files fs.FS, info erc.Info) (erc.Contents, error) {
	kind, ok := erc.LookupKind(info.Kind)
	if !ok || kind.Describe == nil {
		return erc.Contents{}, nil
	}
	return kind.Describe(ctx, files, info)
}

func removeFiles(f erc.Folder, names []string) {
	for _, name := range names {
		delete(f.Files, name)
	}
}
