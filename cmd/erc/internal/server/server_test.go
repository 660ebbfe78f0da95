package server_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/cpu"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/cmd/erc/internal/server"
	"github.com/erc/erc/internal/fixture"
	"github.com/erc/erc/internal/fixture/browser"
	"github.com/erc/erc/pretrained"
)

// A gate is a backend whose runs wait until it opens.
type gate struct {
	graph.Runner
	entered, open chan struct{}
}

func newGate() gate       { return gate{entered: make(chan struct{}, 1000), open: make(chan struct{})} }
func (gate) Name() string { return "gate" }

func (g gate) Load(ctx context.Context, p *graph.Program, w graph.Weights) (_ graph.Runner, err error) {
	g.Runner, err = cpu.Backend{}.Load(ctx, p, w)
	return g, err
}

func (g gate) Run(ctx context.Context, entry string, in graph.Inputs) (map[string]graph.Tensor, error) {
	g.entered <- struct{}{}
	select {
	case <-g.open:
	case <-ctx.Done():
	}
	return g.Runner.Run(ctx, entry, in)
}

func tiny(t *testing.T, options ...erc.Option) *erc.Model {
	t.Helper()
	m, err := erc.Open(t.Context(), fixture.Path("models", "compact-format1"), options...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, m.Close()) })
	return m
}

// call takes "METHOD /path".
func call(h http.Handler, route, body, authorization string) (int, string) {
	method, path, _ := strings.Cut(route, " ")
	w, r := httptest.NewRecorder(), httptest.NewRequest(method, path, strings.NewReader(body))
	r.Header.Set("Authorization", authorization)
	h.ServeHTTP(w, r)
	return w.Code, w.Body.String()
}

const classify, hello = "POST /v1/classify", `{"utterances": [{"text": "secret"}]}`

func TestAnswersAreTheLibrarys(t *testing.T) {
	m, turns := tiny(t), make([]erc.Utterance, 30)
	for i := range turns {
		turns[i] = erc.Utterance{Speaker: fmt.Sprint(i % 2), Text: strings.Repeat("the van ", i%7), ID: fmt.Sprint("m", i)}
	}
	want, err := m.Classify(t.Context(), erc.Conversation{Utterances: turns})
	require.NoError(t, err)
	s := server.New(m, server.DefaultLimits, "")
	for lastOnly, first := range map[bool]int{false: 0, true: 29} {
		request, err := json.Marshal(map[string]any{"utterances": turns, "last_only": lastOnly})
		require.NoError(t, err)
		var predictions []any
		for i := first; i < len(want); i++ {
			predictions = append(predictions, map[string]any{"id": turns[i].ID, "label": want[i].Label, "confidence": want[i].Confidence, "scores": want[i].Probabilities()})
		}
		answer, err := json.Marshal(map[string]any{"model": m.Digest(), "predictions": predictions})
		require.NoError(t, err)
		status, body := call(s, classify, string(request), "")
		require.Equal(t, http.StatusOK, status)
		assert.JSONEq(t, string(answer), body)
	}
	_, meters := call(s, "GET /metrics", "", "")
	assert.Contains(t, meters, `erc_requests_total{code="200"} 2`)
	assert.Contains(t, meters, "erc_utterances_total 41", "last_only reads the model's window of 10, and the turn")
	_, spec := call(s, "GET /openapi.json", "", "")
	assert.True(t, json.Valid([]byte(spec)))
}

func TestRefusalsAreJSONAndQuoteNothing(t *testing.T) {
	s := server.New(tiny(t), server.Limits{Requests: 1, Turns: 2, BodyBytes: 100, Timeout: time.Minute}, "t0ken")
	for _, c := range []struct{ route, body, want string }{
		{classify, `{"utterances": secret}`, "400 bad JSON at byte 16"},
		{classify, hello + hello, "400 bad JSON"},
		{classify, `{"utterances": "secret"}`, "400 the body must be like"},
		{classify, `{"utterances": []}`, "400 the body must be like"},
		{classify, `{"utterances": [{"text": ""}, {"message": "secret"}]}`, `400 turn 2 has no "text"`},
		{classify, "{\"utterances\": [{\"text\": \"secret\xe9\"}]}", "400 the body is cut short, or is not UTF-8"},
		{classify, `{"utterances": [{"text": ""}, {"text": ""}, {"text": ""}]}`, "413 3 turns, where the limit is 2"},
		{classify, strings.Repeat(hello, 3), "413 the body is over 100 bytes"},
		{"GET /v1/classify", "", "405 use POST"},
		{"GET /secret", "", "404 there is no such path"},
	} {
		status, body := call(s, c.route, c.body, "Bearer t0ken")
		var answer struct{ Error string }
		require.NoError(t, json.Unmarshal([]byte(body), &answer), c.want)
		assert.Contains(t, fmt.Sprint(status, " ", answer.Error), c.want)
		assert.NotContains(t, body, "secret")
	}
	for _, c := range []struct {
		route, authorization string
		want                 int
	}{{classify, "", 401}, {classify, "Bearer t0ke", 401}, {"GET /metrics", "", 401}, {"GET /healthz", "", 200}, {classify, "bearer t0ken", 200}} {
		status, _ := call(s, c.route, hello, c.authorization)
		assert.Equal(t, c.want, status, c)
	}
}

func TestOverloadIsRefusedAndPasses(t *testing.T) {
	g, limits := newGate(), server.DefaultLimits
	m := tiny(t, erc.WithBackend(g))
	limits.Requests, limits.Timeout = 1, time.Millisecond
	status, body := call(server.New(m, limits, ""), classify, hello, "")
	assert.Equal(t, http.StatusServiceUnavailable, status)
	assert.Contains(t, body, "no answer within 1ms")

	g, limits.Timeout = newGate(), time.Minute
	s, first := server.New(tiny(t, erc.WithBackend(g)), limits, ""), make(chan int)
	go func() { status, _ := call(s, classify, hello, ""); first <- status }()
	<-g.entered
	status, _ = call(s, classify, hello, "")
	assert.Equal(t, http.StatusServiceUnavailable, status)
	close(g.open)
	assert.Equal(t, http.StatusOK, <-first)
	status, _ = call(s, classify, hello, "")
	assert.Equal(t, http.StatusOK, status)
}

func TestStoppingFinishesWhatWasAccepted(t *testing.T) {
	g := newGate()
	s := server.New(tiny(t, erc.WithBackend(g)), server.DefaultLimits, "")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var serving sync.WaitGroup
	serving.Go(func() { assert.NoError(t, s.Serve(ctx, listener)) })

	stopping := func() bool { // on a connection that is kept, once it is open
		answer, err := http.Get("http://" + listener.Addr().String() + "/healthz")
		require.NoError(t, err)
		defer answer.Body.Close()
		_, err = io.ReadAll(answer.Body)
		require.NoError(t, err)
		return answer.Close
	}
	require.False(t, stopping())

	const head = "POST /v1/classify HTTP/1.1\r\nHost: erc\r\nContent-Length: %d\r\n\r\n"
	var conns []net.Conn
	for _, sent := range []string{hello[:5], hello} { // connections are accepted in order
		conn, err := net.Dial("tcp", listener.Addr().String())
		require.NoError(t, err)
		defer conn.Close()
		fmt.Fprintf(conn, head+sent, len(hello))
		conns = append(conns, conn)
	}
	<-g.entered
	stop()
	for !stopping() {
		time.Sleep(time.Millisecond)
	}
	fmt.Fprint(conns[0], hello[5:])
	close(g.open)
	for _, conn := range conns {
		answer, err := io.ReadAll(conn)
		require.NoError(t, err)
		assert.Regexp(t, `(?s)^HTTP/1.1 200 .*Connection: close.*"label"`, string(answer))
	}
	serving.Wait()
}

func TestThePage(t *testing.T) {
	m, err := pretrained.Open(t.Context())
	require.NoError(t, err)
	defer m.Close()
	site := httptest.NewServer(server.New(m, server.DefaultLimits, "t0ken"))
	defer site.Close()
	tab := browser.Open(t, site.URL)
	submit := func(until chromedp.CSS) { tab.Do(chromedp.Click(chromedp.CSS("button")), chromedp.WaitVisible(until)) }
	submit("#status:not([aria-busy], :empty)")
	assert.Contains(t, tab.Eval("document.getElementById('status').textContent"), "Bearer")
	tab.Do(chromedp.SendKeys(chromedp.CSS("#token"), "t0ken"))
	submit("#turns li")
	assert.Equal(t, "joy", tab.Eval("document.querySelector('#turns li:last-child .label').textContent"))
	tab.Look("try")

	const hostile = `<img src=x onerror="document.title='run'">`
	tab.Do(chromedp.SetValue(chromedp.CSS("#chat"), "<b>A</b>: "+hostile))
	submit("#turns li:only-child")
	assert.Equal(t, "<b>A</b> "+hostile, tab.Eval("document.querySelector('#turns li').lastChild.textContent"))
	assert.Regexp(t, "^("+site.URL+"/v1/classify,?)+$", tab.Fetched())
}
