package dataset

import (
	"bytes"
	"errors"
	"io"
	"time"

	"github.com/erc/erc"
)

// continuationWait is how long a live message waits for more lines of its own.
const continuationWait = 20 * time.Millisecond

// A recorder keeps what is written to it, until it is stopped.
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

// followOrStream yields each message of a transcript as it arrives. Any other format is
// checked to its end first, by stream.
func (f *file) followOrStream(window int, yield func(Part) error) error {
	// Finding the format uses up the start of the input, so a copy of that is kept for stream.
	source := f.source
	consumed := new(recorder)
	f.source = io.TeeReader(source, consumed)
	if err := f.open(); err != nil {
		return err
	}
	guessed := f.Format == ""
	if guessed && f.startsLiveTranscript() {
		f.Format = Transcript
	}
	if f.Format == Transcript {
		consumed.stopped = true // a transcript is read only once, and may never end
		live := liveTranscript{parser: transcriptParser{file: f}, guessed: guessed, survey: newSurvey(), yield: yield}
		return live.follow()
	}
	if err := f.lines.headError(); err != nil && !f.keepGoing {
		return err // without waiting for the end of a pipe
	}
	f.source = io.MultiReader(&consumed.Buffer, source)
	return f.stream(window, yield)
}

// startsLiveTranscript reports whether the input looks like a transcript. It waits for no more than
// the first readable line, since a live stream may have no second.
func (f *file) startsLiveTranscript() bool {
	for i := range headLines {
		head := f.lines.peek(i + 1)
		if len(head) <= i {
			return false
		}
		text := head[i]
		if startsJSON(text) || isDailyDialog(text) || cueTimes.MatchString(text) {
			return false
		}
		if startsTurn(text) {
			return true
		}
		if f.lines.ahead[i].fault == nil {
			return false
		}
	}
	return false
}

// A liveTranscript yields each message as soon as it is complete.
type liveTranscript struct {
	parser  transcriptParser
	guessed bool // the caller did not say that this is a transcript
	survey  *survey
	yield   func(Part) error
	rows    int // how many have been yielded, with the bad ones
	turns   int
}

// follow yields messages as their lines arrive, until the input ends. A message is complete when
// the next one starts, or when no line has come for continuationWait.
func (t *liveTranscript) follow() error {
	f := t.parser.file
	f.emit = t.emit
	stop := make(chan struct{})
	defer close(stop)
	arrivals := readInBackground(f.lines, stop)

	idle := time.NewTimer(continuationWait)
	defer idle.Stop()
	for {
		select {
		case l, more := <-arrivals:
			if !more {
				return t.finish()
			}
			if err := t.addLine(l); err != nil {
				return err
			}
			idle.Reset(continuationWait)
		case <-idle.C:
			if len(arrivals) > 0 { // a line came while the caller was busy
				continue
			}
			if err := t.parser.flush(); err != nil {
				return err
			}
		}
	}
}

// readInBackground sends the lines that are not blank, and closes the channel after the last.
func readInBackground(lines *lineReader, stop <-chan struct{}) <-chan line {
	arrivals := make(chan line, 64)
	go func() {
		defer close(arrivals)
		for l := range lines.filled() {
			select {
			case arrivals <- l:
			case <-stop:
				return
			}
			if l.fault != nil && !lines.file.keepGoing {
				return // this line ends the stream, so the rest of the input is left unread
			}
		}
	}()
	return arrivals
}

// addLine passes a line to the parser. It fails if the format was guessed and an early line turns
// out to be a table's header.
func (t *liveTranscript) addLine(l line) error {
	f := t.parser.file
	if t.guessed && l.number <= headLines && f.findHeader([]string{l.text}).knownColumns > 1 {
		cause := errors.New("this is a table's header, under a title that reads as a turn")
		return f.errorAt(l.number, fixable(cause, OptionFormat, string(Table)))
	}
	return t.parser.addLine(l)
}

// finish yields the last message, even if the reader failed after it.
func (t *liveTranscript) finish() error {
	if err := t.parser.flush(); err != nil {
		return err
	}
	t.parser.warnOfSkipped()
	return t.parser.lines.err
}

// emit yields a row as a live part. It fails if the times so far show that the newest message comes
// first.
func (t *liveTranscript) emit(r *row) error {
	f := t.parser.file
	p := Part{Start: t.turns, Rows: []Row{{Index: t.rows, Line: r.line}}, Live: true, Err: r.err}
	t.rows++
	if r.err != nil {
		return t.yield(f.describe(p))
	}
	t.survey.add(r)
	if t.survey.runsBackwards() {
		return f.errorf(r.line, "the times run backwards, which a stream cannot put right: give the file by its name")
	}
	r.Time = r.key.time(eitherFirst)
	p.Conversation = erc.Conversation{ID: r.conversation, Utterances: []erc.Utterance{r.Utterance}}
	t.turns++
	return t.yield(f.describe(p))
}
