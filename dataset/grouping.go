package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// grouping is what the rows so far show of how a file names its conversations.
type grouping struct {
	current    string          // the last conversation that a row named
	unnamed    int             // a line that named none
	seen       map[string]bool // conversations, until one is named twice
	repeated   bool
	decided    bool // how rows group when no column says
	singles    bool
	suspects   map[string]*suspect // columns that look like ids, and their first values
	turn, rise int64               // the last turn number of a file with no ids, and their direction
}

type suspect struct {
	rows int
	seen map[string]bool
}

var errUnnamed = errors.New("give every row its conversation, or only the first row of each")

// group settles the row's conversation.
func (rs *records) group(l *layout, cells []string) error {
	r := &rs.row
	switch hasColumn := l.roles[conversationRole] >= 0 || l.scene != nil; {
	case r.conversation != "":
		if !rs.repeated {
			rs.repeated, rs.seen[r.conversation] = rs.seen[r.conversation], true
		}
		if rs.current = r.conversation; rs.repeated && rs.unnamed > 0 || rs.decided {
			return fmt.Errorf("this row names its conversation, and line %d does not: %s", rs.unnamed, errUnnamed.Error())
		}
	case rs.repeated || rs.current == "" && hasColumn || rs.current != "" && !hasColumn:
		return fmt.Errorf("the row has no conversation: %w", errUnnamed)
	case hasColumn:
		r.conversation, rs.unnamed = rs.current, r.line
		rs.warn("a row with no conversation is taken to be in that of the row above")
	default:
		return rs.groupWithoutIDs(l, cells)
	}
	return nil
}

func (rs *records) groupWithoutIDs(l *layout, cells []string) error {
	r := &rs.row
	if !rs.decided {
		rs.decided, rs.unnamed, rs.singles = true, r.line, l.roles[speakerRole] < 0
	}
	if rs.singles {
		r.conversation, r.alone = strconv.Itoa(rs.count), true
	} else if r.conversation = "1"; rs.count == 2 && rs.Columns.Conversation != None {
		rs.warn("with speakers and no conversation ids, it is read as one conversation; --conversation-column names ids")
	}
	if rs.Columns.Conversation == None {
		return nil
	}
	if at := r.when.at[0]; r.when.kind == count && l.roles[timeRole] < 0 {
		step := int64(cmp.Compare(at, rs.turn))
		if rs.turn = at; rs.count > 1 && step*rs.rise < 0 {
			return errors.New("the turns' numbers start again, and no column says of which conversation: name one with --conversation-column")
		} else if rs.count > 1 {
			rs.rise = cmp.Or(step, rs.rise)
		}
	}
	return rs.examine(l, cells)
}

// examine fails if, in the first rows, a column that looks like an id has several values and repeats one.
func (rs *records) examine(l *layout, cells []string) error {
	const sample = 1000
	for i := 0; i < len(l.names) && rs.count <= sample; i++ {
		column := l.names[i]
		if cells[i] == "" && rs.count == 1 || i != l.roles[idRole] && slices.Contains(l.roles[:], i) || i == l.roles[turnRole] || !looksLikeAGroup(column) {
			continue
		}
		if rs.suspects[column] == nil {
			rs.suspects[column] = &suspect{seen: map[string]bool{}}
		}
		values := rs.suspects[column]
		values.rows, values.seen[cells[i]] = values.rows+1, true
		if len(values.seen) > 1 && len(values.seen) < values.rows {
			return fmt.Errorf("%q looks as if it names conversations: give --conversation-column %[1]q, or --conversation-column none", column)
		}
	}
	return nil
}
