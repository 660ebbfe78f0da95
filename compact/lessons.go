package compact

import (
	"context"
	"fmt"
	"hash/fnv"
	"math"
	"slices"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/tensorfile"
	"github.com/erc/erc/internal/train"
)

// A lesson is a turn and what to learn from it.
type lesson struct {
	*target
	want   []float32 // a probability for each label
	weight float32   // 0 for a turn that is only context
}

// lessons are the training data, cut into pieces that a step takes whole, so that the
// gradient reaches the encoder through the history too.
type lessons struct {
	network network
	pieces  [][]lesson
	taught  int    // lessons that have a weight
	teacher string // a digest of it or of its answers, if there is one
}

func newLessons(ctx context.Context, n network, data train.Data, teacher erc.Classifier, report func(erc.Progress)) (*lessons, error) {
	l := &lessons{network: n}
	answers, err := l.ask(ctx, teacher, data, report)
	if err != nil {
		return nil, err
	}
	weights := data.ClassWeights()
	for _, c := range data.Train {
		all := make([]lesson, len(c.Utterances))
		for i, t := range n.reader().Targets(c) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			all[i] = lesson{target: t, want: make([]float32, n.labels)}
			share := float32(0)
			if teacher != nil {
				all[i].want, all[i].weight, answers, share = answers[0], 1, answers[1:], float32(n.TeacherShare)
			}
			if class := data.Class(c.Utterances[i].Label); class >= 0 {
				for j := range all[i].want {
					all[i].want[j] *= share
				}
				all[i].want[class], all[i].weight = all[i].want[class]+1-share, weights[class]
			}
		}
		l.cut(all)
	}
	return l, nil
}

// ask returns a teacher's probabilities for every training turn.
func (l *lessons) ask(ctx context.Context, teacher erc.Classifier, data train.Data, report func(erc.Progress)) (answers [][]float32, _ error) {
	if teacher == nil {
		return nil, nil
	}
	if labels := slices.Sorted(slices.Values(teacher.Labels())); !slices.Equal(labels, data.Labels) {
		return nil, fmt.Errorf("the teacher has the labels %q and the training data %q: they must be the same", labels, data.Labels)
	}
	digest, progress := fnv.New64a(), erc.Progress{Task: "teacher", Total: len(data.Train)}
	for result, err := range erc.ClassifyEach(ctx, teacher, slices.Values(data.Train)) {
		if err != nil {
			return nil, fmt.Errorf("the teacher: %w", err)
		}
		for _, p := range result.Predictions {
			row := make([]float32, len(data.Labels))
			for _, s := range p.Scores {
				if class := data.Class(s.Label); class >= 0 {
					row[class] = float32(s.Probability)
				}
			}
			answers = append(answers, row)
			digest.Write(tensorfile.Bytes(row))
		}
		progress.Done++
		report(progress)
	}
	l.teacher = fmt.Sprintf("%x", digest.Sum64())
	if folder, ok := teacher.(*erc.Model); ok { // whose answers differ a little between devices
		l.teacher = folder.Digest()
	}
	return answers, nil
}

// cut adds the pieces of one conversation. Each starts with the context of its first lesson.
func (l *lessons) cut(all []lesson) {
	span := max(l.network.BatchSize, 2*l.network.History)
	for start := 0; start < len(all); start++ {
		if all[start].weight == 0 {
			continue
		}
		end := min(start+span, len(all))
		for all[end-1].weight == 0 {
			end--
		}
		var piece []lesson
		for _, context := range all[start-len(all[start].Earlier) : start] {
			piece = append(piece, lesson{target: &target{Turn: context.Turn}, want: context.want})
		}
		for _, e := range all[start:end] {
			if piece = append(piece, e); e.weight > 0 {
				l.taught++
			}
		}
		l.pieces, start = append(l.pieces, piece), end-1
	}
}

func (l *lessons) piecesInBatch() int {
	return max(1, int(math.Round(float64(l.network.BatchSize*len(l.pieces))/float64(l.taught))))
}

// epochs returns enough for new labels to be learnt.
func (l *lessons) epochs() int {
	const steps = 150
	return max(3, min(15, steps*l.piecesInBatch()/len(l.pieces)))
}

func (l *lessons) inputs(pieces, _ []int) graph.Inputs {
	var batch []*target
	var want, weights []float32
	for _, piece := range pieces {
		for _, e := range l.pieces[piece] {
			batch, want, weights = append(batch, e.target), append(want, e.want...), append(weights, e.weight/float32(l.network.BatchSize))
		}
	}
	in := l.network.inputs(batch)
	in["targets"], in["targets.weights"] = graph.Matrix(want, l.network.labels), graph.Matrix(weights, 1)
	return in
}
