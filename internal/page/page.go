// Package page has what erc's HTML pages share: their head, their style and a line chart.
// It avoids html/template, which would enlarge every program that opens a model.
package page

import (
	_ "embed"
	"fmt"
	"html"
	"slices"
)

//go:embed style.css
var style string

// Head returns the start of a page that may load nothing and run no script, except as the
// directives in policy allow. A saved report is recognised by the lines above the style.
func Head(title, policy string) string {
	return fmt.Sprintf(`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:; %s">
<link rel="icon" href="data:,">
<title>%s</title>
<style>%s</style>
`, policy, html.EscapeString(title), style)
}

// The style has the classes h0, which is grey, and h1 to h6.
const colourfulHues = 6

// usualHues give the common emotions the same colours on every page.
var usualHues = map[string]int{
	"neutral":  0,
	"none":     0,
	"anger":    1,
	"joy":      2,
	"sadness":  3,
	"surprise": 4,
	"fear":     5,
	"disgust":  6,
}

// Hue returns the CSS class that colours one of a model's labels. A label with no usual
// colour gets one by its position among the labels.
func Hue(label string, labels []string) string {
	hue, ok := usualHues[label]
	if !ok {
		position := max(0, slices.Index(labels, label))
		hue = 1 + position%colourfulHues
	}
	return fmt.Sprint("h", hue)
}
