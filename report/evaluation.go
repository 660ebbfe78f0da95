package report

import (
	"io"
	"maps"
	"math"
	"slices"

	"github.com/erc/erc/internal/page"
	"github.com/erc/erc/metrics"
)

type labelRow struct {
	Label   label
	Figures []metrics.Figure
	Support int
	Cells   []cell
}

type cell struct {
	Count int
	Share float64
	Right bool
}

type mistake struct {
	Conversation, Gold string
	Turns              []turn
}

// Evaluation shows the figures with their intervals, the confusion matrix, calibration, and
// the most confident mistakes in their context.
func Evaluation(w io.Writer, e *metrics.Evaluation) error {
	data := struct {
		*metrics.Evaluation
		Rows  []labelRow
		Chart page.Chart
		Wrong []mistake
	}{Evaluation: e, Chart: page.Chart{XName: "confidence", YName: "accuracy", Square: true}}

	labels := slices.Sorted(maps.Keys(e.PerLabel))
	for _, gold := range labels {
		row := labelRow{Label: labelOf(gold, labels), Figures: e.Label(gold), Support: e.PerLabel[gold].Support}
		for _, predicted := range labels {
			n := e.Confusion[gold][predicted]
			row.Cells = append(row.Cells, cell{n, float64(n) / float64(max(1, row.Support)), gold == predicted})
		}
		data.Rows = append(data.Rows, row)
	}
	for _, bin := range e.Calibration {
		radius := 2 + 14*math.Sqrt(float64(bin.Utterances)/float64(e.Utterances))
		data.Chart.Points = append(data.Chart.Points, page.Point{X: bin.Confidence, Y: bin.Accuracy, Radius: radius})
	}
	for _, m := range e.Mistakes {
		turns := turnsOf(m.Result, 0, labels)
		for i := range turns {
			turns[i].Anchor, turns[i].Number, turns[i].Marked = "", m.Start+i+1, i == len(turns)-1
		}
		data.Wrong = append(data.Wrong, mistake{m.Conversation.ID, m.Gold, turns})
	}
	return write(w, "evaluation.html", data)
}
