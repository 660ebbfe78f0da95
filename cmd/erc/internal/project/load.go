package project

import (
	"database/sql"
	"errors"
	"time"

	"github.com/erc/erc"
)

// load reads the whole project.
func (t *transaction) load() (*State, error) {
	s := &State{Text: &Text{}, Uses: map[Mark]int{}}
	if err := t.loadTags(s); err != nil {
		return nil, err
	}
	turns, err := t.loadConversations(s)
	if err != nil {
		return nil, err
	}
	if err := t.loadTurns(s, turns); err != nil {
		return nil, err
	}
	if err := t.loadSummary(s); err != nil {
		return nil, err
	}
	return s, nil
}

func (t *transaction) loadTags(s *State) error {
	return t.eachRow("SELECT id, name, colour, key FROM tags ORDER BY id", func(rows *sql.Rows) error {
		var tag Tag
		if err := rows.Scan(&tag.ID, &tag.Name, &tag.Colour, &tag.Key); err != nil {
			return err
		}
		s.Tags = append(s.Tags, tag)
		return nil
	})
}

// loadConversations reads the conversations into s, and returns their total number of turns.
func (t *transaction) loadConversations(s *State) (int, error) {
	const query = `SELECT id, name, source, source_id, (SELECT count(*) FROM utterances WHERE conversation = c.id)
		FROM conversations c ORDER BY id`
	total := 0
	err := t.eachRow(query, func(rows *sql.Rows) error {
		c := Conversation{Start: total}
		var turns int
		if err := rows.Scan(&c.ID, &c.Name, &c.Source, &c.sourceID, &turns); err != nil {
			return err
		}
		total += turns
		c.End = total
		s.Conversations = append(s.Conversations, c)
		return nil
	})
	return total, err
}

// loadTurns reads every turn into s, with its id and its mark, and counts the uses of each mark. It
// fails unless it finds the expected number of turns.
func (t *transaction) loadTurns(s *State, expected int) error {
	s.Turns = make([]erc.Utterance, 0, expected)
	s.IDs = make([]int64, 0, expected)
	s.Marks = make([]Mark, 0, expected)

	// These are reused, to save four allocations on each of up to a million rows.
	var (
		id     int64
		u      erc.Utterance
		saidAt string
		mark   Mark
	)
	const query = "SELECT id, speaker, text, message_id, time, coalesce(tag, 0), accepted FROM utterances ORDER BY id"
	err := t.eachRow(query, func(rows *sql.Rows) error {
		if err := rows.Scan(&id, &u.Speaker, &u.Text, &u.ID, &saidAt, &mark.Tag, &mark.Accepted); err != nil {
			return err
		}
		u.Time = parseTime(saidAt)
		s.Turns = append(s.Turns, u)
		s.IDs = append(s.IDs, id)
		s.Marks = append(s.Marks, mark)
		s.Uses[mark]++
		return nil
	})
	if err != nil {
		return err
	}
	if len(s.Turns) != expected {
		return errors.New("it has utterances of no conversation")
	}
	return nil
}

// loadSummary reads the revision, the secret, the method, the last tag id and the next steps to
// undo and redo. These are cheap to read however large the project is.
func (t *transaction) loadSummary(s *State) error {
	if err := t.scanRow("SELECT revision, secret, method FROM project", &s.Revision, &s.Secret, &s.Method); err != nil {
		return err
	}
	if err := t.scanRow("SELECT seq FROM sqlite_sequence WHERE name = 'tags'", &s.lastTagID); err != nil {
		return err
	}
	s.Undo = StepName{}
	if err := t.scanRow("SELECT id, name FROM steps WHERE NOT undone ORDER BY id DESC LIMIT 1", &s.Undo.ID, &s.Undo.Name); err != nil {
		return err
	}
	s.Redo = StepName{}
	return t.scanRow("SELECT id, name FROM steps WHERE undone ORDER BY id LIMIT 1", &s.Redo.ID, &s.Redo.Name)
}

// FormatTime returns a turn's time as a project and its exports keep it: in RFC 3339, or "" for the
// zero time.
func FormatTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.RFC3339Nano)
}

func parseTime(text string) time.Time {
	if text == "" {
		return time.Time{}
	}
	t, _ := time.Parse(time.RFC3339Nano, text) // a time past the year 9999 is left out
	return t
}
