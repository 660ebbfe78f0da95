package page

import (
	"fmt"
	"html"
	"math"
	"strings"
)

// A Point is on a chart's line. It gets a dot if it has a radius.
type Point struct{ X, Y, Radius float64 }

// A Chart is one line, on axes that start at 0.
type Chart struct {
	XName, YName string
	Points       []Point
	Square       bool // both axes end at 1, and a dashed diagonal shows where they are equal
}

// The edges of the plot, inside an SVG of 400 by 254.
const (
	left   = 46.0
	right  = 386.0
	top    = 24.0
	bottom = 214.0
)

// An axis runs from 0 to step × steps, with a tick at each step.
type axis struct {
	step       float64
	steps      int
	start, end float64 // in the SVG's coordinates
}

// newAxis chooses a round step, such as 0.2, 5 or 10, of which at most five reach highest.
func newAxis(highest, start, end float64) axis {
	const (
		maxSteps = 5
		epsilon  = 1e-9 // keeps a rounding error from adding a step
	)
	if highest < epsilon {
		highest = 1
	}
	power := math.Pow10(int(math.Floor(math.Log10(highest / maxSteps))))
	var step float64
	for _, multiple := range []float64{1, 2, 5, 10} {
		step = multiple * power
		if highest/step <= maxSteps+epsilon {
			break
		}
	}
	steps := int(math.Ceil(highest/step - epsilon))
	return axis{step: step, steps: steps, start: start, end: end}
}

// position returns where a value lies in the SVG.
func (a axis) position(value float64) float64 {
	return a.start + (a.end-a.start)*value/a.step/float64(a.steps)
}

func (c Chart) axes() (x, y axis) {
	var highestX, highestY float64
	for _, p := range c.Points {
		highestX = max(highestX, p.X)
		highestY = max(highestY, p.Y)
	}
	if c.Square {
		highestX, highestY = 1, 1
	}
	return newAxis(highestX, left, right), newAxis(highestY, bottom, top)
}

// SVG draws the chart.
func (c Chart) SVG() string {
	x, y := c.axes()
	xName := html.EscapeString(c.XName)
	yName := html.EscapeString(c.YName)

	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg class="chart" viewBox="0 0 400 254" role="img" aria-label="%s by %s">`, yName, xName)
	fmt.Fprintf(&svg, `<text y="12">%s</text>`, yName)
	fmt.Fprintf(&svg, `<text x="216" y="250" text-anchor="middle">%s</text>`, xName)
	for i := range y.steps + 1 {
		tick := float64(i) * y.step
		at := y.position(tick)
		fmt.Fprintf(&svg, `<line x1="%g" x2="%g" y1="%.1f" y2="%.1f"/>`, left, right, at, at)
		fmt.Fprintf(&svg, `<text x="%g" y="%.1f" dy="4" text-anchor="end">%.3g</text>`, left-6, at, tick)
	}
	for i := range x.steps + 1 {
		tick := float64(i) * x.step
		fmt.Fprintf(&svg, `<text x="%.1f" y="%g" text-anchor="middle">%.6g</text>`, x.position(tick), bottom+17, tick)
	}
	if c.Square {
		fmt.Fprintf(&svg, `<line class="guide" x1="%g" y1="%g" x2="%g" y2="%g"/>`, left, bottom, right, top)
	}

	var line strings.Builder
	for _, p := range c.Points {
		atX := x.position(p.X)
		atY := y.position(p.Y)
		fmt.Fprintf(&line, "%.1f,%.1f ", atX, atY)
		if p.Radius > 0 {
			fmt.Fprintf(&svg, `<circle cx="%.1f" cy="%.1f" r="%.1f"><title>%.3g</title></circle>`, atX, atY, p.Radius, p.Y)
		}
	}
	fmt.Fprintf(&svg, `<polyline points="%s"/></svg>`, line.String())
	return svg.String()
}
