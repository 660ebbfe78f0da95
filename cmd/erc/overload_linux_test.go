package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
	"github.com/erc/erc/cmd/erc/internal/server"
)

// BenchmarkOverload starts erc serve on a loopback port, with the embedded model and the default
// limits, but for the last case's --max-bytes. It times one request of the largest size alone.
// Then it sends as many of those as the server admits, all at once, and a small request ten
// times a second until they have all ended.
func BenchmarkOverload(b *testing.B) {
	limits := server.DefaultLimits
	size := int(limits.BodyBytes)
	emptyTurns := strings.Repeat(`{"text":""},`, size/12-10)
	for _, load := range []struct {
		name string
		body []byte
	}{
		{"english", fullBody(b, size, limits.Turns, "I still have not had my order. ")},
		{"emoji", fullBody(b, size, limits.Turns, "😀😡😭🎉")},
		{"emoji-one-turn", fullBody(b, size, 1, "😀😡😭🎉")},
		{"empty-turns", []byte(`{"last_only":true,"utterances":[` + emptyTurns + `{"text":""}]}`)},
		{"emoji-1MiB", fullBody(b, 1<<20, limits.Turns, "😀😡😭🎉")},
	} {
		b.Run(load.name, func(b *testing.B) { overload(b, load.body, limits.Requests) })
	}
}

// fullBody returns a request of nearly size bytes, whose turns repeat a phrase.
func fullBody(b *testing.B, size, turns int, phrase string) []byte {
	const jsonPerTurn = 25
	textBytes := (size-100)/turns - jsonPerTurn
	var c erc.Conversation
	for range turns {
		c.Utterances = append(c.Utterances, erc.Utterance{Text: strings.Repeat(phrase, textBytes/len(phrase))})
	}
	body, err := json.Marshal(c)
	require.NoError(b, err)
	return body
}

func overload(b *testing.B, large []byte, requests int) {
	pid, url := startService(b, max(len(large), int(server.DefaultLimits.BodyBytes)))
	post := func(body []byte) (status int, took time.Duration) {
		start := time.Now()
		response, err := http.Post(url+"/v1/classify", "application/json", bytes.NewReader(body))
		if err != nil {
			b.Error(err) // not require, since other goroutines call this
			return 0, 0
		}
		defer response.Body.Close()
		if _, err := io.Copy(io.Discard, response.Body); err != nil {
			b.Error(err)
		}
		assert.Contains(b, []int{http.StatusOK, http.StatusServiceUnavailable}, response.StatusCode)
		return response.StatusCode, time.Since(start)
	}

	status, alone := post(large)
	b.ReportMetric(alone.Seconds(), fmt.Sprintf("alone-%d-s", status))

	var ended, answered atomic.Int64
	var callers sync.WaitGroup
	for range requests {
		callers.Go(func() {
			defer ended.Add(1)
			if status, _ := post(large); status == http.StatusOK {
				answered.Add(1)
			}
		})
	}
	var slowestSmall time.Duration
	for ended.Load() < int64(requests) {
		time.Sleep(100 * time.Millisecond)
		_, took := post([]byte(`{"utterances": [{"text": "Again?!"}]}`))
		slowestSmall = max(slowestSmall, took)
	}
	callers.Wait()

	b.ReportMetric(float64(answered.Load()), "large-answered")
	b.ReportMetric(slowestSmall.Seconds(), "slowest-small-s")
	b.ReportMetric(peakMegabytes(b, pid), "peak-MB")
	b.ReportMetric(0, "ns/op")
}

func startService(b *testing.B, maxBytes int) (pid int, url string) {
	b.Setenv("ERC_TOKEN", "")
	command := exec.CommandContext(b.Context(), "erc", "serve", "--addr", "127.0.0.1:0", "--max-bytes", fmt.Sprint(maxBytes))
	stderr, err := command.StderrPipe()
	require.NoError(b, err)
	require.NoError(b, command.Start())
	b.Cleanup(func() { _ = command.Wait() }) // the context has killed it
	greeting, err := bufio.NewReader(stderr).ReadString('\n')
	require.NoError(b, err)
	urls := found(`(http://\S+)`, greeting)
	require.Len(b, urls, 1, greeting)
	return command.Process.Pid, urls[0]
}

func peakMegabytes(b *testing.B, pid int) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	require.NoError(b, err)
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	_, err = fmt.Sscan(peak, &kibibytes)
	require.NoError(b, err)
	return kibibytes * 1024 / 1e6
}
