package dataset

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"os"

	"github.com/erc/erc"
)

// StreamOptions adjust [Stream].
type StreamOptions struct {
	Options
	// Window, if above 0, lets a long conversation come in parts, each of which starts with
	// this many turns from before it. erc.Model.Window gives the number that a model needs.
	Window int
	// KeepGoing makes a bad row of a table or of JSON Lines a part with an Err.
	KeepGoing bool
}

// A Part is a conversation, or some turns of a long one.
type Part struct {
	erc.Conversation
	Context int   // how many of its first utterances were in an earlier part
	Start   int   // the index, in the whole conversation, of the first that was not
	Rows    []Row // for each that was not
	Single  bool  // it is a text by itself, from a file with no speakers or conversations
	Live    bool  // it is one message of a transcript that is still arriving
	Err     error // for a bad row, which then has no utterance

	// SpeakersGuessed says that the speakers' names were cut from the start of the text, as in
	// "Ana: Hello". Such a name may really be a message's first words, and as private as they are.
	SpeakersGuessed bool

	File       string
	Columns    []string // the header, if the file is a table
	TextColumn int      // among those
}

// A Row is where an utterance stands in its file.
type Row struct {
	Index int      // among the file's rows, from 0, with none left out
	Line  int      // from 1
	Cells []string // if the file is a table
}

var errStopped = errors.New("stopped")

// Stream is [Read] for input that is too large to hold. It checks each file first, and on a
// second reading yields each conversation at its last row. It ends after an error.
func Stream(path string, o StreamOptions) iter.Seq2[Part, error] {
	return sequence(func(yield func(Part) error) error {
		return eachFile(path, o.Options, func(f *file) error { return f.stream(o, yield) })
	})
}

// StreamReader is [Stream] for a reader. Input that cannot be read twice is kept meanwhile,
// in a private temporary file if it is large. But a [Transcript] is followed as it arrives,
// a Live part for each message, with no Context.
func StreamReader(r io.Reader, name string, o StreamOptions) iter.Seq2[Part, error] {
	return sequence(func(yield func(Part) error) error {
		return (&file{Options: o.Options, name: name, raw: r}).follow(o, yield)
	})
}

// sequence makes an iterator of a function that passes on values until it has an error.
func sequence[T any](run func(yield func(T) error) error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		err := run(func(v T) error {
			if !yield(v, nil) {
				return errStopped
			}
			return nil
		})
		if err != nil && !errors.Is(err, errStopped) {
			yield(*new(T), err)
		}
	}
}

func (f *file) stream(o StreamOptions, yield func(Part) error) error {
	source, done, err := rewindable(f.raw)
	if err != nil {
		return &ParseError{File: f.name, Err: err}
	}
	defer done()
	a := newAssembly(f)
	a.yield, a.window, f.keepGoing = yield, o.Window, o.KeepGoing
	pass := func(emit func(*row) error) error {
		f.raw, f.lines = io.NewSectionReader(source, 0, source.Size()), nil
		return f.parse(emit)
	}
	if err := pass(func(r *row) error { a.survey.add(r); return nil }); err != nil {
		return err
	}
	if a.order, err = a.survey.order(f); err != nil {
		return err
	}
	if err := pass(a.add); err != nil {
		return err
	}
	return a.finish(yield)
}

// rewindable returns r's bytes as they are now, however the file grows.
func rewindable(r io.Reader) (_ *io.SectionReader, done func(), _ error) {
	if f, ok := r.(*os.File); ok {
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			return io.NewSectionReader(f, 0, info.Size()), func() {}, nil
		}
	}
	const inMemory = 16 << 20
	head, err := io.ReadAll(io.LimitReader(r, inMemory))
	if err != nil || len(head) < inMemory {
		return io.NewSectionReader(bytes.NewReader(head), 0, int64(len(head))), func() {}, err
	}
	spool, err := os.CreateTemp("", "erc-input-")
	if err != nil {
		return nil, nil, err
	}
	_ = os.Remove(spool.Name()) // at once where an open file can be, so that no kill leaves it
	done = func() { _ = errors.Join(spool.Close(), os.Remove(spool.Name())) }
	size, err := io.Copy(spool, io.MultiReader(bytes.NewReader(head), r))
	if err != nil {
		done()
	}
	return io.NewSectionReader(spool, 0, size), done, err
}
