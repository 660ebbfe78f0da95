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

func (s *State) place(id int64) (int, bool) {
	return slices.BinarySearchFunc(s.Tags, id, func(t Tag, id int64) int { return cmp.Compare(t.ID, id) })
}

// Tag returns the one with an id, or the zero value.
func (s *State) Tag(id int64) Tag {
	if i, found := s.place(id); found {
		return s.Tags[i]
	}
	return Tag{}
}

// Named returns a way to find a tag's id by its name in any letter case. It gives 0 for none.
func (s *State) Named() func(name string) int64 {
	ids := map[string]int64{}
	for _, t := range s.Tags {
		ids[strings.ToLower(t.Name)] = t.ID
	}
	return func(name string) int64 { return ids[strings.ToLower(name)] }
}

func tidy(name string) string { return norm.NFC.String(strings.TrimSpace(name)) }

// AddTags gives each name a colour and a free key.
func (p *Project) AddTags(names ...string) error {
	st, err := p.state.adding(names)
	if err != nil || len(names) == 0 {
		return err
	}
	return p.do("add "+strings.Join(names, ", "), st)
}

// EditTag changes a tag's name, colour or key.
func (p *Project) EditTag(from, to Tag) error {
	if to.ID, to.Name = from.ID, tidy(to.Name); from.ID == 0 {
		return errors.New("there is no such tag")
	}
	return p.do("edit "+from.Name, step{Tags: []Change[Tag]{{from.ID, from, to}}})
}

// RemoveTag gives a tag's turns to its heir, or leaves them untagged if that is 0.
func (p *Project) RemoveTag(id, heir int64) error {
	s := p.state
	if s.Tag(id).ID == 0 || s.Tag(heir).ID != heir || id == heir {
		return ErrConflict
	}
	st, name := step{Tags: []Change[Tag]{{ID: id, From: s.Tag(id)}}}, "remove "+s.Tag(id).Name
	for turn, m := range s.Marks {
		if m.Tag == id {
			st.Marks = append(st.Marks, Change[Mark]{s.IDs[turn], m, Mark{heir, m.Accepted && heir != 0}})
		}
	}
	if heir != 0 {
		name = fmt.Sprintf("merge %s into %s", s.Tag(id).Name, s.Tag(heir).Name)
	}
	return p.do(name, st)
}

func (s *State) changeTag(c Change[Tag]) error {
	if s.Tag(c.ID) != c.From {
		return ErrConflict
	}
	i, found := s.place(c.ID)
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

func checkTags(tags []Tag) error {
	names, keys := map[string]bool{}, map[string]string{}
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
		names[strings.ToLower(t.Name)], keys[t.Key] = true, t.Name
	}
	return nil
}

// colours show on light and on dark. The first seven are the emotions'.
var (
	colours  = strings.Fields("#8b93a0 #e0533a #1fa874 #3d86dc #d99a1c #ad62cf #8f9a2b #e0609f #1aa5b3 #b5763c #6f72e0 #5fa83a")
	emotions = strings.Fields("neutral anger joy sadness surprise fear disgust")
)

func (s *State) adding(names []string) (st step, _ error) {
	if total := len(s.Tags) + len(names); total > maxTags {
		return st, fmt.Errorf("that would make %d tags, where the limit is %d", total, maxTags)
	}
	taken := map[rune]bool{}
	for _, t := range s.Tags {
		key, _ := utf8.DecodeRuneInString(t.Key)
		taken[key] = true
	}
	for i, name := range names {
		t := Tag{ID: s.lastTag + 1 + int64(i), Name: tidy(name)}
		lower := strings.ToLower(t.Name)
		if t.Colour = colours[int(t.ID)%len(colours)]; slices.Contains(emotions, lower) {
			t.Colour = colours[slices.Index(emotions, lower)]
		}
		for _, key := range lower + "1234567890abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" {
			if key < utf8.RuneSelf && !taken[key] && validKey.MatchString(string(key)) {
				t.Key, taken[key] = string(key), true
				break
			}
		}
		st.Tags = append(st.Tags, Change[Tag]{ID: t.ID, To: t})
	}
	return st, nil
}
