package cli

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/cmd/erc/internal/project"
	"github.com/erc/erc/dataset"
)

func TestAWrappedErrorGetsItsRemedy(t *testing.T) {
	for err, flag := range map[error]string{
		erc.ErrModelExists:      "--force",
		erc.ErrDestination:      "another --out",
		erc.ErrNotModel:         "erc train --out",
		erc.ErrNeedsDev:         "--dev",
		erc.ErrCheckpointsInUse: "another --out",
		erc.ErrDiverged:         "lower --rate",
		erc.ErrNotLabels:        "--label-column",
		project.ErrLabels:       "--label-column none",

		&erc.MemoryError{Err: graph.ErrOutOfMemory}:                "smaller --base",
		&erc.MemoryError{Err: graph.ErrOutOfMemory, Accumulate: 4}: "--accumulate 4",
	} {
		described := describeError(fmt.Errorf("stage 1: %w", err))
		assert.Contains(t, described, err.Error())
		assert.Contains(t, described, flag)
	}
	assert.Equal(t, "no remedy", describeError(errors.New("no remedy")))
}

func TestAReadersFixesBecomeFlags(t *testing.T) {
	err := &dataset.ParseError{File: "a.csv", Line: 2, Err: &dataset.OptionError{
		Err: errors.New("unclear"),
		Fixes: []dataset.Fix{
			{Option: dataset.OptionConversationColumn, Value: "ticket no"},
			{Option: dataset.OptionConversationColumn, Value: "none"},
			{Option: dataset.OptionSheet},
			{Option: dataset.OptionDates, Value: "dmy"},
		},
	}}
	const want = `a.csv:2: unclear: give --conversation-column "ticket no" or --conversation-column none or --sheet NAME or --dates dmy`
	assert.Equal(t, want, describeError(err))
}
