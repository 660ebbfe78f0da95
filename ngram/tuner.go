package ngram

import (
	"cmp"
	"context"

	"github.com/erc/erc/internal/train"
)

// A tuner keeps the best dev logits that it has seen.
type tuner struct {
	ctx    context.Context
	data   train.Data
	logits func() [][]float32 // under the settings of the moment
	margin float64            // what a change has to gain

	best  [][]float32
	score float64
	err   error
}

// improved tries the settings of the moment.
func (t *tuner) improved() bool {
	if t.err = cmp.Or(t.err, t.ctx.Err()); t.err != nil {
		return false
	}
	logits := t.logits()
	var verdict train.Verdict
	if verdict, t.err = t.data.Score(logits); t.best != nil && verdict.Score <= t.score+t.margin {
		return false
	}
	t.best, t.score = logits, verdict.Score
	return true
}

// climb moves a setting through values for as long as that helps, and reports whether it did.
func climb[T any](t *tuner, setting *T, values ...T) (moved bool) {
	if t.best == nil {
		t.improved()
	}
	for _, value := range values {
		kept := *setting
		if *setting = value; !t.improved() {
			*setting = kept
			break
		}
		moved = true
	}
	return moved
}

// finish calibrates m for the best settings.
func (t *tuner) finish(m *Model) error {
	if t.best == nil {
		t.improved()
	}
	if t.err == nil {
		m.dev, t.err = t.data.Judge(t.best)
	}
	return t.err
}
