package workspace

import (
	"context"

	"github.com/erc/erc/internal/page"
)

// A progress is a validation, as the page shows it.
type progress struct {
	Tested   int        `json:"tested"` // how many of a person's tags
	Right    int        `json:"right"`
	Curve    string     `json:"curve"`    // SVG, with no text of the user's; empty for the starter
	Disputes []turnView `json:"disputes"` // the model's most confident disagreements
}

const shownDisputes = 30

func (w *Workspace) progress(ctx context.Context, _ struct{}) (progress, error) {
	return locked(w, func() (progress, error) {
		v, err := w.validate(ctx)
		if err != nil {
			return progress{}, err
		}
		return progress{Tested: len(v.verdicts), Right: countRight(v.verdicts), Curve: v.chart(), Disputes: v.disputes()}, nil
	})
}

// chart returns the learning curve as SVG, or "" if there is none.
func (v *validation) chart() string {
	if len(v.curve) == 0 {
		return ""
	}
	chart := page.Chart{XName: "tags learnt", YName: "accuracy, %"}
	for _, point := range v.curve {
		chart.Points = append(chart.Points, page.Point{X: point.tagsLearnt, Y: 100 * point.accuracy, Radius: 3})
	}
	return chart.SVG()
}

// disputes returns up to shownDisputes turns on which the model disagrees with the person, the most
// confident first.
func (v *validation) disputes() []turnView {
	tagIDs := v.state.TagIDs()
	var disputes []turnView
	for _, verdict := range v.verdicts {
		if verdict.right {
			continue
		}
		t := newTurnView(v.state, verdict.turn)
		t.Suggestion = newSuggestion(verdict.score, tagIDs)
		disputes = append(disputes, t)
		if len(disputes) == shownDisputes {
			break
		}
	}
	return disputes
}
