package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/erc/erc"
	"github.com/erc/erc/cmd/erc/internal/project"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/export"
	"github.com/erc/erc/huggingface"
	"github.com/erc/erc/mplp"
)

// A usageError is a fault in the command line itself.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// describeError returns an error's message, followed by its remedy if it has one. The library's
// errors say what went wrong, and only the command knows which of its flags would put that right.
func describeError(err error) string {
	remedy := remedyFor(err)
	if remedy == "" {
		return err.Error()
	}
	return err.Error() + ": " + remedy
}

// remedyFor returns advice on how to put an error right, usually a flag to give, or "" if it has
// none.
func remedyFor(err error) string {
	if unreadable, ok := errors.AsType[*dataset.OptionError](err); ok {
		var alternatives []string
		for _, fix := range unreadable.Fixes {
			alternatives = append(alternatives, describeFix(fix))
		}
		return "give " + strings.Join(alternatives, " or ")
	}
	if memory, ok := errors.AsType[*erc.MemoryError](err); ok {
		if memory.Accumulate == 0 {
			return "use a smaller --base or another --device"
		}
		return fmt.Sprintf("give --accumulate %d, which resumes from any checkpoint, or lower --batch-size", memory.Accumulate)
	}
	switch {
	case errors.Is(err, erc.ErrModelExists):
		return "pass --force to replace it, or choose another --out"
	case errors.Is(err, erc.ErrDestination):
		return "choose another --out"
	case errors.Is(err, erc.ErrNotModel):
		return "`erc train --out` makes one"
	case errors.Is(err, huggingface.ErrNoHead):
		return "train one, with `erc train --method compact` and this checkpoint as --base"
	case errors.Is(err, erc.ErrNeedsDev):
		return "add conversations, or give --dev"
	case errors.Is(err, erc.ErrCheckpointsInUse):
		return "wait for it, or choose another --out"
	case errors.Is(err, erc.ErrDiverged):
		return "train again with a lower --rate"
	case errors.Is(err, erc.ErrNotLabels):
		return "name the right column with --label-column"
	case errors.Is(err, export.ErrNoNetwork):
		return "leave out --int8 and --onnx"
	case errors.Is(err, mplp.ErrNoText):
		return "export it again with --keep-text"
	case errors.Is(err, project.ErrLabels):
		return "choose another column with --label-column, or give --label-column none"
	default:
		return ""
	}
}

var inputFlagNames = map[dataset.Option]string{
	dataset.OptionFormat:             "--format",
	dataset.OptionEncoding:           "--encoding",
	dataset.OptionSheet:              "--sheet",
	dataset.OptionDates:              "--dates",
	dataset.OptionTextColumn:         "--text-column",
	dataset.OptionSpeakerColumn:      "--speaker-column",
	dataset.OptionLabelColumn:        "--label-column",
	dataset.OptionConversationColumn: "--conversation-column",
	dataset.OptionIDColumn:           "--id-column",
	dataset.OptionTimeColumn:         "--time-column",
}

// describeFix returns the flag and its value, as the user would type them.
func describeFix(fix dataset.Fix) string {
	flag := inputFlagNames[fix.Option]
	namedInFile := fix.Option == dataset.OptionSheet || strings.HasSuffix(flag, "-column")
	switch {
	case fix.Value == "":
		return flag + " NAME"
	case namedInFile && fix.Value != "none":
		return fmt.Sprintf("%s %q", flag, fix.Value) // the name may have spaces
	default:
		return flag + " " + fix.Value
	}
}
