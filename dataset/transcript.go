package dataset

import (
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/erc/erc"
)

// spoken matches a name of up to four words and its colon. A time or a web address has no
// space after its colon, and a sentence that leads up to one is mostly longer.
var spoken = regexp.MustCompile(`^\p{Cf}*([\pL\pN@#][^\s\pZ:：,;|!?"]*(?:\pZ[^\s\pZ:：,;|!?"]+){0,3})\pZ?(?::(?:[\s\pZ]|$)|：)`)

func isTranscript(text string) bool {
	first, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return spoken.MatchString(strings.TrimSpace(first))
}

// A transcriber makes a turn of each line. One with no name is by the last speaker.
type transcriber struct{ speaker string }

func (t *transcriber) turn(line string) erc.Utterance {
	if m := spoken.FindStringSubmatch(line); m != nil {
		t.speaker, line = name(strings.Join(strings.Fields(m[1]), " ")), line[len(m[0]):]
	}
	return erc.Utterance{Speaker: t.speaker, Text: strings.TrimSpace(line)}
}

func parseTranscript(f *file) ([]erc.Conversation, error) {
	var t transcriber
	c := erc.Conversation{ID: "1"}
	for n, line := range f.lines() {
		if err := f.add(&c, n, t.turn(line)); err != nil {
			return nil, err
		}
	}
	return []erc.Conversation{c}, nil
}

// Follow is [Decode] for a stream that may be live. If its first line is a [Transcript]'s,
// Follow calls each for every turn as it arrives, and returns no conversation.
func Follow(r io.Reader, name string, o Options, each func(erc.Utterance) error) ([]erc.Conversation, error) {
	f := &file{name: name, Options: o}
	var whole strings.Builder
	var t transcriber
	seen, live := 0, false
	err := f.scan(r, func(n int, raw []byte) error {
		line := strings.TrimSpace(string(raw))
		if seen == 0 && line != "" {
			live = f.recognise(line) == Transcript
		}
		if !live {
			whole.Write(raw)
			whole.WriteByte('\n')
		}
		if line == "" {
			return nil
		}
		if seen++; !live {
			return nil
		}
		if seen <= headerLines && f.Format == "" && (meld.matches(line) || emoryNLP.matches(line)) {
			return &ParseError{name, n, errors.New("this is a table's header, under a title that reads as a turn: name its --format")}
		}
		u := t.turn(line)
		if err := u.Check(); err != nil {
			return &ParseError{name, n, err}
		}
		return each(u)
	})
	if err != nil || live {
		return nil, err
	}
	if f.text = whole.String(); seen == 1 && f.recognise(f.text) == "" {
		f.Format = Transcript // one message, from nobody
	}
	conversations, err := f.parse()
	unifyLabels(conversations)
	return conversations, err
}
