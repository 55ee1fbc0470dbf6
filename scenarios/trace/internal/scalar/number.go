// Package scalar parses the numbers, durations and timestamps of all trace formats.
package scalar

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"schedlab/sim"
	"schedlab/sim/format"
)

// MaxExactDigits is the number of decimal digits that a float64 always represents exactly.
const MaxExactDigits = 15

// ParseNumber parses text as a finite number. It has a fast path for integers, the common case in traces.
func ParseNumber(text string) (float64, error) {
	integer, digitCount := 0, 0
	for ; digitCount < min(len(text), MaxExactDigits) && text[digitCount]-'0' <= 9; digitCount++ {
		integer = integer*10 + int(text[digitCount]-'0')
	}
	if digitCount > 0 && (digitCount == len(text) || strings.HasPrefix(".000000", text[digitCount:])) {
		return float64(integer), nil
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		// The clone prevents text from escaping to the heap, so callers convert bytes to a string without allocating.
		return 0, fmt.Errorf("%.40q is not a number", strings.Clone(text))
	}
	return number, nil
}

// ConvertCount converts number to a node or CPU count. fieldName is used in the error message.
func ConvertCount(fieldName string, number float64) (int32, error) {
	if isInRange := number >= 0 && number <= sim.MaxNodes; !isInRange || number != float64(int32(number)) {
		return 0, fmt.Errorf("%s is %g; it must be an integer from 0 to %s",
			fieldName, number, format.GroupThousands(sim.MaxNodes))
	}
	return int32(number), nil
}

// groupedNumberPatterns match a number with thousands separators, and capture its integer part and fraction.
var groupedNumberPatterns = []*regexp.Regexp{
	regexp.MustCompile(`^([1-9]\d{0,2}(?:,\d{3})+)(?:\.(\d+))?$`),
	regexp.MustCompile(`^([1-9]\d{0,2}(?:\.\d{3})+)(?:,(\d+))?$`),
	regexp.MustCompile(`^([1-9]\d{0,2}(?:[ '’\x{a0}\x{202f}]\d{3})+)(?:[.,](\d+))?$`),
}

// NormalizeNumber rewrites a cell such as 2,5 as 2.5, and 1,500.5 as 1500.5. Other text is unchanged. Spreadsheets use
// the delimiter "," only in locales with a decimal point, and ";" mostly in locales with a decimal comma. Therefore
// 1,500 is an error unless delimiter is ",", and 1.500 is an error if delimiter is ";".
func NormalizeNumber(cell, delimiter string) (string, error) {
	separatorIndex := strings.IndexFunc(cell, func(char rune) bool { return char < '0' || char > '9' })
	if separatorIndex <= 0 {
		return cell, nil
	}
	integerPart, separator, fraction := cell[:separatorIndex], cell[separatorIndex], cell[separatorIndex+1:]
	if (separator == ',' || separator == '.') && IsDigits(fraction) {
		mayGroupThousands := len(fraction) == 3 && len(integerPart) <= 3 && integerPart[0] != '0'
		switch {
		case mayGroupThousands && separator == ',' && delimiter == ",":
			return integerPart + fraction, nil
		case mayGroupThousands && (separator == ',' || delimiter == ";"):
			return "", fmt.Errorf("%q could be %[2]s%[3]s or a fraction; write %[2]s%[3]s or %[2]s.%[3]s0",
				cell, integerPart, fraction)
		case separator == '.':
			return cell, nil
		}
		return integerPart + "." + fraction, nil
	}
	if separator == ':' || len(fraction) < len("000") {
		return cell, nil
	}
	for _, pattern := range groupedNumberPatterns {
		if match := pattern.FindStringSubmatch(cell); match != nil {
			digitGroups := strings.FieldsFunc(match[1], func(char rune) bool { return char < '0' || char > '9' })
			return strings.TrimSuffix(strings.Join(digitGroups, "")+"."+match[2], "."), nil
		}
	}
	return cell, nil
}

// IsDigits reports whether text consists of one or more decimal digits.
func IsDigits(text string) bool {
	for i := range len(text) {
		if text[i]-'0' > 9 {
			return false
		}
	}
	return text != ""
}

// IsOneOf reports whether text equals one of keywords, ignoring letter case.
func IsOneOf(text string, keywords ...string) bool {
	return slices.ContainsFunc(keywords, func(keyword string) bool { return strings.EqualFold(text, keyword) })
}
