package huggingface

import (
	"io/fs"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/nn"
	"github.com/erc/erc/internal/tensorfile"
)

const (
	weightsFile   = "model.safetensors" // in an exported copy
	classifyEntry = "classify"
	encoderInput  = "encoder"
)

// A network is an encoder with its head.
type network struct {
	encoder nn.Encoder
	head    head
}

// readNetwork reads a classifier's configuration and tokenizer, but not its weights. The tokenizer
// comes last, since it may have to be downloaded.
func readNetwork(files fs.FS) (network, error) {
	h, err := readConfig(files)
	if err != nil {
		return network{}, err
	}
	encoder, err := nn.ReadEncoder(files)
	if err != nil {
		return network{}, err
	}
	return network{encoder: encoder, head: h}, nil
}

// program builds the classifier's graph, which gives a row of logits for each window of tokens.
func (n network) program() (*graph.Program, error) {
	var b graph.Builder
	logits := n.encoder.Classify(nn.Root(&b), encoderInput, len(n.head.labels))
	b.Entry(classifyEntry, map[string]graph.Value{"logits": logits})
	return b.Program()
}

// part returns the network as an [erc.Network]: how to build its program, and which of the files
// hold its weights.
func (n network) part(files fs.FS) (erc.Network, error) {
	weightFiles, err := tensorfile.Checkpoint(files)
	if err != nil {
		return erc.Network{}, err
	}
	return erc.Network{File: weightsFile, Build: n.program, Checkpoint: weightFiles, Adapt: n.encoder.Weights}, nil
}
