package workspace

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
	"github.com/erc/erc/cmd/erc/internal/project"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/internal/fixture"
	"github.com/erc/erc/metrics"
)

// BenchmarkReplay has Switchboard's gold tags stand for a person's answers, 100 at a time, and
// prints the accuracy on conversations that are not in the project. The queue's rule is chosen
// on "dev", which is every tenth training conversation; "test" is the corpus's val and test sets.
func BenchmarkReplay(b *testing.B) {
	splits := map[dataset.Split][]erc.Conversation{}
	for _, split := range []dataset.Split{dataset.Train, dataset.Dev, dataset.Test} {
		var err error
		splits[split], err = dataset.Read(fixture.Corpus(b, "swda"), dataset.Options{Split: split})
		require.NoError(b, err)
	}
	var pool, dev []erc.Conversation
	for ten := range slices.Chunk(splits[dataset.Train], 10) {
		pool, dev = append(pool, ten[:len(ten)-1]...), append(dev, ten[len(ten)-1])
	}
	for _, method := range []string{"linear", "weighted-lengths"} {
		for _, order := range []string{"file", "queue"} {
			b.Run("dev/"+method+"/"+order, func(b *testing.B) { replay(b, method, order == "queue", pool, dev) })
			b.Run("test/"+method+"/"+order, func(b *testing.B) {
				replay(b, method, order == "queue", splits[dataset.Train], slices.Concat(splits[dataset.Dev], splits[dataset.Test]))
			})
		}
	}
}

func replay(b *testing.B, method string, queued bool, pool, test []erc.Conversation) {
	w := open(b, filepath.Join(b.TempDir(), "p"))
	_, err := w.Import(project.File{Name: "swda", Conversations: pool})
	require.NoError(b, errors.Join(err, w.Use(method)))
	var gold []project.Mark
	set := func(turns []int, to func(turn int) project.Mark) error {
		var changes []change
		for _, turn := range turns {
			changes = append(changes, change{ID: w.state.IDs[turn], From: w.state.Marks[turn], To: to(turn)})
		}
		w.needsTraining = true
		return w.project.Mark(changes...)
	}
	require.NoError(b, w.withProject(func() error {
		gold = w.state.Marks
		return set(w.matches(filter{}), func(int) project.Mark { return project.Mark{} })
	}))

	for tags := 100; tags <= 5000; tags += 100 {
		if queued {
			settle(b, w)
		}
		require.NoError(b, w.withProject(func() error {
			next := w.coming(viewRequest{Queue: queued}, w.matches(filter{State: untagged}), -1, 100)
			return set(next, func(turn int) project.Mark { return gold[turn] })
		}))
		if tags%500 == 0 {
			settle(b, w)
			e, err := metrics.Evaluate(b.Context(), w.learner, test, metrics.Options{})
			require.NoError(b, err)
			fmt.Printf("%d: %.1f  ", tags, 100*e.Accuracy)
		}
	}
	for _, least := range []float32{0.7, 0.9} {
		o, err := w.makeOffer(b.Context(), threshold{least})
		require.NoError(b, err)
		wrong := slices.DeleteFunc(o.changes, func(c change) bool { turn, _ := w.state.Find(c.ID); return gold[turn].Tag == c.To.Tag })
		fmt.Printf("\naccepting %d from %.1f: expected error %.1f%%, real %.1f%%", o.Count, least, 100*o.Error, 100*float64(len(wrong))/float64(o.Count))
	}
	fmt.Println()
}
