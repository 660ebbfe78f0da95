package dataset

import (
	"fmt"
	"iter"
	"slices"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/split"
)

// Folds splits the labelled conversations into n folds for cross-validation, spreading rare labels
// as widely as it can. For each fold it yields a training set (the other folds) and a test set (the
// fold itself).
func Folds(conversations []erc.Conversation, n int, seed uint64) (iter.Seq2[[]erc.Conversation, []erc.Conversation], error) {
	conversations = slices.DeleteFunc(slices.Clone(conversations), func(c erc.Conversation) bool { return !c.Labelled() })
	if n < 2 || n > len(conversations) {
		return nil, fmt.Errorf("cannot make %d folds of %d labelled conversations: there must be at least 2 folds, and a conversation for each", n, len(conversations))
	}
	assigned := split.Folds(conversations, n, seed)
	return func(yield func(train, test []erc.Conversation) bool) {
		for fold := range n {
			var train, test []erc.Conversation
			for i, c := range conversations {
				if assigned[i] == fold {
					test = append(test, c)
				} else {
					train = append(train, c)
				}
			}
			if !yield(train, test) {
				return
			}
		}
	}, nil
}
