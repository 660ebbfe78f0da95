package compact

import (
	"context"
	"fmt"
	"hash/fnv"
	"slices"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/tensorfile"
	"github.com/erc/erc/internal/train"
)

// teacherAnswers are a teacher's probabilities for the training data. They are empty if
// there is no teacher.
type teacherAnswers struct {
	probabilities [][]float32 // for each turn, in order
	digest        string      // changes with the teacher, so that a run cannot resume with another
}

// askTeacher returns the teacher's probabilities for every training turn, or no answers if teacher
// is nil. The teacher must have exactly the labels of the training data.
func askTeacher(ctx context.Context, teacher erc.Classifier, data train.Data, report func(erc.Progress)) (teacherAnswers, error) {
	var answers teacherAnswers
	if teacher == nil {
		return answers, nil
	}
	labels := slices.Sorted(slices.Values(teacher.Labels()))
	if !slices.Equal(labels, data.Labels) {
		return answers, fmt.Errorf("the teacher has the labels %q and the training data %q: they must be the same", labels, data.Labels)
	}
	digest := fnv.New64a()
	progress := erc.Progress{Task: "teacher", Total: len(data.Train)}
	for result, err := range erc.ClassifyEach(ctx, teacher, slices.Values(data.Train)) {
		if err != nil {
			return answers, fmt.Errorf("the teacher: %w", err)
		}
		for _, p := range result.Predictions {
			row := byClass(p, data)
			answers.probabilities = append(answers.probabilities, row)
			digest.Write(tensorfile.Bytes(row))
		}
		progress.Done++
		report(progress)
	}
	answers.digest = fmt.Sprintf("%x", digest.Sum64())
	// A model's answers differ a little between devices, and a run may resume on another.
	if model, ok := teacher.(*erc.Model); ok {
		answers.digest = model.Digest()
	}
	return answers, nil
}

// byClass returns a prediction's probabilities in the order of the data's labels.
func byClass(p erc.Prediction, data train.Data) []float32 {
	row := make([]float32, len(data.Labels))
	for _, s := range p.Scores {
		if class := data.Class(s.Label); class >= 0 {
			row[class] = float32(s.Probability)
		}
	}
	return row
}
