// Package report writes results as one HTML file that needs no network and runs no script.
package report

import (
	"embed"
	"fmt"
	"html/template"
	"io"
	"sync"

	"github.com/erc/erc/internal/page"
)

//go:embed *.html
var sources embed.FS

// Only the project's own markup passes through head and chart; users' text is escaped.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"head":    func(title string) template.HTML { return template.HTML(page.Head(title, "")) },
		"chart":   func(c page.Chart) template.HTML { return template.HTML(c.SVG()) },
		"percent": func(v float64) string { return fmt.Sprintf("%.0f%%", 100*v) },
		"points":  func(v float64) string { return fmt.Sprintf("%.1f", 100*v) },
	}).ParseFS(sources, "*.html"))
})

func write(w io.Writer, name string, data any) error {
	return templates().ExecuteTemplate(w, name, data)
}

// A label is as a page shows it: its name, and a dot of its colour.
type label struct{ Name, Hue string }

func labelOf(name string, labels []string) label { return label{name, page.Hue(name, labels)} }

// A turn is a line of a transcript.
type turn struct {
	Anchor        string
	Number        int // from 1
	Speaker, Text string
	Label         label
	Confidence    float64
	Marked        bool
}
