package cli

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
)

func TestAWrappedErrorGetsItsRemedy(t *testing.T) {
	for err, flag := range map[error]string{
		erc.ErrModelExists:      "--force",
		erc.ErrDestination:      "another --out",
		erc.ErrNotModel:         "erc train --out",
		erc.ErrNeedsDev:         "--dev",
		erc.ErrCheckpointsInUse: "another --out",
		erc.ErrDiverged:         "lower --rate",

		&erc.MemoryError{Err: graph.ErrOutOfMemory}:                "smaller --base",
		&erc.MemoryError{Err: graph.ErrOutOfMemory, Accumulate: 4}: "--accumulate 4",
	} {
		described := describeError(fmt.Errorf("stage 1: %w", err))
		assert.Contains(t, described, err.Error())
		assert.Contains(t, described, flag)
	}
	assert.Equal(t, "no remedy", describeError(errors.New("no remedy")))
}
