package dataset

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/erc/erc"
)

func isTranscript(_ *file, head []string) bool { return startsTurn(head[0]) || titleLines(head) > 0 }

// titleLines returns how many of a file's first lines come before its turns. A chat export
// may have up to three. Any other transcript may have one, if two turns follow it.
func titleLines(head []string) int {
	for i, text := range head[:min(len(head), 4)] {
		if style := stampStyleOf(text); style != nil && style.whatsApp {
			return i
		}
	}
	if len(head) > 2 && !startsTurn(head[0]) && startsTurn(head[1]) && startsTurn(head[2]) {
		return 1
	}
	return 0
}

// parseTranscript emits a row for each message of a transcript, skipping any title.
func parseTranscript(f *file) error {
	if title := titleLines(f.lines.head()); title > 0 {
		f.lines.skip(title)
		f.warn("all above line %d is taken for a title", f.lines.number+1)
	}
	t := transcriptParser{file: f}
	for l := range f.lines.filled() {
		if err := t.addLine(l); err != nil {
			return err
		}
	}
	if f.lines.err != nil {
		return f.lines.err
	}
	return t.flush()
}

// A transcriptParser joins lines into messages.
type transcriptParser struct {
	*file
	started bool        // some line has had a name or a time
	style   *stampStyle // if the first such line had a time; only lines in that style then start a message

	message  row  // the latest, without its text
	open     bool // the message has yet to be passed on
	text     strings.Builder
	tooLong  bool // some of the text was left out
	lastLine int  // the last line of the text
}

var errMessageTooLong = fmt.Errorf("%w: a message is longer than %d bytes; split it", erc.ErrTooLarge, erc.MaxUtteranceBytes)

// addLine adds a non-blank line to the open message, or passes that message on and starts a new one
// with the line.
func (t *transcriptParser) addLine(l line) error {
	message, text, starts := t.cutStart(l.text)
	if !starts && t.started && t.open && l.fault == nil {
		t.continueMessage(l)
		return nil
	}
	if starts {
		t.started = true
	} else {
		// Nobody has been named yet, or the message that this line continues has been passed on.
		message.Speaker = t.message.Speaker
	}
	if err := t.flush(); err != nil {
		return err
	}
	// Even a bad line may name the speaker of the lines after it.
	t.message = message
	if l.fault != nil {
		return t.reject(l.number, nil, l.fault)
	}
	t.message.conversation = "1"
	t.message.line = l.number
	t.open = true
	t.text.WriteString(text)
	t.lastLine = l.number
	return nil
}

// continueMessage adds a line to the open message, with any blank lines that came before it.
func (t *transcriptParser) continueMessage(l line) {
	breaks := l.number - t.lastLine
	if t.text.Len() == 0 {
		breaks = 0
	}
	t.lastLine = l.number
	if t.text.Len()+breaks+len(l.text) > erc.MaxUtteranceBytes {
		t.tooLong = true
		return
	}
	t.text.WriteString(strings.Repeat("\n", breaks))
	t.text.WriteString(l.text)
}

// cutStart takes the time and the name off a line, and reports whether it starts a message.
func (t *transcriptParser) cutStart(text string) (message row, rest string, starts bool) {
	if !t.started {
		t.style = stampStyleOf(text)
	}
	if t.style == nil {
		message.Speaker, rest, starts = cutName(shortName, text)
		return message, rest, starts
	}

	stamp := t.style.pattern
	match := stamp.FindStringSubmatch(lineStart(text))
	if match == nil {
		return row{}, text, false
	}
	rest = text[len(match[0]):]
	if key, ok := parseSortKey(match[stamp.SubexpIndex("when")], false); ok {
		message.key = key
	}
	if name := stamp.SubexpIndex("name"); name >= 0 {
		message.Speaker = tidyName(match[name])
	} else {
		message.Speaker, rest, _ = cutName(anyName, rest)
	}
	return message, rest, true
}

// flush passes on the open message, if there is one.
func (t *transcriptParser) flush() error {
	if !t.open {
		return nil
	}
	message := t.message
	message.Text = strings.TrimSpace(t.text.String())
	tooLong := t.tooLong
	t.open = false
	t.tooLong = false
	t.text.Reset()

	whatsApp := t.style != nil && t.style.whatsApp
	t.speakersGuessed = !whatsApp
	if tooLong {
		return t.reject(message.line, nil, errMessageTooLong)
	}
	if whatsApp {
		if message.Speaker == "" || whatsAppNotice.MatchString(message.Text) {
			t.skipped++
			return nil
		}
		message.Text = withoutWhatsAppNotes(message.Text)
	}
	return t.addRow(&message)
}

var (
	// whatsAppNotice matches a message that the app itself wrote. iOS starts those with a
	// left-to-right mark. Android has only the words, which differ in each language.
	whatsAppNotice = regexp.MustCompile(`^(?:\x{200e}.*|<[\pL\pM]+(?: [\pL\pM]+){0,4}>|null|This message was deleted\.?|You deleted this message\.?|` +
		`Se eliminó este mensaje\.?|Diese Nachricht wurde gelöscht\.?|Ce message a été supprimé\.?|Mensagem apagada|\S+\.\w{2,4} \([\pL ]+\))$`)
	// whatsAppSuffix matches what the app adds to the end of a person's message.
	whatsAppSuffix = regexp.MustCompile(`\s*(?:\x{200e}<[^<>]*>|<This message was edited>|\x{200e}\pL+ omitted)$`)
)

// withoutWhatsAppNotes removes what WhatsApp added to a message: a notice on the first line, as
// above an attachment's caption, and a note at the end, such as that it was edited.
func withoutWhatsAppNotes(text string) string {
	first, caption, _ := strings.Cut(text, "\n")
	if whatsAppNotice.MatchString(first) {
		text = caption
	}
	return whatsAppSuffix.ReplaceAllString(text, "")
}
