package dataset

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Columns name those of a table, or the keys of JSON objects, whose names are unusual. [None]
// says that there is no such column, whatever the header has.
type Columns struct{ Text, Speaker, Label, Conversation, ID, Time string }

// None is a name in [Columns].
const None = "none"

// A role is what a column is used for.
type role int

const (
	textRole role = iota
	speakerRole
	labelRole
	conversationRole
	idRole
	timeRole
	dateRole // a date that goes with a time of day
	turnRole // a number that orders the rows
	roleCount
)

// A roleInfo says how a role's column is found.
type roleInfo struct {
	noun   string
	option Option
	// usualNames are folded, and in groups. A name of a later group counts only if the header
	// has none of an earlier one.
	usualNames [][]string
}

var roles = [roleCount]roleInfo{
	textRole: {noun: "text", option: OptionTextColumn, usualNames: [][]string{
		{"text", "message", "utterance"},
		{"body", "content", "sentence", "comment", "messagetext", "messagebody", "value"},
	}},
	speakerRole: {noun: "speaker", option: OptionSpeakerColumn, usualNames: [][]string{
		{"speaker", "author"},
		{"speakername", "authorname", "sender", "sendername", "from"},
		{"username", "user", "name"},
		{"role", "participant"},
		{"speakerid", "authorid", "senderid", "userid"},
	}},
	labelRole: {noun: "label", option: OptionLabelColumn, usualNames: [][]string{
		{"label", "emotion", "tag"},
	}},
	conversationRole: {noun: "conversation", option: OptionConversationColumn, usualNames: [][]string{
		{"conversationid", "dialogueid", "dialogid", "convid"},
		{"conversation", "dialogue", "dialog", "chatid"},
	}},
	idRole: {noun: "id", option: OptionIDColumn, usualNames: [][]string{
		{"messageid", "utteranceid", "msgid"},
		{"id"},
	}},
	timeRole: {noun: "time", option: OptionTimeColumn, usualNames: [][]string{
		{"timestamp", "datetime"},
		{"time"},
		{"createdat", "created", "sentat", "ts"},
		{"date"},
		{"start", "starttime"},
	}},
	dateRole: {noun: "time", option: OptionTimeColumn, usualNames: [][]string{
		{"date"},
	}},
	turnRole: {noun: "time", option: OptionTimeColumn, usualNames: [][]string{
		{"utteranceid"},
		{"turn", "turnid", "turnindex", "turnnumber"},
	}},
}

// fold drops what does not count in a column's name: letter case, spaces, _ and -.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' || unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

func foldAll(names []string) []string {
	folded := make([]string, len(names))
	for i, name := range names {
		folded[i] = fold(name)
	}
	return folded
}

// roleColumns has the index of each role's column, or noColumn.
type roleColumns [roleCount]int

const noColumn = -1

func (c *roleColumns) has(r role) bool { return c[r] != noColumn }

func (c *roleColumns) uses(column int) bool { return slices.Contains(c[:], column) }

// count returns how many of the roles in [Columns] have a column.
func (c *roleColumns) count() int {
	n := 0
	for r := textRole; r <= timeRole; r++ {
		if c.has(r) {
			n++
		}
	}
	return n
}

var errNoColumn = errors.New("there is no column")

// byRole returns the name that the caller chose for each role, if any.
func (c Columns) byRole() [roleCount]string {
	chosen := [roleCount]string{
		textRole: c.Text, speakerRole: c.Speaker, labelRole: c.Label,
		conversationRole: c.Conversation, idRole: c.ID, timeRole: c.Time,
	}
	if c.Time != "" { // that column alone orders the rows
		chosen[dateRole] = None
		chosen[turnRole] = None
	}
	return chosen
}

// find returns each role's column, by the name that the caller chose or else by the usual names.
// folded is foldAll(names). The error is for an ambiguous or missing column; the columns are
// returned even then, for callers that are still looking for the header.
func (c Columns) find(folded, names []string) (roleColumns, error) {
	chosen := c.byRole()
	var reserved []string // a column that was chosen for one role is not guessed for another
	for _, name := range chosen {
		if name != "" {
			reserved = append(reserved, fold(name))
		}
	}

	var columns roleColumns
	var firstErr error
	for r, info := range roles {
		columns[r] = noColumn
		var found []int
		switch chosen[r] {
		case None:
			continue
		case "":
			found = columnsNamed(folded, info.usualNames, reserved)
		default:
			found = columnsNamed(folded, [][]string{{fold(chosen[r])}}, nil)
		}
		if len(found) > 0 {
			columns[r] = found[0]
		}
		if firstErr == nil {
			firstErr = info.check(found, names, chosen[r])
		}
	}
	// A date column counts only beside one that is called "time".
	if !columns.has(timeRole) || folded[columns[timeRole]] != "time" {
		columns[dateRole] = noColumn
	}
	return columns, firstErr
}

// columnsNamed tries each group of names in turn, and returns the indices of the columns that match
// the first group with any match. It ignores reserved names.
func columnsNamed(folded []string, groups [][]string, reserved []string) []int {
	for _, group := range groups {
		var found []int
		for column, name := range folded {
			if slices.Contains(group, name) && !slices.Contains(reserved, name) {
				found = append(found, column)
			}
		}
		if found != nil {
			return found
		}
	}
	return nil
}

// check fails if several columns were found for the role, or none with the chosen name.
func (info roleInfo) check(found []int, names []string, chosen string) error {
	if len(found) > 1 {
		return fixable(fmt.Errorf("both %q and %q could be the %s", names[found[0]], names[found[1]], info.noun), info.option)
	}
	if len(found) == 0 && chosen != "" {
		return fixable(fmt.Errorf("%w %q for the %s", errNoColumn, chosen, info.noun), info.option)
	}
	return nil
}

var (
	conversationWords = []string{
		"ticket", "thread", "session", "conv", "dialog", "chat", "case", "room", "channel",
		"meeting", "call", "interview", "episode", "scene",
	}
	otherIDWords = []string{"user", "author", "speaker", "sender", "agent", "label", "emotion", "class", "tag"}
)

// suggestsConversations reports whether a column with this name may name conversations.
func suggestsConversations(name string) bool {
	name = strings.ToLower(name)
	inName := func(word string) bool { return strings.Contains(name, word) }
	if slices.ContainsFunc(conversationWords, inName) {
		return true
	}
	isID := strings.HasPrefix(name, "id") || strings.HasSuffix(name, "id")
	return isID && !slices.ContainsFunc(otherIDWords, inName)
}
