package normalise

import (
	"regexp"
	"strings"
)

// These stand for what was left out, since one's own labels may depend on its being there.
const (
	codeMark = " [code] "
	linkMark = " [link] "
)

const level = `(TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|ERR|SEVERE|CRITICAL|FATAL|PANIC)`

var (
	// logLine matches what only a program writes.
	logLine = regexp.MustCompile(strings.Join([]string{
		`^\s*\[?(\d{4}[-/]\d\d[-/]\d\d[ T])?\d\d:\d\d:\d\d\S*( \S+){0,2} +\[?` + level + `\b`,
		`^\s*[A-Z][a-z]{2} +\d+ \d\d:\d\d:\d\d \S+ [\w./-]+(\[\d+\])?: `, // syslog
		`^\s*\[ *\d+\.\d{6}\] `, // the kernel
		`^\s*at [\w$.<>/\[\] ]+\(\S*(:\d+|Native Method|Unknown Source)\)\s*$`,
		`^\s*File "[^"]+", line \d+`,
		`^\s*Traceback \(most recent call last\):\s*$`,
		`^goroutine \d+ \[`,
		`^\s*npm (ERR!|WARN) `,
	}, "|"))

	// likelyLogLine matches what a person might also write, as in "WARNING: they are thieves".
	likelyLogLine = regexp.MustCompile(strings.Join([]string{
		`^\s*(\[(?i:` + level + `)\]|(?i:` + level + `)(\[\w+\])?:)`,
		`^\s*(Uncaught |Unhandled exception\.? |Exception in thread \S+ |Caused by: )?[\w.$]*(Error|Exception)(:|$)`,
		`^\s*\[?\d{4}[-/]\d\d[-/]\d\d[ T]\d\d:\d\d:\d\d`,
		`^(\t| {4})\s*\S*[\w)\]][(.=/\[_]\w`,
		`^\s*at \S+[.:/]\S`,
		`^\s*[\w./*()]+\(.*\);?\s*$`,
		`(\{|\}|\);)\s*$`,
		`^\$ \w`,
	}, "|"))

	code = regexp.MustCompile("(?s)```.*?```|(^|[\\s(])`[^`\n]+`\\B")
)

// markLogs replaces each run of lines of program output with one codeMark. A line that a person
// might also have written counts as output only if a neighbour looks like output too.
func markLogs(lines []string) []string {
	if len(lines) == 1 && !strings.Contains(lines[0], ":") {
		return lines
	}
	certain := make([]bool, len(lines))
	likely := make([]bool, len(lines))
	for i, line := range lines {
		certain[i] = logLine.MatchString(line)
		likely[i] = certain[i] || len(lines) > 1 && likelyLogLine.MatchString(line)
	}
	var marked []string
	for i, line := range lines {
		continues := i > 0 && likely[i-1]
		isContinued := i+1 < len(lines) && likely[i+1]
		switch {
		case likely[i] && continues: // the run has its mark
		case certain[i], likely[i] && isContinued:
			marked = append(marked, codeMark)
		default:
			marked = append(marked, line)
		}
	}
	return marked
}

// markCode replaces each fenced block or inline span of backticked code with codeMark.
func markCode(text string) string {
	if !strings.Contains(text, "`") {
		return text
	}
	return code.ReplaceAllLiteralString(text, codeMark)
}

var (
	link    = regexp.MustCompile(`(?i)(https?://|\bwww\.)[!-~]*[\w/]|[\w.+-]+@[\w-]+(\.[\w-]+)+`)
	mention = regexp.MustCompile(`<@!?\w+>|\B@[a-zA-Z_]\w*`)
)

// markAddresses replaces links and e-mail addresses, and drops mentions so that no name counts.
func markAddresses(text string) string {
	hasAt := strings.Contains(text, "@")
	if hasAt || strings.Contains(text, "://") || strings.Contains(text, "www.") {
		text = link.ReplaceAllLiteralString(text, linkMark)
	}
	if hasAt {
		text = mention.ReplaceAllLiteralString(text, " ")
	}
	return text
}
