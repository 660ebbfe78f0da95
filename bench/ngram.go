//go:build libtorch

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/bits"
	"path/filepath"
	"slices"
	"time"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/metrics"
	"github.com/erc/erc/ngram"
)

func switchboard() ([]erc.Conversation, error) {
	return dataset.Read(filepath.Join(*data, "swda"), dataset.Options{Split: dataset.All})
}

func compareNGrams(ctx context.Context, dir string) error {
	corpus, err := switchboard()
	if err != nil {
		return err
	}
	return compareNGramsOn(ctx, dir, corpus)
}

// compareLabels makes 100 labels by splitting Switchboard's tags by the length of the text.
func compareLabels(ctx context.Context, dir string) error {
	corpus, err := switchboard()
	if err != nil {
		return err
	}
	corpus, numbers := corpus[:len(corpus)/4], map[string]int{}
	for _, c := range corpus {
		for i, u := range c.Utterances {
			kind := fmt.Sprint(u.Label, bits.Len(uint(len(u.Text))))
			numbers[kind] = cmp.Or(numbers[kind], len(numbers)+1)
			c.Utterances[i].Label = fmt.Sprint(numbers[kind] % 100)
		}
	}
	m, err := ngram.Train(ctx, ngram.Settings{Method: ngram.Linear, Seed: 1}, corpus, nil)
	if err != nil {
		return err
	}
	folder := filepath.Join(dir, fmt.Sprint(len(m.Labels()), "-labels"))
	if err := errors.Join(m.Save(ctx, folder, false), compareNGramsOn(ctx, dir, corpus)); err != nil {
		return err
	}
	return compareSizesOf(ctx, dir, folder)
}

func compareNGramsOn(ctx context.Context, dir string, corpus []erc.Conversation) error {
	six, err := dataset.Folds(corpus, 6, 1)
	if err != nil {
		return err
	}
	var train, test []erc.Conversation
	for train, test = range six {
		break
	}
	trainPath, testPath := filepath.Join(dir, "train.jsonl"), filepath.Join(dir, "test.jsonl")
	if err := errors.Join(share(trainPath, train), share(testPath, test)); err != nil {
		return err
	}

	ours, accuracy, err := timeLinear(ctx, train, test)
	if err != nil {
		return err
	}
	theirs, err := peer(ctx, "linear_peers.py", trainPath, testPath)
	if err != nil {
		return err
	}
	for _, name := range []string{"scikit-learn", "fastText", "small fastText"} {
		report(fmt.Sprintf("linear, %.2f%% against %.2f%%", 100*accuracy, 100*theirs[name+" accuracy"]), ours, name, theirs[name])
	}

	start := time.Now()
	if _, err := metrics.CrossValidate(ctx, fit(ngram.WeightedLengths), six); err != nil {
		return err
	}
	report("weighted-lengths, six folds", time.Since(start), "one scikit-learn", theirs["scikit-learn"])

	for _, method := range []ngram.Method{ngram.WeightedLengths, ngram.Linear} {
		var took [2]time.Duration
		for i, part := range [][]erc.Conversation{corpus[:len(corpus)/10], corpus} {
			start := time.Now()
			if _, err := fit(method)(ctx, part); err != nil {
				return err
			}
			took[i] = time.Since(start)
		}
		fmt.Printf("%s trains on a tenth in %.2f s, and on all in %.2f s\n", method, took[0].Seconds(), took[1].Seconds())
	}
	return nil
}

func fit(method ngram.Method) metrics.Fit {
	return func(ctx context.Context, train []erc.Conversation) (erc.Classifier, error) {
		return ngram.Train(ctx, ngram.Settings{Method: method, Seed: 1}, train, nil)
	}
}

// timeLinear times training and predicting, from text to labels.
func timeLinear(ctx context.Context, train, test []erc.Conversation) (took time.Duration, accuracy float64, err error) {
	start := time.Now()
	m, err := fit(ngram.Linear)(ctx, train)
	if err != nil {
		return 0, 0, err
	}
	var right, all float64
	for r, err := range erc.ClassifyEach(ctx, m, slices.Values(test)) {
		if err != nil {
			return 0, 0, err
		}
		for i, p := range r.Predictions {
			if all++; p.Label == r.Conversation.Utterances[i].Label {
				right++
			}
		}
	}
	return time.Since(start), right / all, nil
}
