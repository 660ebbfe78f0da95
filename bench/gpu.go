//go:build libtorch

package main

import (
	"context"
	"fmt"
	"io"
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
	job := mplp.Job{
		Settings: mplp.Defaults(),
		Base:     filepath.Join(dir, "bart"),
		Backend:  torch.Backend{Device: os.Getenv("ERC_DEVICE")},
		Train:    randomConversations(*stepsFlag),
	}
	// An empty program finds a missing device before the weights are written.
	if _, err := job.Backend.Load(ctx, &graph.Program{}, nil); err != nil {
		return err
	}
	if err := writeRandomBART(job.Base); err != nil {
		return err
	}
	job.Settings.Epochs1 = 2
	job.Settings.Epochs2 = 2
	job.Settings.Glosses = map[string]string{}
	for label := range erc.CountLabels(job.Train) {
		job.Settings.Glosses[label] = strings.Repeat("the ", 11) + label
	}

	gpus, _ := torch.GPUs() // there are none when ERC_DEVICE is cpu
	fmt.Println(gpus)
	if gpus != nil {
		const stepsToShowALeak = 2000
		job.Settings.Epochs2 = max(2, stepsToShowALeak / *stepsFlag)
		job.Progress = func(p erc.Progress) {
			if p.Note != "" {
				fmt.Printf("%s; GPU memory in use: %s\n", p.Note, gpuMemory(ctx))
			}
		}
	}
	if err := compareSteps(ctx, dir, &job); err != nil {
		return err
	}
	return compareBatches(ctx, dir, job)
}

func gpuMemory(ctx context.Context) string {
	used, err := exec.CommandContext(ctx, "nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader").Output()
	if err != nil {
		return "unknown"
	}
	return strings.Join(strings.Fields(string(used)), " ")
}

// compareBatches times the model that a job trained, on that job's own conversations.
func compareBatches(ctx context.Context, dir string, job mplp.Job) error {
	theirs, err := runPeerOn(ctx, dir, job.Train, "mplp_peers.py", "batches", job.Base)
	if err != nil {
		return err
	}
	m, err := erc.Open(ctx, job.Out, erc.WithBackend(job.Backend))
	if err != nil {
		return err
	}
	defer m.Close()
	if _, err := timeBulk(ctx, m, job.Train); err != nil { // warms up
		return err
	}
	bulk, err := timeBulk(ctx, m, job.Train)
	if err != nil {
		return err
	}
	live, err := timeLive(ctx, m, job.Train, 1)
	if err != nil {
		return err
	}
	start := time.Now()
	for _, c := range job.Train { // each has 8 turns
		if _, err := m.Classify(ctx, c); err != nil {
			return err
		}
	}
	byConversation := time.Since(start)

	work := fmt.Sprintf("%d utterances, batch ", len(utterancesOf(job.Train)))
	report(work+"8", byConversation, "tuned PyTorch", theirs["8"])
	report(work+"1", live.took, "tuned PyTorch", theirs["1"])
	report(work+"at best", bulk.took, "tuned PyTorch", theirs["best"])
	return nil
}

// randomConversations returns conversations of 8 turns, in words that are one token each.
func randomConversations(count int) []erc.Conversation {
	words := strings.Fields("the me you it is and for that my")
	speakers := words[:3]
	labels := words[:7]
	random := rand.New(rand.NewPCG(1, 1))
	all := make([]erc.Conversation, count)
	for i := range all {
		all[i].ID = fmt.Sprint(i)
		for turn := range 8 {
			text := make([]string, 1+int(15*random.ExpFloat64()))
			for k := range text {
				text[k] = words[random.IntN(len(words))]
			}
			all[i].Utterances = append(all[i].Utterances, erc.Utterance{
				Speaker: speakers[turn%len(speakers)],
				Text:    strings.Join(text, " "),
				Label:   labels[turn%len(labels)],
			})
		}
	}
	return all
}

// writeRandomBART writes a checkpoint with the tiny BART's tokenizer.
func writeRandomBART(dir string) error {
	const config = `{"model_type": "bart", "vocab_size": 50265, "max_position_embeddings": 1024, "d_model": 1024,
		"encoder_layers": 12, "encoder_attention_heads": 16, "encoder_ffn_dim": 4096, "activation_function": "gelu",
		"decoder_layers": 12, "decoder_attention_heads": 16, "decoder_ffn_dim": 4096,
		"dropout": 0.1, "attention_dropout": 0.1, "activation_dropout": 0.1}`
	if err := os.CopyFS(dir, os.DirFS(filepath.Join("testdata", "tiny-bart"))); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "config.json"), []byte(config), 0o600); err != nil {
		return err
	}
	bart, err := nn.ReadBART(os.DirFS(dir))
	if err != nil {
		return err
	}

	// The program is built only to list BART's parameters.
	s := nn.Root(new(graph.Builder))
	decoderTokens := s.Tokens("decoder", bart.Embed)
	encoded := bart.Encode(s, s.Tokens("encoder", bart.Embed))
	s.Entry("all", map[string]graph.Value{"states": bart.Decode(s, decoderTokens, encoded)})
	program, err := s.Program()
	if err != nil {
		return err
	}
	return writeFile(filepath.Join(dir, "model.safetensors"), func(w io.Writer) error {
		return tensorfile.Write(w, program.Params, randomWeights(program.Params))
	})
}

func randomWeights(params []graph.Param) graph.WeightMap {
	random := rand.New(rand.NewPCG(1, 2))
	weights := graph.WeightMap{}
	for _, p := range params {
		var mean float32
		isNormScale := len(p.Shape) == 1 && strings.HasSuffix(p.Name, ".weight")
		if isNormScale {
			mean = 1
		}
		values := make([]float32, graph.Size(p.Shape))
		for i := range values {
			values[i] = mean + 0.07*(random.Float32()-0.5)
		}
		weights[p.Name] = graph.Tensor{Shape: p.Shape, Data: values}
	}
	return weights
}
