package cli

import (
	"fmt"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/erc/erc"
)

// logEvery is the time between lines of progress where no terminal can redraw a bar.
const logEvery = 30 * time.Second

// A status shows progress and warnings: a bar on a terminal, and plain lines in a log.
type status struct {
	w        *os.File
	terminal bool
	bar      *progressbar.ProgressBar

	first         erc.Progress // of the current task
	began, logged time.Time
}

func newStatus(w *os.File) *status { return &status{w: w, terminal: term.IsTerminal(int(w.Fd()))} }

func (s *status) say(format string, args ...any) {
	s.clear()
	for line := range strings.SplitSeq(fmt.Sprintf(format, args...), "\n") {
		fmt.Fprintln(s.w, plain(line))
	}
}

func (s *status) warn(message string) { s.say("warning: %s", message) }

func (s *status) clear() {
	if s.bar != nil {
		_ = s.bar.Clear()
	}
	s.bar, s.first = nil, erc.Progress{}
}

func (s *status) report(p erc.Progress) {
	if p.Note != "" {
		s.say("%s", p.Note)
		return
	}
	if p.Task != s.first.Task || p.Done < s.first.Done {
		s.clear()
		s.first, s.began, s.logged = p, time.Now(), time.Now()
	}
	if !s.terminal {
		if time.Since(s.logged) >= logEvery {
			fmt.Fprintln(s.w, s.describe(p))
			s.logged = time.Now()
		}
		return
	}
	if s.bar == nil {
		s.bar = progressbar.NewOptions(max(1, p.Total), progressbar.OptionSetWriter(s.w), progressbar.OptionSetWidth(12),
			progressbar.OptionShowDescriptionAtLineEnd(), progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	}
	s.bar.Describe(s.describe(p))
	_ = s.bar.Set(p.Done)
}

func (s *status) describe(p erc.Progress) string {
	text := fmt.Sprintf("%s %d/%d", plain(p.Task), p.Done, p.Total)
	if p.Loss != 0 {
		text += fmt.Sprintf(", loss %.3f, rate %.1e", p.Loss, p.Rate)
	}
	if done := p.Done - s.first.Done; done > 0 {
		left := time.Since(s.began) / time.Duration(done) * time.Duration(p.Total-p.Done)
		text += fmt.Sprintf(", %s left", left.Round(time.Second))
	}
	return text
}

// download reports in megabytes.
func (s *status) download(file string, done, total int64) {
	s.report(erc.Progress{Task: file + " (MB)", Done: int(done / 1e6), Total: int(total / 1e6)})
}

// plain keeps users' text from moving the cursor or breaking a line.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, text)
}
