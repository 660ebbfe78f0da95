package mplp

import (
	"fmt"
	"io/fs"
	"slices"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/nn"
	"github.com/erc/erc/internal/tokenizer"
	"github.com/erc/erc/internal/turns"
	"github.com/erc/erc/prompt"
)

// A turn is an utterance as later turns remember it.
type turn struct {
	erc.Utterance // without its label
	tokens        prompt.Turn
	feature       []float32 // set once stage 1 has read it
}

// An example is a turn to classify, with all that the two stages read.
type example struct {
	*turn
	earlier []*turn // oldest first, and no more than are remembered
	hits    []hit
	class   int     // in training, or -1 for an unlabelled turn
	weight  float32 // in the loss
	gloss   []int32 // to paraphrase, in stage 2's training
}

// A layout turns examples into a network's inputs, for training and inference alike.
type layout struct {
	network
	template *prompt.Template
}

// newLayout reads BART's configuration and tokenizer from a checkpoint or a model folder.
func newLayout(files fs.FS, s Settings, labels int) (*layout, error) {
	bart, err := nn.ReadBART(files)
	if err != nil {
		return nil, err
	}
	bpe, err := tokenizer.Load(files)
	if err != nil {
		return nil, err
	}
	if err := bpe.Fit(bart.Vocabulary); err != nil {
		return nil, err
	}
	template, err := prompt.New(bpe, bpe.Start, bpe.End, s.MaxTokens)
	if err != nil {
		return nil, err
	}
	longest, _ := template.Longest()
	if longest > bart.Positions {
		return nil, fmt.Errorf("this BART has %d positions: lower max-tokens to %d", bart.Positions, s.MaxTokens+bart.Positions-longest)
	}
	return &layout{network: network{Settings: s, bart: bart, labels: labels}, template: template}, nil
}

func (l *layout) reader() turns.Reader[turn] {
	read := func(u erc.Utterance) *turn { return &turn{Utterance: u, tokens: l.template.Turn(u.Speaker, u.Text)} }
	return turns.Reader[turn]{Read: read, Remembered: l.remembered()}
}

// context returns the token ids of an example's turn with the few turns before it.
func (l *layout) context(e *example) []int32 {
	var earlier []prompt.Turn
	for _, t := range turns.Last(e.earlier, l.Context) {
		earlier = append(earlier, t.tokens)
	}
	return l.template.Context(earlier, e.tokens)
}

func (l *layout) stage1Inputs(batch []*example) graph.Inputs {
	in := graph.Inputs{}
	l.feedEncoder(in, batch, 0)
	l.feedDecoder(in, batch)
	return in
}

func (l *layout) stage2Inputs(batch []*example) graph.Inputs {
	in := graph.Inputs{}
	l.feedEncoder(in, batch, l.prompts())
	l.feedDecoder(in, batch)
	l.feedHistory(in, batch)
	l.feedExperience(in, batch)
	return in
}

// feedEncoder adds the encoder's inputs to in. Each example's tokens have a blank for each of its
// prompt vectors, and "encoder.rows" tells the network which vector fills which blank.
func (l *layout) feedEncoder(in graph.Inputs, batch []*example, prompts int) {
	encoder := nn.Packer{FirstPosition: nn.FirstPosition}
	blanks := make([]int, prompts*len(batch)) // in the order of the prompt vectors
	for i, e := range batch {
		ids, places := l.template.Prompted(e.tokens, prompts, l.context(e))
		start := encoder.Add(ids)
		for p, place := range places {
			blanks[p*len(batch)+i] = start + place
		}
	}
	// The vectors follow the token embeddings, and each blank takes its own.
	rows := make(graph.Indices, len(encoder.IDs))
	for i := range rows {
		rows[i] = int32(i)
	}
	for vector, blank := range blanks {
		rows[blank] = int32(len(rows) + vector)
	}
	encoder.Feed(in, "encoder")
	in["encoder.rows"] = rows
}

// feedDecoder adds the decoder's inputs to in: "speaker feels" for each example, followed by its
// gloss if it has one. It also adds the losses' targets, which inference ignores.
func (l *layout) feedDecoder(in graph.Inputs, batch []*example) {
	decoder := nn.Packer{FirstPosition: nn.FirstPosition}
	var feels, classes, glossRows, glossIDs graph.Indices
	for _, e := range batch {
		prefix := l.template.Feels(e.tokens)
		// Each state predicts the next token, so the gloss's last is never read.
		glossRead := e.gloss[:max(0, len(e.gloss)-1)]
		start := decoder.Add(slices.Concat(prefix, glossRead))
		row := int32(start + len(prefix) - 1) // of the prefix's last token
		feels = append(feels, row)
		classes = append(classes, int32(e.class))
		for i, id := range e.gloss {
			glossRows = append(glossRows, row+int32(i))
			glossIDs = append(glossIDs, id)
		}
	}
	decoder.Feed(in, "decoder")
	in["feels"] = feels
	in["classes"] = classes
	in["gloss.rows"] = glossRows
	in["gloss.ids"] = glossIDs
}

// withLossWeights adds to in the loss weights of part, which is one piece of the batch whole. They
// are scaled so that the pieces' losses add up to the whole batch's mean loss.
func withLossWeights(in graph.Inputs, part, whole []*example) graph.Inputs {
	tokens := 0
	for _, e := range whole {
		tokens += len(e.gloss)
	}
	var classes, glosses []float32
	for _, e := range part {
		classes = append(classes, e.weight/float32(len(whole)))
		glosses = append(glosses, slices.Repeat([]float32{1 / float32(tokens)}, len(e.gloss))...)
	}
	in["classes.weights"] = graph.Matrix(classes, 1)
	in["gloss.weights"] = graph.Matrix(glosses, 1)
	return in
}

// feedHistory adds the history prompt's inputs to in: the features of each example's earlier turns,
// and which of those turns have the same speaker as the example.
func (l *layout) feedHistory(in graph.Inputs, batch []*example) {
	var features []float32
	var earlier nn.Earlier
	for _, e := range batch {
		history := l.historyOf(e)
		for _, t := range history {
			features = append(features, t.feature...)
		}
		earlier.Add(len(history), func(i int) bool { return history[i].Speaker == e.Speaker })
	}
	in["history"] = graph.Matrix(features, l.bart.Width)
	earlier.Feed(in)
}

func (l *layout) historyOf(e *example) []*turn {
	if !l.usesHistory() {
		return nil
	}
	return turns.Last(e.earlier, l.History)
}

// feedExperience adds to in each example's own feature, the features of its hits, and which example
// each hit belongs to.
func (l *layout) feedExperience(in graph.Inputs, batch []*example) {
	var targets, features []float32
	var owners graph.Indices
	var segments graph.Segments
	for i, e := range batch {
		for _, h := range e.hits {
			features = append(features, h.feature...)
			owners = append(owners, int32(i))
		}
		targets = append(targets, e.feature...)
		segments = segments.Append(len(e.hits))
	}
	in["target"] = graph.Matrix(targets, l.bart.Width)
	in["experience"] = graph.Matrix(features, l.bart.Width)
	in["experience.targets"] = owners
	in["experience.segments"] = segments
}
