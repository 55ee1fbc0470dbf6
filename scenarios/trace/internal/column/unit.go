package column

import (
	"slices"
	"strconv"
	"strings"
)

// A Unit is the suffix that a heading specifies for the numbers in its column, such as "m" or "GB". It is "" if there
// is none.
type Unit string

// The units of a two-part time, such as 1:30.
const (
	HoursMinutes   Unit = "hh:mm"
	MinutesSeconds Unit = "mm:ss"
)

var spellingsByUnit = map[Unit]string{
	"us": "us µs μs usec microsecond microseconds",
	"ms": "ms msec millis millisecond milliseconds",
	"s":  "s sec secs second seconds",
	"m":  "m min mins minute minutes",
	"h":  "h hr hrs hour hours",
	"d":  "d day days",

	HoursMinutes:   "hh:mm h:mm hh:mm:ss h:mm:ss",
	MinutesSeconds: "mm:ss m:ss",

	"KB": "kb", "MB": "mb", "GB": "gb", "TB": "tb", "KiB": "kib", "MiB": "mib", "GiB": "gib", "TiB": "tib",
}

func findUnit(spelling string) (unit Unit, ok bool) {
	for unit, spellings := range spellingsByUnit {
		if slices.Contains(strings.Fields(spellings), spelling) {
			return unit, true
		}
	}
	return "", false
}

// Qualify returns cell with an explicit unit: 90 as 90m, or 1:30 as 1:30:00. A cell that already has a unit is
// unchanged. Each element of a comma-separated list is qualified separately.
func (u Unit) Qualify(cell string) string {
	if u == "" {
		return cell
	}
	elements := strings.Split(cell, ",")
	for i, element := range elements {
		element = strings.TrimSpace(element)
		isTwoPartTime := strings.Count(element, ":") == 1 && !strings.Contains(element, "-")
		number, err := strconv.ParseFloat(element, 64)
		switch {
		case isTwoPartTime && (u == HoursMinutes || u == "h"):
			elements[i] = element + ":00"
		case err == nil && u != HoursMinutes && u != MinutesSeconds:
			elements[i] = strconv.FormatFloat(number, 'f', -1, 64) + string(u)
		}
	}
	return strings.Join(elements, ",")
}
