package scalar

import (
	"fmt"
	"math"
	"regexp"
	"strings"

	"schedlab/sim"
)

// ConvertSeconds converts seconds to a sim.Time. fieldName is used in the error message.
func ConvertSeconds(fieldName string, seconds float64) (sim.Time, error) {
	if !IsValidSeconds(seconds) {
		return 0, NewTimeRangeError(fieldName, seconds)
	}
	return sim.Seconds(seconds), nil
}

// IsValidSeconds reports whether ConvertSeconds accepts seconds. Unlike ConvertSeconds, it is inlined.
func IsValidSeconds(seconds float64) bool {
	return seconds >= 0 && seconds <= sim.MaxInputTime.Seconds()
}

// NewTimeRangeError returns the error for a value of seconds that IsValidSeconds rejects.
func NewTimeRangeError(fieldName string, seconds float64) error {
	return fmt.Errorf("%s is %g; it must be from 0 seconds to 1000 years", fieldName, seconds)
}

// ParseDuration parses [D-]HH:MM:SS, MM:SS, an integer multiple of unit, a duration with units such as 1h30m, or a
// form that NormalizeDuration accepts.
func ParseDuration(text string, unit sim.Time) (sim.Time, error) {
	if IsDigits(text) {
		unitCount, err := ParseNumber(text)
		if err != nil {
			return 0, err
		}
		return ConvertSeconds("the duration", unitCount*unit.Seconds())
	}
	text = NormalizeDuration(text)
	colonIndex := strings.LastIndexByte(text, ':')
	hasSeconds := colonIndex >= 0 && len(text)-colonIndex >= len(":SS")
	if hasSeconds || text != "" && strings.Contains("dhms", text[len(text)-1:]) {
		return sim.ParseTime(text)
	}
	// A fraction is an error, because a spreadsheet stores a duration as a fraction of a day.
	unitCount, err := ParseNumber(text)
	if err != nil || unitCount != math.Trunc(unitCount) {
		return 0, fmt.Errorf("%.40q is neither an integer nor a duration like 1-12:00:00", text)
	}
	return ConvertSeconds("the duration", unitCount*unit.Seconds())
}

var (
	dayCountPattern    = regexp.MustCompile(`^(\d+) ?(?i:d|days?),? \+?(\d+:[\d:.]+)$`)
	isoDurationPattern = regexp.MustCompile(`^P([\d.]+D)?(?:T((?:[\d.]+[HMS])+))?$`)
)

// NormalizeDuration rewrites the durations of pandas and Python ("1 days 02:00:00") and of ISO 8601 ("PT1H30M") in a
// form that sim.ParseTime accepts. Other text is unchanged.
func NormalizeDuration(text string) string {
	switch {
	case strings.Contains(text, " "):
		return dayCountPattern.ReplaceAllString(text, "$1-$2")
	case len(text) > 1 && text[0] == 'P' && isoDurationPattern.MatchString(text):
		return strings.ToLower(isoDurationPattern.ReplaceAllString(text, "$1$2"))
	}
	return text
}
