//go:build libtorch

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/checkpoint"
	"github.com/erc/erc/internal/folder"
	"github.com/erc/erc/internal/nn"
	"github.com/erc/erc/internal/tensorfile"
)

// studentLayers are those of the twelve that are kept. Reaching further up than the first six
// keeps more of what the languages have in common.
var studentLayers = []int{0, 1, 2, 4, 6, 8}

const (
	studentPositions = 128 // a window of the compact model

	wordTable     = "embeddings.word_embeddings.weight"
	positionTable = "embeddings.position_embeddings.weight"
)

// cutBase writes the student's starting checkpoint to dir: some layers of a
// multilingual encoder, with the part of its vocabulary that the texts' languages need.
func cutBase(ctx context.Context, whole fs.FS, texts map[string][]erc.Conversation, dir string) error {
	encoder, err := nn.ReadEncoder(whole)
	if err != nil {
		return err
	}
	unigram, err := readUnigram(whole)
	if err != nil {
		return err
	}
	ids := choosePieces(unigram, encoder.Tokenizer, texts)
	pruned, err := unigram.only(ids)
	if err != nil {
		return err
	}
	config, err := cutConfig(whole, len(ids))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for name, content := range map[string][]byte{"tokenizer.json": pruned, "config.json": config} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			return err
		}
	}
	return cutWeights(ctx, whole, ids, dir)
}

func cutConfig(whole fs.FS, vocabulary int) ([]byte, error) {
	var config map[string]any
	if err := folder.ReadJSON(whole, "config.json", &config); err != nil {
		return nil, err
	}
	config["vocab_size"] = vocabulary
	config["num_hidden_layers"] = len(studentLayers)
	config["max_position_embeddings"] = studentPositions
	config["attention_probs_dropout_prob"] = 0
	delete(config, "_name_or_path")
	return json.MarshalIndent(config, "", "  ")
}

// cutWeights writes the parameters that the config.json in dir asks for.
func cutWeights(ctx context.Context, whole fs.FS, ids []int, dir string) error {
	cut, err := nn.ReadEncoder(os.DirFS(dir))
	if err != nil {
		return err
	}
	root := nn.Root(new(graph.Builder))
	root.Entry("encode", map[string]graph.Value{"states": cut.Encode(root, "text")})
	program, err := root.Program()
	if err != nil {
		return err
	}
	base, err := checkpoint.Open(ctx, whole)
	if err != nil {
		return err
	}
	defer base.Close()

	weights := graph.WeightsFunc(func(name string) (graph.Tensor, error) {
		t, err := cut.Weights(base).Tensor(wholeName(name))
		if err != nil {
			return t, err
		}
		switch name {
		case wordTable:
			var rows []float32
			for _, id := range ids {
				rows = append(rows, t.Row(id)...)
			}
			return graph.Matrix(rows, cut.Width), nil
		case positionTable:
			return graph.Matrix(t.Data[:studentPositions*cut.Width], cut.Width), nil
		}
		return t, nil
	})
	var file bytes.Buffer
	if err := tensorfile.Write(&file, program.Params, weights); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "model.safetensors"), file.Bytes(), 0o600)
}

// wholeName returns what a parameter of the student is called in the whole encoder.
func wholeName(name string) string {
	for i, layer := range studentLayers {
		if rest, ok := strings.CutPrefix(name, fmt.Sprintf("encoder.layer.%d.", i)); ok {
			return fmt.Sprintf("encoder.layer.%d.%s", layer, rest)
		}
	}
	return name
}
