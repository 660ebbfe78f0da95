package dataset

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"

	"github.com/erc/erc"
)

// The parts of a line. A chat export's date and time may be in any language and script.
const (
	gap      = `[\s\pZ\p{Cf}]`
	clock    = `\p{Nd}{1,3}:\p{Nd}{2}(?::\p{Nd}{2})?(?:[.,]\p{Nd}{1,3})?(?:` + gap + `?[AaPp]\.?` + gap + `?[Mm]\b\.?)?`
	day      = `\p{Nd}{1,4}\p{Cf}?[./\-年년]` + gap + `?\p{Nd}{1,2}\p{Cf}?[./\-月월]` + gap + `?\p{Nd}{1,4}`
	dayClock = day + `[^\p{Nd}\]]{1,24}\p{Nd}{1,2}(?:[:.]|` + gap + `h` + gap + `)\p{Nd}{2}(?:[:.]\p{Nd}{2})?[^\p{Nd}\]:–-]{0,24}?`
	colon    = gap + `?(?::(?:[\s\pZ]|$)|：)`
	word     = `[^\s\pZ:：,;|!?"]`
)

var (
	// spoken matches a name of up to four words and its colon. A time or a web address has no
	// space after its colon, and a sentence that leads up to one is mostly longer.
	spoken = regexp.MustCompile(`^\p{Cf}*([\pL\pN@#]` + word + `*(?:\pZ` + word + `+){0,3})` + colon)
	// named is spoken for a line that is known to start a message, where a name can be almost anything.
	named = regexp.MustCompile(`^([^:："“„«]{1,80}?)` + colon)

	// stamps match the start of a line with a time. One file uses one of them.
	stamps = []*regexp.Regexp{
		regexp.MustCompile(`^\p{Cf}*\[(?P<when>` + dayClock + `|` + clock + `,?` + gap + day + `)\]` + gap + `*`),           // WhatsApp on iOS
		regexp.MustCompile(`^\p{Cf}*(?P<when>` + dayClock + `)` + gap + `[-–]` + gap),                                       // on Android
		regexp.MustCompile(`^[\[(]?(?P<when>(?:` + day + `[T, ]+)?` + clock + `Z?)[\])]?` + gap + `+(?:[-–|]` + gap + `)?`), // [00:01] Ana: Hi
		regexp.MustCompile(`^(?P<name>[^:：]{1,80}?)` + gap + `*[\[(](?P<when>` + clock + `)[\])]:?(?:` + gap + `|$)`),       // Ana (00:01): Hi
		regexp.MustCompile(`^(?P<name>[^:：]{1,80}?)(?:\t|  )` + gap + `*(?P<when>` + clock + `)$`),                          // Ana  0:01, above the text
	}

	// iOS starts what the app itself wrote with a left-to-right mark; Android's words are in each language.
	notice = regexp.MustCompile(`^(?:\x{200e}.*|<[\pL\pM]+(?: [\pL\pM]+){0,4}>|null|This message was deleted\.?|You deleted this message\.?|` +
		`Se eliminó este mensaje\.?|Diese Nachricht wurde gelöscht\.?|Ce message a été supprimé\.?|Mensagem apagada|\S+\.\w{2,4} \([\pL ]+\))$`)
	appended = regexp.MustCompile(`\s*(?:\x{200e}<[^<>]*>|<This message was edited>|\x{200e}\pL+ omitted)$`)
)

const whatsAppStamps = 2 // the first of stamps

func stampOf(line string) int {
	for i, stamp := range stamps {
		if stamp.MatchString(line) {
			return i
		}
	}
	return -1
}

func startsTurn(line string) bool { return stampOf(line) >= 0 || spoken.MatchString(line) }

// title returns how many of a file's first lines come before its turns: those above a chat
// export's first stamp, or one above two turns.
func title(head []string) int {
	for i, line := range head[:min(len(head), 4)] {
		if kind := stampOf(line); kind >= 0 && kind < whatsAppStamps {
			return i
		}
	}
	if len(head) > 2 && !startsTurn(head[0]) && startsTurn(head[1]) && startsTurn(head[2]) {
		return 1
	}
	return 0
}

func isTranscript(f *file, first string) bool { return startsTurn(first) || title(f.lines.head()) > 0 }

// A transcriber joins lines into messages. Once a line has had a time, only such lines start one.
type transcriber struct {
	*file
	stamp    *regexp.Regexp
	whatsApp bool
	started  bool

	message row
	text    strings.Builder
	open    bool
}

func parseTranscript(f *file) error {
	t := transcriber{file: f}
	if f.lines.skip(title(f.lines.head())); f.lines.number > 0 {
		f.warn("all above line %d is taken for a title", f.lines.number+1)
	}
	for n, line := range f.lines.all() {
		if err := t.line(n, line); err != nil {
			return err
		}
	}
	return cmp.Or(f.lines.err, t.flush())
}

func (t *transcriber) line(n int, line string) error {
	r, text, starts := t.start(line)
	switch {
	case starts:
		t.started = true
	case line == "" && !t.open:
		return nil
	case t.open && t.started:
		if t.text.Len() <= erc.MaxUtteranceBytes {
			t.text.WriteString("\n" + line)
		}
		return nil
	default: // nobody has been named, or a live message has been answered
		r.Speaker, text = t.message.Speaker, line
	}
	err := t.flush()
	r.conversation, r.line = "1", n
	t.message, t.open = r, true
	t.text.WriteString(text)
	return err
}

// start reads the time and the name of a line that starts a message.
func (t *transcriber) start(line string) (r row, text string, ok bool) {
	if !t.started {
		if i := stampOf(line); i >= 0 {
			t.stamp, t.whatsApp = stamps[i], i < whatsAppStamps
		}
	}
	speaker := spoken
	if t.stamp != nil {
		m := t.stamp.FindStringSubmatch(line)
		if m == nil {
			return r, "", false
		}
		if w, known := parseWhen(m[t.stamp.SubexpIndex("when")], false); known {
			r.when = w
		}
		if line, speaker = line[len(m[0]):], named; t.stamp.SubexpIndex("name") > 0 {
			r.Speaker = tidy(m[t.stamp.SubexpIndex("name")])
			return r, line, true
		}
	}
	m := speaker.FindStringSubmatch(line)
	if m != nil {
		r.Speaker, line = tidy(m[1]), line[len(m[0]):]
	}
	return r, line, m != nil || t.stamp != nil
}

// tidy gives a name plain spaces, and no invisible marks at its ends.
func tidy(speaker string) string {
	return strings.Join(strings.Fields(strings.TrimFunc(speaker, func(r rune) bool { return unicode.Is(unicode.Cf, r) })), " ")
}

func (t *transcriber) flush() error {
	r := t.message
	r.Text = strings.TrimSpace(t.text.String())
	if t.text.Reset(); !t.open {
		return nil
	}
	if t.open = false; t.whatsApp {
		if r.Speaker == "" || notice.MatchString(r.Text) {
			t.skipped++
			return nil
		}
		if first, caption, _ := strings.Cut(r.Text, "\n"); notice.MatchString(first) {
			r.Text = caption
		}
		r.Text = appended.ReplaceAllString(r.Text, "")
	}
	t.speakersGuessed = !t.whatsApp
	return t.add(&r)
}
