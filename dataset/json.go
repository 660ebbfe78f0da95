package dataset

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var jsonStart = regexp.MustCompile(`^(?:\{|\[\s*(?:[\[\]{"]|$))`)

func startsJSON(first string) bool { return jsonStart.MatchString(first) }
func isJSONLine(first string) bool { return first[0] == '{' && strings.HasSuffix(first, "}") }

// objects reads JSON values as records. An object is an utterance, whose keys are as a
// table's columns, unless it holds a list of those.
type objects struct {
	*records
	layouts map[string]*layout // by their keys
	lists   map[string]bool    // the ids of the conversations so far
}

func newObjects(f *file) *objects {
	return &objects{newRecords(f), map[string]*layout{}, map[string]bool{}}
}

func newDecoder(r io.Reader) *json.Decoder {
	d := json.NewDecoder(r)
	d.UseNumber()
	return d
}

func parseJSONLines(f *file) error {
	o := newObjects(f)
	count := 0
	for n, line := range f.lines.filled() {
		var v any
		count++
		d := newDecoder(strings.NewReader(line))
		err := d.Decode(&v)
		if err == nil && d.InputOffset() < int64(len(line)) {
			err = errors.New("more follows the value: keep one on each line")
		}
		if err != nil {
			err = f.reject(&row{line: n}, jsonFault(err))
		} else {
			err = o.value(v, n, count)
		}
		if err != nil {
			return err
		}
	}
	return f.lines.err
}

// parseJSON holds one element of an outer list at a time. Otherwise it takes objects that
// follow one another.
func parseJSON(f *file) error {
	o, d := newObjects(f), newDecoder(f.lines)
	listed := strings.HasPrefix(f.lines.peek(1)[0], "[")
	var err error
	if listed {
		_, err = d.Token()
	}
	for i := 1; err == nil && d.More(); i++ {
		var v any
		line := f.lines.number
		f.lines.kept = f.lines.kept[:0]
		if err = d.Decode(&v); err == nil {
			if err := o.value(v, line, i); err != nil {
				return err
			}
		}
	}
	if err == nil && listed {
		_, err = d.Token()
	}
	if err == nil {
		if _, err = d.Token(); errors.Is(err, io.EOF) {
			return nil
		}
		err = cmp.Or(err, errors.New("more follows the end of the list"))
	}
	return cmp.Or(f.lines.err, error(&ParseError{f.name, f.lines.number, jsonFault(err)}))
}

func jsonFault(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the JSON is cut short")
	}
	return fmt.Errorf("bad JSON: %w", err)
}

// listKeys hold a conversation's utterances, or a file's conversations.
var listKeys = []string{"utterances", "messages", "segments", "turns", "conversations", "conversation", "dialogue"}

// listIn returns the list that v is or holds, and the id that goes with it.
func listIn(v any) (list []any, id string, ok bool) {
	object, _ := v.(map[string]any)
	list, ok = v.([]any)
	for i := 0; i < len(listKeys) && !ok; i++ {
		list, ok = object[listKeys[i]].([]any)
	}
	for _, key := range []string{"conversation", "conversation_id", "dialogue_id", "id"} {
		if ok && id == "" {
			id, _ = scalar(object[key])
		}
	}
	return list, name(id), ok
}

// value takes what the file has at its top, as the number-th of those.
func (o *objects) value(v any, line, number int) error {
	list, id, ok := listIn(v)
	if !ok {
		return o.utterance(v, line, "")
	}
	if len(list) > 0 {
		if _, _, nested := listIn(list[0]); nested {
			for _, inner := range list {
				if err := o.value(inner, line, len(o.lists)+1); err != nil {
					return err
				}
			}
			return nil
		}
	}
	if id = cmp.Or(id, strconv.Itoa(number)); o.lists[id] {
		return o.reject(&row{line: line}, fmt.Errorf("an earlier conversation has the id %q too", id))
	}
	o.lists[id] = true
	for _, u := range list {
		if err := o.utterance(u, line, id); err != nil {
			return err
		}
	}
	return nil
}

func (o *objects) utterance(v any, line int, conversation string) error {
	object, ok := v.(map[string]any)
	if !ok {
		return o.reject(&row{line: line}, errors.New(`something else stands where an object like {"speaker": "Ana", "text": "Hello"} belongs`))
	}
	if isNotice(object) {
		o.skipped++
		return nil
	}
	l, err := o.layoutOf(object)
	if err != nil {
		return o.reject(&row{line: line}, err)
	}
	cells := make([]string, len(l.names))
	for i, key := range l.names {
		if cells[i], ok = scalar(object[key]); !ok && i == l.roles[textRole] {
			cells[i], ok = textOfParts(object[key])
		} else if !ok && i == l.roles[speakerRole] {
			cells[i], ok = nameIn(object[key])
		}
		if !ok && slices.Contains(l.roles[:], i) {
			return o.reject(&row{line: line}, fmt.Errorf("%q is a list or an object, where a string belongs", key))
		}
	}
	return o.add(l, cells, line, conversation)
}

func (o *objects) layoutOf(object map[string]any) (*layout, error) {
	keys := slices.Sorted(maps.Keys(object))
	all := strings.Join(keys, "\x00")
	if l := o.layouts[all]; l != nil {
		return l, nil
	}
	l, err := o.layout(keys)
	if l.roles[textRole] < 0 {
		return nil, errors.New(`an utterance has no "text": name its key with --text-column`)
	} else if _, absent := errors.AsType[absentError](err); err != nil && !absent || absent && len(o.layouts) == 0 {
		return nil, err
	}
	if len(o.layouts) < 1000 {
		o.layouts[all] = &l
	}
	return &l, nil
}

// scalar returns a string, or a number or a boolean as it was written.
func scalar(v any) (string, bool) {
	switch v := v.(type) {
	case string:
		return v, true
	case json.Number, bool:
		return fmt.Sprint(v), true
	}
	return "", v == nil
}

// isNotice reports whether a chat model's message is an instruction, or a tool's call or answer.
func isNotice(message map[string]any) bool {
	role, _ := scalar(message["role"])
	from, _ := scalar(message["from"])
	calls := message["tool_calls"] != nil || message["function_call"] != nil
	return slices.Contains([]string{"system", "developer", "tool", "function"}, fold(cmp.Or(role, from))) || calls && (message["content"] == nil || message["content"] == "")
}

// textOfParts joins the text of a message that also has pictures or the like.
func textOfParts(v any) (string, bool) {
	parts, ok := v.([]any)
	var texts []string
	for _, part := range parts {
		object, isObject := part.(map[string]any)
		if text, _ := scalar(object["text"]); text != "" {
			texts = append(texts, text)
		}
		ok = ok && isObject
	}
	return strings.Join(texts, "\n"), ok
}

func nameIn(v any) (string, bool) {
	object, _ := v.(map[string]any)
	for _, key := range []string{"name", "username", "role", "id"} {
		if name, _ := scalar(object[key]); name != "" {
			return name, true
		}
	}
	return "", false
}
