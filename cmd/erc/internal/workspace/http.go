package workspace

import (
	"context"
	"crypto/subtle"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"github.com/erc/erc/cmd/erc/internal/project"
	"github.com/erc/erc/internal/page"
)

//go:embed page/*.js page/*.css page/*.html
var pageFiles embed.FS

// Secret is what calls must send. The page finds it after the # of its address.
func (w *Workspace) Secret() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.state.Secret
}

// Handler serves the page, and answers its calls. It is for a loopback address.
func (w *Workspace) Handler() http.Handler {
	type (
		names    struct{ Names []string }
		edit     struct{ From, To project.Tag }
		removal  struct{ ID, Heir int64 }
		training struct{ Method string }
	)
	p, api := w.project, http.NewServeMux()
	for path, h := range map[string]http.Handler{
		"view": call(w.view), "contents": call(w.contents), "progress": call(w.progress), "offer": call(w.makeOffer),
		"mark":       edits(w, w.mark),
		"accept":     edits(w, w.accept),
		"add-tags":   edits(w, func(n names) error { return p.AddTags(n.Names...) }),
		"edit-tag":   edits(w, func(e edit) error { return p.EditTag(e.From, e.To) }),
		"remove-tag": edits(w, func(r removal) error { return p.RemoveTag(r.ID, r.Heir) }),
		"delete":     edits(w, w.delete),
		"undo":       replays(w, p.Undo),
		"redo":       replays(w, p.Redo),
		"train":      call(func(_ context.Context, t training) (saved, error) { return saved{}, w.Use(t.Method) }),
		"import":     http.HandlerFunc(w.serveImport),
		"corpus":     call(w.exportCorpus),
		"model":      call(w.exportModel),
	} {
		api.Handle("POST /api/"+path, h)
	}

	body, _ := pageFiles.ReadFile("page/index.html") // it is embedded
	head := page.Head("erc tag", "script-src 'self'; connect-src 'self'; style-src-elem 'self' 'unsafe-inline'; form-action 'none'")
	site := http.NewServeMux()
	site.Handle("/api/", w.guard(api))
	site.Handle("GET /page/", http.FileServerFS(pageFiles))
	site.HandleFunc("GET /{$}", func(out http.ResponseWriter, _ *http.Request) { fmt.Fprint(out, head, string(body)) })
	return local(http.NewCrossOriginProtection().Handler(site))
}

// local refuses a site that has pointed its own name at this machine, and any that embeds the page.
func local(next http.Handler) http.Handler {
	return http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": "frame-ancestors 'none'", "X-Content-Type-Options": "nosniff", "Cache-Control": "no-store",
			"Cross-Origin-Resource-Policy": "same-origin", "Cross-Origin-Opener-Policy": "same-origin",
		} {
			out.Header().Set(name, value)
		}
		host := (&url.URL{Host: r.Host}).Hostname()
		if ip, _ := netip.ParseAddr(host); host != "localhost" && !ip.IsLoopback() {
			http.Error(out, "open this page as localhost", http.StatusForbidden)
			return
		}
		next.ServeHTTP(out, r)
	})
}

// guard keeps out other users of the machine, and the page of another project that had this port.
func (w *Workspace) guard(next http.Handler) http.Handler {
	want := []byte("Bearer " + w.Secret())
	return http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), want) != 1 {
			http.Error(out, "open the whole link that erc tag printed for this project", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(out, r)
	})
}

// call makes a handler of a function from one JSON value to another.
func call[In, Out any](f func(context.Context, In) (Out, error)) http.Handler {
	return http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		var in In
		var result Out
		err := json.NewDecoder(http.MaxBytesReader(out, r.Body, 1<<20)).Decode(&in)
		if err == nil {
			result, err = f(r.Context(), in)
		}
		answer(out, result, err)
	})
}

// answer gives a failure as plain text, with a status of 500 or more if trying again may help.
func answer(out http.ResponseWriter, result any, err error) {
	write, isFile := result.(func(io.Writer) error)
	switch {
	case errors.Is(err, project.ErrStorage), errors.Is(err, context.Canceled):
		http.Error(out, err.Error(), http.StatusServiceUnavailable)
	case errors.Is(err, project.ErrConflict):
		http.Error(out, err.Error(), http.StatusConflict)
	case err != nil:
		http.Error(out, err.Error(), http.StatusBadRequest)
	case isFile:
		out.Header().Set("Content-Type", "application/octet-stream")
		_ = write(out) // the client has gone
	default:
		out.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(out).Encode(result) // likewise
	}
}

// saved answers a change that is on disk.
type saved struct {
	Step int64 `json:"step"` // that it made or redid, if any
	Turn int64 `json:"turn"` // that an undo or a redo changed, if there was just one
}

func (w *Workspace) save(change func() error) (s saved, err error) {
	err = w.with(func() error {
		err := change()
		if top := w.project.State().Undo.ID; top > w.state.Undo.ID {
			s.Step = top
		}
		return err
	})
	return s, err
}

func edits[In any](w *Workspace, change func(In) error) http.Handler {
	return call(func(_ context.Context, in In) (saved, error) { return w.save(func() error { return change(in) }) })
}

func replays(w *Workspace, replay func(step int64) (turn int64, _ error)) http.Handler {
	return call(func(_ context.Context, step project.StepName) (saved, error) {
		var turn int64
		s, err := w.save(func() (err error) {
			turn, err = replay(step.ID)
			return err
		})
		s.Turn = turn
		return s, err
	})
}

// mark takes a person's choice.
func (w *Workspace) mark(c project.Change[project.Mark]) error {
	c.To.Accepted, w.hushed = false, time.Now().Add(40*time.Millisecond)
	return w.project.Mark(c)
}

func (w *Workspace) serveImport(out http.ResponseWriter, r *http.Request) {
	if r.ContentLength > maxUpload {
		http.Error(out, fmt.Sprintf("an import may have %d MiB: split it, or use erc tag --import", maxUpload>>20), http.StatusRequestEntityTooLarge)
		return
	}
	var done imported
	r.Body = http.MaxBytesReader(out, r.Body, maxUpload)
	parts, err := r.MultipartReader()
	if err == nil {
		done, err = w.upload(parts)
	}
	_, _ = io.Copy(io.Discard, r.Body) // a browser reads no answer until it has sent everything
	answer(out, done, err)
}
