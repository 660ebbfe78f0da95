package train

import (
	"bytes"
	"fmt"
	"html"
	"io"

	"github.com/erc/erc/internal/page"
)

// CurvesFile is a model folder's page of loss and dev curves.
const CurvesFile = "training.html"

// curvePoints is roughly how many points a stage's loss curve has.
const curvePoints = 50

// The dev curve shows the epoch that was kept as a larger dot.
const (
	epochRadius     = 3
	keptEpochRadius = 6
)

// writeCurves writes an HTML page with each stage's charts of training loss and dev score.
func (r Record) writeCurves(w io.Writer, metric string) error {
	text := bytes.NewBufferString(page.Head("Training", "") + "<h1>Training</h1>\n")
	for i, stage := range r.Stages {
		if len(r.Stages) > 1 {
			fmt.Fprintf(text, "<h2>Stage %d</h2>\n", i+1)
		}
		fmt.Fprintf(text, `<p class="soft">Epoch %d of %d was kept, with %s %.4f.</p>`,
			stage.Best+1, len(stage.Epochs), html.EscapeString(metric), stage.Kept().Score)
		fmt.Fprintf(text, `<div class="cards"><div class="card">%s</div><div class="card">%s</div></div>`+"\n",
			stage.lossChart().SVG(), stage.devChart(metric).SVG())
	}
	_, err := text.WriteTo(w)
	return err
}

func (r Result) lossChart() page.Chart {
	chart := page.Chart{XName: "epochs", YName: "training loss"}
	for _, p := range r.Curve {
		chart.Points = append(chart.Points, page.Point{X: p[0], Y: p[1]})
	}
	return chart
}

func (r Result) devChart(metric string) page.Chart {
	chart := page.Chart{XName: "epochs", YName: metric + " on the dev data"}
	for i, epoch := range r.Epochs {
		chart.Points = append(chart.Points, page.Point{X: float64(i + 1), Y: epoch.Score, Radius: epochRadius})
	}
	chart.Points[r.Best].Radius = keptEpochRadius
	return chart
}
