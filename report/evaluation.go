package report

import (
	"io"
	"maps"
	"math"
	"slices"

	"github.com/erc/erc/internal/page"
	"github.com/erc/erc/metrics"
)

// evaluationPage is the data of evaluation.html.
type evaluationPage struct {
	*metrics.Evaluation
	Rows             []labelRow
	CalibrationChart page.Chart
	WorstMistakes    []mistake
}

// A labelRow is a gold label's row, in the table of figures and in the confusion matrix.
type labelRow struct {
	Label   label
	Figures []metrics.Figure
	Support int
	Cells   []confusionCell // one for each predicted label
}

type confusionCell struct {
	Count    int
	Fraction float64 // of its row
	Correct  bool    // it is on the diagonal
}

type mistake struct {
	Conversation string
	Gold         string
	Turns        []turn // the last is the one that the model got wrong
}

// Evaluation writes a page with the figures and their intervals, the confusion matrix,
// calibration, and the most confident mistakes in their context.
func Evaluation(w io.Writer, e *metrics.Evaluation) error {
	labels := slices.Sorted(maps.Keys(e.PerLabel))
	data := evaluationPage{
		Evaluation:       e,
		Rows:             labelRows(e, labels),
		CalibrationChart: calibrationChart(e),
		WorstMistakes:    worstMistakes(e, labels),
	}
	return writePage(w, evaluationTitle, "evaluation.html", data)
}

func labelRows(e *metrics.Evaluation, labels []string) []labelRow {
	var rows []labelRow
	for _, gold := range labels {
		row := labelRow{Label: newLabel(gold, labels), Figures: e.Label(gold), Support: e.PerLabel[gold].Support}
		for _, predicted := range labels {
			count := e.Confusion[gold][predicted]
			row.Cells = append(row.Cells, confusionCell{
				Count:    count,
				Fraction: float64(count) / float64(max(1, row.Support)),
				Correct:  gold == predicted,
			})
		}
		rows = append(rows, row)
	}
	return rows
}

func calibrationChart(e *metrics.Evaluation) page.Chart {
	chart := page.Chart{XName: "confidence", YName: "accuracy", Square: true}
	for _, bin := range e.Calibration {
		// The square root makes a dot's area, not its width, grow with the size of its bin.
		fraction := float64(bin.Utterances) / float64(e.Utterances)
		radius := 2 + 14*math.Sqrt(fraction)
		chart.Points = append(chart.Points, page.Point{X: bin.Confidence, Y: bin.Accuracy, Radius: radius})
	}
	return chart
}

func worstMistakes(e *metrics.Evaluation, labels []string) []mistake {
	var mistakes []mistake
	for _, m := range e.Mistakes {
		turns := transcript(m.Result, labels)
		for i := range turns {
			turns[i].Number += m.Start
			turns[i].Marked = i == len(turns)-1
		}
		mistakes = append(mistakes, mistake{Conversation: m.Conversation.ID, Gold: m.Gold, Turns: turns})
	}
	return mistakes
}
