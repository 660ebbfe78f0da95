package dataset

import (
	"errors"
	"io"
	"iter"

	"github.com/erc/erc"
)

// StreamOptions adjust [Stream].
type StreamOptions struct {
	Options
	// Window, if above 0, lets a long conversation come in parts, each of which starts with
	// this many turns from before it. erc.Model.Window gives the number that a model needs.
	Window int
	// KeepGoing turns a bad row, cue or message into a part with an Err, and goes on.
	// Broken syntax in a JSON document, and any fault in a DailyDialog file's lines, still
	// end the stream.
	KeepGoing bool
}

// A Part is a conversation, or some turns of a long one.
type Part struct {
	erc.Conversation
	Context int   // how many of its first utterances repeat the end of an earlier part
	Start   int   // the index, in the whole conversation, of its first new utterance
	Rows    []Row // one for each new utterance
	Single  bool  // it is a text by itself, from a file with no speakers or conversations
	Live    bool  // it is one message of a transcript that is still arriving
	Err     error // set for a bad row; the part then has one Row and no utterance

	// SpeakersGuessed says that the speakers' names were cut from the start of the text, as in
	// "Ana: Hello". Such a name may really be a message's first words, and as private as they are.
	SpeakersGuessed bool

	File       string
	Columns    []string // the header, if the file is a table
	TextColumn int      // an index into Columns
}

// A Row is where an utterance stands in its file.
type Row struct {
	Index int      // among the file's rows, from 0, with none left out
	Line  int      // from 1
	Cells []string // if the file is a table
}

// Stream is [Read] for input that is too large to hold. It checks each file first, and on a
// second reading yields each conversation at its last row. It ends after an error.
func Stream(path string, o StreamOptions) iter.Seq2[Part, error] {
	return sequence(func(yield func(Part) error) error {
		return eachFile(path, o.Options, func(f *file) error {
			f.keepGoing = o.KeepGoing
			return f.stream(o.Window, yield)
		})
	})
}

// StreamReader is [Stream] for a reader. Input that cannot be read twice is kept meanwhile,
// in a private temporary file if it is large. But a [Transcript] is followed as it arrives,
// a Live part for each message, with no Context.
func StreamReader(r io.Reader, name string, o StreamOptions) iter.Seq2[Part, error] {
	return sequence(func(yield func(Part) error) error {
		f := &file{Options: o.Options, name: name, source: r, keepGoing: o.KeepGoing}
		return f.followOrStream(o.Window, yield)
	})
}

// errStopped unwinds a parser when the caller has left its loop.
var errStopped = errors.New("stopped")

// sequence turns run into an iterator over the values that it yields, followed by its error, if
// any. When the caller leaves the loop, run's yield returns errStopped.
func sequence[T any](run func(yield func(T) error) error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		err := run(func(v T) error {
			if !yield(v, nil) {
				return errStopped
			}
			return nil
		})
		if err != nil && !errors.Is(err, errStopped) {
			var zero T
			yield(zero, err)
		}
	}
}

// stream parses the file twice: once to check and survey it, and once to yield its parts.
func (f *file) stream(window int, yield func(Part) error) error {
	content, release, err := snapshot(f.source)
	if err != nil {
		return f.errorAt(0, err)
	}
	defer release()
	parseFromStart := func(emit func(*row) error) error {
		f.source = io.NewSectionReader(content, 0, content.Size())
		return f.parse(emit)
	}

	a := newAssembler(f, yield)
	a.streaming = true
	a.window = window
	err = parseFromStart(func(r *row) error {
		a.survey.add(r)
		return nil
	})
	if err != nil {
		return err
	}
	a.order, err = a.survey.order(f)
	if err != nil {
		return err
	}
	if err := parseFromStart(a.add); err != nil {
		return err
	}
	return a.finish()
}
