package cli

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"unicode"

	"golang.org/x/term"
)

// A console is where commands read and write. Results go to out, and all else to status.
type console struct {
	in     io.Reader
	out    *os.File
	status *status
}

func newConsole(ctx context.Context) *console {
	return &console{
		in:     &interruptibleReader{ctx: ctx, source: os.Stdin},
		out:    os.Stdout,
		status: newStatus(os.Stderr),
	}
}

func (c *console) printJSON(v any) error {
	encoder := json.NewEncoder(c.out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(v)
}

// newTable returns a writer that aligns tab-separated cells in columns. It prints when it is
// flushed.
func newTable(out io.Writer) *tabwriter.Writer {
	const gap = 2
	return tabwriter.NewWriter(out, 0, 0, gap, ' ', 0)
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// printable blanks control characters, so that a user's text cannot move the cursor, break
// a line or reverse its direction.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, text)
}

// An interruptibleReader stops waiting for input when its context ends. A read of standard
// input cannot be cancelled, so a goroutine copies it into a pipe, which can be closed.
type interruptibleReader struct {
	ctx    context.Context
	source io.Reader
	pipe   *io.PipeReader // nil until the first read, since most commands must leave the input alone
}

func (r *interruptibleReader) Read(p []byte) (int, error) {
	if r.pipe == nil {
		r.pipe = r.startCopying()
	}
	return r.pipe.Read(p)
}

// startCopying returns a pipe that a goroutine fills from the source. The pipe closes when the
// source or the context ends.
func (r *interruptibleReader) startCopying() *io.PipeReader {
	reader, writer := io.Pipe()
	context.AfterFunc(r.ctx, func() { writer.CloseWithError(r.ctx.Err()) })
	go func() {
		_, err := io.Copy(writer, r.source)
		writer.CloseWithError(err)
	}()
	return reader
}
