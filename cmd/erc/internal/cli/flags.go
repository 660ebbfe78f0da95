package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/erc/erc/metrics"
	"github.com/erc/erc/mplp"
)

// A usageError is a fault in the command line itself.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func required(command *cobra.Command, flags ...string) {
	for _, name := range flags {
		_ = command.MarkFlagRequired(name) // fails only for a flag that does not exist
	}
}

// A group is the flags that only some uses of a command take.
type group struct{ flags *pflag.FlagSet }

func newGroup(command *cobra.Command, add func(*pflag.FlagSet)) group {
	g := group{pflag.NewFlagSet("", pflag.ContinueOnError)}
	g.flags.SortFlags = false
	add(g.flags)
	command.Flags().AddFlagSet(g.flags)
	return g
}

// refuse returns an error if one of the flags was given, since use would ignore it.
// Those that it shares with a group that use does take are allowed.
func (g group) refuse(use string, taken ...group) (err error) {
	g.flags.VisitAll(func(f *pflag.Flag) {
		if f.Changed && !slices.ContainsFunc(taken, func(t group) bool { return t.flags.Lookup(f.Name) != nil }) {
			err = usagef("--%s does not apply to %s", f.Name, use)
		}
	})
	return err
}

// pairs parses the values of a repeated flag, each KEY=VALUE.
func pairs(flag, form string, values []string) (map[string]string, error) {
	parsed := map[string]string{}
	for _, pair := range values {
		key, value, _ := strings.Cut(pair, "=")
		if key, value = strings.TrimSpace(key), strings.TrimSpace(value); key == "" || value == "" {
			return nil, usagef("--%s takes %s", flag, form)
		}
		parsed[key] = value
	}
	return parsed, nil
}

// goalFlags say what any method's training aims at.
type goalFlags struct {
	preset, metric string
	exclude        []string
	seed           uint64
}

func (g *goalFlags) add(f *pflag.FlagSet) {
	f.StringVar(&g.preset, "preset", "", "the paper's metric and MPLP settings for meld, iemocap or dailydialog")
	f.StringVar(&g.metric, "metric", "", "what to select on: weighted-f1, macro-f1, micro-f1 or accuracy (default the preset's, or weighted-f1)")
	f.Uint64Var(&g.seed, "seed", 1, "decides new weights, shuffling, dropout and folds")
}

// settings returns the preset, with what the flags change.
func (g *goalFlags) settings() (s mplp.Settings, err error) {
	if s = mplp.Defaults(); g.preset != "" {
		if s, err = mplp.Preset(g.preset); err != nil {
			return s, usageError{err}
		}
	}
	if s.Seed = g.seed; g.metric != "" {
		s.Metric = metrics.Metric(g.metric)
	}
	if g.exclude != nil {
		s.Exclude = g.exclude
	}
	return s, nil
}
