package compact

import (
	"io/fs"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/nn"
	"github.com/erc/erc/internal/turns"
)

// A turn is an utterance as later turns remember it.
type turn struct {
	speaker, text string
	windows       [][]int32
	memory        []float32 // set once the network has read it
}

type target = turns.Target[turn]

// newNetwork reads the encoder's configuration from a checkpoint or a model folder.
func newNetwork(files fs.FS, s Settings, labels int) (network, error) {
	bert, err := nn.ReadEncoder(files)
	return network{s, bert, labels}, err
}

func (n network) reader() turns.Reader[turn] {
	return turns.Reader[turn]{Remembered: n.History, Read: func(u erc.Utterance) *turn {
		ids := n.bert.Tokenizer.Words(spell(u.Text))
		return &turn{speaker: u.Speaker, text: u.Text, windows: windows(ids, min(windowTokens, n.bert.Longest()))}
	}}
}

// tokens counts what the encoder reads of a target.
func tokens(t *target) (n int) {
	for _, w := range t.Turn.windows {
		n += len(w) + 2
	}
	return n
}

// inputs takes an earlier turn's memory from this batch if the turn is in it.
func (n network) inputs(batch []*target) graph.Inputs {
	var sequences [][]int32
	var utterances graph.Segments
	var rows, targets, where graph.Indices
	var remembered []float32
	var earlier nn.Earlier
	rowOf := make(map[*turn]int, len(batch))
	for i, t := range batch {
		sequences, utterances, rowOf[t.Turn] = append(sequences, t.Turn.windows...), utterances.Append(tokens(t)), i
		same := func(j int) bool { return t.Earlier[j].speaker == t.Turn.speaker }
		earlier.Add(len(t.Earlier), same)
		for j, e := range t.Earlier {
			if _, ok := rowOf[e]; !ok {
				rowOf[e], remembered = len(batch)+len(remembered)/n.memoryWidth(), append(remembered, e.memory...)
			}
			place := min(len(t.Earlier)-j, places) - 1
			if same(j) {
				place += places
			}
			rows, targets, where = append(rows, int32(rowOf[e])), append(targets, int32(i)), append(where, int32(place))
		}
	}
	in := graph.Inputs{
		"utterances": utterances, "remembered": graph.Matrix(remembered, n.memoryWidth()),
		"history.rows": rows, "history.targets": targets, "history.places": where,
	}
	n.bert.Feed(in, "encoder", sequences)
	earlier.Feed(in)
	return in
}
