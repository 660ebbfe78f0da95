package project

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/erc/erc"
)

// MaxTurns is the most turns that a project holds.
const MaxTurns = 1_000_000

// A File is conversations to import. Their labels become a person's tags.
type File struct {
	Name          string
	Conversations []erc.Conversation
}

// Imported is what an import did.
type Imported struct {
	Conversations, Turns int // added
	Known                int // conversations that the project had, and left as they were
	Unused               int // labels in the known conversations that differ from the project's tags
}

func (n Imported) String() string {
	text := fmt.Sprintf("Added %s in %s.", count(n.Turns, "utterance"), count(n.Conversations, "conversation"))
	if n.Known > 0 {
		text += fmt.Sprintf(" Left out %s that the project already has.", count(n.Known, "conversation"))
	}
	if n.Unused > 0 {
		text += fmt.Sprintf(" There, %s differed, and the project's own were kept.", count(n.Unused, "tag"))
	}
	return text
}

func count(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return fmt.Sprint(n, " ", thing)
}

// A newConversation is one that the project lacks.
type newConversation struct {
	Conversation
	turns []erc.Utterance
}

// Import adds all of the files' new conversations, or none.
func (p *Project) Import(files ...File) (Imported, error) {
	added, summary := p.state.findNew(files)
	if total := len(p.state.Turns) + summary.Turns; total > MaxTurns {
		return Imported{}, fmt.Errorf("%w: that would make %d utterances, where a project's limit is %d", erc.ErrTooLarge, total, MaxTurns)
	}
	if len(added) == 0 {
		return summary, nil
	}
	addTags, err := p.state.stepAdding(p.state.newLabels(added))
	if err != nil {
		return Imported{}, fmt.Errorf("%w: %w", ErrLabels, err)
	}
	withTags, err := p.state.after(addTags)
	if err != nil {
		return Imported{}, fmt.Errorf("%w: %w", ErrLabels, err)
	}
	tagIDs := withTags.TagIDs()
	err = p.change(func(tx *transaction) (*State, error) {
		if err := tx.writeStep(addTags); err != nil {
			return nil, err
		}
		for _, c := range added {
			if err := tx.insertConversation(c, tagIDs); err != nil {
				return nil, err
			}
		}
		return tx.load()
	})
	if err != nil {
		return Imported{}, err
	}
	return summary, nil
}

func (t *transaction) insertConversation(c newConversation, tagIDs TagIDs) error {
	id, err := t.insert("INSERT INTO conversations (name, source, source_id) VALUES (?, ?, ?)", c.Name, c.Source, c.sourceID)
	if err != nil {
		return err
	}
	const insertTurn = "INSERT INTO utterances (conversation, speaker, text, message_id, time, tag) VALUES (?, ?, ?, ?, ?, nullif(?, 0))"
	for _, u := range c.turns {
		tag := tagIDs.Of(normaliseName(u.Label))
		if err := t.exec(insertTurn, id, u.Speaker, u.Text, u.ID, FormatTime(u.Time), tag); err != nil {
			return err
		}
	}
	return nil
}

// An identity tells conversations apart. It has an id as well as their content, since many
// short conversations are alike.
type identity struct {
	content [sha256.Size]byte
	id      string // empty matches any
}

// hashContent returns a digest of the turns' speakers and texts, ignoring their other fields.
func hashContent(turns []erc.Utterance) [sha256.Size]byte {
	var all []byte
	for _, u := range turns {
		all = fmt.Appendf(all, "%d %d %s%s", len(u.Speaker), len(u.Text), u.Speaker, u.Text)
	}
	return sha256.Sum256(all)
}

// A catalogue is the conversations that a project has, or is about to have.
type catalogue struct {
	starts map[identity]int // the index of each one's first turn, or notStored
	names  map[string]bool
}

// notStored is the start of a conversation that came earlier in the same import.
const notStored = -1

// add records that a conversation's name is taken, and lists it under every id by which an import
// might refer to it.
func (known catalogue) add(c Conversation, content [sha256.Size]byte) {
	// An export of the project has c.Name as the id, and the original file has c.sourceID.
	for _, id := range []string{c.Name, c.sourceID, ""} {
		known.starts[identity{content: content, id: id}] = c.Start
	}
	known.names[c.Name] = true
}

// freeName returns name, changed if need be so that no known conversation has it. It first tries
// "source:name", and then adds a number.
func (known catalogue) freeName(name, source string) string {
	if known.names[name] && name != source {
		name = source + ":" + name
	}
	free := name
	for n := 2; known.names[free]; n++ {
		free = fmt.Sprintf("%s (%d)", name, n)
	}
	return free
}

// findNew returns the files' conversations that the project lacks, each with a unique name, and a
// summary of what importing them would do.
func (s *State) findNew(files []File) ([]newConversation, Imported) {
	known := catalogue{starts: map[identity]int{}, names: map[string]bool{}}
	for _, c := range s.Conversations {
		known.add(c, hashContent(s.Turns[c.Start:c.End]))
	}
	var added []newConversation
	var summary Imported
	for _, f := range files {
		for _, c := range f.Conversations {
			key, name := f.identify(c)
			if start, ok := known.starts[key]; ok {
				summary.Known++
				if start != notStored {
					summary.Unused += s.countOtherLabels(start, c.Utterances)
				}
				continue
			}
			entry := Conversation{Name: known.freeName(name, f.Name), Source: f.Name, sourceID: c.ID, Start: notStored}
			known.add(entry, key.content)
			added = append(added, newConversation{Conversation: entry, turns: c.Utterances})
			summary.Conversations++
			summary.Turns += len(c.Utterances)
		}
	}
	return added, summary
}

// identify returns a conversation's identity, and the name that it should have. One that is a whole
// file is identified by its content alone if the reader made up its id: "1", or the file's name
// without its extension.
func (f File) identify(c erc.Conversation) (identity, string) {
	content := hashContent(c.Utterances)
	wholeFile := len(f.Conversations) == 1
	switch {
	case wholeFile && c.ID == "1":
		return identity{content: content}, f.Name
	case wholeFile && strings.HasPrefix(f.Name, c.ID+"."):
		return identity{content: content}, c.ID
	default:
		return identity{content: content, id: c.ID}, c.ID
	}
}

// countOtherLabels counts the imported turns that have a label other than the one that a person
// gave the project's copy. That copy begins at the index start.
func (s *State) countOtherLabels(start int, turns []erc.Utterance) int {
	n := 0
	for i, u := range turns {
		if u.Label != "" && !strings.EqualFold(u.Label, s.Label(start+i)) {
			n++
		}
	}
	return n
}

// newLabels returns the labels that have no tag yet. The commonest come first, so that they
// get the handiest keys.
func (s *State) newLabels(added []newConversation) []string {
	tagIDs := s.TagIDs()
	spellings := map[string]string{} // the first that was met, by the label in lower case
	counts := map[string]int{}
	for _, c := range added {
		for _, u := range c.turns {
			label := normaliseName(u.Label)
			if label == "" || tagIDs.Of(label) != 0 {
				continue
			}
			lower := strings.ToLower(label)
			if spellings[lower] == "" {
				spellings[lower] = label
			}
			counts[spellings[lower]]++
		}
	}
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), strings.Compare(a, b))
	})
}
