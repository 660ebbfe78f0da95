package workspace

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/erc/erc"
	"github.com/erc/erc/cmd/erc/internal/project"
	"github.com/erc/erc/dataset"
)

// writeError answers with plain text, which the page shows.
func writeError(out http.ResponseWriter, err error) {
	http.Error(out, describeError(err), statusOf(err))
}

// statusOf returns the HTTP status for an error. It tells the page what may help: trying again if
// it is 500 or more, and other reading options if it is 422.
func statusOf(err error) int {
	switch {
	case errors.Is(err, project.ErrStorage), errors.Is(err, context.Canceled):
		return http.StatusServiceUnavailable
	case errors.Is(err, project.ErrConflict):
		return http.StatusConflict
	case len(readingFixes(err)) > 0:
		return http.StatusUnprocessableEntity
	default:
		return http.StatusBadRequest
	}
}

// describeError returns an error's message, followed by any remedy that the page's controls offer.
func describeError(err error) string {
	remedy := remedyFor(err)
	if remedy == "" {
		return err.Error()
	}
	return err.Error() + ": " + remedy
}

func remedyFor(err error) string {
	if fixes := readingFixes(err); len(fixes) > 0 {
		return describeFixes(fixes)
	}
	switch {
	case errors.Is(err, erc.ErrModelExists):
		return "tick the box to replace it, or choose another folder"
	case errors.Is(err, erc.ErrDestination):
		return "choose another folder"
	case errors.Is(err, erc.ErrNeedsDev):
		return "tag more conversations"
	default:
		return ""
	}
}

// readingFixes returns the reading options that may let a failed import succeed.
func readingFixes(err error) []dataset.Fix {
	if fixable, ok := errors.AsType[*dataset.OptionError](err); ok {
		return fixable.Fixes
	}
	if errors.Is(err, project.ErrLabels) {
		return []dataset.Fix{{Option: dataset.OptionLabelColumn}, {Option: dataset.OptionLabelColumn, Value: dataset.None}}
	}
	return nil
}

// optionFields are the names of the page's fields, in index.html.
var optionFields = map[dataset.Option]string{
	dataset.OptionFormat:             "Format",
	dataset.OptionEncoding:           "Encoding",
	dataset.OptionSheet:              "Sheet",
	dataset.OptionDates:              "Dates",
	dataset.OptionTextColumn:         "Text column",
	dataset.OptionSpeakerColumn:      "Speaker column",
	dataset.OptionLabelColumn:        "Label column",
	dataset.OptionConversationColumn: "Conversation column",
	dataset.OptionIDColumn:           "Id column",
	dataset.OptionTimeColumn:         "Time column",
}

func describeFixes(fixes []dataset.Fix) string {
	choices := make([]string, len(fixes))
	for i, fix := range fixes {
		field := optionFields[fix.Option]
		if fix.Value == "" {
			choices[i] = fmt.Sprintf("fill in “%s”", field)
		} else {
			choices[i] = fmt.Sprintf("set “%s” to %s", field, fix.Value)
		}
	}
	return "under Reading options, " + strings.Join(choices, ", or ")
}
