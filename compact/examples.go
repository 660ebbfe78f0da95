package compact

import (
	"context"
	"math"

	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/train"
)

// An example is a turn and what to learn from it.
type example struct {
	*target
	want   []float32 // a probability for each label
	weight float32   // 0 for a turn that is only context
}

// examples are the training data, cut into runs of consecutive turns. A step takes a run
// whole, so that the gradient reaches the encoder through the history too.
type examples struct {
	network  network
	runs     [][]example
	weighted int // how many examples have a weight
}

// newExamples turns the training data into runs of examples. teacher has a teacher's probabilities
// for every training turn, or is nil. A labelled turn's target is its label, mixed in place into
// those probabilities. An unlabelled turn learns from the teacher alone, or else is only context.
func newExamples(ctx context.Context, n network, data train.Data, teacher [][]float32) (*examples, error) {
	e := &examples{network: n}
	classWeights := data.ClassWeights()
	turn := 0
	for _, c := range data.Train {
		conversation := make([]example, len(c.Utterances))
		for i, t := range n.reader().Targets(c) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			x := example{target: t, want: make([]float32, n.labels)}
			teacherShare := float32(0)
			if teacher != nil {
				x.want = teacher[turn]
				x.weight = 1
				teacherShare = float32(n.TeacherShare)
			}
			if class := data.Class(c.Utterances[i].Label); class >= 0 {
				mixIn(x.want, class, teacherShare)
				x.weight = classWeights[class]
			}
			conversation[i] = x
			turn++
		}
		e.cut(conversation)
	}
	return e, nil
}

// mixIn scales the probabilities by kept, in place, and gives the remaining 1 - kept to class.
func mixIn(probabilities []float32, class int, kept float32) {
	for i := range probabilities {
		probabilities[i] *= kept
	}
	probabilities[class] = probabilities[class] + 1 - kept
}

// cut splits a conversation into runs, and adds them to e. A run is a stretch of turns that begins
// and ends with a weighted example, preceded by the turns that its first example remembers, which
// have no weight there.
func (e *examples) cut(conversation []example) {
	longest := max(e.network.BatchSize, 2*e.network.History)
	for start := 0; start < len(conversation); {
		if conversation[start].weight == 0 {
			start++
			continue
		}
		end := min(start+longest, len(conversation))
		for conversation[end-1].weight == 0 {
			end--
		}
		var run []example
		firstRemembered := start - len(conversation[start].Earlier)
		for _, x := range conversation[firstRemembered:start] {
			run = append(run, example{target: &target{Turn: x.Turn}, want: x.want})
		}
		for _, x := range conversation[start:end] {
			run = append(run, x)
			if x.weight > 0 {
				e.weighted++
			}
		}
		e.runs = append(e.runs, run)
		start = end
	}
}

// runsInBatch returns how many runs hold BatchSize weighted examples, on average.
func (e *examples) runsInBatch() int {
	runs := float64(e.network.BatchSize*len(e.runs)) / float64(e.weighted)
	return max(1, int(math.Round(runs)))
}

// defaultEpochs returns how many epochs make about 150 steps, but from 3 to 15. A small corpus thus
// gets more, since new labels need some steps to be learnt.
func (e *examples) defaultEpochs() int {
	const fewest, most, steps = 3, 15, 150
	return max(fewest, min(most, steps*e.runsInBatch()/len(e.runs)))
}

// inputs returns the network's inputs, targets and loss weights for the runs with these indices.
func (e *examples) inputs(runs, _ []int) graph.Inputs {
	var batch []*target
	var want, weights []float32
	for _, run := range runs {
		for _, x := range e.runs[run] {
			batch = append(batch, x.target)
			want = append(want, x.want...)
			weights = append(weights, x.weight/float32(e.network.BatchSize))
		}
	}
	in := e.network.inputs(batch)
	in["targets"] = graph.Matrix(want, e.network.labels)
	in["targets.weights"] = graph.Matrix(weights, 1)
	return in
}
