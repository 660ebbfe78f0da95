package dataset

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// A timestamp collects the parts of a date and a time, in any order and spelling.
type timestamp struct {
	date       [3]int // the numbers, in the order written
	dateParts  int
	yearFirst  bool
	namedMonth int // from 1, or 0 if no month is written as a word

	clock        [3]int // hours, minutes and seconds
	clockParts   int
	microseconds int
	meridiem     meridiem
	zone         int // seconds east of UTC
}

// A meridiem is the half of the day, on a clock of twelve hours.
type meridiem int

const (
	noMeridiem meridiem = iota
	am
	pm
)

// timeWords are those that timestamps hold in the languages of chat exports.
var timeWords = func() map[string]meridiem {
	words := map[string]meridiem{}
	for half, list := range map[meridiem]string{
		am:         "am a 上午 凌晨 清晨 早上 오전 午前 ص vorm morgens π öö sa",
		pm:         "pm p 下午 晚上 傍晚 오후 午後 م nachm abends ös ch",
		noMeridiem: "m t z utc gmt at à às um uhr kl klo h г ч st nd rd th 年 月 日 년 월 일",
	} {
		for word := range strings.FieldsSeq(list) {
			words[word] = half
		}
	}
	return words
}()

// scan fills in t from text, and reports whether it understood every word and number.
func (t *timestamp) scan(text string) bool {
	previous := ' ' // the first rune of the token before
	for text != "" {
		first, token, rest := cutToken(text)
		switch {
		case unicode.IsLetter(first):
			if !t.addWord(token) {
				return false
			}
		case unicode.IsDigit(first):
			if !t.addNumber(token, previous, rest) {
				return false
			}
		case first == '+' || first == '-':
			if t.clockParts >= 2 && t.hasDate() && rest != "" {
				return t.setZone(first, rest)
			}
		}
		previous = first
		text = rest
	}
	return true
}

// cutToken takes a run of digits, a run of letters, or any one other rune.
func cutToken(text string) (first rune, token, rest string) {
	first, size := utf8.DecodeRuneInString(text)
	switch {
	case unicode.IsDigit(first):
		rest = strings.TrimLeftFunc(text, unicode.IsDigit)
	case unicode.IsLetter(first):
		rest = strings.TrimLeftFunc(text, unicode.IsLetter)
	default:
		rest = text[size:]
	}
	return first, text[:len(text)-len(rest)], rest
}

func (t *timestamp) countDateParts() int {
	if t.namedMonth > 0 {
		return t.dateParts + 1
	}
	return t.dateParts
}

func (t *timestamp) hasDate() bool { return t.countDateParts() >= 3 }

// addWord records a word of a timestamp, and reports whether it is known: one of timeWords, or an
// English month or weekday, which may be cut to as few as three letters.
func (t *timestamp) addWord(word string) bool {
	word = strings.ToLower(word)
	if half, ok := timeWords[word]; ok {
		t.meridiem = max(t.meridiem, half)
		return true
	}
	if len(word) < 3 {
		return false
	}
	for month := time.January; month <= time.December; month++ {
		if strings.HasPrefix(strings.ToLower(month.String()), word) {
			t.namedMonth = int(month)
			return true
		}
	}
	for weekday := time.Sunday; weekday <= time.Saturday; weekday++ {
		if strings.HasPrefix(strings.ToLower(weekday.String()), word) {
			return true
		}
	}
	return false
}

// addNumber records a number as a fraction of a second, a part of the time or a part of the date,
// judging by what stands around it. It returns false if there is no place left for it.
func (t *timestamp) addNumber(token string, previous rune, rest string) bool {
	const mostDigits = 6 // those of a microsecond
	value := 0
	digits := 0
	for _, r := range token {
		digits++
		if digits <= mostDigits {
			value = 10*value + digitValue(r)
		}
	}
	switch {
	case t.isFraction(previous, digits):
		t.microseconds = value * int(math.Pow10(mostDigits-min(mostDigits, digits)))
	case t.isClockPart(previous, rest):
		t.clock[t.clockParts] = value
		t.clockParts++
	case !t.hasDate():
		if t.dateParts == 0 && digits == 4 {
			t.yearFirst = true
		}
		t.date[t.dateParts] = value
		t.dateParts++
	default:
		return false
	}
	return true
}

// isFraction reports whether the next number is a fraction of a second, as at the end of 15:26:53.5
// or 01:02.500, rather than the seconds of "14.03.26 15.26.53".
func (t *timestamp) isFraction(previous rune, digits int) bool {
	if t.clockParts < 2 || (previous != '.' && previous != ',') {
		return false
	}
	return t.clockParts == 3 || t.dateParts == 0 || digits == 3
}

// isClockPart reports whether the next number is an hour, minute or second: it follows a whole date
// or stands beside a colon, and the time still has room for it.
func (t *timestamp) isClockPart(previous rune, rest string) bool {
	switch {
	case t.clockParts == 3:
		return false
	case t.hasDate():
		return true
	case t.clockParts == 0:
		return strings.HasPrefix(rest, ":")
	default:
		return previous == ':'
	}
}

// digitValue returns the value of a digit in any script. Unicode keeps digits in runs from 0 to 9,
// and some runs are adjacent, so it counts from the first of those, modulo 10.
func digitValue(r rune) int {
	if r <= '9' {
		return int(r - '0')
	}
	zero := r
	for unicode.IsDigit(zero - 1) {
		zero--
	}
	return int(r-zero) % 10
}

// setZone reads an offset such as 02, 0200 or 02:00.
func (t *timestamp) setZone(sign rune, text string) bool {
	text = strings.Replace(text, ":", "", 1)
	text, _, _ = strings.Cut(text, " ")
	hhmm, err := strconv.Atoi(text)
	if err != nil {
		return false
	}
	if len(text) <= 2 {
		hhmm *= 100
	}
	t.zone = hhmm/100*3600 + hhmm%100*60
	if sign == '-' {
		t.zone = -t.zone
	}
	return hhmm >= 0 && hhmm < 2400
}

// sortKey turns the parts into a key, with both readings of a date whose day and month could be
// swapped. It returns false unless they make a time of day or a real date.
func (t *timestamp) sortKey() (sortKey, bool) {
	hour, minute, second := t.clock[0], t.clock[1], t.clock[2]
	switch t.meridiem {
	case am:
		hour %= 12
	case pm:
		hour = hour%12 + 12
	}
	sinceMidnight := int64((hour*60+minute)*60+second-t.zone)*1e6 + int64(t.microseconds)
	if t.countDateParts() == 0 {
		return plainKey(hintKey, sinceMidnight), t.clockParts >= 2
	}
	if t.countDateParts() != 3 || hour > 24 || minute > 59 || second > 60 {
		return sortKey{}, false
	}

	on := func(year, month, day int) int64 { return unixMicro(year, month, day, sinceMidnight) }
	d := t.date
	var key sortKey
	switch {
	case t.namedMonth > 0 && t.yearFirst:
		key = plainKey(dateKey, on(d[0], t.namedMonth, d[1]))
	case t.namedMonth > 0:
		key = plainKey(dateKey, on(d[1], t.namedMonth, d[0]))
	case t.yearFirst:
		key = plainKey(dateKey, on(d[0], d[1], d[2]))
	default:
		key.kind = dateKey
		key.at[dayFirst] = on(d[2], d[1], d[0])
		key.at[monthFirst] = on(d[2], d[0], d[1])
	}
	key.zone = int32(t.zone)
	return key, key.at[dayFirst] != noTime || key.at[monthFirst] != noTime
}

// unixMicro returns the Unix time in microseconds of a moment on the given day, or noTime if there
// is no such day. A year below 100 counts from 2000.
func unixMicro(year, month, day int, sinceMidnight int64) int64 {
	if year < 100 {
		year += 2000
	}
	midnight := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	_, realMonth, realDay := midnight.Date()
	if int(realMonth) != month || realDay != day || year > 9999 {
		return noTime
	}
	return midnight.UnixMicro() + sinceMidnight
}
