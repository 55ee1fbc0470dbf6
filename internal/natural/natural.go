// Package natural implements natural sort order: a sequence of digits is compared by numeric value, so job2 precedes
// job10.
package natural

import (
	"cmp"
	"strings"
)

// Compare returns -1, 0 or 1 for the order of leftText and rightText. It ignores the case of ASCII letters, and leading
// zeros.
func Compare(leftText, rightText string) int {
	for leftText != "" && rightText != "" {
		leftLength, rightLength := countLeadingDigits(leftText), countLeadingDigits(rightText)
		var order int
		if leftLength > 0 && rightLength > 0 {
			order = compareDigits(leftText[:leftLength], rightText[:rightLength])
		} else {
			leftLength, rightLength = 1, 1
			order = cmp.Compare(convertToLowerCase(leftText[0]), convertToLowerCase(rightText[0]))
		}
		if order != 0 {
			return order
		}
		leftText, rightText = leftText[leftLength:], rightText[rightLength:]
	}
	return cmp.Compare(len(leftText), len(rightText))
}

func countLeadingDigits(text string) int {
	digitCount := 0
	for digitCount < len(text) && text[digitCount] >= '0' && text[digitCount] <= '9' {
		digitCount++
	}
	return digitCount
}

func compareDigits(leftDigits, rightDigits string) int {
	leftDigits, rightDigits = strings.TrimLeft(leftDigits, "0"), strings.TrimLeft(rightDigits, "0")
	return cmp.Or(cmp.Compare(len(leftDigits), len(rightDigits)), strings.Compare(leftDigits, rightDigits))
}

func convertToLowerCase(character byte) byte {
	if character >= 'A' && character <= 'Z' {
		return character + 'a' - 'A'
	}
	return character
}
