package project

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/erc/erc"
)

// MaxTurns is the most that a project holds.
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
	Unused               int // labels in those that differ from the project's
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

// An arrival is a conversation that the project lacks.
type arrival struct {
	Conversation
	turns []erc.Utterance
}

// Import adds all of the files' new conversations, or none.
func (p *Project) Import(files ...File) (Imported, error) {
	arrivals, n := p.state.sift(files)
	if total := len(p.state.Turns) + n.Turns; total > MaxTurns {
		return Imported{}, fmt.Errorf("%w: that would make %d utterances, where a project's limit is %d", erc.ErrTooLarge, total, MaxTurns)
	} else if len(arrivals) == 0 {
		return n, nil
	}
	st, err := p.state.adding(p.state.newLabels(arrivals))
	next, err2 := p.state.after(st)
	if err := cmp.Or(err, err2); err != nil {
		return Imported{}, fmt.Errorf("the labels cannot become tags: %w; choose another column with --label-column, or none", err)
	}
	named := next.Named()
	return n, p.change(func(tx *batch) *State {
		tx.write(st)
		for _, a := range arrivals {
			id := tx.exec("INSERT INTO conversations (name, source, source_id) VALUES (?, ?, ?)", a.Name, a.Source, a.sourceID)
			for _, u := range a.turns {
				at := ""
				if !u.Time.IsZero() {
					at = u.Time.Format(time.RFC3339Nano)
				}
				tx.exec("INSERT INTO utterances (conversation, speaker, text, message_id, time, tag) VALUES (?, ?, ?, ?, ?, nullif(?, 0))",
					id, u.Speaker, u.Text, u.ID, at, named(tidy(u.Label)))
			}
		}
		return tx.load()
	})
}

// An identity is a conversation's speakers and texts, under one of its ids or under none.
type identity struct {
	content [sha256.Size]byte
	id      string
}

func content(turns []erc.Utterance) [sha256.Size]byte {
	var all []byte
	for _, u := range turns {
		all = fmt.Appendf(all, "%d %d %s%s", len(u.Speaker), len(u.Text), u.Speaker, u.Text)
	}
	return sha256.Sum256(all)
}

// sift knows a conversation by its content and its id, since many short ones are alike. One
// that is a whole file, and so has no id of its own, is known by its content alone.
func (s *State) sift(files []File) (arrivals []arrival, n Imported) {
	starts, names := map[identity]int{}, map[string]bool{}
	note := func(c Conversation, sum [sha256.Size]byte, start int) {
		starts[identity{sum, c.Name}], starts[identity{sum, c.sourceID}], starts[identity{sum, ""}], names[c.Name] = start, start, start, true
	}
	for _, c := range s.Conversations {
		note(c, content(s.Turns[c.Start:c.End]), c.Start)
	}
	for _, f := range files {
		for _, c := range f.Conversations {
			key, name := identity{content(c.Utterances), c.ID}, c.ID
			if len(f.Conversations) == 1 && c.ID == "1" {
				name = f.Name
			}
			if len(f.Conversations) == 1 && (c.ID == "1" || strings.HasPrefix(f.Name, c.ID+".")) {
				key.id = ""
			}
			if start, known := starts[key]; known {
				n.Known, n.Unused = n.Known+1, n.Unused+s.differing(start, c.Utterances)
				continue
			}
			a := arrival{Conversation{Name: unique(names, name, f.Name), Source: f.Name, sourceID: c.ID}, c.Utterances}
			note(a.Conversation, key.content, -1)
			arrivals, n.Conversations, n.Turns = append(arrivals, a), n.Conversations+1, n.Turns+len(a.turns)
		}
	}
	return arrivals, n
}

// differing counts the labels that are not the project's, for the conversation at start.
// That is negative for one that came earlier in the same import.
func (s *State) differing(start int, turns []erc.Utterance) (n int) {
	for i, u := range turns {
		if u.Label != "" && start >= 0 && !strings.EqualFold(u.Label, s.Label(start+i)) {
			n++
		}
	}
	return n
}

func unique(taken map[string]bool, name, source string) string {
	if taken[name] && name != source {
		name = source + ":" + name
	}
	free := name
	for n := 2; taken[free]; n++ {
		free = fmt.Sprintf("%s (%d)", name, n)
	}
	return free
}

// newLabels returns the commonest first, so that those get the handiest keys.
func (s *State) newLabels(arrivals []arrival) []string {
	named, counts := s.Named(), map[string]int{}
	spellings := map[string]string{}
	for _, a := range arrivals {
		for _, u := range a.turns {
			if label := tidy(u.Label); label != "" && named(label) == 0 {
				lower := strings.ToLower(label)
				spellings[lower] = cmp.Or(spellings[lower], label)
				counts[spellings[lower]]++
			}
		}
	}
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
}

// Delete removes conversations for good: their text is overwritten in the file.
func (p *Project) Delete(doomed func(Conversation) bool) error {
	err := p.change(func(tx *batch) *State {
		for _, c := range p.state.Conversations {
			if doomed(c) {
				tx.exec("DELETE FROM conversations WHERE id = ?", c.ID)
			}
		}
		return tx.load()
	})
	if err != nil {
		return err
	}
	// Rows that SQLite once moved between pages have left copies, which secure_delete misses.
	if _, err := p.db.Exec("VACUUM"); err != nil {
		return fmt.Errorf("it was deleted, but traces may stay in the file until the next deletion: %w", err)
	}
	return nil
}
