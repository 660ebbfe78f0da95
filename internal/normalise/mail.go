package normalise

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	// wrote matches the verb of a line such as "On Monday, Ana wrote:".
	wrote = regexp.MustCompile(`wrote|writes|schrieb|a écrit|escribió|escreveu|ha scritto|schreef|napisał|pisze|yazdı|` +
		`написа|пишет|пише|كتب|लिखा|写道|寫道|書きました|작성|menulis|đã viết`)
	// stamped matches the address or the time that a mail program puts in such a line.
	stamped = regexp.MustCompile(`\w@\w|\d:\d\d`)
	// joinedAttribution matches such a line in a mail that has lost its line breaks.
	joinedAttribution = regexp.MustCompile(`\b(On|Am|Le|El|Em|Il|Op) [^<>!?]{0,30}\d[^<>!?]{0,80}<[^<> ]+@[^<> ]+> ?[\pL ]{0,12}:`)

	// originalMessage matches a line such as "-----Original Message-----".
	originalMessage = regexp.MustCompile(`^(-{4,} ?\pL+( \pL+){0,3} ?-{4,}|Begin forwarded message:)$`)
	rule            = regexp.MustCompile(`^[-_]{20,}$`)
	sender          = regexp.MustCompile(`^\*?(From|Von|De|Da|Van|Od|Kimden|От|Від|من|发件人|差出人|보낸 ?사람|Dari|Từ) ?:`)
	header          = regexp.MustCompile(`^\*?[\pL-]{1,12}( \pL{1,10})? ?:`)
)

// dropQuotes returns the lines without those that are quoted, and without any earlier mail below
// the reply.
func dropQuotes(lines []string) []string {
	var own []string
	replied := false
	for len(lines) > 0 {
		opening := earlierMail(lines)
		if opening > 0 {
			lines = lines[opening:]
			// Where quoted lines are marked, the reply may go on between them. Where nothing
			// came before, these were the message's own headers.
			if replied && !startsQuoted(lines) {
				break
			}
			continue
		}
		line := lines[0]
		lines = lines[1:]
		if isQuoted(line) {
			continue
		}
		if reply := replyBeforeAttribution(line); reply != "" {
			return append(own, reply)
		}
		own = append(own, line)
		replied = replied || !isBlank(line)
	}
	return own
}

// earlierMail returns how many lines at the start introduce an earlier mail, or 0.
func earlierMail(lines []string) int {
	if len(lines) < 2 {
		return 0
	}
	first := strings.TrimSpace(lines[0])
	if isQuoted(first) {
		return 0
	}
	if originalMessage.MatchString(first) && mailHeaders(skipBlank(lines[1:])) > 0 {
		return 1
	}
	if rule.MatchString(first) && startsDated(lines[1:]) {
		return 1 // a help desk's history: a rule, and then a name and a date
	}
	if n := mailHeaders(lines); n > 0 {
		return n
	}
	if isAttribution(first, lines[1:]) {
		return 1
	}
	// Gmail wraps a long attribution, before the verb or inside the address.
	second := strings.TrimSpace(lines[1])
	wrapped := strings.HasSuffix(first, "<") || strings.HasSuffix(first, ">")
	if wrapped && isAttribution(first+second, lines[2:]) {
		return 2
	}
	return 0
}

// mailHeaders returns how many lines at the start are a mail's headers, such as From, Sent,
// To and Subject. It returns 0 if they are not.
func mailHeaders(lines []string) int {
	if len(lines) == 0 || !sender.MatchString(strings.TrimSpace(lines[0])) {
		return 0
	}
	n := 1
	for n < min(len(lines), 8) && header.MatchString(strings.TrimSpace(lines[n])) {
		n++
	}
	// A travel booking has From, To and Date lines too. So a mail must also show an address,
	// or have four headers and a time of day.
	block := strings.Join(lines[:n], " ")
	hasAddress := n >= 2 && strings.Contains(block, "@")
	hasTime := n >= 4 && stamped.MatchString(block)
	if hasAddress || hasTime {
		return n
	}
	return 0
}

// isAttribution reports whether line introduces a quoted mail, as "On Monday, Ana wrote:" does.
// following holds the lines after it.
func isAttribution(line string, following []string) bool {
	if !strings.HasSuffix(line, ":") || len(line) > 300 || replyBeforeAttribution(line) != "" {
		return false
	}
	if strings.HasSuffix(line, ">:") && strings.Contains(line, "@") {
		return true
	}
	return wrote.MatchString(line) && (startsQuoted(following) || isDated(line))
}

// isDated reports whether line has a time or an e-mail address, and enough digits for a date. That
// tells a mail program's attribution from a sender's own "At 10:30 you wrote:".
func isDated(line string) bool {
	digits := 0
	for _, r := range line {
		if unicode.IsDigit(r) {
			digits++
		}
	}
	return stamped.MatchString(line) && digits >= 7
}

// replyBeforeAttribution returns the text before an attribution on the same line, as a mail has when
// it loses its line breaks. It returns "" if there is no such text or no attribution.
func replyBeforeAttribution(line string) string {
	if !strings.Contains(line, "@") { // far quicker than the pattern, which needs an address
		return ""
	}
	at := joinedAttribution.FindStringIndex(line)
	if at == nil {
		return ""
	}
	return line[:at[0]]
}

// isQuoted reports whether line starts with the quote marker ">", and not with an emoticon such as
// >:( or >_<.
func isQuoted(line string) bool {
	rest, marked := strings.CutPrefix(strings.TrimSpace(line), ">")
	if !marked {
		return false
	}
	next, _ := utf8.DecodeRuneInString(rest)
	return rest == "" || next == ' ' || next == '>' || unicode.IsLetter(next)
}

func startsQuoted(lines []string) bool {
	lines = skipBlank(lines)
	return len(lines) > 0 && isQuoted(lines[0])
}

func startsDated(lines []string) bool {
	lines = skipBlank(lines)
	return len(lines) > 0 && isDated(lines[0])
}

func skipBlank(lines []string) []string {
	for len(lines) > 0 && isBlank(lines[0]) {
		lines = lines[1:]
	}
	return lines
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

// closings are the last words of a mail, in lower case.
var closings = []string{
	"regards", "best regards", "kind regards", "warm regards", "best", "best wishes", "all the best",
	"sincerely", "yours sincerely", "yours faithfully", "cheers", "thanks", "many thanks", "thank you",
	"mit freundlichen grüßen", "viele grüße", "beste grüße", "cordialement", "saludos", "un saludo", "atentamente",
	"atenciosamente", "cumprimentos", "cordiali saluti", "met vriendelijke groet", "pozdrawiam", "saygılarımla",
	"с уважением", "з повагою", "trân trọng", "hormat saya",
}

var (
	sentFrom   = regexp.MustCompile(`^(Sent from|Get Outlook for|Enviado d[eo]|Envoyé de|Inviato da|Von meinem)[\pL ]{0,25}(iPhone|iPad|iOS|Android|Galaxy|Mail)[\pL\d ]{0,20}\.?$`)
	personName = regexp.MustCompile(`^\p{Lu}[\p{Ll}.'-]*( \p{Lu}[\pL.'-]*){0,3}( ?[,|].*)?$`)
	postscript = regexp.MustCompile(`(?i)^p\.? ?s\b`)
)

// signatureLines is the longest signature. Anything longer is taken for more of the message.
const signatureLines = 15

// dropSignature returns the lines without the signature at the end, but keeps a postscript. From a
// message of several lines it also drops blank ones, and footers such as "Sent from my iPhone".
func dropSignature(lines []string) []string {
	if len(lines) < 2 {
		return lines
	}
	var own []string
	for _, line := range lines {
		if !isBlank(line) && !sentFrom.MatchString(strings.TrimSpace(line)) {
			own = append(own, line)
		}
	}
	for i := max(1, len(own)-signatureLines); i < len(own)-1; i++ {
		if !startsSignature(own[i], own[i+1]) {
			continue
		}
		end := slices.IndexFunc(own[i:], postscript.MatchString)
		if end < 0 {
			return own[:i]
		}
		return slices.Delete(own, i, i+end)
	}
	return own
}

// startsSignature reports whether a signature starts at line: it is "--", or a closing such as
// "Regards" with a person's name on the next line.
func startsSignature(line, next string) bool {
	line = strings.TrimSpace(line)
	if line == "--" {
		return true
	}
	closing := strings.ToLower(strings.TrimRight(line, ",.!"))
	return slices.Contains(closings, closing) && personName.MatchString(strings.TrimSpace(next))
}
