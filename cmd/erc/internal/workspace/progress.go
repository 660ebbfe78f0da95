package workspace

import (
	"context"

	"github.com/erc/erc/internal/page"
)

type progress struct {
	Tested   int        `json:"tested"` // of a person's tags
	Right    int        `json:"right"`
	Curve    string     `json:"curve"` // SVG, with no text of the user's; empty for the starter
	Disputes []turnView `json:"disputes"`
}

const shownDisputes = 30

func (w *Workspace) progress(ctx context.Context, _ struct{}) (p progress, err error) {
	err = w.with(func() error {
		c, err := w.check(ctx)
		if err != nil {
			return err
		}
		p.Tested, p.Right = len(c.verdicts), countRight(c.verdicts)
		chart := page.Chart{XName: "tags learnt", YName: "accuracy, %"}
		for _, point := range c.curve {
			chart.Points = append(chart.Points, page.Point{X: point.tags, Y: 100 * point.accuracy, Radius: 3})
		}
		if c.curve != nil {
			p.Curve = chart.SVG()
		}
		s, named := c.state, c.state.Named()
		for _, v := range c.verdicts {
			if !v.right && len(p.Disputes) < shownDisputes {
				t := plainView(s, v.turn)
				t.Suggestion = &suggestion{named(v.label), v.label, v.confidence}
				p.Disputes = append(p.Disputes, t)
			}
		}
		return nil
	})
	return p, err
}
