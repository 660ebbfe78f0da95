package mplp

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/nn"
	"github.com/erc/erc/internal/tokenizer"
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
	if bpe.Size > bart.Vocabulary {
		return nil, fmt.Errorf("the tokenizer has %d tokens and the model %d: use the model's own tokenizer", bpe.Size, bart.Vocabulary)
	}
	template, err := prompt.New(bpe, bpe.Start, bpe.End, s.MaxTokens)
	if err != nil {
		return nil, err
	}
	if longest, _ := template.Longest(); longest > bart.Positions {
		return nil, fmt.Errorf("this BART has %d positions: lower max-tokens to %d", bart.Positions, s.MaxTokens+bart.Positions-longest)
	}
	return &layout{network{s, bart, labels}, template}, nil
}

// example returns u as the turn that follows earlier.
func (l *layout) example(earlier []*turn, u erc.Utterance) *example {
	u.Speaker, u.Label = strings.TrimSpace(u.Speaker), ""
	return &example{turn: &turn{Utterance: u, tokens: l.template.Turn(u.Speaker, u.Text)}, earlier: earlier}
}

// after returns the earlier turns of the example that follows e.
func (l *layout) after(e *example) []*turn {
	return last(append(slices.Clip(e.earlier), e.turn), l.remembered())
}

func last[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }

func (l *layout) context(e *example) []int32 {
	var earlier []prompt.Turn
	for _, t := range last(e.earlier, l.Context) {
		earlier = append(earlier, t.tokens)
	}
	return l.template.Context(earlier, e.tokens)
}

// A packer collects token sequences.
type packer struct {
	ids, positions graph.Indices
	segments       graph.Segments
}

// add appends a sequence and returns its first row.
func (p *packer) add(ids []int32) int {
	for i := range ids {
		p.positions = append(p.positions, int32(nn.FirstPosition+i))
	}
	p.ids, p.segments = append(p.ids, ids...), p.segments.Append(len(ids))
	return len(p.ids) - len(ids)
}

func (p *packer) feed(in graph.Inputs, name string) {
	in[name+".ids"], in[name+".positions"], in[name+".segments"] = p.ids, p.positions, p.segments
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

func (l *layout) feedEncoder(in graph.Inputs, batch []*example, prompts int) {
	var encoder packer
	blanks := make([]int, prompts*len(batch)) // in the order of the prompt vectors
	for i, e := range batch {
		ids, places := l.template.Prompted(e.tokens, prompts, l.context(e))
		start := encoder.add(ids)
		for p, place := range places {
			blanks[p*len(batch)+i] = start + place
		}
	}
	// The vectors follow the token embeddings, and each blank takes its own.
	rows := make(graph.Indices, len(encoder.ids))
	for i := range rows {
		rows[i] = int32(i)
	}
	for vector, blank := range blanks {
		rows[blank] = int32(len(rows) + vector)
	}
	encoder.feed(in, "encoder")
	in["encoder.rows"] = rows
}

// feedDecoder also feeds what the losses need, which inference ignores.
func (l *layout) feedDecoder(in graph.Inputs, batch []*example) {
	var decoder packer
	var feels, classes, glossRows, glossIDs graph.Indices
	var weights []float32
	for _, e := range batch {
		prefix := l.template.Feels(e.tokens)
		// Each state predicts the next token, so the gloss's last is never read.
		row := int32(decoder.add(slices.Concat(prefix, e.gloss[:max(0, len(e.gloss)-1)])) + len(prefix) - 1)
		feels, classes = append(feels, row), append(classes, int32(e.class))
		weights = append(weights, e.weight/float32(len(batch)))
		for i, id := range e.gloss {
			glossRows, glossIDs = append(glossRows, row+int32(i)), append(glossIDs, id)
		}
	}
	decoder.feed(in, "decoder")
	in["feels"], in["classes"], in["classes.weights"] = feels, classes, graph.Matrix(weights, 1)
	in["gloss.rows"], in["gloss.ids"] = glossRows, glossIDs
	in["gloss.weights"] = graph.Matrix(slices.Repeat([]float32{1 / float32(len(glossIDs))}, len(glossIDs)), 1)
}

func (l *layout) feedHistory(in graph.Inputs, batch []*example) {
	var features, same, other []float32
	var segments graph.Segments
	for _, e := range batch {
		turns := l.historyOf(e)
		for _, t := range turns {
			isSame := float32(0)
			if t.Speaker == e.Speaker {
				isSame = 1
			}
			features, same, other = append(features, t.feature...), append(same, isSame), append(other, 1-isSame)
		}
		segments = segments.Append(len(turns))
	}
	in["history"], in["history.segments"] = graph.Matrix(features, l.bart.Width), segments
	in["history.same"], in["history.other"] = graph.Matrix(same, 1), graph.Matrix(other, 1)
}

func (l *layout) historyOf(e *example) []*turn {
	if !l.usesHistory() {
		return nil
	}
	return last(e.earlier, l.History)
}

func (l *layout) feedExperience(in graph.Inputs, batch []*example) {
	var targets, features []float32
	var owners graph.Indices
	var segments graph.Segments
	for i, e := range batch {
		for _, h := range e.hits {
			features, owners = append(features, h.feature...), append(owners, int32(i))
		}
		targets, segments = append(targets, e.feature...), segments.Append(len(e.hits))
	}
	in["target"], in["experience"] = graph.Matrix(targets, l.bart.Width), graph.Matrix(features, l.bart.Width)
	in["experience.targets"], in["experience.segments"] = owners, segments
}
