package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/erc/erc/metrics"
	"github.com/erc/erc/mplp"
)

func markRequired(command *cobra.Command, flags ...string) {
	for _, name := range flags {
		_ = command.MarkFlagRequired(name) // fails only for a flag that does not exist
	}
}

// A flagGroup holds the flags that only some uses of a command take.
type flagGroup struct{ flags *pflag.FlagSet }

// newFlagGroup gives the command the flags that add defines, and remembers which they are.
func newFlagGroup(command *cobra.Command, add func(*pflag.FlagSet)) flagGroup {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SortFlags = false
	add(flags)
	command.Flags().AddFlagSet(flags)
	return flagGroup{flags: flags}
}

// refuse returns a usage error if one of the group's flags was given, unless an allowed group also
// has that flag. use names what would ignore the flag, such as "--method linear".
func (g flagGroup) refuse(use string, allowed ...flagGroup) error {
	var err error
	g.flags.VisitAll(func(f *pflag.Flag) {
		if f.Changed && !anyGroupHas(allowed, f.Name) {
			err = usagef("--%s does not apply to %s", f.Name, use)
		}
	})
	return err
}

func anyGroupHas(groups []flagGroup, flag string) bool {
	for _, g := range groups {
		if g.flags.Lookup(flag) != nil {
			return true
		}
	}
	return false
}

// parsePairs turns the KEY=VALUE values of a repeated flag into a map. flag and syntax are only for
// the error message.
func parsePairs(flag, syntax string, values []string) (map[string]string, error) {
	pairs := map[string]string{}
	for _, pair := range values {
		key, value, _ := strings.Cut(pair, "=")
		key = strings.TrimSpace(key)
		value = strings.TrimSpace(value)
		if key == "" || value == "" {
			return nil, usagef("--%s takes %s", flag, syntax)
		}
		pairs[key] = value
	}
	return pairs, nil
}

// commonFlags are those that the training of every method takes.
type commonFlags struct {
	preset  string
	metric  string
	seed    uint64
	exclude []string // each command defines this flag in its own words
}

func (c *commonFlags) add(f *pflag.FlagSet) {
	f.StringVar(&c.preset, "preset", "", "the paper's metric and MPLP settings for meld, iemocap or dailydialog")
	f.StringVar(&c.metric, "metric", "", "what to select on: weighted-f1, macro-f1, micro-f1 or accuracy (default the preset's, or weighted-f1)")
	f.Uint64Var(&c.seed, "seed", 1, "decides new weights, shuffling, dropout and folds")
}

// settings returns the preset, with what the flags change. The presets are MPLP's, and the
// other methods take only their seed, metric and excluded labels from the result.
func (c *commonFlags) settings() (mplp.Settings, error) {
	s := mplp.Defaults()
	if c.preset != "" {
		preset, err := mplp.Preset(c.preset)
		if err != nil {
			return mplp.Settings{}, usageError{err}
		}
		s = preset
	}
	s.Seed = c.seed
	if c.metric != "" {
		s.Metric = metrics.Metric(c.metric)
	}
	if c.exclude != nil {
		s.Exclude = c.exclude
	}
	return s, nil
}
