//go:build libtorch

package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc/internal/fixture"
)

func TestACheckpointOfTheWrongKindIsRefusedBeforeItsWeightsDownload(t *testing.T) {
	hub := useMockHub(t, ".")
	for flags, want := range map[string]string{
		"--method mplp --base org/tiny-bert":    `--base: .*"bert"`,
		"--method compact --base org/tiny-bart": `--base: .*"bart"`,
		"--method mplp --encoder org/tiny-bart": `--encoder: .*"bart"`,
	} {
		args := []string{"train", "--train", fixture.Path("parity", "conversations.jsonl"), "--out", filepath.Join(t.TempDir(), "model")}
		out, err := exec.CommandContext(t.Context(), "erc", append(args, strings.Fields(flags)...)...).CombinedOutput()
		require.Error(t, err, flags)
		assert.Regexp(t, want, string(out))
		assert.Zero(t, hub.weightsSent.Load(), flags)
	}
}
