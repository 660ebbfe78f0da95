package project

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	maxTags       = 200
	maxNameLength = 100
)

// A Tag is one of a project's labels.
type Tag struct {
	ID     int64  `json:"id"`
	Name   string `json:"name"`
	Colour string `json:"colour"` // as #rrggbb
	Key    string `json:"key"`    // a letter or a digit, or empty
}

func (s *State) tagIndex(id int64) (int, bool) {
	return slices.BinarySearchFunc(s.Tags, id, func(t Tag, id int64) int { return cmp.Compare(t.ID, id) })
}

// Tag returns the tag with an id, or the zero value.
func (s *State) Tag(id int64) Tag {
	if i, found := s.tagIndex(id); found {
		return s.Tags[i]
	}
	return Tag{}
}

func (s *State) hasTagOrNone(id int64) bool {
	_, found := s.tagIndex(id)
	return found || id == 0
}

// TagIDs finds tags by name.
type TagIDs map[string]int64

// Of returns the id of the tag with a name, in any letter case, or 0.
func (ids TagIDs) Of(name string) int64 { return ids[strings.ToLower(name)] }

// TagIDs indexes the state's tags.
func (s *State) TagIDs() TagIDs {
	ids := TagIDs{}
	for _, t := range s.Tags {
		ids[strings.ToLower(t.Name)] = t.ID
	}
	return ids
}

func normaliseName(name string) string { return norm.NFC.String(strings.TrimSpace(name)) }

// AddTags adds a tag for each name, as one step, choosing its colour and a free key.
func (p *Project) AddTags(names ...string) error {
	if len(names) == 0 {
		return nil
	}
	st, err := p.state.stepAdding(names)
	if err != nil {
		return err
	}
	return p.do("add "+strings.Join(names, ", "), st)
}

// EditTag changes a tag's name, colour or key.
func (p *Project) EditTag(from, to Tag) error {
	if from.ID == 0 {
		return errors.New("there is no such tag")
	}
	to.ID = from.ID
	to.Name = normaliseName(to.Name)
	return p.do("edit "+from.Name, step{Tags: []Change[Tag]{{ID: from.ID, From: from, To: to}}})
}

// RemoveTag deletes a tag. Its turns get the tag mergeInto, or are left untagged if that is 0.
func (p *Project) RemoveTag(id, mergeInto int64) error {
	s := p.state
	removed := s.Tag(id)
	if removed.ID == 0 || !s.hasTagOrNone(mergeInto) || id == mergeInto {
		return ErrConflict
	}
	st := step{Tags: []Change[Tag]{{ID: id, From: removed}}}
	for turn, mark := range s.Marks {
		if mark.Tag != id {
			continue
		}
		c := Change[Mark]{ID: s.IDs[turn], From: mark}
		if mergeInto != 0 {
			c.To = Mark{Tag: mergeInto, Accepted: mark.Accepted}
		}
		st.Marks = append(st.Marks, c)
	}
	if mergeInto == 0 {
		return p.do("remove "+removed.Name, st)
	}
	return p.do(fmt.Sprintf("merge %s into %s", removed.Name, s.Tag(mergeInto).Name), st)
}

// changeTag adds, replaces or removes a tag in s.Tags, in place. It returns ErrConflict if the tag
// is not currently c.From.
func (s *State) changeTag(c Change[Tag]) error {
	if s.Tag(c.ID) != c.From {
		return ErrConflict
	}
	i, found := s.tagIndex(c.ID)
	if found {
		s.Tags = slices.Delete(s.Tags, i, i+1)
	}
	if c.To.ID != 0 {
		s.Tags = slices.Insert(s.Tags, i, c.To)
	}
	return nil
}

var (
	validColour = regexp.MustCompile(`^#[0-9a-f]{6}$`)
	validKey    = regexp.MustCompile(`^[\pL\pN]?$`)
)

// checkTags returns an error if a tag has an invalid name, colour or key, or if two tags share a
// name or a key.
func checkTags(tags []Tag) error {
	names := map[string]bool{}
	keys := map[string]string{} // the name of the tag that has each key
	for _, t := range tags {
		switch {
		case t.Name == "" || utf8.RuneCountInString(t.Name) > maxNameLength:
			return fmt.Errorf("a tag's name must have from 1 to %d characters", maxNameLength)
		case names[strings.ToLower(t.Name)]:
			return fmt.Errorf("there is already a tag called %q", t.Name)
		case !validColour.MatchString(t.Colour):
			return errors.New("a tag's colour must be written as #rrggbb")
		case !validKey.MatchString(t.Key):
			return errors.New("a tag's key must be one letter or digit")
		case t.Key != "" && keys[t.Key] != "":
			return fmt.Errorf("%q and %q cannot both have the key %s", keys[t.Key], t.Name, t.Key)
		}
		names[strings.ToLower(t.Name)] = true
		keys[t.Key] = t.Name
	}
	return nil
}

// These colours show on light and on dark. The first seven belong to the emotions, in order.
var (
	colours  = strings.Fields("#8b93a0 #e0533a #1fa874 #3d86dc #d99a1c #ad62cf #8f9a2b #e0609f #1aa5b3 #b5763c #6f72e0 #5fa83a")
	emotions = strings.Fields("neutral anger joy sadness surprise fear disgust")
)

// stepAdding returns a step that adds a tag for each name.
func (s *State) stepAdding(names []string) (step, error) {
	if total := len(s.Tags) + len(names); total > maxTags {
		return step{}, fmt.Errorf("that would make %d tags, where the limit is %d", total, maxTags)
	}
	takenKeys := map[string]bool{}
	for _, t := range s.Tags {
		takenKeys[t.Key] = true
	}
	var st step
	for i, name := range names {
		t := Tag{ID: s.lastTagID + 1 + int64(i), Name: normaliseName(name)}
		t.Colour = defaultColour(t)
		t.Key = freeKey(t.Name, takenKeys)
		takenKeys[t.Key] = true
		st.Tags = append(st.Tags, Change[Tag]{ID: t.ID, To: t})
	}
	return st, nil
}

func defaultColour(t Tag) string {
	if i := slices.Index(emotions, strings.ToLower(t.Name)); i >= 0 {
		return colours[i]
	}
	return colours[int(t.ID)%len(colours)]
}

// freeKey returns a keyboard key that is not taken, preferably a letter of the name. It returns ""
// if every key is taken.
func freeKey(name string, taken map[string]bool) string {
	const allKeys = "1234567890abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	for _, r := range strings.ToLower(name) + allKeys {
		if strings.ContainsRune(allKeys, r) && !taken[string(r)] {
			return string(r)
		}
	}
	return ""
}
