package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"github.com/erc/erc/compact"
	"github.com/erc/erc/hub"
	"github.com/erc/erc/mplp"
)

// neuralFlags are those that both mplp and compact take.
type neuralFlags struct {
	base            string
	checkpoints     string
	checkpointEvery time.Duration
	accumulate      int
	backend         backendFlags

	commandLine *pflag.FlagSet // all the command's flags, for applyGiven
}

func (n *neuralFlags) add(f *pflag.FlagSet) {
	f.StringVar(&n.base, "base", "", "what to start from, a Hugging Face name or a folder (default "+defaultBase+"; compact: the embedded model)")
	f.StringVar(&n.checkpoints, "checkpoints", "", "the `folder` for checkpoints (default OUT.checkpoints, or inside an OUT that is a mount point)")
	f.DurationVar(&n.checkpointEvery, "checkpoint-every", 10*time.Minute, "time between checkpoints")
	f.IntVar(&n.accumulate, "accumulate", 1, "passes that a batch is divided into, to save memory")
	n.backend.add(f, "torch", "the first GPU, if there is one")

	// A flag has one default, which is MPLP's here, so its help gives compact's.
	mplpDefaults := mplp.Defaults()
	compactDefaults := compact.Defaults()
	sharedFieldsOfMPLP(&mplpDefaults).bind(f)
	forCompact := pflag.NewFlagSet("", pflag.ContinueOnError)
	sharedFieldsOfCompact(&compactDefaults).bind(forCompact)
	forCompact.VisitAll(func(flag *pflag.Flag) {
		f.Lookup(flag.Name).Usage += "; for compact " + flag.DefValue
	})
}

// applyGiven overrides a method's settings with the flags that were given. The flags cannot
// write to the settings directly, because the method and its preset are known only once the
// command line has been parsed. So bind defines them again, on the chosen settings, and each
// value that was given is set a second time.
func (n neuralFlags) applyGiven(bind func(*pflag.FlagSet)) {
	bound := pflag.NewFlagSet("", pflag.ContinueOnError)
	bind(bound)
	bound.VisitAll(func(flag *pflag.Flag) {
		given := n.commandLine.Lookup(flag.Name)
		if given.Changed {
			_ = flag.Value.Set(given.Value.String()) // it has already been parsed once
		}
	})
}

// sharedFields point to the settings that both methods have.
type sharedFields struct {
	batchSize, history             *int
	rate, weightDecay, headDropout *float64
}

func (s sharedFields) bind(f *pflag.FlagSet) {
	bindInt(f, s.batchSize, "batch-size", "utterances in a step")
	bindInt(f, s.history, "history", "earlier turns in the history module")
	bindFloat(f, s.rate, "rate", "peak learning rate of the pretrained layers, where compact takes 0 to choose by their width")
	bindFloat(f, s.weightDecay, "weight-decay", "AdamW's weight decay")
	bindFloat(f, s.headDropout, "head-dropout", "dropout in the classifier's head")
}

// bindInt defines a flag for a setting, whose present value is the default.
func bindInt(f *pflag.FlagSet, setting *int, name, usage string) {
	f.IntVar(setting, name, *setting, usage)
}

// bindFloat is bindInt for a float64.
func bindFloat(f *pflag.FlagSet, setting *float64, name, usage string) {
	f.Float64Var(setting, name, *setting, usage)
}

// fetchCheckpoint returns the folder of the checkpoint that a flag names, and downloads it if
// need be. A checkpoint that fails the check is refused before its weights are downloaded.
func fetchCheckpoint(ctx context.Context, flag, name string, check hub.Check, status *status) (string, error) {
	dir, err := hub.FromEnvironment().FetchChecked(ctx, name, check, status.downloadProgress)
	if err != nil {
		return "", fmt.Errorf("--%s: %w", flag, err)
	}
	return dir, nil
}
