package workspace

import (
	"context"
	"crypto/subtle"
	"embed"
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"

	"github.com/erc/erc/internal/page"
)

//go:embed page/*.js page/*.css
var pageFiles embed.FS

//go:embed page/index.html
var pageBody string

// maxRequestBytes is the most that a call may send, other than an import.
const maxRequestBytes = 1 << 20

// Secret is what calls must send. The page finds it after the # of its address.
func (w *Workspace) Secret() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.state.Secret
}

// Handler serves the page, and answers its calls. It is for a loopback address.
func (w *Workspace) Handler() http.Handler {
	head := page.Head("erc tag", "script-src 'self'; connect-src 'self'; style-src-elem 'self' 'unsafe-inline'; form-action 'none'")
	site := http.NewServeMux()
	site.Handle("/api/", w.requireSecret(w.api()))
	site.Handle("GET /page/", http.FileServerFS(pageFiles))
	site.HandleFunc("GET /{$}", func(out http.ResponseWriter, _ *http.Request) { fmt.Fprint(out, head, pageBody) })
	return localOnly(http.NewCrossOriginProtection().Handler(site))
}

func (w *Workspace) api() http.Handler {
	api := http.NewServeMux()
	api.Handle("POST /api/view", jsonHandler(w.view))
	api.Handle("POST /api/contents", jsonHandler(w.contents))
	api.Handle("POST /api/progress", jsonHandler(w.progress))
	api.Handle("POST /api/offer", jsonHandler(w.makeOffer))
	api.Handle("POST /api/train", jsonHandler(w.chooseMethod))

	api.Handle("POST /api/mark", editHandler(w, w.mark))
	api.Handle("POST /api/accept", editHandler(w, w.accept))
	api.Handle("POST /api/add-tags", editHandler(w, w.addTags))
	api.Handle("POST /api/edit-tag", editHandler(w, w.editTag))
	api.Handle("POST /api/remove-tag", editHandler(w, w.removeTag))
	api.Handle("POST /api/delete", editHandler(w, w.delete))
	api.Handle("POST /api/undo", replayHandler(w, w.project.Undo))
	api.Handle("POST /api/redo", replayHandler(w, w.project.Redo))

	api.HandleFunc("POST /api/import", w.serveImport)
	api.HandleFunc("POST /api/corpus", w.serveCorpus)
	api.Handle("POST /api/model", jsonHandler(w.exportModel))
	return api
}

// localOnly sets headers that stop other sites from embedding the page, and refuses a request whose
// Host is not localhost or a loopback address. That check defeats DNS rebinding.
func localOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		header := out.Header()
		header.Set("Content-Security-Policy", "frame-ancestors 'none'")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		if !isLoopback(r.Host) {
			http.Error(out, "open this page as localhost", http.StatusForbidden)
			return
		}
		next.ServeHTTP(out, r)
	})
}

func isLoopback(hostAndPort string) bool {
	host := (&url.URL{Host: hostAndPort}).Hostname()
	if host == "localhost" {
		return true
	}
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsLoopback()
}

// requireSecret refuses a request that lacks the project's secret as its bearer token. This keeps
// out other users of the machine, and the page of another project that once had this port.
func (w *Workspace) requireSecret(next http.Handler) http.Handler {
	want := []byte("Bearer " + w.Secret())
	return http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), want) != 1 {
			http.Error(out, "open the whole link that erc tag printed for this project", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(out, r)
	})
}

// jsonHandler returns a handler that decodes the request's JSON, calls f with it, and answers with
// the result as JSON, or with the error as text.
func jsonHandler[In, Out any](f func(context.Context, In) (Out, error)) http.Handler {
	return http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		var in In
		if err := readJSON(out, r, &in); err != nil {
			writeError(out, err)
			return
		}
		result, err := f(r.Context(), in)
		if err != nil {
			writeError(out, err)
			return
		}
		writeJSON(out, result)
	})
}

func readJSON(out http.ResponseWriter, r *http.Request, into any) error {
	return json.NewDecoder(http.MaxBytesReader(out, r.Body, maxRequestBytes)).Decode(into)
}

func writeJSON(out http.ResponseWriter, result any) {
	out.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(out).Encode(result) // it fails only if the client has gone
}
