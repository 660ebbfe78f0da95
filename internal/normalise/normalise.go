// Package normalise turns a message, as it was sent, into the text that the encoder reads.
//
// A model's weights depend on the version that it was trained with, and its folder records
// that. A released version therefore never changes: a new rule needs a new version.
package normalise

import (
	"strings"

	"golang.org/x/text/unicode/norm"
)

// A Version is one way to normalise.
type Version int

const (
	// Spelling writes out emoji and capitals, which an uncased vocabulary would lose.
	Spelling Version = 1
	// OwnWords also leaves out what the sender did not say: quoted replies, signatures,
	// links, logs and code.
	OwnWords Version = 2

	// Latest is the version that new models get.
	Latest = OwnWords
)

var straightQuotes = strings.NewReplacer("’", "'", "‘", "'", "“", `"`, "”", `"`)

// Text normalises a message. The work is bounded, since a long message is sampled first.
func (v Version) Text(message string) string {
	text := straightQuotes.Replace(norm.NFKC.String(Sample(message)))
	if v == Spelling {
		return spell(text)
	}
	text = markCode(markup.Replace(text))
	lines := strings.Split(text, "\n")
	lines = dropQuotes(lines)
	lines = dropSignature(lines)
	lines = markLogs(lines)
	text = markAddresses(strings.Join(lines, "\n"))
	text = expandShortCodes(text)
	return respell(text)
}

// markup undoes the line ends and escapes that mail programs and chat APIs leave in text.
var markup = strings.NewReplacer(
	"\r\n", "\n", "\r", "\n",
	"&amp;", "&", "&lt;", "<", "&gt;", ">", "&quot;", `"`, "&#39;", "'", "&nbsp;", " ",
)
