// Package page has what erc's HTML pages share: their head, their style and a line chart.
// It uses no templates, which would make every program that opens a model larger.
package page

import (
	_ "embed"
	"fmt"
	"html"
	"slices"
)

//go:embed style.css
var style string

// Head starts a page that loads nothing. policy adds to its content security policy.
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

var hues = map[string]int{"neutral": 0, "none": 0, "anger": 1, "joy": 2, "sadness": 3, "surprise": 4, "fear": 5, "disgust": 6}

// Hue returns the class that colours one of a model's labels.
func Hue(label string, labels []string) string {
	hue, known := hues[label]
	if !known {
		hue = 1 + max(0, slices.Index(labels, label))%6
	}
	return fmt.Sprint("h", hue)
}
