//go:build libtorch

package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc/internal/fixture"
)

func TestACheckpointOfTheWrongKindIsRefusedBeforeItsWeightsDownload(t *testing.T) {
	// The mock hub serves the tiny checkpoints, as org/tiny-bert and so on.
	var weightsSent atomic.Bool
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		repository, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/org/"), "/")
		name := path.Base(r.URL.Path)
		w.Header().Set("X-Repo-Commit", strings.Repeat("0", 40))
		content, err := os.ReadFile(fixture.Path(repository, name))
		if err != nil {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		if r.Method == http.MethodGet && name == "model.safetensors" {
			weightsSent.Store(true)
		}
		w.Header().Set("Etag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	}))
	defer hub.Close()
	t.Setenv("HF_ENDPOINT", hub.URL)
	t.Setenv("HF_HOME", t.TempDir())
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	t.Setenv("HF_HUB_OFFLINE", "")
	t.Setenv("HF_TOKEN", "")

	for flags, want := range map[string]string{
		"--method mplp --base org/tiny-bert":    `--base: .*"bert"`,
		"--method compact --base org/tiny-bart": `--base: .*"bart"`,
		"--method mplp --encoder org/tiny-bart": `--encoder: .*"bart"`,
	} {
		args := []string{"train", "--train", fixture.Path("parity", "conversations.jsonl"), "--out", filepath.Join(t.TempDir(), "model")}
		out, err := exec.CommandContext(t.Context(), "erc", append(args, strings.Fields(flags)...)...).CombinedOutput()
		require.Error(t, err, flags)
		assert.Regexp(t, want, string(out))
		assert.False(t, weightsSent.Load(), flags)
	}
}
