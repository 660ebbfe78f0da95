package compact

import (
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

func (n network) reader() turns.Reader[turn] {
	return turns.Reader[turn]{Remembered: n.History, Read: n.read}
}

// read normalises and tokenises an utterance, and cuts it into windows that fit the encoder.
func (n network) read(u erc.Utterance) *turn {
	ids := n.encoder.Tokenizer.Words(n.Normalisation.Text(u.Text))
	size := min(n.WindowTokens, n.encoder.Longest())
	return &turn{speaker: u.Speaker, text: u.Text, windows: turns.Windows(ids, size, n.Windows)}
}

// tokens returns how many tokens the encoder reads for a target, special ones included.
func tokens(t *target) int {
	const special = 2 // around each window
	count := 0
	for _, window := range t.Turn.windows {
		count += len(window) + special
	}
	return count
}

// inputs returns what the network needs to classify a batch.
func (n network) inputs(batch []*target) graph.Inputs {
	var sequences [][]int32
	var utterances graph.Segments
	for _, t := range batch {
		sequences = append(sequences, t.Turn.windows...)
		utterances = utterances.Append(tokens(t))
	}
	in := graph.Inputs{"utterances": utterances}
	n.encoder.Feed(in, "encoder", sequences)
	n.feedHistory(in, batch)
	return in
}

// feedHistory adds the history module's inputs to in. Each earlier turn of each target is given as
// a row in a table of memories. The table starts with this batch's own turns, whose memories the
// network has yet to compute, and goes on with those of past batches, fed in as "remembered".
func (n network) feedHistory(in graph.Inputs, batch []*target) {
	var rows, targets, places graph.Indices // an entry for each earlier turn of each target
	var remembered []float32
	var earlier nn.Earlier
	rowOf := make(map[*turn]int, len(batch))
	nextRow := len(batch)
	for i, t := range batch {
		rowOf[t.Turn] = i
		sameSpeaker := func(j int) bool { return t.Earlier[j].speaker == t.Turn.speaker }
		earlier.Add(len(t.Earlier), sameSpeaker)
		for j, e := range t.Earlier {
			if _, ok := rowOf[e]; !ok {
				rowOf[e] = nextRow
				nextRow++
				remembered = append(remembered, e.memory...)
			}
			rows = append(rows, int32(rowOf[e]))
			targets = append(targets, int32(i))
			places = append(places, n.place(len(t.Earlier)-j, sameSpeaker(j)))
		}
	}
	in["remembered"] = graph.Matrix(remembered, n.memoryWidth())
	in["history.rows"] = rows
	in["history.targets"] = targets
	in["history.places"] = places
	earlier.Feed(in)
}

// place returns the row of the learnt bias for a turn that is some distance back.
func (n network) place(distance int, sameSpeaker bool) int32 {
	row := min(distance, n.Distances) - 1
	if sameSpeaker {
		row += n.Distances
	}
	return int32(row)
}
