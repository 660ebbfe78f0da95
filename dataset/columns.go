package dataset

import (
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

type role int

const (
	textRole role = iota
	speakerRole
	labelRole
	conversationRole
	idRole
	timeRole
	dateRole // beside a time of day
	turnRole // a number that orders the rows
	roleCount
)

// usual lists each role's flag, and its names as fold writes them. A name of a later group
// counts only if the header has none of an earlier one.
var usual = [roleCount]struct {
	flag   string
	groups []string
}{
	textRole:         {"text", []string{"text message utterance", "body content sentence comment messagetext messagebody value"}},
	speakerRole:      {"speaker", []string{"speaker author", "speakername authorname sender sendername from", "username user name", "role participant", "speakerid authorid senderid userid"}},
	labelRole:        {"label", []string{"label emotion tag"}},
	conversationRole: {"conversation", []string{"conversationid dialogueid dialogid convid", "conversation dialogue dialog chatid"}},
	idRole:           {"id", []string{"messageid utteranceid msgid", "id"}},
	timeRole:         {"time", []string{"timestamp datetime", "time", "createdat created sentat ts", "date", "start starttime"}},
	dateRole:         {"time", []string{"date"}},
	turnRole:         {"time", []string{"utteranceid", "turn turnid turnindex turnnumber"}},
}

func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' || unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// roles has the column of each, or -1.
type roles [roleCount]int

func (r roles) count() (n int) {
	for _, column := range r[:dateRole] {
		n += min(1, column+1)
	}
	return n
}

// An absentError is for a named column, which only some JSON objects need have.
type absentError struct{ error }

// find returns the first fault too, which matters once these names are known to be the header.
func (c Columns) find(names []string) (r roles, fault error) {
	folded := make([]string, len(names))
	for i, name := range names {
		folded[i] = fold(name)
	}
	given := [roleCount]string{c.Text, c.Speaker, c.Label, c.Conversation, c.ID, c.Time}
	if c.Time != "" {
		given[dateRole], given[turnRole] = None, None
	}
	for role, u := range usual {
		groups, found := u.groups, []int(nil)
		if given[role] != "" {
			groups = []string{fold(given[role])}
		}
		for i := 0; i < len(groups) && found == nil && given[role] != None; i++ {
			for column, name := range folded {
				taken := given[role] == "" && slices.ContainsFunc(given[:], func(other string) bool { return other != "" && fold(other) == name })
				if !taken && slices.Contains(strings.Fields(groups[i]), name) {
					found = append(found, column)
				}
			}
		}
		r[role] = append(found, -1)[0]
		switch {
		case fault != nil:
		case len(found) > 1:
			fault = fmt.Errorf("both %q and %q could be the %s: choose with --%[3]s-column", names[found[0]], names[found[1]], u.flag)
		case found == nil && given[role] != "" && given[role] != None:
			fault = absentError{fmt.Errorf("there is no column %q for --%s-column", given[role], u.flag)}
		}
	}
	if r[dateRole] == r[timeRole] || r[timeRole] >= 0 && folded[r[timeRole]] != "time" {
		r[dateRole] = -1
	}
	return r, fault
}

// looksLikeAGroup reports whether a column's name suggests that it names conversations.
func looksLikeAGroup(name string) bool {
	name = strings.ToLower(name)
	has := func(parts string) bool {
		return slices.ContainsFunc(strings.Fields(parts), func(part string) bool { return strings.Contains(name, part) })
	}
	return has("ticket thread session conv dialog chat case room channel meeting call interview episode scene") ||
		(strings.HasSuffix(name, "id") || strings.HasPrefix(name, "id")) && !has("user author speaker sender agent label emotion class tag")
}
