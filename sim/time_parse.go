package sim

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

const decimalCharacters = "0123456789."

// ParseTime parses seconds ("90"), units ("1h30m", "250us") or Slurm's formats ("MM:SS", "D-HH:MM").
func ParseTime(text string) (Time, error) {
	normalizedText := removeSpaces(strings.ToLower(text))
	if strings.HasPrefix(normalizedText, "-") {
		return 0, fmt.Errorf("%q is negative; a time must be at least 0", text)
	}
	sum := parseSeconds(normalizedText)
	seconds := sum.whole + sum.remainder
	if math.IsNaN(seconds) {
		return 0, fmt.Errorf("%q is not a time (examples: 90, 90s, 1h30m, 2-12:00:00)", text)
	}
	if seconds > MaxInputTime.Seconds() {
		return 0, fmt.Errorf("%q exceeds the maximum time, 1000 years", text)
	}
	return Time(sum.whole)*Second + Seconds(sum.remainder), nil
}

// A secondsSum is a duration in seconds. It sums the integer terms separately, because one float64 cannot hold the
// microseconds of a century. remainder is NaN for invalid text.
type secondsSum struct{ whole, remainder float64 }

func (s *secondsSum) addTerm(seconds float64) {
	if seconds == math.Trunc(seconds) {
		s.whole += seconds
	} else {
		s.remainder += seconds
	}
}

// removeSpaces returns text without white space, except one space between digits, so that "1 30" is rejected instead of
// parsed as 130.
func removeSpaces(text string) string {
	if !strings.ContainsFunc(text, unicode.IsSpace) {
		return text
	}
	var compactedText []byte
	for token := range strings.FieldsSeq(text) {
		if len(compactedText) > 0 && isDecimalCharacter(compactedText[len(compactedText)-1]) &&
			isDecimalCharacter(token[0]) {
			compactedText = append(compactedText, ' ')
		}
		compactedText = append(compactedText, token...)
	}
	return string(compactedText)
}

func isDecimalCharacter(character byte) bool {
	return strings.IndexByte(decimalCharacters, character) >= 0
}

// parseSeconds calls ParseFloat only on text that can be a number,
// because a failed call allocates an error and a trace contains millions of times.
func parseSeconds(text string) secondsSum {
	if strings.Contains(text, ":") {
		return parseSlurmDuration(text)
	}
	if text != "" && strings.Contains("dhms", text[len(text)-1:]) {
		return parseUnitDuration(text)
	}
	if seconds, err := strconv.ParseFloat(text, 64); err == nil || errors.Is(err, strconv.ErrRange) {
		return secondsSum{remainder: seconds}
	}
	if strings.Contains(text, "-") {
		return parseSlurmDuration(text)
	}
	return parseUnitDuration(text)
}

// parseDecimal parses an unsigned decimal number. It returns NaN for invalid text, which propagates through sums.
func parseDecimal(text string) float64 {
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || strings.Trim(text, decimalCharacters) != "" {
		return math.NaN()
	}
	return number
}

var unitByName = map[string]Time{
	"d": Day, "day": Day, "days": Day, "h": Hour, "hr": Hour, "hour": Hour, "hours": Hour,
	"m": Minute, "min": Minute, "minute": Minute, "minutes": Minute,
	"s": Second, "sec": Second, "second": Second, "seconds": Second,
	"ms": Millisecond, "us": Microsecond, "µs": Microsecond, "μs": Microsecond,
}

func parseUnitDuration(text string) secondsSum {
	var sum secondsSum
	for {
		suffix := strings.TrimLeft(text, decimalCharacters)
		unitLength := strings.IndexAny(suffix, decimalCharacters)
		if unitLength < 0 {
			unitLength = len(suffix)
		}
		unit, ok := unitByName[suffix[:unitLength]]
		if !ok {
			return secondsSum{remainder: math.NaN()}
		}
		sum.addTerm(parseDecimal(text[:len(text)-len(suffix)]) * unit.Seconds())
		text = suffix[unitLength:]
		if text == "" {
			return sum
		}
	}
}

func parseSlurmDuration(text string) secondsSum {
	var sum secondsSum
	multipliers := []float64{3600, 60, 1}
	daysText, timeOfDay, hasDays := strings.Cut(text, "-")
	if hasDays {
		sum.addTerm(parseDecimal(daysText) * Day.Seconds())
		text = timeOfDay
	}
	fieldCount := strings.Count(text, ":") + 1
	if fieldCount > len(multipliers) {
		return secondsSum{remainder: math.NaN()}
	}
	if !hasDays {
		multipliers = multipliers[len(multipliers)-fieldCount:]
	}
	for _, multiplier := range multipliers[:fieldCount] {
		field, remainder, _ := strings.Cut(text, ":")
		sum.addTerm(parseDecimal(field) * multiplier)
		text = remainder
	}
	return sum
}
