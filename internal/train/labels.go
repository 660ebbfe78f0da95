package train

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/erc/erc"
)

// trainingLabels returns the sorted labels of a corpus, if a model can learn them.
func trainingLabels(train []erc.Conversation) ([]string, error) {
	counts := erc.CountLabels(train)
	if len(counts) == 0 {
		return nil, errors.New("no training utterance has a label")
	}
	if nearlyAllDistinctNumbers(counts) {
		return nil, erc.ErrNotLabels
	}
	if len(counts) > erc.MaxLabels {
		return nil, fmt.Errorf("%w: %d different labels, where the limit is %d", erc.ErrTooLarge, len(counts), erc.MaxLabels)
	}
	labels := slices.Sorted(maps.Keys(counts))
	for _, label := range labels {
		if !utf8.ValidString(label) { // erc.json could not hold it
			return nil, fmt.Errorf("the label %q is not UTF-8", label)
		}
	}
	return labels, nil
}

// nearlyAllDistinctNumbers reports whether the labels are mostly numbers that seldom repeat, as in
// a column of ids, prices or scores. Ratings and class numbers do not count, because each of them
// occurs several times.
func nearlyAllDistinctNumbers(counts map[string]int) bool {
	const (
		minLabels   = 20
		minNumeric  = 0.9 // as a fraction of the different labels
		minDistinct = 0.8 // different labels, as a fraction of the labelled utterances
	)
	var numeric, utterances float64
	for label, n := range counts {
		utterances += float64(n)
		if _, err := strconv.ParseFloat(label, 64); err == nil {
			numeric++
		}
	}
	distinct := float64(len(counts))
	return distinct >= minLabels && numeric >= minNumeric*distinct && distinct > minDistinct*utterances
}

// checkDevLabels returns an error unless dev is empty, or has labels that are all among the sorted known ones.
func checkDevLabels(dev []erc.Conversation, known []string) error {
	labels := slices.Sorted(maps.Keys(erc.CountLabels(dev)))
	if len(dev) > 0 && len(labels) == 0 {
		return errors.New("no dev utterance has a label")
	}
	for _, label := range labels {
		if _, found := slices.BinarySearch(known, label); !found {
			return fmt.Errorf("the dev data has the label %q, and the training data only %s: "+
				"rename it, or add training examples of it", label, quoteSome(known))
		}
	}
	return nil
}

// quoteSome lists as many labels as fit in an error.
func quoteSome(labels []string) string {
	const most = 30
	if len(labels) <= most {
		return fmt.Sprintf("%q", labels)
	}
	return fmt.Sprintf("%q and %d more", labels[:most], len(labels)-most)
}
