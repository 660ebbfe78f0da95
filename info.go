package erc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"
)

// Info is what a model folder says of itself.
type Info struct {
	Kind   string   `json:"kind"`
	Labels []string `json:"labels"` // sorted and distinct
	Seed   uint64   `json:"seed"`

	Metric   string  `json:"metric"`    // what training selected on
	DevScore float64 `json:"dev_score"` // that metric on the dev data
	// DevScoreOfSource means that DevScore was measured on the model that this one was
	// exported from, whose answers may differ.
	DevScoreOfSource bool `json:"dev_score_of_source,omitempty"`

	// Uncalibrated means that the confidences were never tuned on held-out data, so they
	// are not the chance of being right.
	Uncalibrated bool `json:"uncalibrated,omitempty"`

	// Settings are the choices that the model was trained with, in its kind's own form.
	Settings    json.RawMessage `json:"settings"`
	Computation Computation     `json:"computation,omitzero"`
}

// A Computation records the parts of a model that are in code and not in its weights: how
// text is normalised, the architecture's constants, and the head. A kind can then change
// these for new models, while old folders give the answers that they always gave.
//
// The zero value means what the kind computed in folder format 1.
type Computation struct {
	// Version rises whenever the kind learns to compute something new. See [Kind.Version].
	Version int `json:"version"`
	// Details are in the kind's own form.
	Details json.RawMessage `json:"details,omitempty"`
}

// NewComputation records details, which must marshal to JSON. Versions start at 1.
func NewComputation(version int, details any) (Computation, error) {
	data, err := json.Marshal(details)
	if err != nil {
		return Computation{}, err
	}
	return Computation{Version: version, Details: data}, nil
}

// Decode reads the details into the struct that v points to. Fields that the folder does
// not record keep their values, so fill v with format 1's first. A detail that v has no
// field for is refused with [ErrTooNew], since ignoring it would give wrong answers.
func (c Computation) Decode(v any) error {
	if len(c.Details) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(c.Details))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(v); err != nil {
		return fmt.Errorf("the model computes something that this erc cannot (%w): %w", err, ErrTooNew)
	}
	return nil
}

// check returns an error if no model could have this description.
func (info Info) check() error {
	if info.Kind == "" {
		return errors.New("the model has no kind")
	}
	if len(info.Labels) == 0 {
		return errors.New("the model has no labels")
	}
	for i, label := range info.Labels {
		if label == "" || !utf8.ValidString(label) {
			return fmt.Errorf("the label %q is empty or is not UTF-8", label)
		}
		if i > 0 && info.Labels[i-1] >= label {
			return fmt.Errorf("the labels must be sorted and distinct, but %q follows %q", label, info.Labels[i-1])
		}
	}
	c := info.Computation
	if c.Version < 0 || c.Version == 0 && len(c.Details) > 0 {
		return errors.New("the version of the model's computation must be at least 1")
	}
	return nil
}

func (info Info) clone() Info {
	info.Labels = slices.Clone(info.Labels)
	info.Settings = slices.Clone(info.Settings)
	info.Computation.Details = slices.Clone(info.Computation.Details)
	return info
}
