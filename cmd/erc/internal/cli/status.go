package cli

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/erc/erc"
)

// logInterval is the time between lines of progress, where no terminal can redraw a bar.
const logInterval = 30 * time.Second

// A status shows progress and warnings: a bar on a terminal, and plain lines in a log.
type status struct {
	out      *os.File
	terminal bool
	bar      *progressbar.ProgressBar // nil while none is on the screen

	first    erc.Progress // the current task's first report, from which its speed is measured
	started  time.Time    // when that came
	loggedAt time.Time
}

func newStatus(out *os.File) *status {
	return &status{out: out, terminal: isTerminal(out)}
}

// say erases any progress bar and prints a message, with its control characters blanked.
func (s *status) say(format string, args ...any) {
	s.clear()
	for line := range strings.SplitSeq(fmt.Sprintf(format, args...), "\n") {
		fmt.Fprintln(s.out, printable(line))
	}
}

func (s *status) warn(message string) { s.say("warning: %s", message) }

// clear ends the current task and erases its bar, so that other output starts on a clean line.
func (s *status) clear() {
	if s.bar != nil {
		_ = s.bar.Clear() // work goes on even if progress cannot be shown
	}
	s.bar = nil
	s.first = erc.Progress{}
}

// progress shows how far a task has got: as a bar on a terminal, and otherwise as a line at most
// once every logInterval. A report that has a note prints only the note.
func (s *status) progress(p erc.Progress) {
	if p.Note != "" {
		s.say("%s", p.Note)
		return
	}
	isNewTask := p.Task != s.first.Task || p.Done < s.first.Done
	if isNewTask {
		s.clear()
		s.first = p
		s.started = time.Now()
		s.loggedAt = s.started
	}
	if s.terminal {
		s.drawBar(p)
	} else if time.Since(s.loggedAt) >= logInterval {
		fmt.Fprintln(s.out, s.describe(p))
		s.loggedAt = time.Now()
	}
}

func (s *status) downloadProgress(file string, doneBytes, totalBytes int64) {
	s.progress(erc.Progress{Task: file + " (MB)", Done: int(doneBytes / 1e6), Total: int(totalBytes / 1e6)})
}

func (s *status) drawBar(p erc.Progress) {
	if s.bar == nil {
		s.bar = progressbar.NewOptions(max(1, p.Total),
			progressbar.OptionSetWriter(s.out),
			progressbar.OptionSetWidth(12),
			progressbar.OptionShowDescriptionAtLineEnd(),
			progressbar.OptionSetPredictTime(false),
			progressbar.OptionSetElapsedTime(false),
			progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionClearOnFinish(),
		)
	}
	s.bar.Describe(s.describe(p))
	_ = s.bar.Set(p.Done) // work goes on even if progress cannot be shown
}

// describe returns a line of progress: the task and its count, any loss and learning rate, and an
// estimate of the time left.
func (s *status) describe(p erc.Progress) string {
	text := fmt.Sprintf("%s %d/%d", printable(p.Task), p.Done, p.Total)
	if p.Loss != 0 {
		text += fmt.Sprintf(", loss %.3f, rate %.1e", p.Loss, p.Rate)
	}
	done := p.Done - s.first.Done // a resumed task does not start at 0
	if done > 0 {
		each := time.Since(s.started) / time.Duration(done)
		left := each * time.Duration(p.Total-p.Done)
		text += fmt.Sprintf(", %s left", left.Round(time.Second))
	}
	return text
}
