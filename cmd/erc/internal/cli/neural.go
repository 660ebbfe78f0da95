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
	given             *pflag.FlagSet // all the command's
	base, checkpoints string
	every             time.Duration
	accumulate        int
	engine            engineFlags
}

func (n *neuralFlags) add(f *pflag.FlagSet) {
	f.StringVar(&n.base, "base", "", "what to start from, a Hugging Face name or a folder (default "+defaultBase+"; compact: the embedded model)")
	f.StringVar(&n.checkpoints, "checkpoints", "", "the `folder` for checkpoints (default OUT.checkpoints)")
	f.DurationVar(&n.every, "checkpoint-every", 10*time.Minute, "time between checkpoints")
	f.IntVar(&n.accumulate, "accumulate", 1, "passes that a batch is divided into, to save memory")
	n.engine.add(f, "torch", "the first GPU, if there is one")
	shared, small := mplpShared(new(mplp.Defaults())), compactShared(new(compact.Defaults()))
	for i := range shared {
		shared[i].usage += fmt.Sprintf("; for compact %v", small[i].get())
	}
	shared.add(f)
}

// A setting is a number that has a flag. One that is given overrides the preset.
type setting struct {
	name  string
	value any // *int or *float64
	usage string
}

type settings []setting

func sharedSettings(batchSize, history *int, rate, decay, dropout *float64) settings {
	return settings{
		{"batch-size", batchSize, "utterances in a step"},
		{"history", history, "earlier turns in the history module"},
		{"rate", rate, "peak learning rate of the pretrained layers, where compact takes 0 to choose by their width"},
		{"weight-decay", decay, "AdamW's weight decay"},
		{"head-dropout", dropout, "dropout in the classifier's head"},
	}
}

func (s setting) get() any {
	if v, ok := s.value.(*int); ok {
		return *v
	}
	return *s.value.(*float64)
}

func (list settings) add(f *pflag.FlagSet) {
	for _, s := range list {
		switch v := s.value.(type) {
		case *int:
			f.IntVar(v, s.name, *v, s.usage)
		case *float64:
			f.Float64Var(v, s.name, *v, s.usage)
		}
	}
}

// apply copies the flags that were given.
func (list settings) apply(given *pflag.FlagSet) {
	own := pflag.NewFlagSet("", pflag.ContinueOnError)
	list.add(own)
	own.VisitAll(func(f *pflag.Flag) {
		if given.Changed(f.Name) {
			_ = f.Value.Set(given.Lookup(f.Name).Value.String()) // it has been parsed once
		}
	})
}

// fetch returns the folder that a flag names.
func fetch(ctx context.Context, flag, name string, status *status) (string, error) {
	dir, err := hub.Fetch(ctx, name, status.download)
	if err != nil {
		return "", fmt.Errorf("--%s: %w", flag, err)
	}
	return dir, nil
}
