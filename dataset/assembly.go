package dataset

import (
	"cmp"
	"maps"
	"slices"

	"github.com/erc/erc"
)

// An assembly groups a file's rows into conversations.
type assembly struct {
	file   *file
	survey *survey
	order  order
	open   map[string]*draft
	last   *draft
	drafts []*draft // in the order of their first rows, when all are kept to the end
	rows   int
	held   int // rows in the open drafts

	// In a stream the survey is done first, and parts leave as soon as they can.
	yield  func(Part) error
	window int
}

type draft struct {
	Part
	whens []when
	end   end // for a survey that goes along with the assembly
}

func newAssembly(f *file) *assembly {
	return &assembly{file: f, survey: newSurvey(), open: map[string]*draft{}}
}

func (a *assembly) draft(r *row) *draft {
	if a.last == nil || a.last.ID != r.conversation || r.alone {
		room := 0 // conversations tend to be alike in length
		if a.last != nil {
			room = min(32, len(a.last.Utterances))
		}
		if a.last = a.open[r.conversation]; a.last == nil || r.alone {
			c := erc.Conversation{ID: r.conversation, Utterances: make([]erc.Utterance, 0, room)}
			a.last = &draft{Part: Part{Conversation: c, Single: r.alone}, end: newEnd()}
			if !r.alone {
				a.open[r.conversation] = a.last
			}
			if a.yield == nil {
				a.drafts = append(a.drafts, a.last)
			}
		}
	}
	return a.last
}

func (a *assembly) add(r *row) error {
	place := Row{Index: a.rows, Line: r.line, Cells: slices.Clip(r.cells)}
	if a.rows++; r.err != nil {
		return a.yield(a.file.own(Part{Rows: []Row{place}, Err: r.err}))
	}
	d := a.draft(r)
	if d.Utterances = append(d.Utterances, r.Utterance); a.yield != nil {
		d.Rows = append(d.Rows, place)
	} else {
		a.survey.follow(r, &d.end)
	}
	if r.when.kind != unknown || d.whens != nil {
		d.whens = append(append(d.whens, make([]when, len(d.Utterances)-1-d.Context-len(d.whens))...), r.when)
	}
	if len(d.Utterances) > erc.MaxTurns {
		return &ParseError{a.file.name, r.line, d.Check()}
	}
	if a.held++; a.yield == nil {
		return nil
	}
	return a.release(d, r.alone || a.survey.end(r.conversation).row == place.Index)
}

// A stream cuts a conversation at longestPart rows, and all of them at mostHeld together.
const longestPart, mostHeld = 4096, 100_000

func (a *assembly) release(d *draft, ended bool) error {
	switch {
	case ended:
		delete(a.open, d.ID)
		a.last = nil
		return a.send(d, a.yield)
	case a.window == 0 || a.order.reverse || a.order.sort:
		return nil
	case a.held >= mostHeld:
		return a.sendAll(a.yield)
	case len(d.Rows) >= longestPart:
		return a.send(d, a.yield)
	}
	return nil
}

func (a *assembly) sendAll(yield func(Part) error) error {
	if a.yield != nil {
		a.drafts = slices.DeleteFunc(slices.Collect(maps.Values(a.open)), func(d *draft) bool { return len(d.Rows) == 0 })
		slices.SortFunc(a.drafts, func(x, y *draft) int { return x.Rows[0].Index - y.Rows[0].Index })
	}
	for _, d := range a.drafts {
		if err := a.send(d, yield); err != nil {
			return err
		}
	}
	a.drafts = nil
	return nil
}

// send passes on a draft's new rows, and leaves it the context of the next.
func (a *assembly) send(d *draft, yield func(Part) error) error {
	if err := a.arrange(d); err != nil {
		return err
	}
	p, fresh := a.file.own(d.Part), len(d.Utterances)-d.Context
	a.held -= fresh
	d.Start, d.Context, d.Rows, d.whens = d.Start+fresh, min(a.window, len(d.Utterances)), nil, nil
	d.Utterances = slices.Clone(d.Utterances[len(d.Utterances)-d.Context:])
	return yield(p)
}

// arrange gives a draft's new rows their times and their order. A row with no time stays
// with the one before it.
func (a *assembly) arrange(d *draft) error {
	turns := d.Utterances[d.Context:]
	for i, w := range d.whens {
		if turns[i].Time = w.time(a.order.reading); w.kind == unknown && i > 0 {
			d.whens[i].at = d.whens[i-1].at
		}
	}
	if !a.order.reverse && !a.order.sort {
		return nil
	}
	places := make([]int, len(turns))
	for i := range places {
		if places[i] = i; a.order.reverse {
			places[i] = len(turns) - 1 - i
		}
	}
	if reading := max(0, a.order.reading); a.order.sort && d.whens != nil {
		slices.SortStableFunc(places, func(i, j int) int { return cmp.Compare(d.whens[i].at[reading], d.whens[j].at[reading]) })
		for i := 1; i < len(places); i++ {
			if x, y := places[i-1], places[i]; d.whens[x].kind == count && d.whens[x] == d.whens[y] && turns[x].ID == turns[y].ID && turns[x].ID != "" {
				return a.file.errorf(0, "conversation %s has utterance %s twice: keep each split in its own file", d.ID, turns[x].ID)
			}
		}
	}
	permute(turns, places)
	permute(d.Rows, places)
	return nil
}

func permute[T any](list []T, places []int) {
	for i, before := 0, slices.Clone(list); i < len(list); i++ {
		list[i] = before[places[i]]
	}
}

// finish passes on all that is left.
func (a *assembly) finish(yield func(Part) error) (err error) {
	if a.rows == 0 {
		return a.file.errorf(0, "the file has no utterance")
	}
	if a.order, err = a.survey.order(a.file); err != nil {
		return err
	}
	return a.sendAll(yield)
}
