package dataset

// The usual library, go-astisub, silently cuts a cue at a "<", drops its lines that start
// with NOTE, and stops at a line of 64 kB. So cues are read here.

import (
	"cmp"
	"html"
	"regexp"
	"slices"
	"strings"
)

var (
	cueTimes = regexp.MustCompile(`^[\d:.,]+\s*-->\s*[\d:.,]+`)
	voice    = regexp.MustCompile(`<v(?:\.[^\s>]*)?[\s\pZ]+([^>]*)>`)
	markup   = regexp.MustCompile(`(?i)</?(?:[biuc]|v|lang|ruby|rt|font)(?:\.[\w.-]+)?>|<(?:font|lang) [^<>]*>|<[\d:.]{5,}>|\{\\[^{}]*\}`)
	noCue    = regexp.MustCompile(`^(?:WEBVTT|NOTE|STYLE|REGION)\b`)
)

func isSubtitles(f *file, first string) bool {
	return strings.HasPrefix(first, "WEBVTT") || slices.ContainsFunc(f.lines.peek(2), cueTimes.MatchString)
}

type cue struct {
	line  int
	id    string
	lines []string
}

// readCues takes a block without times for more of the cue before it, as a blank line within
// a subtitle leaves.
func readCues(f *file) (cues []cue, err error) {
	var block []string
	start := 0
	end := func() {
		times := slices.IndexFunc(block, cueTimes.MatchString)
		switch {
		case len(block) == 0 || times < 0 && noCue.MatchString(block[0]):
		case times >= 0:
			cues = append(cues, cue{start + times, strings.Join(block[max(0, times-1):times], ""), block[times+1:]})
		case len(cues) == 0 || strings.Contains(strings.Join(block[:min(2, len(block))], ""), "->"):
			err = cmp.Or(err, f.errorf(start, "the cue has no line of times like 00:00:01.000 --> 00:00:02.000"))
		default:
			cues[len(cues)-1].lines = append(cues[len(cues)-1].lines, block...)
		}
		block = nil
	}
	timed := false // the block is
	for n, line := range f.lines.all() {
		if line == "" {
			timed = false
			end()
			continue
		}
		if times := cueTimes.MatchString(line); times && timed { // no blank line came before this cue
			last := len(block) - 1
			if strings.Trim(block[last], "0123456789") != "" {
				last++
			}
			id := slices.Clone(block[last:])
			block = block[:last]
			end()
			block, start = id, n-len(id)
		} else {
			timed = timed || times
		}
		if len(block) == 0 {
			start = n
		}
		block = append(block, line)
	}
	end()
	return cues, cmp.Or(f.lines.err, err)
}

// parseSubtitles makes a turn of each cue, or of each of its voices. Names before colons count
// only if a good part of the cues have one, as in Zoom's files.
func parseSubtitles(f *file) error {
	cues, err := readCues(f)
	prefixed := 0
	for _, c := range cues {
		if len(c.lines) > 0 && !voice.MatchString(c.lines[0]) && named.MatchString(plainCue(c.lines[0])) {
			prefixed++
		}
	}
	f.speakersGuessed = 3*prefixed > len(cues)
	for i := 0; i < len(cues) && err == nil; i++ {
		err = f.addCue(cues[i], f.speakersGuessed)
	}
	return err
}

func plainCue(line string) string {
	return strings.TrimSpace(html.UnescapeString(markup.ReplaceAllString(voice.ReplaceAllString(line, ""), "")))
}

func (f *file) addCue(c cue, prefixed bool) error {
	var rows []row
	var texts [][]string
	for i, line := range c.lines {
		speaker, text, pattern := "", plainCue(line), spoken
		if i == 0 {
			pattern = named
		}
		undashed, dashed := strings.CutPrefix(text, "- ")
		if m := voice.FindStringSubmatch(line); m != nil {
			speaker = tidy(html.UnescapeString(m[1]))
		} else if m := pattern.FindStringSubmatch(undashed); m != nil && prefixed {
			speaker, undashed = tidy(m[1]), undashed[len(m[0]):]
		}
		if last := len(rows) - 1; last < 0 || dashed || speaker != "" && speaker != rows[last].Speaker {
			r := row{conversation: "1", line: c.line}
			r.Speaker, r.ID = speaker, c.id
			rows, texts = append(rows, r), append(texts, nil)
		}
		texts[len(texts)-1] = append(texts[len(texts)-1], undashed)
	}
	for i, r := range rows {
		r.Text = strings.Join(texts[i], " ")
		if err := f.add(&r); err != nil {
			return err
		}
	}
	return nil
}
