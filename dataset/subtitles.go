package dataset

// The usual library, go-astisub, silently cuts a cue at a "<", drops its lines that start
// with NOTE, and stops at a line of 64 kB. So cues are read here.

import (
	"html"
	"regexp"
	"slices"
	"strings"

	"github.com/erc/erc"
)

// maxCueLines bounds what one cue can cost, since a short line takes many times its size.
const maxCueLines = 10_000

var (
	cueTimes   = regexp.MustCompile(`^[\d:.,]+\s*-->\s*[\d:.,]+`)
	voiceTag   = regexp.MustCompile(`<v(?:\.[^\s>]*)?[\s\pZ]+([^>]*)>`)
	cueMarkup  = regexp.MustCompile(`(?i)</?(?:[biuc]|v|lang|ruby|rt|font)(?:\.[\w.-]+)?>|<(?:font|lang) [^<>]*>|<[\d:.]{5,}>|\{\\[^{}]*\}`)
	otherBlock = regexp.MustCompile(`^(?:WEBVTT|NOTE|STYLE|REGION)\b`)
)

func isSubtitles(_ *file, head []string) bool {
	return strings.HasPrefix(head[0], "WEBVTT") || slices.ContainsFunc(head[:min(2, len(head))], cueTimes.MatchString)
}

// parseSubtitles makes a turn of each cue, or of each of its voices.
func parseSubtitles(f *file) error {
	cues, err := readCues(f)
	if err != nil {
		return err
	}
	// A name before a colon counts only if over a third of the cues have one, as in Zoom's files.
	named := 0
	for _, c := range cues {
		if c.startsWithName() {
			named++
		}
	}
	f.speakersGuessed = 3*named > len(cues)
	for _, c := range cues {
		if err := f.addCue(c); err != nil {
			return err
		}
	}
	return nil
}

// A cue is one subtitle.
type cue struct {
	timesLine int
	id        string
	lines     []line
}

// A cueReader collects lines into blocks, and blocks into cues.
type cueReader struct {
	file     *file
	cues     []cue
	block    []line // since the last blank line
	hasTimes bool   // the block has a line of times
	untimed  int    // how many lines have come since the last line of times
}

func readCues(f *file) ([]cue, error) {
	r := cueReader{file: f}
	for l := range f.lines.filled() {
		if l.fault != nil && !f.keepGoing {
			return nil, f.errorAt(l.number, l.fault)
		}
		if err := r.addLine(l); err != nil {
			return nil, err
		}
	}
	if f.lines.err != nil {
		return nil, f.lines.err
	}
	if err := r.endBlock(len(r.block)); err != nil {
		return nil, err
	}
	return r.cues, nil
}

// addLine adds a non-blank line to the current block. It first ends that block if a blank line came
// between them, or if this would be the block's second line of times.
func (r *cueReader) addLine(l line) error {
	isTimes := cueTimes.MatchString(l.text)
	if size := len(r.block); size > 0 {
		previous := r.block[size-1]
		afterBlank := l.number > previous.number+1
		if !afterBlank && onlyDigits(previous.text) {
			size-- // if a cue starts here, that is its number
		}
		if afterBlank || (isTimes && r.hasTimes) {
			if err := r.endBlock(size); err != nil {
				return err
			}
		}
	}
	r.block = append(r.block, l)
	r.untimed++
	if isTimes {
		r.hasTimes = true
		r.untimed = 0
	}
	if r.untimed > maxCueLines {
		return r.file.errorf(l.number, "%w: a cue has more than %d lines", erc.ErrTooLarge, maxCueLines)
	}
	return nil
}

// endBlock ends the block after size lines, leaving any others to start the next. A block with
// times becomes a cue, a header or a note is dropped, and plain text joins the previous cue.
func (r *cueReader) endBlock(size int) error {
	block := slices.Clip(r.block[:size])
	r.block = slices.Clone(r.block[size:])
	r.hasTimes = false

	times := slices.IndexFunc(block, func(l line) bool { return cueTimes.MatchString(l.text) })
	switch {
	case times >= 0:
		c := cue{timesLine: block[times].number, lines: block[times+1:]}
		if times > 0 {
			c.id = block[times-1].text
		}
		r.cues = append(r.cues, c)
	case len(block) == 0 || otherBlock.MatchString(block[0].text):
	case len(r.cues) == 0 || startsWithArrow(block):
		return r.file.errorf(block[0].number, "the cue has no line of times like 00:00:01.000 --> 00:00:02.000")
	default: // a blank line within a subtitle
		last := &r.cues[len(r.cues)-1]
		last.lines = append(last.lines, block...)
	}
	return nil
}

// startsWithArrow reports whether a block was meant to have a line of times.
func startsWithArrow(block []line) bool {
	return slices.ContainsFunc(block[:min(2, len(block))], func(l line) bool { return strings.Contains(l.text, "->") })
}

func (c cue) startsWithName() bool {
	if len(c.lines) == 0 {
		return false
	}
	first := c.lines[0].text
	return !voiceTag.MatchString(first) && anyName.MatchString(withoutMarkup(first))
}

func withoutMarkup(text string) string {
	text = voiceTag.ReplaceAllString(text, "")
	text = cueMarkup.ReplaceAllString(text, "")
	return strings.TrimSpace(html.UnescapeString(text))
}

// A cueTurn is one speaker's lines in a cue.
type cueTurn struct {
	speaker string
	texts   []string
}

// addCue emits a row for each turn in a cue. A dash or a different speaker's name starts a new
// turn.
func (f *file) addCue(c cue) error {
	var turns []cueTurn
	for i, l := range c.lines {
		if l.fault != nil {
			return f.reject(l.number, nil, l.fault)
		}
		speaker, text, dashed := f.splitCueLine(l.text, i == 0)
		if i == 0 || dashed || (speaker != "" && speaker != turns[len(turns)-1].speaker) {
			turns = append(turns, cueTurn{speaker: speaker})
		}
		current := &turns[len(turns)-1]
		current.texts = append(current.texts, text)
	}
	for _, turn := range turns {
		r := row{conversation: "1", line: c.timesLine}
		r.ID = c.id
		r.Speaker = turn.speaker
		r.Text = strings.Join(turn.texts, " ")
		if err := f.addRow(&r); err != nil {
			return err
		}
	}
	return nil
}

// splitCueLine returns a line's speaker, if it names one, and its text without markup. It also
// reports a leading dash, which marks a change of speaker in a film.
func (f *file) splitCueLine(raw string, firstLine bool) (speaker, text string, dashed bool) {
	text, dashed = strings.CutPrefix(withoutMarkup(raw), "- ")
	if match := voiceTag.FindStringSubmatch(raw); match != nil {
		return tidyName(html.UnescapeString(match[1])), text, dashed
	}
	if !f.speakersGuessed {
		return "", text, dashed
	}
	pattern := shortName
	if firstLine {
		pattern = anyName
	}
	speaker, text, _ = cutName(pattern, text)
	return speaker, text, dashed
}
