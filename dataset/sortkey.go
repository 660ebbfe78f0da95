package dataset

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// The values of Options.Dates.
const (
	datesDayFirst   = "dmy"
	datesMonthFirst = "mdy"
)

// A dateOrder says how a date such as 01/02/26 is read.
type dateOrder int

const (
	dayFirst dateOrder = iota
	monthFirst
	eitherFirst // the file does not show which, and its rows have the same order both ways
)

// index returns the position to use in a pair of values kept for dayFirst and monthFirst. For
// eitherFirst, that is dayFirst's.
func (o dateOrder) index() dateOrder {
	if o == eitherFirst {
		return dayFirst
	}
	return o
}

// A sortKey places a row in its conversation.
type sortKey struct {
	at   [2]int64 // for dayFirst and monthFirst; noTime if the date cannot be read that way
	zone int32    // seconds east of UTC
	kind keyKind
}

const noTime = math.MinInt64

// The kinds of key run from the weakest to the strongest.
type keyKind uint8

const (
	noKey     keyKind = iota
	hintKey           // an id or a time of day, which shows the direction of a file but cannot sort it
	numberKey         // a turn's number, or microseconds from the start
	dateKey           // microseconds since 1970
)

// plainKey makes a key that can be read in only one way.
func plainKey(kind keyKind, at int64) sortKey { return sortKey{at: [2]int64{at, at}, kind: kind} }

func (k sortKey) ambiguous() bool { return k.at[dayFirst] != k.at[monthFirst] }

// time returns the key's date and time, read in the given order. It returns the zero time if the
// key is not a date, or could be either of two. A date with no zone is in UTC.
func (k sortKey) time(order dateOrder) time.Time {
	if k.kind != dateKey || (order == eitherFirst && k.ambiguous()) {
		return time.Time{}
	}
	t := time.UnixMicro(k.at[order.index()]).UTC()
	if k.zone != 0 {
		return t.In(time.FixedZone("", int(k.zone)))
	}
	return t
}

// parseSortKey reads a time of day, a date with or without one, or a number. A number may be
// a spreadsheet's serial date only if the column has dates.
func parseSortKey(text string, hasDates bool) (sortKey, bool) {
	mayBeNumber := strings.Trim(text, "0123456789.") == "" || strings.ContainsAny(text, "eE")
	if mayBeNumber {
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			return keyOfNumber(number, hasDates), true
		}
	}
	var t timestamp
	if !t.scan(text) {
		return sortKey{}, false
	}
	return t.sortKey()
}

// keyOfNumber makes a sort key from a number, judging by its size whether it is a Unix time, a
// spreadsheet's serial date (only if hasDates) or seconds from the start.
func keyOfNumber(number float64, hasDates bool) sortKey {
	const (
		firstUnixTime = 1e8   // in 1973
		lastUnixTime  = 1e11  // in 5138
		firstSerial   = 30000 // in 1982
		lastSerial    = 60000 // in 2064
		serialOf1970  = 25569
		secondsInDay  = 86400
	)
	seconds := number
	for seconds >= lastUnixTime { // so it counts milliseconds, or a smaller unit
		seconds /= 1000
	}
	if hasDates && number >= firstSerial && number < lastSerial {
		seconds = math.Round((number - serialOf1970) * secondsInDay)
	}
	if seconds >= firstUnixTime {
		return plainKey(dateKey, int64(math.Round(seconds*1e6)))
	}
	return plainKey(numberKey, int64(seconds*1e6))
}
