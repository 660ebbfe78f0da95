package dataset

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// A stamp is the parts of a date and a time, in any order and spelling.
type stamp struct {
	date         [3]int
	dateParts    int
	yearFirst    bool
	month        int // if it is named
	clock        [3]int
	clockParts   int
	microseconds int
	half         int // 1 before noon and 2 after, on a clock of twelve hours
	zone         int
}

// words are what stamps hold in the languages of chat exports: a half of the day, or 0 for
// one that says nothing.
var words = map[string]int{
	"am": 1, "a": 1, "上午": 1, "凌晨": 1, "清晨": 1, "早上": 1, "오전": 1, "午前": 1, "ص": 1, "vorm": 1, "morgens": 1, "π": 1, "öö": 1, "sa": 1,
	"pm": 2, "p": 2, "下午": 2, "晚上": 2, "傍晚": 2, "오후": 2, "午後": 2, "م": 2, "nachm": 2, "abends": 2, "ös": 2, "ch": 2,
	"m": 0, "t": 0, "z": 0, "utc": 0, "gmt": 0, "at": 0, "à": 0, "às": 0, "um": 0, "uhr": 0, "kl": 0, "klo": 0, "h": 0, "г": 0, "ч": 0,
	"st": 0, "nd": 0, "rd": 0, "th": 0, "年": 0, "月": 0, "日": 0, "년": 0, "월": 0, "일": 0,
}

func (s *stamp) hasDate() bool { return s.dateParts+min(1, s.month) >= 3 }

func (s *stamp) word(word string) bool {
	word = strings.ToLower(word)
	half, known := words[word]
	s.half = max(s.half, half)
	for i := 0; i < 12 && !known && len(word) >= 3; i++ {
		if known = strings.HasPrefix(strings.ToLower(time.Month(i+1).String()), word); known {
			s.month = i + 1
		}
		known = known || strings.HasPrefix(strings.ToLower(time.Weekday(i%7).String()), word)
	}
	return known
}

// digit reads those of any script, which Unicode keeps in runs from 0 to 9.
func digit(r rune) int {
	zero := min(r, '0')
	if r > '9' {
		for zero = r; unicode.IsDigit(zero - 1); {
			zero--
		}
	}
	return int(r-zero) % 10
}

func (s *stamp) scan(text string) bool {
	for before := ' '; text != ""; {
		end, first := len(text), rune(0)
		for i, r := range text {
			if i == 0 {
				first = r
			} else if same := unicode.IsDigit(first) && unicode.IsDigit(r) || unicode.IsLetter(first) && unicode.IsLetter(r); !same {
				end = i
				break
			}
		}
		token, rest := text[:end], text[end:]
		if unicode.IsLetter(first) && !s.word(token) || unicode.IsDigit(first) && !s.number(token, before, rest) {
			return false
		}
		if (first == '+' || first == '-') && s.clockParts >= 2 && s.hasDate() && rest != "" {
			return s.offset(first, rest)
		}
		before, text = first, rest
	}
	return true
}

func (s *stamp) number(token string, before rune, rest string) bool {
	value, digits := 0, 0
	for _, r := range token {
		if digits++; digits <= 6 {
			value = 10*value + digit(r)
		}
	}
	dateDone := s.hasDate()
	switch inClock := s.clockParts > 0 && (before == ':' || dateDone && s.clockParts < 3); {
	case s.clockParts >= 2 && (before == '.' || before == ',') && (s.clockParts == 3 || s.dateParts == 0 || digits == 3):
		s.microseconds = value * int(math.Pow10(6-min(6, digits)))
	case s.clockParts < 3 && (inClock || s.clockParts == 0 && (dateDone || strings.HasPrefix(rest, ":"))):
		s.clock[s.clockParts], s.clockParts = value, s.clockParts+1
	case !dateDone:
		s.yearFirst = s.yearFirst || s.dateParts == 0 && digits == 4
		s.date[s.dateParts], s.dateParts = value, s.dateParts+1
	default:
		return false
	}
	return true
}

func (s *stamp) offset(sign rune, text string) bool {
	text, _, _ = strings.Cut(strings.Replace(text, ":", "", 1), " ")
	n, err := strconv.Atoi(text)
	if len(text) <= 2 {
		n *= 100
	}
	if s.zone = n/100*3600 + n%100*60; sign == '-' {
		s.zone = -s.zone
	}
	return err == nil && n >= 0 && n < 2400
}

func (s *stamp) when() (w when, ok bool) {
	if s.half > 0 {
		s.clock[0] = s.clock[0]%12 + 12*(s.half-1)
	}
	within := int64((s.clock[0]*60+s.clock[1])*60+s.clock[2]-s.zone)*1e6 + int64(s.microseconds)
	if s.dateParts == 0 && s.month == 0 {
		return same(hint, within), s.clockParts >= 2
	}
	on := func(year, month, day int) int64 {
		if year < 100 {
			year += 2000
		}
		t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
		if _, m, d := t.Date(); int(m) != month || d != day || year > 9999 {
			return never
		}
		return t.UnixMicro() + within
	}
	switch d := s.date; {
	case s.dateParts+min(1, s.month) != 3 || s.clock[0] > 24 || s.clock[1] > 59 || s.clock[2] > 60:
		return w, false
	case s.month > 0 && s.yearFirst:
		w = same(date, on(d[0], s.month, d[1]))
	case s.month > 0:
		w = same(date, on(d[1], s.month, d[0]))
	case s.yearFirst:
		w = same(date, on(d[0], d[1], d[2]))
	default:
		w = when{at: [2]int64{on(d[2], d[1], d[0]), on(d[2], d[0], d[1])}, kind: date}
	}
	w.zone = int32(s.zone)
	return w, w.at != [2]int64{never, never}
}
