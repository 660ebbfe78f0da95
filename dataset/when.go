package dataset

import (
	"math"
	"strconv"
	"strings"
	"time"
)

const (
	dayFirst   = "dmy"
	monthFirst = "mdy"
)

// A when places a row in its conversation.
type when struct {
	at   [2]int64 // if dates have the day first, and if the month; never where it cannot be read so
	zone int32    // seconds east of UTC
	kind whenKind
}

const never = math.MinInt64

type whenKind uint8

const (
	unknown whenKind = iota
	hint             // an id or a time of day, which shows the direction of a file but cannot sort it
	count            // a turn's number, or seconds from the start
	date             // microseconds since 1970
)

func same(kind whenKind, at int64) when { return when{at: [2]int64{at, at}, kind: kind} }

// time is zero unless the date can be read in one way only. One with no zone is in UTC.
func (w when) time(reading int) time.Time {
	if w.kind != date || reading < 0 && w.at[0] != w.at[1] {
		return time.Time{}
	}
	t := time.UnixMicro(w.at[max(0, reading)]).UTC()
	if w.zone != 0 {
		return t.In(time.FixedZone("", int(w.zone)))
	}
	return t
}

// parseWhen reads a time of day, a date with or without one, or a number: a Unix time, a
// spreadsheet's serial date, or else seconds from the start.
func parseWhen(text string, dated bool) (w when, ok bool) {
	if strings.Trim(text, "0123456789.") == "" || strings.ContainsAny(text, "eE") {
		if v, err := strconv.ParseFloat(text, 64); err == nil {
			for v >= 1e11 { // milliseconds, and so on
				v /= 1000
			}
			const day, daysTo1970 = 86400, 25569
			if dated && v >= 30000 && v < 60000 {
				v = math.Round((v - daysTo1970) * day)
			}
			if v >= 1e8 {
				return same(date, int64(math.Round(v*1e6))), true
			}
			return same(count, int64(v*1e6)), true
		}
	}
	var s stamp
	if !s.scan(text) {
		return w, false
	}
	return s.when()
}
