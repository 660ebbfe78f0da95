package erc_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/erc/erc"

// layers lists the module's packages from the bottom up. A name also covers the packages
// in the folders below it, unless those are listed themselves.
var layers = [][]string{
	// Helpers that know nothing of models.
	{"internal/parallel", "internal/folder", "internal/optional", "internal/page", "internal/words"},
	// Programs, and the files that hold their weights.
	{"backend/graph", "internal/tensorfile", "internal/onnxfile"},
	// The engines.
	{"backend"},
	// The types and interfaces.
	{"."},
	// What the models share.
	{"internal", "metrics", "prompt", "paraphrase", "retriever"},
	// The models.
	{"compact", "huggingface", "mplp", "ngram"},
	// What is made from models, or used with them.
	{"pretrained", "export", "dataset", "hub", "report", "erctest", "internal/fixture"},
	// Programs.
	{"cmd", "examples", "bench", "scripts", "pretrained/recipe"},
}

// layerOf returns -1 for a package that is in no layer.
func layerOf(name string) int {
	for {
		layer := slices.IndexFunc(layers, func(names []string) bool { return slices.Contains(names, name) })
		slash := strings.LastIndex(name, "/")
		if layer >= 0 || slash < 0 {
			return layer
		}
		name = name[:slash]
	}
}

type goPackage struct {
	ImportPath    string
	Standard      bool
	Imports, Deps []string
	Module        struct{ Path string }
}

// listPackages returns this module's packages and all that they import, by import path.
func listPackages(t *testing.T) map[string]goPackage {
	t.Helper()
	list := exec.CommandContext(t.Context(), "go", "list", "-tags", "libtorch", "-deps", "-json=ImportPath,Standard,Imports,Deps,Module", "./...")
	list.Env = append(os.Environ(), "CGO_ENABLED=1")
	out, err := list.Output()
	require.NoError(t, err)
	packages := map[string]goPackage{}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p goPackage
		require.NoError(t, decoder.Decode(&p))
		packages[p.ImportPath] = p
	}
	require.Contains(t, packages[module].Imports, module+"/backend/graph")
	return packages
}

// ownName returns a package's folder within this module, if it is in this module.
func ownName(path string) (string, bool) {
	if path == module {
		return ".", true
	}
	return strings.CutPrefix(path, module+"/")
}

func TestImportsPointDown(t *testing.T) {
	for path, p := range listPackages(t) {
		name, own := ownName(path)
		if !own {
			continue
		}
		require.GreaterOrEqual(t, layerOf(name), 0, "give %s a layer", name)
		for _, path := range p.Imports {
			if imported, own := ownName(path); own {
				assert.LessOrEqual(t, layerOf(imported), layerOf(name), "%s imports %s, which is in a higher layer", name, imported)
			}
		}
	}
}

func TestImportsOfTheLibraryAreAllowed(t *testing.T) {
	base := []string{module, "golang.org/x/sync", "golang.org/x/sys"}
	root := append(slices.Clip(base), "github.com/gofrs/flock")
	models := append(slices.Clip(root),
		"golang.org/x/text",
		"github.com/kyokomi/emoji/v2",
		"github.com/nlpodyssey/gopickle",
		"github.com/rivo/uniseg",
		"github.com/sugarme/tokenizer", // only its package spm; the others would bring in net/http
		"github.com/x448/float16",
	)
	allowed := map[string][]string{
		"backend/graph": base,
		"backend/cpu":   base,
		".":             root,
		"metrics":       root,
		"compact":       models,
		"huggingface":   models,
		"mplp":          models,
		"ngram":         models,
		"pretrained":    models,
		"export":        append(slices.Clip(models), "google.golang.org/protobuf"),
	}
	// These parts of the standard library mean a network, a database, a subprocess or cgo.
	heavy := []string{"net", "net/http", "database/sql", "os/exec", "runtime/cgo"}

	packages := listPackages(t)
	for name, modules := range allowed {
		p, ok := packages[strings.TrimSuffix(module+"/"+name, "/.")]
		require.True(t, ok, name)
		for _, path := range p.Deps {
			if dependency := packages[path]; dependency.Standard {
				assert.NotContains(t, heavy, path, "%s brings it in", name)
			} else {
				assert.Contains(t, modules, dependency.Module.Path, "%s brings in %s", name, path)
			}
		}
	}

	assert.NotContains(t, packages[module+"/export"].Deps, module+"/pretrained", "it would add the embedded model to a program")
	for _, path := range []string{"github.com/sugarme/gotch", "github.com/sugarme/gotch/ts"} {
		assert.NotContains(t, packages[module+"/backend/torch"].Deps, path, "only gotch's bindings may be imported")
	}
}
