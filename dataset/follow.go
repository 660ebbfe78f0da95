package dataset

import (
	"bytes"
	"errors"
	"io"
	"time"

	"github.com/erc/erc"
)

// patience is how long a live message waits for more lines of its own.
const patience = 20 * time.Millisecond

// A recorder keeps what has been read, until it is told to stop.
type recorder struct {
	bytes.Buffer
	stopped bool
}

func (r *recorder) Write(p []byte) (int, error) {
	if r.stopped {
		return len(p), nil
	}
	return r.Buffer.Write(p)
}

// follow decides by the first line, since a live stream may have no second.
func (f *file) follow(o StreamOptions, yield func(Part) error) error {
	source, seen := f.raw, new(recorder)
	f.raw = io.TeeReader(source, seen)
	if err := f.open(); err != nil {
		return err
	}
	if f.Format == "" {
		first := f.lines.peek(1)
		if len(first) == 1 && !startsJSON(first[0]) && !isDailyDialog(first[0]) && !cueTimes.MatchString(first[0]) && startsTurn(first[0]) {
			f.Format = Transcript
		}
	}
	if f.Format != Transcript {
		f.raw = io.MultiReader(&seen.Buffer, source)
		return f.stream(o, yield)
	}
	seen.stopped = true
	turns, times := 0, newSurvey()
	f.emit = func(r *row) error {
		if times.add(r); times.reads[0].order(hint).reverse && times.reads[1].order(hint).reverse {
			return f.errorf(r.line, "the times run backwards, which a stream cannot put right: give the file by its name")
		}
		r.Time, turns = r.when.time(-1), turns+1
		return yield(Part{
			Conversation: erc.Conversation{ID: r.conversation, Utterances: []erc.Utterance{r.Utterance}},
			Start:        turns - 1, Rows: []Row{{Index: turns - 1, Line: r.line}}, Live: true, File: f.name, SpeakersGuessed: f.speakersGuessed,
		})
	}
	return f.transcribeLive(o.Format == "")
}

func (f *file) transcribeLive(guessed bool) error {
	type numbered struct {
		n    int
		line string
	}
	arrivals, gone := make(chan numbered, 64), make(chan struct{})
	defer close(gone)
	go func() {
		defer close(arrivals)
		for n, line := range f.lines.all() {
			select {
			case arrivals <- numbered{n, line}:
			case <-gone:
				return
			}
		}
	}()
	t := transcriber{file: f}
	for idle := time.NewTimer(patience); ; {
		select {
		case a, more := <-arrivals:
			if !more {
				defer f.warnOfSkipped()
				return errors.Join(t.flush(), f.lines.err)
			}
			if h, _ := f.findHeader([]string{a.line}); guessed && a.n <= headerLines && h.count() > 1 {
				return f.errorf(a.n, "this is a table's header, under a title that reads as a turn: give --format table")
			}
			if err := t.line(a.n, a.line); err != nil {
				return err
			}
			idle.Reset(patience)
		case <-idle.C:
			if len(arrivals) > 0 {
				continue
			}
			if err := t.flush(); err != nil {
				return err
			}
		}
	}
}
