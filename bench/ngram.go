//go:build libtorch

package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/metrics"
	"github.com/erc/erc/ngram"
)

func compareNGrams(ctx context.Context, dir string) error {
	corpus, err := dataset.Read(filepath.Join(*data, "swda"), dataset.Options{Split: dataset.All})
	if err != nil {
		return err
	}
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
