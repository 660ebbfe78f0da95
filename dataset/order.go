package dataset

import (
	"cmp"
	"hash/maphash"
)

// A survey learns from all of a file's rows what no one conversation shows: which way the
// file runs, how its dates read, and where each conversation ends.
type survey struct {
	seed  maphash.Seed
	ends  map[uint64]*end // by a hash of the conversation's id
	last  *end
	id    string // of last
	rows  int
	kind  whenKind
	reads [2]reading // with the day first, and with the month

	ambiguous int // a line whose date can be read both ways
}

type end struct {
	row int
	at  [2]int64 // of its latest row that has a time
}

func newEnd() end { return end{at: [2]int64{never, never}} }

type reading struct {
	impossible   int // a line whose date cannot be read so
	rises, falls int // from one row to the next of the same conversation
}

func newSurvey() *survey { return &survey{seed: maphash.MakeSeed(), ends: map[uint64]*end{}} }

func (s *survey) end(conversation string) *end {
	if s.last == nil || s.id != conversation {
		key := maphash.String(s.seed, conversation)
		if s.id, s.last = conversation, s.ends[key]; s.last == nil {
			s.last = new(newEnd())
			s.ends[key] = s.last
		}
	}
	return s.last
}

func (s *survey) add(r *row) {
	if r.alone {
		s.follow(r, new(newEnd()))
	} else {
		s.follow(r, s.end(r.conversation))
	}
}

// follow takes the next row, and the end of its conversation so far.
func (s *survey) follow(r *row, e *end) {
	if e.row, s.rows = s.rows, s.rows+1; r.when.kind == unknown {
		return
	}
	if s.kind = max(s.kind, r.when.kind); r.when.at[0] != r.when.at[1] {
		s.ambiguous = cmp.Or(s.ambiguous, r.line)
	}
	for i, at := range r.when.at {
		switch read := &s.reads[i]; {
		case at == never:
			read.impossible = cmp.Or(read.impossible, r.line)
		case e.at[i] == never:
		case at > e.at[i]:
			read.rises++
		case at < e.at[i]:
			read.falls++
		}
	}
	e.at = r.when.at
}

// An order says how to put a conversation's rows from first to last.
type order struct {
	reading       int // of dates, or -1 if either gives this order
	reverse, sort bool
}

func (r reading) order(kind whenKind) order {
	if kind == hint { // random ids fall as often as they rise, and a time of day falls at midnight
		return order{reverse: r.falls > 1 && r.rises*10 < r.falls}
	}
	return order{reverse: r.falls > r.rises, sort: r.falls > 0 && r.rises > 0}
}

func (s *survey) order(f *file) (order, error) {
	day, month := s.reads[0], s.reads[1]
	reading := -1
	switch {
	case f.Dates == dayFirst || f.Dates == "" && month.impossible > 0:
		reading = 0
	case f.Dates == monthFirst || day.impossible > 0:
		reading = 1
	}
	o := s.reads[max(0, reading)].order(s.kind)
	switch line := s.reads[max(0, reading)].impossible; {
	case f.Format == Transcript: // its order is the chat's own, whatever its clocks say
		if o.sort, o.reverse = false, o.reverse && !o.sort && (reading >= 0 || o == month.order(s.kind)); line > 0 {
			reading = -1
		}
	case line > 0:
		return o, f.errorf(line, "the date does not have its day and month in the order of the others, or of --dates")
	case reading < 0 && s.ambiguous > 0 && (o.sort || o != month.order(s.kind)):
		return o, f.errorf(s.ambiguous, "the order of turns depends on whether dates have the day or the month first: give --dates dmy or --dates mdy")
	}
	if o.reading = reading; o.sort {
		f.warn("its rows are out of order, so each conversation is sorted")
	} else if o.reverse {
		f.warn("it has the newest row first, so each conversation is reversed")
	}
	return o, nil
}
