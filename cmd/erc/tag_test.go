package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc/cmd/erc/internal/project"
	"github.com/erc/erc/internal/fixture"
)

func startTagging(t testing.TB, args ...string) (_ *exec.Cmd, link string) {
	run := exec.CommandContext(t.Context(), "erc", append([]string{"tag", "--addr", "127.0.0.1:0"}, args...)...)
	stderr, err := run.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, run.Start())
	lines := bufio.NewScanner(stderr)
	for !strings.HasPrefix(lines.Text(), "Open ") {
		require.True(t, lines.Scan(), "it did not start")
	}
	return run, strings.TrimPrefix(lines.Text(), "Open ")
}

// mark returns the status, or 0 if there is no answer.
func mark(t *testing.T, link string, id, from, to int) int {
	url, secret, _ := strings.Cut(link, "#")
	body := fmt.Sprintf(`{"id": %d, "from": {"tag": %d}, "to": {"tag": %d}}`, id, from, to)
	request, err := http.NewRequestWithContext(t.Context(), "POST", url+"api/mark", strings.NewReader(body))
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+secret)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func TestKillsLoseNoAcknowledgedTag(t *testing.T) {
	const turns = 500
	kills := 100
	if testing.Short() {
		kills = 3
	}
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	path, text := filepath.Join(dir, "p.erc"), filepath.Join(dir, "text.csv")
	require.NoError(t, os.WriteFile(text, []byte("text,label\nfirst,1\nsecond,2\n"+strings.Repeat("more,\n", turns-2)), 0o600))
	want, acknowledged, torn := append([]int{1, 2}, make([]int, turns-2)...), 0, 0
	for range kills {
		run, link := startTagging(t, "--model", fixture.Path("models", "linear-format1"), "--import", text, path)
		time.AfterFunc(time.Duration(random.IntN(40_000))*time.Microsecond, func() { _ = run.Process.Kill() }) // Wait shows it
		turn, next := 0, 0
		for {
			turn = random.IntN(turns)
			next = 1 + want[turn]%2
			status := mark(t, link, turn+1, want[turn], next)
			if status == 0 {
				break
			}
			require.Equal(t, http.StatusOK, status)
			want[turn], acknowledged = next, acknowledged+1
		}
		require.Error(t, run.Wait())
		if _, err := os.Stat(path + "-journal"); err == nil {
			torn++
		}

		corpus, err := project.Read(path)
		require.NoError(t, err)
		require.Len(t, corpus, turns)
		if corpus[turn].Utterances[0].Label == fmt.Sprint(next) { // it was saved, and the answer was lost
			want[turn] = next
		}
		for i, c := range corpus {
			require.Equal(t, strings.Trim(fmt.Sprint(want[i]), "0"), c.Utterances[0].Label)
		}
	}
	t.Logf("%d tags were acknowledged, and %d kills came within a commit", acknowledged, torn)
	assert.True(t, acknowledged > 0 || testing.Short())
}
