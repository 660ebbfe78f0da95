//go:build libtorch

package main

import (
	"context"
	"fmt"
	"math/bits"
	"path/filepath"
	"time"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/metrics"
	"github.com/erc/erc/ngram"
)

func compareNGrams(ctx context.Context, dir string) error {
	corpus, err := readSwitchboard()
	if err != nil {
		return err
	}
	return compareNGramsOn(ctx, dir, corpus)
}

// compareLabels times n-gram models with 100 labels, on a quarter of Switchboard.
func compareLabels(ctx context.Context, dir string) error {
	corpus, err := readSwitchboard()
	if err != nil {
		return err
	}
	corpus = corpus[:len(corpus)/4]
	splitLabels(corpus, 100)
	m, err := ngram.Train(ctx, ngram.Settings{Method: ngram.Linear, Seed: 1}, corpus, nil)
	if err != nil {
		return err
	}
	modelDir := filepath.Join(dir, fmt.Sprintf("%d-labels", len(m.Labels())))
	if err := m.Save(ctx, modelDir, false); err != nil {
		return err
	}
	if err := compareNGramsOn(ctx, dir, corpus); err != nil {
		return err
	}
	return compareSizesOf(ctx, dir, modelDir)
}

// splitLabels makes up to count labels, by splitting each label by the length of the text.
func splitLabels(corpus []erc.Conversation, count int) {
	numbers := map[string]int{}
	for _, c := range corpus {
		for i, u := range c.Utterances {
			group := fmt.Sprint(u.Label, bits.Len(uint(len(u.Text))))
			if numbers[group] == 0 {
				numbers[group] = len(numbers) + 1
			}
			c.Utterances[i].Label = fmt.Sprint(numbers[group] % count)
		}
	}
}

func compareNGramsOn(ctx context.Context, dir string, corpus []erc.Conversation) error {
	folds, err := dataset.Folds(corpus, 6, 1)
	if err != nil {
		return err
	}
	var train, test []erc.Conversation
	for train, test = range folds {
		break // only the first fold is compared with the peers
	}
	trainPath := filepath.Join(dir, "train.jsonl")
	if err := writeCorpus(trainPath, train); err != nil {
		return err
	}
	testPath := filepath.Join(dir, "test.jsonl")
	if err := writeCorpus(testPath, test); err != nil {
		return err
	}

	ours, err := timeLinear(ctx, train, test)
	if err != nil {
		return err
	}
	theirs, err := runPeer(ctx, "linear_peers.py", trainPath, testPath)
	if err != nil {
		return err
	}
	for _, peer := range []string{"scikit-learn", "fastText", "small fastText"} {
		work := fmt.Sprintf("linear, %.2f%% against %.2f%%", 100*accuracy(ours.predictions, test), 100*theirs[peer+" accuracy"])
		report(work, ours.took, peer, theirs[peer])
	}

	start := time.Now()
	if _, err := metrics.CrossValidate(ctx, trainer(ngram.WeightedLengths), folds); err != nil {
		return err
	}
	report("weighted-lengths, six folds", time.Since(start), "one scikit-learn", theirs["scikit-learn"])

	for _, method := range []ngram.Method{ngram.WeightedLengths, ngram.Linear} {
		tenth, err := timeNGramTraining(ctx, method, corpus[:len(corpus)/10])
		if err != nil {
			return err
		}
		whole, err := timeNGramTraining(ctx, method, corpus)
		if err != nil {
			return err
		}
		fmt.Printf("%s trains on a tenth in %.2f s, and on all in %.2f s\n", method, tenth.Seconds(), whole.Seconds())
	}
	return nil
}

func trainer(method ngram.Method) metrics.Fit {
	return func(ctx context.Context, train []erc.Conversation) (erc.Classifier, error) {
		return ngram.Train(ctx, ngram.Settings{Method: method, Seed: 1}, train, nil)
	}
}

func timeNGramTraining(ctx context.Context, method ngram.Method, train []erc.Conversation) (time.Duration, error) {
	start := time.Now()
	_, err := trainer(method)(ctx, train)
	return time.Since(start), err
}

// timeLinear times training and predicting, from text to labels.
func timeLinear(ctx context.Context, train, test []erc.Conversation) (timing, error) {
	start := time.Now()
	m, err := trainer(ngram.Linear)(ctx, train)
	if err != nil {
		return timing{}, err
	}
	predicting, err := timeBulk(ctx, m, test)
	if err != nil {
		return timing{}, err
	}
	return timing{took: time.Since(start), predictions: predicting.predictions}, nil
}

func accuracy(predictions [][]erc.Prediction, gold []erc.Conversation) float64 {
	var right, all float64
	for i, c := range gold {
		for turn, u := range c.Utterances {
			all++
			if predictions[i][turn].Label == u.Label {
				right++
			}
		}
	}
	return right / all
}
