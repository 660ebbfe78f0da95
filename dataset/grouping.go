package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
)

// A grouping is what the records so far show of how a file names its conversations.
type grouping struct {
	// For records that name their conversation.
	current     string          // the last one that was named
	seen        map[string]bool // those named, until one is named twice
	repeated    bool            // one was named twice, so every row must name its own
	unnamedLine int             // a line that named none

	// For a file with no conversation column.
	noColumn      bool
	singles       bool                     // it has no speakers either, so each row stands alone
	samples       map[string]*columnSample // for each column that may name conversations
	lastTurn      int64
	turnDirection int // 1 if the turns' numbers rise, and -1 if they fall
}

// A columnSample is a column's values in the first records.
type columnSample struct {
	rows   int
	values map[string]bool
}

func newGrouping() grouping {
	return grouping{seen: map[string]bool{}, samples: map[string]*columnSample{}}
}

const nameEveryRow = "give every row its conversation, or only the first row of each"

var errNoConversation = errors.New("the row has no conversation: " + nameEveryRow)

// group checks a row's conversation against the rows so far, and fills it in if it is missing: from
// the row above, or by groupWithoutColumn if the file names no conversations.
func (p *recordParser) group(r *row, l *layout, cells []string) error {
	g := &p.grouping
	if r.conversation != "" {
		return g.addNamed(r.conversation)
	}
	hasColumn := l.has(conversationRole) || l.sceneColumns != nil
	if !hasColumn && g.current == "" {
		return p.groupWithoutColumn(r, l, cells)
	}
	if !hasColumn || g.current == "" || g.repeated {
		return errNoConversation
	}
	r.conversation = g.current
	g.unnamedLine = r.line
	p.warn("a row with no conversation is taken to be in that of the row above")
	return nil
}

// addNamed records that a row names its conversation. It fails if an earlier row named none, unless
// the file has a column for it and has named each conversation only once.
func (g *grouping) addNamed(conversation string) error {
	g.current = conversation
	if !g.repeated {
		g.repeated = g.seen[conversation]
		g.seen[conversation] = true
	}
	if g.noColumn || (g.repeated && g.unnamedLine > 0) {
		return fmt.Errorf("this row names its conversation, and line %d does not: %s", g.unnamedLine, nameEveryRow)
	}
	return nil
}

// groupWithoutColumn sets a row's conversation in a file with no column for it: the file is one
// conversation if it has speakers, and otherwise each row stands alone. It fails on signs of
// several conversations, unless the caller has said that no column names them.
func (p *recordParser) groupWithoutColumn(r *row, l *layout, cells []string) error {
	g := &p.grouping
	if !g.noColumn {
		g.noColumn = true
		g.unnamedLine = r.line
		g.singles = !l.has(speakerRole)
	}
	r.conversation = "1"
	if g.singles {
		r.conversation = strconv.Itoa(p.count)
		r.single = true
	}
	if p.Columns.Conversation == None {
		return nil
	}
	if !g.singles && p.count == 2 {
		p.warn("with speakers and no column of conversation ids, it is read as one conversation")
	}
	if r.key.kind == numberKey && !l.has(timeRole) {
		if err := g.checkTurn(r.key.at[dayFirst], p.count == 1); err != nil {
			return err
		}
	}
	const sampledRecords = 1000
	if p.count > sampledRecords {
		return nil
	}
	return g.checkIDLikeColumns(l, cells, p.count == 1)
}

// checkTurn fails if the turns' numbers change direction, which suggests a new conversation.
func (g *grouping) checkTurn(turn int64, firstRecord bool) error {
	direction := cmp.Compare(turn, g.lastTurn)
	g.lastTurn = turn
	if firstRecord || direction == 0 {
		return nil
	}
	if direction == -g.turnDirection {
		cause := errors.New("the turns' numbers start again, and no column says of which conversation")
		return fixable(cause, OptionConversationColumn)
	}
	g.turnDirection = direction
	return nil
}

// checkIDLikeColumns samples a record's id-like columns, and fails if one seems to name
// conversations: it has several values, and repeats one.
func (g *grouping) checkIDLikeColumns(l *layout, cells []string, firstRecord bool) error {
	for _, column := range l.idLike {
		if firstRecord && cells[column] == "" {
			continue
		}
		name := l.names[column]
		sample := g.samples[name]
		if sample == nil {
			sample = &columnSample{values: map[string]bool{}}
			g.samples[name] = sample
		}
		sample.rows++
		sample.values[cells[column]] = true
		if len(sample.values) > 1 && len(sample.values) < sample.rows {
			return fixable(fmt.Errorf("%q looks as if it names conversations", name), OptionConversationColumn, name, None)
		}
	}
	return nil
}
