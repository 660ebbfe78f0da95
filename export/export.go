// Package export makes the copy of a model folder that is fit to ship: without its
// training text, and optionally in int8 and with ONNX files. It needs no cgo.
package export

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	_ "github.com/erc/erc/compact" // describes its folders
	"github.com/erc/erc/internal/folder"
	"github.com/erc/erc/internal/tensorfile"
	_ "github.com/erc/erc/mplp" // describes its folders
)

// Options say what the copy holds.
type Options struct {
	Int8     bool // large matrices in a quarter of the space
	ONNX     bool // a file for each network that ONNX Runtime runs, and a page on them
	KeepText bool // MPLP's training utterances, for evidence and for other retrievers
	Force    bool // replace a model that is at out
}

// Folder exports the model in dir to a new folder, out, which [erc.Open] opens too.
func Folder(ctx context.Context, dir, out string, o Options) error {
	if err := apart(dir, out); err != nil {
		return err
	}
	if err := FS(ctx, os.DirFS(dir), out, o); err != nil {
		return fmt.Errorf("export %s: %w", dir, err)
	}
	return nil
}

// apart returns an error if out, or a folder above it, is dir under any name.
func apart(dir, out string) error {
	source, _ := os.Stat(dir) // reading it reports any error
	path, err := folder.Target{Dir: out}.Path()
	for ; err == nil && path != filepath.Dir(path); path = filepath.Dir(path) {
		if found, err := os.Stat(path); err == nil && os.SameFile(source, found) {
			return fmt.Errorf("an export never changes its input, %s: choose an --out outside it", dir)
		}
	}
	return err
}

// FS is [Folder] for a model at the root of files.
func FS(ctx context.Context, files fs.FS, out string, o Options) error {
	if err := erc.CheckSave(out, o.Force); err != nil {
		return err
	}
	stored, err := erc.ReadFolder(ctx, files)
	if err != nil {
		return err
	}
	info := stored.Info
	var model erc.Contents
	if kind, _ := erc.LookupKind(info.Kind); kind.Describe != nil {
		model, err = kind.Describe(ctx, files, info)
		if err != nil {
			return err
		}
	} else if o.Int8 || o.ONNX {
		return fmt.Errorf("a model of kind %s has no network for --int8 or --onnx", info.Kind)
	}

	c := copying{Options: o, from: files, files: map[string]folder.Content{}}
	for name, content := range stored.Files {
		if name != pageFile && (o.KeepText || !slices.Contains(model.Text, name)) {
			c.files[name] = content
		}
	}
	if !o.KeepText {
		maps.Copy(c.files, model.Instead)
	}
	for _, n := range model.Networks {
		if err := c.network(n); err != nil {
			return err
		}
	}
	if o.ONNX {
		c.files[pageFile] = func(w io.Writer) error { return page.Execute(w, pageData{info, c.lowered}) }
	}
	stored.Files = c.files
	return stored.Save(ctx, out, o.Force)
}

type copying struct {
	Options
	from    fs.FS
	files   map[string]folder.Content
	lowered []lowered
}

// network rewrites a file of weights, so that its layout is known.
func (c *copying) network(n erc.Network) error {
	program, err := n.Build()
	if err != nil {
		return err
	}
	stored, err := tensorfile.Open(c.from, n.File)
	if err != nil {
		return err
	}
	defer stored.Close()
	narrow, roles := map[string]bool{}, program.Roles()
	for _, p := range program.Params {
		narrow[p.Name] = stored.IsInt8(p.Name) || c.Int8 && worthNarrowing(p, roles[p.Name])
	}
	plan := tensorfile.NewPlan(program.Params, narrow)
	c.files[n.File] = func(w io.Writer) error {
		weights, err := tensorfile.Open(c.from, n.File)
		if err != nil {
			return err
		}
		defer weights.Close()
		return plan.Write(w, weights)
	}
	return c.lower(program, n.File, plan)
}

// worthNarrowing leaves out small matrices, such as a last layer or a table of positions,
// where int8 would lose more than it saves.
func worthNarrowing(p graph.Param, role graph.Role) bool {
	return role == graph.LinearWeight && p.Shape[0] >= 16 || role == graph.Table && p.Shape[0] >= 4096
}
