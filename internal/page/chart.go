package page

import (
	"fmt"
	"html"
	"math"
	"strings"
)

// A Point is on a chart's line, with a dot if it has a radius.
type Point struct{ X, Y, Radius float64 }

// A Chart is one line, on axes that start at 0.
type Chart struct {
	XName, YName string
	Points       []Point
	Square       bool // both axes end at 1, with a diagonal between
}

// ticks returns a round step, and how many of those reach highest.
func ticks(highest float64) (step float64, count int) {
	if highest < 1e-9 {
		highest = 1
	}
	step = math.Pow10(int(math.Floor(math.Log10(highest / 5))))
	for _, factor := range []float64{2, 2.5, 2} {
		if highest/step > 5+1e-9 {
			step *= factor
		}
	}
	return step, int(math.Ceil(highest/step - 1e-9))
}

// SVG draws the chart.
func (c Chart) SVG() string {
	const left, right, top, bottom = 46.0, 386.0, 24.0, 214.0
	var most Point
	for _, p := range c.Points {
		most.X, most.Y = max(most.X, p.X), max(most.Y, p.Y)
	}
	if c.Square {
		most = Point{X: 1, Y: 1}
	}
	xStep, xCount := ticks(most.X)
	yStep, yCount := ticks(most.Y)
	x := func(v float64) float64 { return left + (right-left)*v/xStep/float64(xCount) }
	y := func(v float64) float64 { return bottom - (bottom-top)*v/yStep/float64(yCount) }

	var b, line strings.Builder
	xName, yName := html.EscapeString(c.XName), html.EscapeString(c.YName)
	fmt.Fprintf(&b, `<svg class="chart" viewBox="0 0 400 254" role="img" aria-label="%s by %s"><text y="12">%[1]s</text><text x="216" y="250" text-anchor="middle">%[2]s</text>`, yName, xName)
	for i := range yCount + 1 {
		v := float64(i) * yStep
		fmt.Fprintf(&b, `<line x1="%g" x2="%g" y1="%.1f" y2="%.1[3]f"/><text x="%g" y="%.1[3]f" dy="4" text-anchor="end">%.3[5]g</text>`, left, right, y(v), left-6, v)
	}
	for i := range xCount + 1 {
		fmt.Fprintf(&b, `<text x="%.1f" y="%g" text-anchor="middle">%.6g</text>`, x(float64(i)*xStep), bottom+17, float64(i)*xStep)
	}
	if c.Square {
		fmt.Fprintf(&b, `<line class="guide" x1="%g" y1="%g" x2="%g" y2="%g"/>`, left, bottom, right, top)
	}
	for _, p := range c.Points {
		if fmt.Fprintf(&line, "%.1f,%.1f ", x(p.X), y(p.Y)); p.Radius > 0 {
			fmt.Fprintf(&b, `<circle cx="%.1f" cy="%.1f" r="%.1f"><title>%.3g</title></circle>`, x(p.X), y(p.Y), p.Radius, p.Y)
		}
	}
	return fmt.Sprintf(`%s<polyline points="%s"/></svg>`, b.String(), line.String())
}
