package cli

import (
	"errors"
	"fmt"

	"github.com/erc/erc"
)

// A usageError is a fault in the command line itself.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// describeError adds the remedy to an error. The library's errors say what went wrong, and
// only the command knows which of its flags would put that right.
func describeError(err error) string {
	remedy := remedyFor(err)
	if remedy == "" {
		return err.Error()
	}
	return err.Error() + ": " + remedy
}

// remedyFor returns "" for an error that no flag can settle.
func remedyFor(err error) string {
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
	case errors.Is(err, erc.ErrNeedsDev):
		return "add conversations, or give --dev"
	case errors.Is(err, erc.ErrCheckpointsInUse):
		return "wait for it, or choose another --out"
	case errors.Is(err, erc.ErrDiverged):
		return "train again with a lower --rate"
	default:
		return ""
	}
}
