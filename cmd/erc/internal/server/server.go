// Package server is the HTTP service of erc serve. It keeps no state, and logs no text.
package server

import (
	"crypto/sha256"
	"crypto/subtle"
	_ "embed"
	"io"
	"net/http"
	"strings"

	"github.com/erc/erc"
)

//go:embed openapi.json
var openAPI string

// A Server answers for one model.
type Server struct {
	model   *erc.Model
	limits  Limits
	token   string
	metrics metrics
	mux     *http.ServeMux

	inFlight   chan struct{} // holds a value for each request that has been admitted
	parsing    budget        // of bodies, which take many times their size while they are parsed
	predicting budget        // of the text that the model is reading
}

// New returns a server that asks for the bearer token, unless that is empty.
func New(model *erc.Model, limits Limits, token string) *Server {
	s := &Server{
		model:      model,
		limits:     limits,
		token:      token,
		mux:        http.NewServeMux(),
		inFlight:   make(chan struct{}, limits.Requests),
		parsing:    newBudget(),
		predicting: newBudget(),
	}
	s.metrics = newMetrics(func() float64 { return float64(len(s.inFlight)) })

	classify := s.requireToken(http.HandlerFunc(s.handleClassify))
	s.route("POST", "/v1/classify", s.metrics.instrument(classify))
	s.route("GET", "/metrics", s.requireToken(s.metrics.handler()))
	s.route("GET", "/healthz", static("application/json", `{"status":"ok"}`+"\n"))
	s.route("GET", "/openapi.json", static("application/json", openAPI))
	s.route("GET", "/{$}", static("text/html; charset=utf-8", tryPage(model.Labels(), token != "")))
	s.mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		writeError(w, statusErrorf(http.StatusNotFound, "there is no such path; see /openapi.json"))
	})
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	s.mux.ServeHTTP(w, r)
}

// route registers a handler for a method and a path. It answers the path's other methods with 405
// itself, so that this error is JSON like the rest.
func (s *Server) route(method, path string, handler http.Handler) {
	s.mux.Handle(method+" "+path, handler)
	s.mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Allow", method)
		writeError(w, statusErrorf(http.StatusMethodNotAllowed, "use %s", method))
	})
}

func (s *Server) requireToken(next http.Handler) http.Handler {
	if s.token == "" {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !s.hasToken(r) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			writeError(w, statusErrorf(http.StatusUnauthorized, "send the header Authorization: Bearer TOKEN"))
			return
		}
		next.ServeHTTP(w, r)
	})
}

// hasToken reports whether a request has the server's bearer token. It compares digests, so that
// its timing reveals neither the token nor its length.
func (s *Server) hasToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	got := sha256.Sum256([]byte(token))
	want := sha256.Sum256([]byte(s.token))
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

// static always answers with the same body.
func static(contentType, body string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body) // fails only if the client has gone
	})
}
