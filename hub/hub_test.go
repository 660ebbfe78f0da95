package hub_test

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc/hub"
	"github.com/erc/erc/internal/fixture"
)

func Example() {
	// A name such as "facebook/bart-large" is downloaded; a folder is used as it is.
	dir, err := hub.Fetch(context.Background(), "../testdata/tiny-bart", nil)
	fmt.Println(dir, err)
	// Output: ../testdata/tiny-bart <nil>
}

const commit = "0123456789abcdef0123456789abcdef01234567"

var weights = strings.Repeat("weights ", 1000)

// A mock is a hub on the loopback address. Like the real one, it keeps large files on
// a second host.
type mock struct {
	hub.Config
	hubServer *httptest.Server

	mu      sync.Mutex
	files   map[string]string
	storage func(w http.ResponseWriter, r *http.Request, content string)
	gate    func(w http.ResponseWriter, r *http.Request) (answered bool) // stands before the hub, if set
	seen    []string                                                     // each GET's file, range and token
}

func serve(w http.ResponseWriter, r *http.Request, content string) {
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
}

func newMock(t *testing.T) *mock {
	t.Helper()
	m := &mock{storage: serve, files: map[string]string{
		"config.json": "{}", "tokenizer.json": "tokens", "model.safetensors": weights, "pytorch_model.bin": weights,
	}}
	note := func(r *http.Request) {
		if r.Method == http.MethodGet {
			m.seen = append(m.seen, strings.Join(strings.Fields(path.Base(r.URL.Path)+" "+r.Header.Get("Range")+" "+r.Header.Get("Authorization")), " "))
		}
	}
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.mu.Lock()
		defer m.mu.Unlock()
		note(r)
		m.storage(w, r, m.files[path.Base(r.URL.Path)])
	}))
	m.hubServer = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.gate != nil && m.gate(w, r) {
			return
		}
		name := path.Base(r.URL.Path)
		content, ok := m.files[name]
		w.Header().Set("X-Repo-Commit", commit)
		switch {
		case !strings.HasPrefix(r.URL.Path, "/org/bart/resolve/"):
			w.WriteHeader(http.StatusUnauthorized)
		case !ok:
			w.WriteHeader(http.StatusNotFound)
		case len(content) > 1000:
			w.Header().Set("X-Linked-Etag", fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(content))))
			w.Header().Set("X-Linked-Size", strconv.Itoa(len(content)))
			http.Redirect(w, r, storage.URL+"/"+name, http.StatusFound)
		default:
			note(r)
			w.Header().Set("Etag", fmt.Sprintf(`W/"%x"`, sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content))))
			serve(w, r, content)
		}
	}))
	t.Cleanup(storage.Close)
	t.Cleanup(m.hubServer.Close)
	m.Config = hub.Config{Endpoint: m.hubServer.URL, Cache: t.TempDir()}
	return m
}

func (m *mock) fetch(t *testing.T) (string, error) {
	t.Helper()
	return m.FetchChecked(t.Context(), "org/bart", nil, nil)
}

func (m *mock) requireWeights(t *testing.T, name string) {
	t.Helper()
	dir, err := m.fetch(t)
	require.NoError(t, err)
	content, err := os.ReadFile(filepath.Join(dir, name))
	require.NoError(t, err)
	require.Equal(t, weights, string(content))
}

func TestFetchFillsTheUsualCacheOnce(t *testing.T) {
	m := newMock(t)
	m.Token = "t0ken"
	arrived := map[string]int64{}
	dir, err := m.FetchChecked(t.Context(), "org/bart", nil, func(file string, done, _ int64) { arrived[file] = done })
	require.NoError(t, err)
	root := filepath.Join(m.Cache, "models--org--bart")
	assert.Equal(t, filepath.Join(root, "snapshots", commit), dir)
	assert.Equal(t, map[string]int64{"config.json": 2, "tokenizer.json": 6, "model.safetensors": 8000}, arrived)
	link, err := os.Readlink(filepath.Join(dir, "model.safetensors"))
	require.NoError(t, err)
	assert.Equal(t, fmt.Sprintf("../../blobs/%x", sha256.Sum256([]byte(weights))), link)
	assert.FileExists(t, filepath.Join(root, "refs", "main"))

	m.requireWeights(t, "model.safetensors")
	assert.ElementsMatch(t, []string{"config.json Bearer t0ken", "tokenizer.json Bearer t0ken", "model.safetensors"}, m.seen,
		"nothing is fetched twice, and the token stays with the hub")

	m.hubServer.Close()
	m.requireWeights(t, "model.safetensors")
	m.Offline = true
	m.requireWeights(t, "model.safetensors")
}

func TestShardsAndOlderFiles(t *testing.T) {
	m := newMock(t)
	m.files = map[string]string{
		"config.json": "{}", "vocab.json": "v", "merges.txt": "m", "1.bin": weights,
		"pytorch_model.bin.index.json": `{"weight_map": {"a": "1.bin"}}`,
	}
	m.requireWeights(t, "1.bin")

	m.Cache, m.files["pytorch_model.bin.index.json"] = t.TempDir(), `{"weight_map": {"a": "../1.bin"}}`
	_, err := m.fetch(t)
	assert.ErrorContains(t, err, "outside its folder")
}

func TestABrokenDownloadResumes(t *testing.T) {
	m := newMock(t)
	m.storage = func(w http.ResponseWriter, r *http.Request, content string) {
		if r.Header.Get("Range") != "" {
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		w.Header().Set("Content-Length", strconv.Itoa(len(content)))
		fmt.Fprint(w, content[:3000])
	}
	_, err := m.fetch(t)
	require.ErrorContains(t, err, "502 Bad Gateway: try again")

	m.storage, m.seen = serve, nil
	m.requireWeights(t, "model.safetensors")
	assert.Contains(t, m.seen, "model.safetensors bytes=3000-")
}

func TestAWrongChecksumIsNotKept(t *testing.T) {
	m := newMock(t)
	m.storage = func(w http.ResponseWriter, r *http.Request, content string) { serve(w, r, strings.ToUpper(content)) }
	_, err := m.fetch(t)
	require.ErrorContains(t, err, "checksum")
	m.storage = serve
	m.requireWeights(t, "model.safetensors")
}

func TestErrorsNameTheFix(t *testing.T) {
	m := newMock(t)
	for name, want := range map[string]string{"org/private": "set HF_TOKEN", "./nowhere": "neither a folder nor"} {
		_, err := m.Fetch(t.Context(), name, nil)
		require.ErrorContains(t, err, want)
	}
	m.Offline = true
	_, err := m.fetch(t)
	require.ErrorContains(t, err, "HF_HUB_OFFLINE is set")
	assert.Empty(t, m.seen)

	m.Offline = false
	m.hubServer.Close()
	_, err = m.fetch(t)
	assert.ErrorContains(t, err, "check the network")
}

func TestFromEnvironment(t *testing.T) {
	home := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(home, "token"), []byte("saved\n"), 0o600))
	for name, value := range map[string]string{
		"HF_HOME": home, "HF_ENDPOINT": "http://127.0.0.1:1", "HF_HUB_OFFLINE": "True", "HF_TOKEN": "", "HF_HUB_CACHE": "", "HF_TOKEN_PATH": "",
		"HF_HUB_DISABLE_IMPLICIT_TOKEN": "",
	} {
		t.Setenv(name, value)
	}
	assert.Equal(t, hub.Config{Endpoint: "http://127.0.0.1:1", Cache: filepath.Join(home, "hub"), Token: "saved", Offline: true}, hub.FromEnvironment())
	t.Setenv("HF_TOKEN", "given")
	assert.Equal(t, "given", hub.FromEnvironment().Token)
	t.Setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
	assert.Empty(t, hub.FromEnvironment().Token)
}

func TestAMissingModelIsNeitherAFolderNorOnTheHub(t *testing.T) {
	m := newMock(t)
	delete(m.files, "config.json")
	for _, name := range []string{"org/bart", "org/unknown"} { // 404 and 401
		_, err := m.Fetch(t.Context(), name, nil)
		assert.ErrorContains(t, err, "neither a folder nor a model that you can read at "+m.Endpoint)
	}
}

func TestAMistypedPathIsNotSentToTheHub(t *testing.T) {
	m := newMock(t)
	requests := 0
	m.gate = func(http.ResponseWriter, *http.Request) bool {
		requests++
		return false
	}
	t.Chdir(fixture.Write(t, map[string]string{"models/ours/config.json": "{}"}))
	_, err := m.Fetch(t.Context(), "models/mine", nil)
	require.ErrorContains(t, err, "the folder models has no folder mine")
	assert.Zero(t, requests)
}

func TestAStaleTokenDoesNotKeepOutAPublicModel(t *testing.T) {
	m := newMock(t)
	m.Token = "stale"
	refused := 0
	m.gate = func(w http.ResponseWriter, r *http.Request) bool {
		if r.Header.Get("Authorization") == "" {
			return false
		}
		refused++
		w.WriteHeader(http.StatusUnauthorized)
		return true
	}
	m.requireWeights(t, "model.safetensors")
	assert.Equal(t, 1, refused, "the token is tried once")

	_, err := m.Fetch(t.Context(), "org/private", nil)
	require.ErrorContains(t, err, "saved login did not help")
	assert.NotContains(t, err.Error(), "stale")
}

// busy makes the hub answer with a status so many times, and returns the count of all requests.
func (m *mock) busy(times, status int, retryAfter string) *int {
	requests := new(int)
	m.gate = func(w http.ResponseWriter, _ *http.Request) bool {
		*requests++
		if *requests > times {
			return false
		}
		w.Header().Set("Retry-After", retryAfter)
		w.WriteHeader(status)
		return true
	}
	return requests
}

func TestABusyHubIsAskedAgain(t *testing.T) {
	for status, retryAfter := range map[int]string{429: "0", 500: "0", 503: "Sun, 06 Nov 1994 08:49:37 GMT"} {
		m := newMock(t)
		m.busy(4, status, retryAfter)
		m.requireWeights(t, "model.safetensors")
	}
}

func TestAskingAgainEnds(t *testing.T) {
	for _, c := range []struct {
		status     int
		retryAfter string
		requests   int
	}{
		{status: 503, retryAfter: "0", requests: 5},
		{status: 429, retryAfter: "3600", requests: 1},
		{status: 429, retryAfter: time.Now().Add(time.Hour).UTC().Format(http.TimeFormat), requests: 1},
		{status: 400, retryAfter: "0", requests: 1},
	} {
		m := newMock(t)
		requests := m.busy(100, c.status, c.retryAfter)
		_, err := m.fetch(t)
		require.ErrorContains(t, err, strconv.Itoa(c.status))
		assert.Equal(t, c.requests, *requests, "%+v", c)
	}
}

func TestAPauseIsKeptAndCanBeCancelled(t *testing.T) {
	for _, retryAfter := range []string{"60", ""} {
		m := newMock(t)
		m.busy(1, http.StatusTooManyRequests, retryAfter)
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		_, err := m.FetchChecked(ctx, "org/bart", nil, nil)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
	}
}

func TestACachedCopySparesTheWait(t *testing.T) {
	m := newMock(t)
	m.requireWeights(t, "model.safetensors")
	requests := m.busy(100, http.StatusServiceUnavailable, "0")
	m.requireWeights(t, "model.safetensors")
	assert.Equal(t, 1, *requests)
}

// publish gives the mock the small files of a tiny model.
func (m *mock) publish(t *testing.T, model string) {
	t.Helper()
	for _, name := range []string{"config.json", "tokenizer.json"} {
		content, err := os.ReadFile(fixture.Path(model, name))
		require.NoError(t, err)
		m.files[name] = string(content)
	}
}

func TestAnUnsupportedModelIsRefusedBeforeItsWeights(t *testing.T) {
	for want, change := range map[string][2]string{
		`type "t5": use one of the types bart, bert`: {"config.json", `{"model_type": "t5"}`},
		`"BertJapaneseTokenizer"`:                    {"tokenizer_config.json", `{"tokenizer_class": "BertJapaneseTokenizer"}`},
		`the normalizer "Nmt"`:                       {"tokenizer.json", `{"normalizer": {"type": "Nmt"}}`},
	} {
		m := newMock(t)
		m.publish(t, "tiny-bert")
		m.files[change[0]] = change[1]
		_, err := m.Fetch(t.Context(), "org/bart", nil)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, m.seen, "model.safetensors")

		m.requireWeights(t, "model.safetensors") // with no check
		for _, m.Offline = range []bool{false, true} {
			_, err = m.Fetch(t.Context(), "org/bart", nil)
			require.ErrorContains(t, err, want, "a cached copy is checked too")
		}
	}
}

func TestEachCheckAcceptsItsOwnModels(t *testing.T) {
	checks := map[string]hub.Check{"tiny-bart": hub.CheckBART, "tiny-bert": hub.CheckEncoder}
	for model := range checks {
		for accepted, check := range checks {
			m := newMock(t)
			m.publish(t, model)
			_, err := m.FetchChecked(t.Context(), "org/bart", check, nil)
			assert.Equal(t, model == accepted, err == nil, "%s: %v", model, err)
			assert.Equal(t, model == accepted, slices.Contains(m.seen, "model.safetensors"))

			_, err = m.Fetch(t.Context(), "org/bart", nil)
			require.NoError(t, err)
		}
	}
}
