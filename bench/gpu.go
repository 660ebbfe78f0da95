//go:build libtorch

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/backend/torch"
	"github.com/erc/erc/internal/nn"
	"github.com/erc/erc/internal/tensorfile"
	"github.com/erc/erc/mplp"
)

// compareGPU needs no download and no corpus: it has random weights in BART-large's shapes,
// and random text in MELD's lengths. $ERC_DEVICE names the device, for the peers too.
func compareGPU(ctx context.Context, dir string) error {
	j := mplp.Job{Settings: mplp.Defaults(), Base: filepath.Join(dir, "bart"), Backend: torch.Backend{Device: os.Getenv("ERC_DEVICE")}, Train: babble(*steps)}
	if _, err := j.Backend.Load(ctx, &graph.Program{}, nil); err != nil {
		return err
	}
	if err := randomBART(j.Base); err != nil {
		return err
	}
	gpus, _ := torch.GPUs() // there are none in a rehearsal
	j.Settings.Epochs1, j.Settings.Epochs2, j.Settings.Glosses = 2, 2, map[string]string{}
	for label := range erc.CountLabels(j.Train) {
		j.Settings.Glosses[label] = strings.Repeat("the ", 11) + label
	}
	if fmt.Println(gpus); gpus != nil {
		j.Settings.Epochs2 = max(2, 2000 / *steps)
		j.Progress = func(p erc.Progress) {
			if p.Note != "" {
				used, _ := exec.CommandContext(ctx, "nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader").Output() // or it stays empty
				fmt.Printf("%s; GPU memory in use: %s\n", p.Note, strings.Fields(string(used)))
			}
		}
	}
	if err := compareSteps(ctx, dir, &j); err != nil {
		return err
	}
	return compareBatches(ctx, dir, j)
}

func compareBatches(ctx context.Context, dir string, j mplp.Job) error {
	theirs, err := peerOn(ctx, dir, j.Train, "mplp_peers.py", "batches", j.Base)
	if err != nil {
		return err
	}
	m, err := erc.Open(ctx, j.Out, erc.WithBackend(j.Backend))
	if err != nil {
		return err
	}
	defer m.Close()
	_, _, err1 := timeBulk(ctx, m, j.Train) // to warm up
	best, _, err2 := timeBulk(ctx, m, j.Train)
	one, _, err3 := timeLive(ctx, m, j.Train, 1)
	start := time.Now()
	for i := 0; i < len(j.Train) && err == nil; i++ {
		_, err = m.Classify(ctx, j.Train[i])
	}
	work := fmt.Sprint(len(flat(j.Train)), " utterances, batch ")
	report(work+"8", time.Since(start), "tuned PyTorch", theirs["8"])
	report(work+"1", one, "tuned PyTorch", theirs["1"])
	report(work+"at best", best, "tuned PyTorch", theirs["best"])
	return errors.Join(err, err1, err2, err3)
}

// babble returns conversations of 8 turns, in words that are one token each.
func babble(n int) []erc.Conversation {
	words, random := strings.Fields("the me you it is and for that my"), rand.New(rand.NewPCG(1, 1))
	all := make([]erc.Conversation, n)
	for i := range all {
		all[i].ID = fmt.Sprint(i)
		for turn := range 8 {
			text := make([]string, 1+int(15*random.ExpFloat64()))
			for k := range text {
				text[k] = words[random.IntN(len(words))]
			}
			all[i].Utterances = append(all[i].Utterances, erc.Utterance{Speaker: words[turn%3], Text: strings.Join(text, " "), Label: words[turn%7]})
		}
	}
	return all
}

// randomBART writes a checkpoint with the tiny BART's tokenizer.
func randomBART(dir string) error {
	const config = `{"model_type": "bart", "vocab_size": 50265, "max_position_embeddings": 1024, "d_model": 1024,
		"encoder_layers": 12, "encoder_attention_heads": 16, "encoder_ffn_dim": 4096, "activation_function": "gelu",
		"decoder_layers": 12, "decoder_attention_heads": 16, "decoder_ffn_dim": 4096,
		"dropout": 0.1, "attention_dropout": 0.1, "activation_dropout": 0.1}`
	err1 := os.CopyFS(dir, os.DirFS(filepath.Join("testdata", "tiny-bart")))
	err2 := os.WriteFile(filepath.Join(dir, "config.json"), []byte(config), 0o600)
	bart, err3 := nn.ReadBART(os.DirFS(dir))
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}
	s := nn.Root(new(graph.Builder))
	s.Entry("all", map[string]graph.Value{"states": bart.Decode(s, s.Tokens("decoder", bart.Embed), bart.Encode(s, s.Tokens("encoder", bart.Embed)))})
	program, err := s.Program()
	if err != nil {
		return err
	}
	f, err := os.Create(filepath.Join(dir, "model.safetensors"))
	if err != nil {
		return err
	}
	weights, random := graph.WeightMap{}, rand.New(rand.NewPCG(1, 2))
	for _, p := range program.Params {
		t, mean := graph.Tensor{Shape: p.Shape, Data: make([]float32, graph.Size(p.Shape))}, float32(0)
		if len(p.Shape) == 1 && strings.HasSuffix(p.Name, ".weight") { // a norm's
			mean = 1
		}
		for i := range t.Data {
			t.Data[i] = mean + 0.07*(random.Float32()-0.5)
		}
		weights[p.Name] = t
	}
	return errors.Join(tensorfile.Write(f, program.Params, weights), f.Close())
}
