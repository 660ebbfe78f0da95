package dataset

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/erc/erc"
)

// A scalar is a JSON string, or a number or a boolean as it was written.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '[', '{':
		return errors.New("a list or an object stands where a string belongs")
	case '"', 'n':
		return json.Unmarshal(data, (*string)(s))
	}
	*s = scalar(data)
	return nil
}

// An object is an utterance, or with Utterances a whole conversation.
type object struct {
	Conversation, ID     scalar
	Speaker, Label, Time scalar
	Text                 *scalar
	Utterances           []object
}

func (f *file) addObjects(c *erc.Conversation, line int, objects ...object) error {
	for _, o := range objects {
		if o.Text == nil {
			return f.errorf(line, `utterance %d of conversation %q has no "text"`, len(c.Utterances)+1, c.ID)
		}
		u := erc.Utterance{Speaker: string(o.Speaker), Text: string(*o.Text), Label: string(o.Label), ID: string(o.ID)}
		if o.Time != "" {
			var err error
			if u.Time, err = time.Parse(time.RFC3339, string(o.Time)); err != nil {
				return f.errorf(line, `"time" is not written like 2026-03-14T09:26:53Z`)
			}
		}
		if err := f.add(c, line, u); err != nil {
			return err
		}
	}
	return nil
}

func parseJSONLines(f *file) ([]erc.Conversation, error) {
	var g grouping
	var named, unnamed int // the last line of each kind
	for n, line := range f.lines() {
		var o object
		if err := json.Unmarshal([]byte(line), &o); err != nil {
			return nil, f.jsonError(n, err)
		}
		id, objects := name(string(o.Conversation)), []object{o}
		switch {
		case o.Utterances != nil:
			if id, objects = string(o.ID), o.Utterances; id == "" {
				id = strconv.Itoa(n)
			}
			if len(g.find(id).Utterances) > 0 {
				return nil, f.errorf(n, "an earlier conversation has the id %q too", id)
			}
		case id == "":
			id, unnamed = "1", n
		default:
			named = n
		}
		if named > 0 && unnamed > 0 {
			return nil, f.errorf(unnamed, `there is no "conversation", though line %d has one: give it on every line`, named)
		}
		if err := f.addObjects(g.find(id), n, objects...); err != nil {
			return nil, err
		}
	}
	return g.list, nil
}

func parseJSON(f *file) ([]erc.Conversation, error) {
	d := json.NewDecoder(strings.NewReader(f.text))
	line, counted := 1, 0
	// lineAt takes offsets in rising order.
	lineAt := func(offset int64) int {
		end := max(counted, min(int(offset), len(f.text)-1))
		line, counted = line+strings.Count(f.text[counted:end], "\n"), end
		return line
	}
	expect := func(want json.Delim) error {
		token, err := d.Token()
		if err == nil && token != want {
			err = errors.New(`this is not a list of conversations, each a list of objects like {"speaker": "Ana", "text": "Hello"}`)
		}
		if err != nil {
			return f.jsonError(lineAt(d.InputOffset()), err)
		}
		return nil
	}

	if err := expect('['); err != nil {
		return nil, err
	}
	var all []erc.Conversation
	for d.More() {
		if err := expect('['); err != nil {
			return nil, err
		}
		c := erc.Conversation{ID: strconv.Itoa(len(all) + 1)}
		for d.More() {
			var o object
			if err := d.Decode(&o); err != nil {
				return nil, f.jsonError(lineAt(d.InputOffset()), fmt.Errorf("conversation %s: %w", c.ID, err))
			}
			if err := f.addObjects(&c, lineAt(d.InputOffset()), o); err != nil {
				return nil, err
			}
		}
		if err := expect(']'); err != nil {
			return nil, err
		}
		all = append(all, c)
	}
	if err := expect(']'); err != nil {
		return nil, err
	}
	if _, err := d.Token(); !errors.Is(err, io.EOF) {
		return nil, f.errorf(lineAt(d.InputOffset()), "more follows the end of the list")
	}
	return all, nil
}

func (f *file) jsonError(line int, err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return f.errorf(line, `a JSON %s stands where an object like {"speaker": "Ana", "text": "Hello"}, or a list of them, belongs`, wrong.Value)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return f.errorf(line, "the JSON is cut short")
	}
	return f.errorf(line, "bad JSON: %w", err)
}
