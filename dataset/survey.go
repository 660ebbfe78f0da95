package dataset

import (
	"errors"
	"hash/maphash"
)

// A survey learns from all of a file's rows what no one conversation shows: which way the
// file runs, how its dates read, and where each conversation ends.
type survey struct {
	seed  maphash.Seed
	tails map[uint64]*tail // by a hash of the conversation's id, to save memory

	// The last lookup in tails, since a row mostly follows another of its conversation.
	lastID   string
	lastTail *tail

	rows          int
	kind          keyKind  // the strongest that any row has
	trends        [2]trend // for dayFirst and monthFirst
	ambiguousLine int      // the first whose date can be read both ways
}

// A tail is where a conversation has got to.
type tail struct {
	row int      // the index of its latest row
	at  [2]int64 // from the sort key of its latest row that has one
}

func newTail() tail { return tail{at: [2]int64{noTime, noTime}} }

// A trend is how the sort keys move, when dates are read in one order.
type trend struct {
	rises, falls   int // from one row to the next of the same conversation
	impossibleLine int // the first whose date cannot be read in this order
}

func newSurvey() *survey { return &survey{seed: maphash.MakeSeed(), tails: map[uint64]*tail{}} }

// tailOf returns a conversation's tail, which it creates if need be.
func (s *survey) tailOf(conversation string) *tail {
	if s.lastTail != nil && s.lastID == conversation {
		return s.lastTail
	}
	hash := maphash.String(s.seed, conversation)
	t, ok := s.tails[hash]
	if !ok {
		t = new(newTail())
		s.tails[hash] = t
	}
	s.lastID = conversation
	s.lastTail = t
	return t
}

// add records the file's next row in the survey.
func (s *survey) add(r *row) {
	if r.single {
		s.extend(new(newTail()), r)
	} else {
		s.extend(s.tailOf(r.conversation), r)
	}
}

// extend records a row in the survey, and moves t, its conversation's tail, on to that row.
func (s *survey) extend(t *tail, r *row) {
	t.row = s.rows
	s.rows++
	if r.key.kind == noKey {
		return
	}
	s.kind = max(s.kind, r.key.kind)
	if r.key.ambiguous() && s.ambiguousLine == 0 {
		s.ambiguousLine = r.line
	}
	for order := range s.trends {
		s.trends[order].add(t.at[order], r.key.at[order], r.line)
	}
	t.at = r.key.at
}

// add counts the step from the previous key to at as a rise or a fall. If at is an impossible date,
// it notes the first such line instead.
func (t *trend) add(previous, at int64, line int) {
	switch {
	case at == noTime:
		if t.impossibleLine == 0 {
			t.impossibleLine = line
		}
	case previous == noTime:
	case at > previous:
		t.rises++
	case at < previous:
		t.falls++
	}
}

// A rowOrder says how to put a conversation's rows from first to last.
type rowOrder struct {
	dates   dateOrder
	reverse bool
	sort    bool // after any reversing, which settles the order of rows that tie
}

func (o rowOrder) movesRows() bool { return o.reverse || o.sort }

// rowOrder decides whether to reverse or sort the rows, from how often their keys rose and
// fell. The caller fills in the result's dates.
func (t trend) rowOrder(kind keyKind) rowOrder {
	if kind == hintKey {
		// Random ids fall as often as they rise, and a time of day falls at midnight. So such
		// keys reverse a file only if they nearly always fall, and they never sort it.
		return rowOrder{reverse: t.falls > 1 && t.rises*10 < t.falls}
	}
	return rowOrder{reverse: t.falls > t.rises, sort: t.falls > 0 && t.rises > 0}
}

// runsBackwards reports whether the keys have nearly always fallen, however dates are read.
func (s *survey) runsBackwards() bool {
	return s.trends[dayFirst].rowOrder(hintKey).reverse && s.trends[monthFirst].rowOrder(hintKey).reverse
}

// dateOrder returns how to read the file's dates: as the caller chose, or else in the order that no
// date rules out. It returns eitherFirst if neither order is ruled out.
func (s *survey) dateOrder(chosen string) dateOrder {
	switch {
	case chosen == datesDayFirst:
		return dayFirst
	case chosen == datesMonthFirst:
		return monthFirst
	case s.trends[monthFirst].impossibleLine > 0:
		return dayFirst
	case s.trends[dayFirst].impossibleLine > 0:
		return monthFirst
	default:
		return eitherFirst
	}
}

// order decides how the file's dates are read and whether its rows are reversed or sorted, and
// warns if rows will move. Except in a transcript, it fails if the dates are inconsistent, or too
// ambiguous to order the rows.
func (s *survey) order(f *file) (rowOrder, error) {
	dates := s.dateOrder(f.Dates)
	trend := s.trends[dates.index()]
	order := trend.rowOrder(s.kind)
	dependsOnDates := dates == eitherFirst && order != s.trends[monthFirst].rowOrder(s.kind)
	order.dates = dates

	switch {
	case f.Format == Transcript:
		// A chat's order is its own, whatever its clocks say. It is at most reversed.
		order.reverse = order.reverse && !order.sort && !dependsOnDates
		order.sort = false
		if trend.impossibleLine > 0 {
			order.dates = eitherFirst
		}
	case trend.impossibleLine > 0:
		return rowOrder{}, f.errorf(trend.impossibleLine, "the date does not have its day and month in the order of the others, or in the order that was given")
	case dates == eitherFirst && s.ambiguousLine > 0 && (order.sort || dependsOnDates):
		cause := errors.New("the order of turns depends on whether dates have the day or the month first")
		return rowOrder{}, f.errorAt(s.ambiguousLine, fixable(cause, OptionDates, datesDayFirst, datesMonthFirst))
	}

	if order.sort {
		f.warn("its rows are out of order, so each conversation is sorted")
	} else if order.reverse {
		f.warn("it has the newest row first, so each conversation is reversed")
	}
	return order, nil
}
