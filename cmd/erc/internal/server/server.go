// Package server is the HTTP service of erc serve. It keeps no state, and logs no text.
package server

import (
	"crypto/sha256"
	"crypto/subtle"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/page"
)

// Limits bound what a server takes on.
type Limits struct {
	Requests  int           // at once; more get 503
	Turns     int           // in a request; more get 413
	BodyBytes int64         // likewise
	Timeout   time.Duration // for classifying; then 503
}

// DefaultLimits suit a compact model.
var DefaultLimits = Limits{Requests: 128, Turns: 1000, BodyBytes: 1 << 20, Timeout: 30 * time.Second}

// A Server answers for one model.
type Server struct {
	model  *erc.Model
	limits Limits
	token  string
	places chan struct{} // a token for each request that is being classified
	meters meters
	mux    *http.ServeMux
}

var (
	//go:embed openapi.json
	openAPI string
	//go:embed try.html
	tryPage string
	//go:embed try.js
	tryScript string
)

// New returns a server that asks for the bearer token, unless that is empty.
func New(model *erc.Model, limits Limits, token string) *Server {
	s := &Server{model: model, limits: limits, token: token, places: make(chan struct{}, limits.Requests), mux: http.NewServeMux()}
	s.meters = newMeters(func() int { return len(s.places) })
	s.route("POST", "/v1/classify", s.meters.count(s.guard(http.HandlerFunc(s.classify))))
	s.route("GET", "/metrics", s.guard(promhttp.HandlerFor(s.meters.registry, promhttp.HandlerOpts{})))
	s.route("GET", "/healthz", fixed("application/json", `{"status":"ok"}`+"\n"))
	s.route("GET", "/openapi.json", fixed("application/json", openAPI))
	s.route("GET", "/{$}", fixed("text/html; charset=utf-8", s.page()))
	s.mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		refuse(w, http.StatusNotFound, "there is no such path; see /openapi.json")
	})
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	s.mux.ServeHTTP(w, r)
}

func (s *Server) route(method, path string, h http.Handler) {
	s.mux.Handle(method+" "+path, h)
	s.mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Allow", method)
		refuse(w, http.StatusMethodNotAllowed, "use %s", method)
	})
}

func (s *Server) guard(next http.Handler) http.Handler {
	want := sha256.Sum256([]byte(s.token))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if got := sha256.Sum256([]byte(token)); s.token == "" || strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(got[:], want[:]) == 1 {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", "Bearer")
		refuse(w, http.StatusUnauthorized, "send the header Authorization: Bearer TOKEN")
	})
}

func fixed(kind, body string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", kind)
		_, _ = io.WriteString(w, body) // the client has gone
	})
}

func (s *Server) page() string {
	hues := map[string]string{}
	for _, label := range s.model.Labels() {
		hues[label] = page.Hue(label, s.model.Labels())
	}
	settings, _ := json.Marshal(map[string]any{"hues": hues, "needsToken": s.token != ""}) // which escapes <
	script := fmt.Sprintf("const settings = %s;\n%s", settings, tryScript)
	sum := sha256.Sum256([]byte(script))
	policy := fmt.Sprintf("connect-src 'self'; script-src 'sha256-%s'", base64.StdEncoding.EncodeToString(sum[:]))
	return page.Head("Try erc", policy) + tryPage + "<script>" + script + "</script>\n"
}

func reply(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(v) // the client has gone
}

func refuse(w http.ResponseWriter, status int, format string, args ...any) {
	if status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	reply(w, status, map[string]string{"error": fmt.Sprintf(format, args...)})
}
