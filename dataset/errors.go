package dataset

import "fmt"

// A ParseError says where a file is malformed. It does not quote an utterance.
type ParseError struct {
	File string
	Line int // from 1, or 0 for the whole file
	Err  error
}

func (e *ParseError) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
}

func (e *ParseError) Unwrap() error { return e.Err }

// An OptionError is a fault that other [Options] may settle. Its text gives only the cause,
// so that a program can word the remedy with its own flags or form. It is usually wrapped
// in a [ParseError].
type OptionError struct {
	Err   error
	Fixes []Fix // alternatives, the likeliest first; there is at least one
}

func (e *OptionError) Error() string { return e.Err.Error() }

func (e *OptionError) Unwrap() error { return e.Err }

// A Fix is a setting to try.
type Fix struct {
	Option Option
	Value  string // empty if only the user can know it
}

// An Option names a field of [Options].
type Option string

// The options that a [Fix] can name.
const (
	OptionFormat             Option = "Format"
	OptionEncoding           Option = "Encoding"
	OptionSheet              Option = "Sheet"
	OptionDates              Option = "Dates"
	OptionTextColumn         Option = "Columns.Text"
	OptionSpeakerColumn      Option = "Columns.Speaker"
	OptionLabelColumn        Option = "Columns.Label"
	OptionConversationColumn Option = "Columns.Conversation"
	OptionIDColumn           Option = "Columns.ID"
	OptionTimeColumn         Option = "Columns.Time"
)

// fixable returns an [OptionError] with a fix for each value. An empty value, or none at
// all, leaves the choice to the user.
func fixable(cause error, option Option, values ...string) error {
	if len(values) == 0 {
		values = []string{""}
	}
	err := &OptionError{Err: cause}
	for _, value := range values {
		err.Fixes = append(err.Fixes, Fix{Option: option, Value: value})
	}
	return err
}
