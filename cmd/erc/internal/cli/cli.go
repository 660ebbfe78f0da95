// Package cli is the erc command.
package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// The exit statuses.
const (
	exitOK      = 0
	exitFailure = 1
	exitUsage   = 2
)

// Main runs the command and returns its exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once

	console := newConsole(ctx)
	root := newRootCommand(console)

	// Cobra's own errors, such as an unknown flag, have no type. They are the ones that
	// come before a command starts.
	started := false
	for _, command := range root.Commands() {
		run := command.RunE
		command.RunE = func(command *cobra.Command, args []string) error {
			started = true
			return run(command, args)
		}
	}

	command, err := root.ExecuteContextC(ctx)
	console.status.clear()
	if err == nil {
		return exitOK
	}
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	console.status.say("erc: %s", describeError(err))
	if _, isUsage := errors.AsType[usageError](err); isUsage || !started {
		console.status.say("See '%s --help'.", command.CommandPath())
		return exitUsage
	}
	return exitFailure
}

func newRootCommand(console *console) *cobra.Command {
	root := &cobra.Command{
		Use:           "erc",
		Short:         "Label how each speaker in a conversation feels, turn by turn",
		Version:       versionText(),
		SilenceErrors: true, // Main prints them
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("{{.Version}}")
	root.AddCommand(
		newClassifyCommand(console),
		newTrainCommand(console),
		newEvalCommand(console),
		newExportCommand(console),
		newServeCommand(console),
		newTagCommand(console),
		newInspectCommand(console),
		newDoctorCommand(console),
		newVersionCommand(console),
	)
	for _, command := range root.Commands() {
		command.Flags().SortFlags = false
		addCompletions(command)
	}
	return root
}
