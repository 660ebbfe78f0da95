package dataset

// JSON values are read with gjson, which looks into the text where it lies. Decoding them
// would build every list that a file has, used or not, at some 30 times its size.

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/erc/erc"
)

const (
	// maxListDepth bounds lists of lists of conversations, since each level is searched again.
	maxListDepth = 16
	// maxLayouts bounds the cache of layouts, for a file whose objects all differ in their keys.
	maxLayouts = 1000
)

var (
	// listKeys hold a conversation's utterances, or a file's conversations.
	listKeys = []string{"utterances", "messages", "segments", "turns", "conversations", "conversation", "dialogue"}
	// idKeys name the conversation beside such a list.
	idKeys = []string{"conversation", "conversation_id", "dialogue_id", "id"}

	errTooManyKeys = fmt.Errorf("%w: an object has more than %d keys", erc.ErrTooLarge, MaxColumns)
	errTooDeep     = fmt.Errorf("%w: lists of conversations are nested more than %d deep", erc.ErrTooLarge, maxListDepth)
	errNotAnObject = errors.New(`something else stands where an object like {"speaker": "Ana", "text": "Hello"} belongs`)
)

// An objectParser reads valid JSON values as records. An object is an utterance, whose keys
// are as a table's columns, unless it holds a list of utterances.
type objectParser struct {
	*recordParser
	layouts map[string]*layout // by their keys
	seenIDs map[string]bool    // of the conversations that were lists
	lists   int                // how many of those there have been
}

func newObjectParser(f *file) *objectParser {
	return &objectParser{recordParser: newRecordParser(f), layouts: map[string]*layout{}, seenIDs: map[string]bool{}}
}

// addValue emits the rows of a JSON value, which may be an utterance, a conversation or a list of
// conversations. A conversation with no id is named by its ordinal.
func (p *objectParser) addValue(value gjson.Result, line, ordinal, depth int) error {
	if depth > maxListDepth {
		return p.reject(line, nil, errTooDeep)
	}
	members, err := membersOf(value)
	if err != nil {
		return p.reject(line, nil, err)
	}
	list, ok := listIn(value, members)
	if !ok {
		return p.addUtterance(members, line, "")
	}
	if holdsConversations(list) {
		for inner := range elements(list) {
			if err := p.addValue(inner, line, p.lists+1, depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	p.lists++
	id := members.conversationID()
	if id == "" {
		if !list.Get("0").Exists() {
			return nil // an empty list with no id leaves nothing to remember
		}
		id = strconv.Itoa(ordinal)
	}
	return p.addConversation(list, line, id)
}

func (p *objectParser) addConversation(utterances gjson.Result, line int, id string) error {
	if p.seenIDs[id] {
		return p.reject(line, nil, fmt.Errorf("an earlier conversation has the id %q too", id))
	}
	p.seenIDs[id] = true
	for value := range elements(utterances) {
		members, err := membersOf(value)
		if err != nil {
			return p.errorAt(line, err)
		}
		if err := p.addUtterance(members, line, id); err != nil {
			return err
		}
	}
	return nil
}

// addUtterance turns an object into a record, with its keys as columns. It skips a notice.
func (p *objectParser) addUtterance(o object, line int, conversation string) error {
	if o == nil {
		return p.reject(line, nil, errNotAnObject)
	}
	if o.isNotice() {
		p.skipped++
		return nil
	}
	l, err := p.layoutOf(o)
	if err != nil {
		return p.reject(line, nil, err)
	}
	cells := make([]string, len(l.names))
	for column, key := range l.names {
		cell, ok := cellOf(o[key], column, l)
		if !ok && l.uses(column) {
			return p.reject(line, nil, fmt.Errorf("%q is a list or an object, where a string belongs", key))
		}
		cells[column] = cell
	}
	return p.addRecord(l, cells, line, conversation)
}

// layoutOf returns the layout for an object's keys, in sorted order, from the cache if it can.
func (p *objectParser) layoutOf(o object) (*layout, error) {
	keys := slices.Sorted(maps.Keys(o))
	cacheKey := strings.Join(keys, "\x00")
	if l, ok := p.layouts[cacheKey]; ok {
		return l, nil
	}
	l, err := newLayout(p.Columns, keys)
	if !l.has(textRole) {
		return nil, fixable(errors.New(`an utterance has no "text"`), OptionTextColumn)
	}
	// The first object must have each key that the caller named. Later ones may leave some out.
	mayLackKeys := len(p.layouts) > 0 && errors.Is(err, errNoColumn)
	if err != nil && !mayLackKeys {
		return nil, err
	}
	if len(p.layouts) < maxLayouts {
		p.layouts[cacheKey] = l
	}
	return l, nil
}

// An object is the members of a JSON object. It is nil for any other value.
type object map[string]gjson.Result

// membersOf returns a JSON object's members, or nil for any other value.
func membersOf(value gjson.Result) (object, error) {
	if !value.IsObject() {
		return nil, nil
	}
	members := object{}
	for key, member := range value.ForEach {
		members[unquote(key)] = member
		if len(members) > MaxColumns {
			return nil, errTooManyKeys
		}
	}
	return members, nil
}

func elements(list gjson.Result) iter.Seq[gjson.Result] {
	return func(yield func(gjson.Result) bool) {
		list.ForEach(func(_, element gjson.Result) bool { return yield(element) })
	}
}

// listIn returns the list that a value is or holds.
func listIn(value gjson.Result, members object) (gjson.Result, bool) {
	if value.IsArray() {
		return value, true
	}
	for _, key := range listKeys {
		if members[key].IsArray() {
			return members[key], true
		}
	}
	return gjson.Result{}, false
}

// holdsConversations reports whether a list holds conversations rather than utterances, judging by
// its first element.
func holdsConversations(list gjson.Result) bool {
	first := list.Get("0")
	members, _ := membersOf(first) // reading the element reports any error
	_, ok := listIn(first, members)
	return ok
}

func (o object) conversationID() string {
	for _, key := range idKeys {
		if id, _ := scalar(o[key]); id != "" {
			return normaliseName(id)
		}
	}
	return ""
}

// isNotice reports whether a chat model's message is an instruction, or a tool's call or answer.
func (o object) isNotice() bool {
	role, _ := scalar(o["role"])
	if role == "" {
		role, _ = scalar(o["from"])
	}
	switch fold(role) {
	case "system", "developer", "tool", "function":
		return true
	}
	if o["tool_calls"].Type == gjson.Null && o["function_call"].Type == gjson.Null {
		return false
	}
	content, isScalar := scalar(o["content"])
	return isScalar && content == ""
}

// cellOf returns a member as a table's cell. Only a text and a speaker may be lists or objects.
func cellOf(member gjson.Result, column int, l *layout) (cell string, ok bool) {
	if cell, ok := scalar(member); ok {
		return cell, true
	}
	switch column {
	case l.roleColumns[textRole]:
		return textOfParts(member)
	case l.roleColumns[speakerRole]:
		return nameOfUser(member)
	}
	return "", false
}

// scalar returns a string, or a number or a boolean as it was written. Null and an absent
// member are empty. It is false for a list or an object.
func scalar(value gjson.Result) (string, bool) {
	switch value.Type {
	case gjson.JSON:
		return "", false
	case gjson.Null:
		return "", true
	case gjson.String:
		return unquote(value), true
	default:
		return strings.Clone(value.Raw), true
	}
}

// unquote returns a JSON string's text as a copy, so that keeping it does not keep its whole line.
func unquote(value gjson.Result) string {
	if !strings.Contains(value.Raw, `\u`) {
		return strings.Clone(value.Str)
	}
	// Half of a surrogate pair, which a cut emoji leaves, makes gjson drop the next escape too.
	var text string
	_ = json.Unmarshal([]byte(value.Raw), &text) // it is a valid string
	return text
}

// textOfParts joins the text of a message that also has pictures or the like.
func textOfParts(parts gjson.Result) (string, bool) {
	if !parts.IsArray() {
		return "", false
	}
	var texts []string
	for part := range elements(parts) {
		if !part.IsObject() {
			return "", false
		}
		if text, _ := scalar(part.Get("text")); text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n"), true
}

func nameOfUser(user gjson.Result) (string, bool) {
	for _, key := range []string{"name", "username", "role", "id"} {
		if name, _ := scalar(user.Get(key)); name != "" {
			return name, true
		}
	}
	return "", false
}
