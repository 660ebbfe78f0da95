package server_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
	"github.com/erc/erc/cmd/erc/internal/server"
)

func TestARequestIsCountedBeforeItsBodyIsRead(t *testing.T) {
	limits := server.DefaultLimits
	limits.Requests = 1
	s := server.New(tiny(t), limits, "")
	post := func(body io.Reader) *httptest.ResponseRecorder {
		w := httptest.NewRecorder()
		s.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/v1/classify", body))
		return w
	}

	slowBody, send := io.Pipe()
	slow := make(chan int)
	go func() { slow <- post(slowBody).Code }()
	fmt.Fprint(send, hello) // returns once the server is reading

	body := strings.NewReader(hello)
	refused := post(body)
	assert.Equal(t, http.StatusServiceUnavailable, refused.Code)
	assert.Equal(t, "1", refused.Header().Get("Retry-After"))
	assert.Equal(t, len(hello), body.Len(), "none of it was read")

	require.NoError(t, send.Close())
	assert.Equal(t, http.StatusOK, <-slow)
}

// The clock in this test is synctest's, so nothing really waits.
func TestLargeRequestsTakeTurnsAndSmallOnesPassThem(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	longText := strings.Repeat("the van ", 20_000) // more than one core's budget
	large := fmt.Sprintf(`{"utterances": [{"text": %q}]}`, longText)
	liveChat := fmt.Sprintf(`{"last_only": true, "utterances": [{"text": %q}%s]}`, longText, strings.Repeat(`, {"text": "hi"}`, 20))

	synctest.Test(t, func(t *testing.T) {
		g := newGate()
		s := server.New(tiny(t, erc.WithBackend(g)), server.DefaultLimits, "")
		start := func(body string) <-chan string {
			answer := make(chan string, 1)
			go func() {
				status, text := call(s, classify, body, "")
				answer <- fmt.Sprint(status, " ", text)
			}()
			synctest.Wait()
			return answer
		}

		running := start(large)
		waiting := start(large)
		small := start(hello)
		live := start(liveChat)
		began := time.Now()
		assert.Regexp(t, "^503 .*busy with other large requests", <-waiting)
		assert.Equal(t, server.DefaultLimits.Timeout/2, time.Since(began))

		next := start(large)
		close(g.open)
		for _, answer := range []<-chan string{running, small, live, next} {
			assert.Regexp(t, "^200 ", <-answer)
		}
	})
}
