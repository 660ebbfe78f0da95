// Package cli is the erc command.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// Main runs the command and returns its exit status: 0, 1 for a failure, or 2 for
// wrong usage.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once

	c := &console{in: &interruptible{ctx: ctx, r: os.Stdin}, out: os.Stdout, status: newStatus(os.Stderr)}
	root := &cobra.Command{
		Use:           "erc",
		Short:         "Label how each speaker in a conversation feels, turn by turn",
		Version:       versionText(),
		SilenceErrors: true, SilenceUsage: true,
	}
	root.SetVersionTemplate("{{.Version}}")
	started := false
	for _, command := range []*cobra.Command{c.classify(), c.train(), c.eval(), c.export(), c.serve(), c.tag(), c.inspect(), c.doctor(), c.version()} {
		run := command.RunE
		command.RunE = func(command *cobra.Command, args []string) error {
			started = true
			return run(command, args)
		}
		command.Flags().SortFlags = false
		complete(command)
		root.AddCommand(command)
	}

	command, err := root.ExecuteContextC(ctx)
	c.status.clear()
	if err == nil {
		return 0
	}
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	c.status.say("erc: %v", err)
	if _, wrong := errors.AsType[usageError](err); wrong || !started {
		c.status.say("See '%s --help'.", command.CommandPath())
		return 2
	}
	return 1
}

// A console is where commands read and write. Results go to out, and all else to status.
type console struct {
	in     io.Reader
	out    io.Writer
	status *status
}

// An interruptible stops waiting for input when its context ends.
type interruptible struct {
	ctx  context.Context
	r    io.Reader
	pipe *io.PipeReader
}

func (i *interruptible) Read(p []byte) (int, error) {
	if i.pipe == nil {
		var w *io.PipeWriter
		i.pipe, w = io.Pipe()
		context.AfterFunc(i.ctx, func() { w.CloseWithError(i.ctx.Err()) })
		go func() {
			_, err := io.Copy(w, i.r)
			w.CloseWithError(err)
		}()
	}
	return i.pipe.Read(p)
}

func (c *console) printJSON(v any) error {
	e := json.NewEncoder(c.out)
	e.SetIndent("", "  ")
	return e.Encode(v)
}
