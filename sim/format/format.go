// Package format formats numbers, counts and lists for messages, and sanitizes users' text.
package format

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// FormatCount returns count with a singular or plural noun: "1 node", "1,024 nodes".
func FormatCount(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return GroupThousands(count) + " " + noun + "s"
}

// PluralizeVerb returns "is" if count is 1, and "are" otherwise.
func PluralizeVerb(count int) string {
	if count == 1 {
		return "is"
	}
	return "are"
}

// GroupThousands formats number with commas as thousands separators.
func GroupThousands(number int) string {
	digitText := strconv.Itoa(number)
	for i := len(digitText) - 3; i > 0 && digitText[i-1] != '-'; i -= 3 {
		digitText = digitText[:i] + "," + digitText[i:]
	}
	return digitText
}

// FormatOrdinal formats number as an ordinal: "1st", "2nd", "13th".
func FormatOrdinal(number int) string {
	suffix := "th"
	if lastDigit := number % 10; lastDigit >= 1 && lastDigit <= 3 && number%100/10 != 1 {
		suffix = [...]string{"st", "nd", "rd"}[lastDigit-1]
	}
	return GroupThousands(number) + suffix
}

// FormatPercent formats a fraction between 0 and 1 as a percentage with one decimal.
func FormatPercent(fraction float64) string { return fmt.Sprintf("%.1f%%", 100*fraction) }

// FormatNumber rounds value to three significant digits, or to an integer if its magnitude is at least 100.
func FormatNumber(value float64) string {
	if magnitude := math.Abs(value); magnitude >= 100 && magnitude < 1e18 {
		return GroupThousands(int(math.Round(value)))
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}

// FormatDecimal rounds value to two decimals, or to three significant digits below 1, without trailing zeros.
func FormatDecimal(value float64) string {
	if math.Abs(value) < 1 {
		value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64)
	} else {
		value = math.Round(value*100) / 100
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}

// JoinList joins items with commas and a final "and": "A, B and C".
func JoinList(items []string) string {
	lastIndex := len(items) - 1
	if lastIndex < 1 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:lastIndex], ", ") + " and " + items[lastIndex]
}

// TruncateList joins the first three items, and appends the count of the omitted items: "A, B, C and 2 more".
func TruncateList(items []string) string {
	const maxItems = 3
	if len(items) > maxItems {
		return JoinList(append(items[:maxItems:maxItems], GroupThousands(len(items)-maxItems)+" more"))
	}
	return strings.Join(items, ", ")
}

// SanitizeText replaces control characters and line breaks, so that text cannot inject terminal escape sequences.
func SanitizeText(text string) string {
	asciiLength := 0
	for asciiLength < len(text) && text[asciiLength] >= ' ' && text[asciiLength] <= '~' {
		asciiLength++
	}
	if asciiLength == len(text) {
		return text
	}
	return strings.Map(func(char rune) rune {
		switch {
		case char == '\t' || char == '\n' || char == '\r':
			return ' '
		case unicode.IsControl(char) || unicode.Is(unicode.Bidi_Control, char):
			return unicode.ReplacementChar
		}
		return char
	}, text)
}
