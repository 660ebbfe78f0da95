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

// A mockHub counts what it is asked for.
type mockHub struct {
	*httptest.Server
	requests, weightsSent atomic.Int64
}

// useMockHub has the command fetch org/NAME from the folder NAME under a folder of testdata.
func useMockHub(t *testing.T, folder string) *mockHub {
	hub := &mockHub{}
	root := fixture.Path(folder)
	hub.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		hub.requests.Add(1)
		repository, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/org/"), "/")
		name := path.Base(r.URL.Path)
		w.Header().Set("X-Repo-Commit", strings.Repeat("0", 40))
		content, err := os.ReadFile(filepath.Join(root, repository, name))
		if err != nil {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		if r.Method == http.MethodGet && name == "model.safetensors" {
			hub.weightsSent.Add(1)
		}
		w.Header().Set("Etag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	}))
	t.Cleanup(hub.Close)
	t.Setenv("HF_ENDPOINT", hub.URL)
	t.Setenv("HF_HOME", t.TempDir())
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	t.Setenv("HF_HUB_OFFLINE", "")
	t.Setenv("HF_TOKEN", "")
	return hub
}

func TestAClassifierIsFetchedOnceByName(t *testing.T) {
	hub := useMockHub(t, "classifiers")
	corpus := fixture.Path("parity", "conversations.jsonl")
	run := func(args ...string) string { return output(t, exec.CommandContext(t.Context(), "erc", args...)) }
	want := run("classify", "--output", "jsonl", "--model", fixture.Path("classifiers", "mpnet-single"), corpus)
	assert.Zero(t, hub.requests.Load())

	assert.Equal(t, want, run("classify", "--output", "jsonl", "--model", "org/mpnet-single", corpus))
	assert.Contains(t, run("eval", "--model", "org/mpnet-single", corpus), "accuracy")
	out := filepath.Join(t.TempDir(), "copy")
	run("export", "--model", "org/mpnet-single", "--dev", corpus, "--out", out)
	assert.Equal(t, want, run("classify", "--output", "jsonl", "--model", out, corpus))

	tagging, _ := startTagging(t, "--model", "org/mpnet-single", "--import", corpus, filepath.Join(t.TempDir(), "p.erc"))
	require.NoError(t, tagging.Process.Kill())
	require.Error(t, tagging.Wait())
	assert.EqualValues(t, 1, hub.weightsSent.Load())
}

func TestABadModelIsRefusedBeforeAnyWeightsDownload(t *testing.T) {
	hub := useMockHub(t, ".")
	corpus := fixture.Path("parity", "conversations.jsonl")
	dir := fixture.Write(t, map[string]string{"models/ours/erc.json": "{}", "chat.txt": "Ana: hello"})
	commands := [][]string{{"classify", corpus}, {"export", "--out", "copy"}}
	refuses := func(name, want string) {
		for _, args := range commands {
			command := exec.CommandContext(t.Context(), "erc", append(args, "--model", name)...)
			command.Dir = dir
			out, err := command.CombinedOutput()
			require.Error(t, err, name)
			assert.Regexp(t, want, string(out))
		}
	}

	refuses("models/mine", "--model: the folder models has no folder mine")
	refuses("./mine", "neither a folder nor a Hugging Face name")
	refuses("chat.txt", "chat.txt is a file")
	assert.Zero(t, hub.requests.Load(), "a path is not sent to the hub")

	refuses("org/tiny-bart", `"bart".* bert, distilbert, modernbert, mpnet, roberta, xlm-roberta`)
	refuses("org/tiny-bert", "no head for sequence classification.* as --base")
	refuses("org/absent", "neither a folder nor a model that you can read at "+hub.URL)
	assert.Zero(t, hub.weightsSent.Load())

	t.Setenv("HF_HUB_OFFLINE", "1")
	refuses("mine", "mine is not whole in .* and is not a folder, and HF_HUB_OFFLINE")
}
