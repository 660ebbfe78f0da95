package dataset

import (
	"slices"
	"strconv"
	"strings"
)

// A layout says what each of a record's cells means.
type layout struct {
	names []string
	roleColumns
	sceneColumns []int // EmoryNLP's season, episode and scene, which together name a conversation
	idLike       []int // unused columns whose names suggest that they name conversations
	hasDates     bool  // the time column has dates, not seconds from the start
	meldStyle    bool  // the file is MELD or EmoryNLP
}

// newLayout works out a layout from the columns' names. The error is for an ambiguous or missing
// column, and the layout is returned even then.
func newLayout(chosen Columns, names []string) (*layout, error) {
	folded := foldAll(names)
	columns, err := chosen.find(folded, names)
	l := &layout{names: names, roleColumns: columns}

	scene := []int{slices.Index(folded, "season"), slices.Index(folded, "episode"), slices.Index(folded, "sceneid")}
	if !l.has(conversationRole) && chosen.Conversation == "" && !slices.Contains(scene, -1) {
		l.sceneColumns = scene
	}
	l.hasDates = l.has(timeRole) && !strings.HasPrefix(folded[columns[timeRole]], "start")
	l.meldStyle = slices.Contains(folded, "utterance") && slices.Contains(folded, "utteranceid") &&
		(l.sceneColumns != nil || slices.Contains(folded, "dialogueid"))

	for column, name := range names {
		// A column called "id" is taken for the message's, but may be the conversation's.
		free := !l.uses(column) || (column == columns[idRole] && column != columns[turnRole])
		if free && suggestsConversations(name) {
			l.idLike = append(l.idLike, column)
		}
	}
	return l, err
}

// cell returns a record's cell for a role, or "" if no column has the role.
func (l *layout) cell(cells []string, r role) string {
	if !l.has(r) {
		return ""
	}
	return cells[l.roleColumns[r]]
}

// conversationID returns the record's conversation cell or, for EmoryNLP, "season-episode-scene".
func (l *layout) conversationID(cells []string) string {
	if l.sceneColumns == nil {
		return normaliseID(l.cell(cells, conversationRole))
	}
	ids := make([]string, len(l.sceneColumns))
	for i, column := range l.sceneColumns {
		ids[i] = normaliseID(cells[column])
	}
	return strings.Join(ids, "-")
}

// sortKey returns the key that orders a record: its time, or else its turn's number, or else a
// numeric id. MELD and EmoryNLP are never sorted by their times. The result is false only if the
// time cannot be read.
func (l *layout) sortKey(cells []string, messageID string) (sortKey, bool) {
	if l.has(timeRole) && !l.meldStyle {
		text := strings.TrimSpace(l.cell(cells, timeRole))
		if text == "" {
			return sortKey{}, true
		}
		if date := strings.TrimSpace(l.cell(cells, dateRole)); date != "" {
			text = date + " " + text
		}
		return parseSortKey(text, l.hasDates)
	}
	if l.has(turnRole) {
		if n, err := strconv.ParseInt(normaliseID(l.cell(cells, turnRole)), 10, 64); err == nil {
			return plainKey(numberKey, n), true
		}
	}
	mayBeNumber := messageID != "" && messageID[0] <= '9' // which saves ParseInt making an error for each row
	if mayBeNumber && !l.has(timeRole) {
		if n, err := strconv.ParseInt(messageID, 10, 64); err == nil {
			return plainKey(hintKey, n), true
		}
	}
	return sortKey{}, true
}
