package dataset

import (
	"cmp"
	"slices"

	"github.com/erc/erc"
)

// A stream cuts a conversation after maxPartRows rows, and cuts all the open conversations
// when they hold maxHeldRows together.
const (
	maxPartRows = 4096
	maxHeldRows = 100_000
)

// An assembler groups a file's rows into conversations, and puts each in order.
//
// Ordinarily it surveys the rows as they come, and yields everything at the end. In a stream
// the survey has been done already, so a part is yielded as soon as it is complete.
type assembler struct {
	file      *file
	yield     func(Part) error
	streaming bool
	window    int // see StreamOptions

	survey *survey
	order  rowOrder

	open map[string]*draft // by the conversation's id
	last *draft            // that of the last row
	all  []*draft          // in the order of their first rows; not kept in a stream
	rows int               // how many have been added
	held int               // how many of those have yet to be yielded
}

// A draft is a part that is still gaining rows.
type draft struct {
	Part
	keys []sortKey // one for each new utterance, or nil if none has a key
	tail tail      // not used in a stream
}

func newAssembler(f *file, yield func(Part) error) *assembler {
	return &assembler{file: f, yield: yield, survey: newSurvey(), open: map[string]*draft{}}
}

// add puts a row in its conversation's draft and, in a stream, yields any parts that are then
// ready. A bad row is yielded at once, as a part by itself.
func (a *assembler) add(r *row) error {
	place := Row{Index: a.rows, Line: r.line, Cells: slices.Clip(r.cells)}
	a.rows++
	if r.err != nil {
		return a.yield(a.file.describe(Part{Rows: []Row{place}, Err: r.err}))
	}
	d := a.draftOf(r)
	a.last = d
	d.add(r)
	a.held++
	if len(d.Utterances) > erc.MaxTurns {
		return a.file.errorAt(r.line, d.Check())
	}
	if !a.streaming {
		a.survey.extend(&d.tail, r)
		return nil
	}
	d.Rows = append(d.Rows, place)
	ended := r.single || a.survey.tailOf(r.conversation).row == place.Index
	return a.sendIfReady(d, ended)
}

// draftOf returns the draft of a row's conversation, which it starts if need be.
func (a *assembler) draftOf(r *row) *draft {
	if !r.single {
		if a.last != nil && a.last.ID == r.conversation {
			return a.last
		}
		if d, ok := a.open[r.conversation]; ok {
			return d
		}
	}
	d := &draft{tail: newTail()}
	d.ID = r.conversation
	d.Single = r.single
	if a.last != nil { // conversations tend to be alike in length
		d.Utterances = make([]erc.Utterance, 0, min(32, len(a.last.Utterances)))
	}
	if !r.single {
		a.open[r.conversation] = d
	}
	if !a.streaming {
		a.all = append(a.all, d)
	}
	return d
}

// add appends a row's utterance and sort key. No keys are stored until some row has one.
func (d *draft) add(r *row) {
	if d.keys == nil && r.key.kind != noKey {
		d.keys = make([]sortKey, len(d.Utterances)-d.Context)
	}
	if d.keys != nil {
		d.keys = append(d.keys, r.key)
	}
	d.Utterances = append(d.Utterances, r.Utterance)
}

// sendIfReady yields d if its conversation has ended. Otherwise, if conversations may be cut, it
// yields every draft when too many rows are held in all, or just d when it has grown too long.
func (a *assembler) sendIfReady(d *draft, ended bool) error {
	switch {
	case ended:
		delete(a.open, d.ID)
		a.last = nil
		return a.send(d)
	case a.window == 0 || a.order.movesRows(): // the conversation cannot be cut
		return nil
	case a.held >= maxHeldRows:
		return a.sendEach(a.draftsWithNewRows())
	case len(d.Rows) >= maxPartRows:
		return a.send(d)
	}
	return nil
}

// draftsWithNewRows returns a stream's open drafts, in the order of their first new rows.
func (a *assembler) draftsWithNewRows() []*draft {
	var drafts []*draft
	for _, d := range a.open {
		if len(d.Rows) > 0 {
			drafts = append(drafts, d)
		}
	}
	slices.SortFunc(drafts, func(x, y *draft) int { return cmp.Compare(x.Rows[0].Index, y.Rows[0].Index) })
	return drafts
}

// finish yields all that is left.
func (a *assembler) finish() error {
	if a.rows == 0 {
		return a.file.errorf(0, "the file has no utterance")
	}
	if a.streaming {
		return a.sendEach(a.draftsWithNewRows())
	}
	order, err := a.survey.order(a.file)
	if err != nil {
		return err
	}
	a.order = order
	return a.sendEach(a.all)
}

func (a *assembler) sendEach(drafts []*draft) error {
	for _, d := range drafts {
		if err := a.send(d); err != nil {
			return err
		}
	}
	return nil
}

// send yields a draft as a part, with its times set and its rows in order. The draft keeps only its
// last a.window turns, as context for its next part.
func (a *assembler) send(d *draft) error {
	d.setTimes(a.order.dates)
	if a.order.movesRows() {
		if err := a.reorder(d); err != nil {
			return err
		}
	}
	part := a.file.describe(d.Part)
	sent := len(d.Utterances) - d.Context
	a.held -= sent

	d.Start += sent
	d.Context = min(a.window, len(d.Utterances))
	d.Utterances = slices.Clone(d.Utterances[len(d.Utterances)-d.Context:])
	d.Rows = nil
	d.keys = nil
	return a.yield(part)
}

func (d *draft) setTimes(dates dateOrder) {
	for i, key := range d.keys {
		d.Utterances[d.Context+i].Time = key.time(dates)
	}
}

// reorder puts a whole conversation's rows from first to last.
func (a *assembler) reorder(d *draft) error {
	indices := make([]int, len(d.Utterances))
	for i := range indices {
		indices[i] = i
	}
	if a.order.reverse {
		slices.Reverse(indices)
	}
	if a.order.sort && d.keys != nil {
		d.sortByKey(indices, a.order.dates)
		if id, found := d.repeatedUtterance(indices); found {
			return a.file.errorf(0, "conversation %s has utterance %s twice: keep each split in its own file", d.ID, id)
		}
	}
	permute(d.Utterances, indices)
	permute(d.Rows, indices)
	return nil
}

// sortByKey sorts indices by their rows' keys. A row with no key sorts with the row before it.
func (d *draft) sortByKey(indices []int, dates dateOrder) {
	for i := 1; i < len(d.keys); i++ {
		if d.keys[i].kind == noKey {
			d.keys[i].at = d.keys[i-1].at
		}
	}
	slices.SortStableFunc(indices, func(i, j int) int {
		return cmp.Compare(d.keys[i].at[dates.index()], d.keys[j].at[dates.index()])
	})
}

// repeatedUtterance finds two rows with the same number and id, as in a corpus whose splits
// were joined.
func (d *draft) repeatedUtterance(sorted []int) (id string, found bool) {
	for i := 1; i < len(sorted); i++ {
		previous, current := sorted[i-1], sorted[i]
		sameNumber := d.keys[current].kind == numberKey && d.keys[current] == d.keys[previous]
		id := d.Utterances[current].ID
		if sameNumber && id != "" && id == d.Utterances[previous].ID {
			return id, true
		}
	}
	return "", false
}

// permute reorders list in place, so that the element that was at indices[i] is at i.
func permute[T any](list []T, indices []int) {
	before := slices.Clone(list)
	for i := range list {
		list[i] = before[indices[i]]
	}
}
