package ngram

import (
	"context"

	"github.com/erc/erc/internal/train"
)

// A tuner chooses settings on the dev data.
type tuner struct {
	data   train.Data
	logits func() [][]float32 // of the dev data, under the current settings
	margin float64            // what a change has to gain

	bestLogits [][]float32
	bestScore  float64
}

// start scores the settings that tuning starts from.
func (t *tuner) start(ctx context.Context) error {
	_, err := t.try(ctx)
	return err
}

// try scores the current settings, and reports whether they are the best so far.
func (t *tuner) try(ctx context.Context) (bool, error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}
	logits := t.logits()
	verdict, err := t.data.Score(logits)
	if err != nil {
		return false, err
	}
	if t.bestLogits != nil && verdict.Score <= t.bestScore+t.margin {
		return false, nil
	}
	t.bestLogits = logits
	t.bestScore = verdict.Score
	return true, nil
}

// tune looks for a better value of one setting. Each direction is a list of values that lead away
// from the current one, and only the first direction that improves the score is followed.
func tune[T comparable](ctx context.Context, t *tuner, setting *T, directions ...[]T) error {
	initial := *setting
	for _, values := range directions {
		if err := climb(ctx, t, setting, values); err != nil {
			return err
		}
		if *setting != initial {
			break
		}
	}
	return nil
}

// climb moves a setting through values for as long as each improves the score.
func climb[T any](ctx context.Context, t *tuner, setting *T, values []T) error {
	for _, value := range values {
		previous := *setting
		*setting = value
		improved, err := t.try(ctx)
		if err != nil {
			return err
		}
		if !improved {
			*setting = previous
			break
		}
	}
	return nil
}

// calibrate gives m the score and the temperature of the best settings.
func (t *tuner) calibrate(m *Model) error {
	verdict, err := t.data.Judge(t.bestLogits)
	if err != nil {
		return err
	}
	m.dev = verdict
	return nil
}
