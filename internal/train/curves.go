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

// curvePoints is about how many a stage's curve of losses has.
const curvePoints = 50

func (r Record) writeCurves(w io.Writer, metric string) error {
	text := bytes.NewBufferString(page.Head("Training", "") + "<h1>Training</h1>\n")
	for i, stage := range r.Stages {
		loss, dev := page.Chart{XName: "epochs", YName: "training loss"}, page.Chart{XName: "epochs", YName: metric + " on the dev data"}
		for _, p := range stage.Curve {
			loss.Points = append(loss.Points, page.Point{X: p[0], Y: p[1]})
		}
		for epoch, e := range stage.Epochs {
			dev.Points = append(dev.Points, page.Point{X: float64(epoch + 1), Y: e.Score, Radius: 3})
		}
		if dev.Points[stage.Best].Radius = 6; len(r.Stages) > 1 {
			fmt.Fprintf(text, "<h2>Stage %d</h2>\n", i+1)
		}
		fmt.Fprintf(text, `<p class="soft">Epoch %d of %d was kept, with %s %.4f.</p><div class="cards"><div class="card">%s</div><div class="card">%s</div></div>`+"\n",
			stage.Best+1, len(stage.Epochs), html.EscapeString(metric), stage.Kept().Score, loss.SVG(), dev.SVG())
	}
	_, err := text.WriteTo(w)
	return err
}
