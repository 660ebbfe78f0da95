package export

import (
	"io"
	"io/fs"
	"slices"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/folder"
	"github.com/erc/erc/internal/parts"
	"github.com/erc/erc/internal/tensorfile"
)

// convertNetworks sets f to rewrite each network's weights, in int8 and with ONNX files if o asks
// for those. It drops the ONNX files of any earlier export, since they refer to weights by their
// places in the old files.
func convertNetworks(f erc.Folder, source fs.FS, contents erc.Contents, o Options) error {
	delete(f.Files, pageFile)
	var onnxFiles []onnxFile
	for _, n := range contents.Networks {
		delete(f.Files, onnxName(n.File))
		if !o.keepsIndex() && slices.Contains(contents.Index, n.File) {
			continue
		}
		program, err := n.Build()
		if err != nil {
			return err
		}
		plan, err := planWeights(source, n, program, o.Int8)
		if err != nil {
			return err
		}
		removeFiles(f, n.Checkpoint)
		f.Files[n.File] = convertedWeights(source, n, plan)
		if !o.ONNX {
			continue
		}
		file, err := newONNXFile(program, n.File, plan)
		if err != nil {
			return err
		}
		f.Files[file.Name] = file.write
		onnxFiles = append(onnxFiles, file)
	}
	if o.ONNX {
		f.Files[pageFile] = onnxPage{Info: f.Info, Files: onnxFiles}.write
	}
	return nil
}

// planWeights chooses the encoding of each weight. One that is already quantised stays so.
func planWeights(source fs.FS, n erc.Network, program *graph.Program, quantise bool) (tensorfile.Plan, error) {
	weights, err := parts.OpenWeights(source, n)
	if err != nil {
		return tensorfile.Plan{}, err
	}
	defer weights.Close()
	roles := program.Roles()
	encodings := map[string]graph.Encoding{}
	for _, p := range program.Params {
		encodings[p.Name] = weights.Stored.Encoding(p.Name)
		if quantise && worthQuantising(p, roles[p.Name]) {
			encodings[p.Name] = graph.Int8
		}
	}
	return tensorfile.PlanFile(program.Params, encodings), nil
}

// worthQuantising reports whether a parameter should be stored in int8. Only large linear weights
// and tables are: in a small one, such as a last layer or a table of positions, int8 would lose
// more than it saves.
func worthQuantising(p graph.Param, role graph.Role) bool {
	switch role {
	case graph.LinearWeight:
		return p.Shape[0] >= 16
	case graph.Table:
		return p.Shape[0] >= 4096
	default:
		return false
	}
}

// convertedWeights returns a file that, when written, reads a network's weights from source and
// encodes them as the plan says.
func convertedWeights(source fs.FS, n erc.Network, plan tensorfile.Plan) folder.Content {
	return func(w io.Writer) error {
		weights, err := parts.OpenWeights(source, n)
		if err != nil {
			return err
		}
		defer weights.Close()
		return plan.Write(w, weights)
	}
}
