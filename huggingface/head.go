package huggingface

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/folder"
)

const configFile = "config.json"

// ErrNoHead means that a checkpoint cannot label a text. It can still be a base for training.
var ErrNoHead = errors.New("the checkpoint has no head for sequence classification")

// A head is what config.json says of a classifier's last layer.
type head struct {
	labels     []string // of each logit, in order
	multiLabel bool     // several labels can hold at once
}

func (h head) sortedLabels() []string { return slices.Sorted(slices.Values(h.labels)) }

// readHead reads a classifier's labels from config.json, and whether several can hold at once. It
// returns [ErrNoHead] for a model that is not a sequence classifier, and refuses regression.
func readHead(files fs.FS) (head, error) {
	var config struct {
		Classes []string       `json:"architectures"`
		Labels  map[int]string `json:"id2label"`
		Problem string         `json:"problem_type"`
	}
	if err := folder.ReadJSON(files, configFile, &config); err != nil {
		return head{}, err
	}
	if len(config.Classes) > 0 && !slices.ContainsFunc(config.Classes, isSequenceClassifier) {
		return head{}, fmt.Errorf("%w (its class is %q)", ErrNoHead, config.Classes[0])
	}
	// An old config.json names no class, so only its labels show that there is a head.
	if len(config.Classes) == 0 && len(config.Labels) == 0 {
		return head{}, ErrNoHead
	}
	if config.Problem == "regression" || len(config.Labels) == 1 {
		return head{}, errors.New("the model has a regression head or a single output, so it gives a number " +
			"and not a label: use a classifier with two labels or more")
	}

	var h head
	switch config.Problem {
	case "", "single_label_classification":
	case "multi_label_classification":
		h.multiLabel = true
	default:
		return head{}, fmt.Errorf("%s sets problem_type to %q, which erc does not implement", configFile, config.Problem)
	}
	labels, err := listLabels(config.Labels)
	if err != nil {
		return head{}, err
	}
	h.labels = labels
	return h, nil
}

func isSequenceClassifier(class string) bool {
	return strings.HasSuffix(class, "ForSequenceClassification")
}

// listLabels returns the labels of id2label in the order of their ids. The ids must count from 0
// without a gap, and each must have a label of its own.
func listLabels(byID map[int]string) ([]string, error) {
	if len(byID) == 0 {
		return nil, fmt.Errorf(`%s has no id2label to name the model's outputs: add one, such as {"0": "negative", "1": "positive"}`, configFile)
	}
	if len(byID) > erc.MaxLabels {
		return nil, fmt.Errorf("%w: id2label has %d labels, and the limit is %d", erc.ErrTooLarge, len(byID), erc.MaxLabels)
	}
	labels := make([]string, len(byID))
	idOf := map[string]int{}
	for id := range labels {
		label := byID[id]
		if strings.TrimSpace(label) == "" {
			return nil, fmt.Errorf("id2label in %s has no label for output %d: name every output, counting from 0", configFile, id)
		}
		if earlier, repeated := idOf[label]; repeated {
			return nil, fmt.Errorf("id2label in %s calls both output %d and output %d %q: give each its own label", configFile, earlier, id, label)
		}
		labels[id] = label
		idOf[label] = id
	}
	return labels, nil
}
