// Package report writes results as one HTML file that needs no network and runs no script.
package report

import (
	"embed"
	"fmt"
	"html/template"
	"io"
	"strings"
	"sync"

	"github.com/erc/erc/internal/page"
)

// The titles of the two kinds of report. [Recognise] knows a saved report by them.
const (
	conversationsTitle = "How the speakers feel"
	evaluationTitle    = "Evaluation"
)

//go:embed *.html
var sources embed.FS

var templates = sync.OnceValue(func() *template.Template {
	functions := template.FuncMap{
		// The result of chart is not escaped, so no user's text may pass through it.
		"chart":   func(c page.Chart) template.HTML { return template.HTML(c.SVG()) },
		"percent": func(v float64) string { return fmt.Sprintf("%.0f%%", 100*v) },
		"points":  func(v float64) string { return fmt.Sprintf("%.1f", 100*v) },
	}
	return template.Must(template.New("").Funcs(functions).ParseFS(sources, "*.html"))
})

func writePage(w io.Writer, title, templateName string, data any) error {
	if _, err := io.WriteString(w, page.Head(title, "")); err != nil {
		return err
	}
	return templates().ExecuteTemplate(w, templateName, data)
}

// Recognise reports whether r holds a page that [Conversations] or [Evaluation] wrote, so
// that a caller can replace an old report and spare every other file. It reads only the start.
func Recognise(r io.Reader) (bool, error) {
	start, err := io.ReadAll(io.LimitReader(r, 1<<10))
	if err != nil {
		return false, err
	}
	for _, title := range []string{conversationsTitle, evaluationTitle} {
		// The style may differ between versions.
		head, _, _ := strings.Cut(page.Head(title, ""), "<style>")
		if strings.HasPrefix(string(start), head) {
			return true, nil
		}
	}
	return false, nil
}
