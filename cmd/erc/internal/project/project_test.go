package project_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/erc/erc"
	"github.com/erc/erc/cmd/erc/internal/project"
	"github.com/erc/erc/internal/fixture"
)

type (
	mark   = project.Mark
	change = project.Change[mark]
)

func open(t *testing.T, path string) *project.Project {
	t.Helper()
	p, err := project.Open(path)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, p.Close()) })
	return p
}

// chat takes turns as "text/label".
func chat(id string, turns ...string) erc.Conversation {
	c := erc.Conversation{ID: id}
	for _, turn := range turns {
		text, label, _ := strings.Cut(turn, "/")
		c.Utterances = append(c.Utterances, erc.Utterance{Speaker: "Ana", Text: text, Label: label})
	}
	return c
}

func file(name string, conversations ...erc.Conversation) project.File {
	return project.File{Name: name, Conversations: conversations}
}

// started has the tags 1, joy, and 2, anger, and the turns 1 to 4.
func started(t *testing.T) (*project.Project, string) {
	path := filepath.Join(t.TempDir(), "a ?#%20&é.erc")
	p := open(t, path)
	_, err := p.Import(file("a.csv", chat("a", "one/joy", "two/joy"), chat("b", "three/anger", "four")))
	require.NoError(t, err)
	return p, path
}

func read(t require.TestingT, path string) []byte {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

func TestAProjectIsOnePrivateFile(t *testing.T) {
	p, path := started(t)
	require.NoError(t, p.Mark(change{ID: 4, To: mark{Tag: 1}}))
	entries, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	require.Len(t, entries, 1)
	if info, _ := entries[0].Info(); runtime.GOOS != "windows" {
		assert.Equal(t, os.FileMode(0o600), info.Mode())
	}
	backup := filepath.Join(t.TempDir(), "copy")
	require.NoError(t, os.WriteFile(backup, read(t, path), 0o600))
	corpus, err := project.Read(backup)
	require.NoError(t, err)
	assert.Equal(t, []erc.Conversation{chat("a", "one/joy", "two/joy"), chat("b", "three/anger", "four/joy")}, corpus)
}

func TestOtherFilesAreRefusedUntouched(t *testing.T) {
	_, path := started(t)
	newer, foreign := slices.Clone(read(t, path)), filepath.Join(t.TempDir(), "other.db")
	newer[63] = 2
	db, err := sql.Open("sqlite", foreign)
	require.NoError(t, err)
	_, err = db.Exec("PRAGMA journal_mode = wal; CREATE TABLE notes (text)")
	require.NoError(t, err)
	require.NoError(t, db.Close())

	for _, c := range []struct {
		data  []byte
		cause string
	}{
		{[]byte("Ana: hi\n"), "is not an erc project"}, {read(t, foreign), "is not an erc project"},
		{newer, "is a project of format 2, and this erc knows format 1"}, {read(t, path)[:5000], "malformed"},
	} {
		path := filepath.Join(t.TempDir(), "file")
		require.NoError(t, os.WriteFile(path, c.data, 0o600))
		_, err := project.Open(path)
		require.ErrorContains(t, err, c.cause)
		assert.Equal(t, c.data, read(t, path))
		entries, _ := os.ReadDir(filepath.Dir(path))
		assert.Len(t, entries, 1)
	}
	_, err = project.Open(t.TempDir())
	assert.ErrorContains(t, err, "is not an erc project")
}

func TestImportingTwiceAddsNothing(t *testing.T) {
	p := open(t, filepath.Join(t.TempDir(), "p"))
	singles, whole := file("s.csv", chat("1", "ok/yes"), chat("2", "ok/YES"), chat("3", "no")), file("chat.txt", chat("1", "hi", "bye"))
	n, err := p.Import(singles, whole, whole)
	require.NoError(t, err)
	assert.Equal(t, project.Imported{Conversations: 4, Turns: 5, Known: 1}, n, "short texts may repeat")
	require.NoError(t, p.Mark(change{ID: 1, From: mark{Tag: 1}}))

	before := p.State()
	singles.Name, whole.Name = "copy.csv", "copy.txt"
	n, err = p.Import(singles, whole, file("export.csv", before.Corpus()...))
	require.NoError(t, err)
	assert.Equal(t, project.Imported{Known: 8, Unused: 1}, n)
	assert.Same(t, before, p.State())

	_, err = p.Import(file("s.csv", chat("1", "new"), chat("2", "ok")), file("s.csv", chat("1", "newer"), chat("2", "ok")), file("chat.txt", chat("1", "other")))
	require.NoError(t, err)
	var names []string
	for _, c := range p.State().Conversations {
		names = append(names, c.Name)
	}
	assert.Equal(t, []string{"1", "2", "3", "chat.txt", "s.csv:1", "s.csv:1 (2)", "chat.txt (2)"}, names)
	assert.Len(t, p.State().Tags, 1)
}

func TestAFailedImportChangesNothing(t *testing.T) {
	p, path := started(t)
	before := read(t, path)
	var turns []string
	for i := range 199 {
		turns = append(turns, fmt.Sprint("text/label", i))
	}
	_, err := p.Import(file("good.csv", chat("c", "five/fear")), file("bad.csv", chat("d", turns...)))
	require.ErrorIs(t, err, project.ErrLabels)
	require.ErrorContains(t, err, "that would make 202 tags, where the limit is 200")
	_, err = p.Import(file("big.csv", erc.Conversation{Utterances: make([]erc.Utterance, project.MaxTurns)}))
	require.ErrorIs(t, err, erc.ErrTooLarge)
	assert.Equal(t, before, read(t, path))
}

func TestDeletingLeavesNoTrace(t *testing.T) {
	p, path := started(t)
	var changes []change
	for i := range 20 {
		word := []string{"zebra", "other"}[i%2]
		_, err := p.Import(file(word, chat(fmt.Sprint(word, i), slices.Repeat([]string{strings.Repeat(word, 1+i)}, 50)...)))
		require.NoError(t, err)
	}
	for _, id := range p.State().IDs[4:] {
		changes = append(changes, change{ID: id, To: mark{Tag: 2}})
	}
	require.NoError(t, p.Mark(changes...))
	require.NoError(t, p.Delete(func(c project.Conversation) bool { return c.Source == "zebra" }))
	assert.NotContains(t, string(read(t, path)), "zebra")

	_, err := p.Undo(p.State().Undo.ID)
	require.NoError(t, err)
	assert.Len(t, p.State().Turns, 504)
	assert.Equal(t, map[string]int{"joy": 2, "anger": 1}, erc.CountLabels(p.State().Corpus()))
}

func TestTwoWritersDoNotOverwriteEachOther(t *testing.T) {
	first, path := started(t)
	second := open(t, path)
	require.NoError(t, first.Mark(change{ID: 4, To: mark{Tag: 1}}))
	require.ErrorIs(t, second.Mark(change{ID: 4, To: mark{Tag: 2}}), project.ErrConflict)
	require.NoError(t, second.Refresh())
	require.ErrorIs(t, second.Mark(change{ID: 4, To: mark{Tag: 2}}), project.ErrConflict)
	require.NoError(t, second.Mark(change{ID: 4, To: mark{Tag: 1}}), "a repeat is harmless")

	seen, joy := second.State().Undo.ID, second.State().Tag(1)
	require.NoError(t, first.EditTag(joy, project.Tag{Name: "glee", Colour: joy.Colour}))
	require.NoError(t, second.Refresh())
	require.ErrorIs(t, second.EditTag(joy, project.Tag{Name: "joy", Colour: "#000000"}), project.ErrConflict)
	_, err := second.Undo(seen)
	require.ErrorIs(t, err, project.ErrConflict)

	require.NoError(t, second.RemoveTag(2, 0))
	require.NoError(t, second.AddTags("fear"))
	assert.ErrorIs(t, second.Mark(change{ID: 3, To: mark{Tag: 2}}), project.ErrConflict, "a removed tag's id is not used again")
}

func TestTags(t *testing.T) {
	p, _ := started(t)
	require.NoError(t, p.AddTags(" jam ", "怒り"))
	tags := p.State().Tags
	assert.Equal(t, []string{"jam", "j", "a", "m", "1"}, []string{tags[2].Name, tags[0].Key, tags[1].Key, tags[2].Key, tags[3].Key})
	require.ErrorContains(t, p.AddTags("JOY"), `already a tag called "JOY"`)
	require.ErrorContains(t, p.AddTags(" "), "from 1 to 100 characters")
	for cause, to := range map[string]project.Tag{
		"both have the key a": {Name: "joy", Colour: "#000000", Key: "a"}, "one letter or digit": {Name: "joy", Colour: "#000000", Key: "/"},
		"#rrggbb": {Name: "joy", Colour: "red; background: url(x)"},
	} {
		require.ErrorContains(t, p.EditTag(tags[0], to), cause)
	}

	require.NoError(t, p.Mark(change{ID: 4, To: mark{Tag: 1, Accepted: true}}))
	require.NoError(t, p.RemoveTag(1, 2))
	assert.Equal(t, []mark{{Tag: 2}, {Tag: 2}, {Tag: 2}, {Tag: 2, Accepted: true}}, p.State().Marks)
	assert.Equal(t, map[string]int{"anger": 3}, erc.CountLabels(p.State().Corpus()))

	require.NoError(t, p.AddTags("fear"))
	_, err := p.Import(file("b.csv", chat("c", "five/Fear")))
	require.NoError(t, err)
	_, err = p.Undo(p.State().Undo.ID)
	assert.ErrorContains(t, err, `has the tag "fear"`)
}

func TestUndoAndRedoRetraceEveryStep(t *testing.T) {
	_, origin := started(t)
	path := filepath.Join(t.TempDir(), "p")
	fixture.Property(t, func(t *rapid.T) {
		require.NoError(t, os.WriteFile(path, read(t, origin), 0o600))
		p, err := project.Open(path)
		require.NoError(t, err)
		defer p.Close()
		history, at := []*project.State{p.State()}, 0
		for _, action := range rapid.SliceOfN(rapid.IntRange(0, 6), 0, 12).Draw(t, "actions") {
			s := p.State()
			tag := func() project.Tag { return s.Tag(rapid.Int64Range(0, 4).Draw(t, "tag")) }
			name, turn := rapid.SampledFrom([]string{"joy", "x", "y"}).Draw(t, "name"), rapid.IntRange(0, 3).Draw(t, "turn")
			switch action {
			case 0:
				err = p.AddTags(name)
			case 1:
				err = p.EditTag(tag(), project.Tag{Name: name, Colour: "#123456"})
			case 2:
				err = p.RemoveTag(tag().ID, tag().ID)
			case 3:
				err = p.Mark(change{ID: s.IDs[turn], From: s.Marks[turn], To: mark{Tag: tag().ID}})
			case 4, 5:
				_, err = p.Undo(s.Undo.ID)
				assert.Equal(t, at > 0, err == nil)
				at = max(0, at-1)
			case 6:
				_, err = p.Redo(s.Redo.ID)
				assert.Equal(t, at+1 < len(history), err == nil)
				at = min(len(history)-1, at+1)
			}
			require.NotErrorIs(t, err, project.ErrStorage)
			if action < 4 && p.State() != s {
				history, at = append(history[:at+1], p.State()), at+1
			}
			assert.Equal(t, history[at].Marks, p.State().Marks)
			assert.ElementsMatch(t, history[at].Tags, p.State().Tags)
		}
		again, err := project.Open(path)
		require.NoError(t, err)
		defer again.Close()
		assert.Equal(t, fmt.Sprint(p.State().Tags, p.State().Marks, p.State().Undo), fmt.Sprint(again.State().Tags, again.State().Marks, again.State().Undo))
	})
}

func TestFormat1(t *testing.T) {
	path := filepath.Join(t.TempDir(), "p")
	require.NoError(t, os.WriteFile(path, read(t, fixture.Path("projects", "format1.erc")), 0o600))
	p := open(t, path)
	want := chat("c1", "Again?!/anger", "Sorry. 🙏", "Thanks!/joy", "Bye")
	want.Utterances[0].ID, want.Utterances[0].Time = "m1", time.Date(2026, 3, 14, 9, 26, 53, 0, time.UTC)
	s := p.State()
	assert.Equal(t, []erc.Conversation{want}, s.Corpus())
	assert.Equal(t, []project.Tag{{ID: 1, Name: "anger", Colour: "#e0533a", Key: "a"}, {ID: 2, Name: "joy", Colour: "#1fa874", Key: "j"}}, s.Tags)
	assert.Equal(t, []string{"chat.csv", "linear"}, []string{s.Conversations[0].Source, s.Method})

	_, err := p.Redo(s.Redo.ID)
	require.NoError(t, err)
	assert.Equal(t, "glee", p.State().Tag(2).Name)
	assert.Equal(t, []mark{{Tag: 1}, {}, {Tag: 2}, {Tag: 2, Accepted: true}}, p.State().Marks)
	for range 2 {
		_, err = p.Undo(p.State().Undo.ID)
		require.NoError(t, err)
	}
	assert.Equal(t, []mark{{Tag: 1}, {}, {Tag: 2}, {}}, p.State().Marks)
}
