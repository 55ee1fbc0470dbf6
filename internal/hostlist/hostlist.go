// Package hostlist converts between Slurm's host list expressions, such as "n[01-04,7],gpu1", and host names.
package hostlist

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// The limits of one expression.
const (
	MaxHosts      = 200_000
	MaxNameLength = 255
)

var errTooManyHosts = errors.New("it exceeds the limit of 200,000 hosts")

// Expand returns the host names of expression, in order.
func Expand(expression string) ([]string, error) {
	var hostNames []string
	for _, pattern := range splitPatterns(expression) {
		expandedNames, err := expandPattern(pattern, MaxHosts-len(hostNames))
		if err != nil {
			return nil, fmt.Errorf("host list %.60q: %w", expression, err)
		}
		hostNames = append(hostNames, expandedNames...)
	}
	return hostNames, nil
}

// splitPatterns splits expression at the commas and spaces outside brackets.
func splitPatterns(expression string) []string {
	var patterns []string
	startIndex, isInBrackets := 0, false
	for i, character := range expression + "," {
		isEnd := i == len(expression)
		switch {
		case character == '[' || character == ']':
			isInBrackets = character == '['
		case isEnd || !isInBrackets && (character == ',' || character == ' '):
			if i > startIndex {
				patterns = append(patterns, expression[startIndex:i])
			}
			startIndex = i + 1
		}
	}
	return patterns
}

// expandPattern returns the Cartesian product of the bracket groups of pattern. It is an error if that exceeds maxCount
// names.
func expandPattern(pattern string, maxCount int) ([]string, error) {
	hostNames := []string{""}
	for pattern != "" {
		literal, remainder, hasGroup := strings.Cut(pattern, "[")
		group, remainder, isClosed := strings.Cut(remainder, "]")
		if strings.Contains(literal, "]") || hasGroup && !isClosed {
			return nil, errors.New("its brackets are unbalanced")
		}
		numbers := []string{""}
		if hasGroup {
			var err error
			if numbers, err = expandGroup(group); err != nil {
				return nil, err
			}
		}
		if len(hostNames)*len(numbers) > maxCount {
			return nil, errTooManyHosts
		}
		product := make([]string, 0, len(hostNames)*len(numbers))
		for _, prefix := range hostNames {
			for _, number := range numbers {
				if len(prefix)+len(literal)+len(number) > MaxNameLength {
					return nil, fmt.Errorf("a name exceeds the limit of %d bytes", MaxNameLength)
				}
				product = append(product, prefix+literal+number)
			}
		}
		hostNames, pattern = product, remainder
	}
	return hostNames, nil
}

// expandGroup expands a bracket group such as "01-04,7". Each number is padded to the width of the lower bound of its
// range.
func expandGroup(group string) ([]string, error) {
	var numbers []string
	for rangeText := range strings.SplitSeq(group, ",") {
		firstText, lastText, isRange := strings.Cut(strings.TrimSpace(rangeText), "-")
		if !isRange {
			lastText = firstText
		}
		firstNumber, firstErr := strconv.ParseUint(firstText, 10, 62)
		lastNumber, lastErr := strconv.ParseUint(lastText, 10, 62)
		switch {
		case firstErr != nil || lastErr != nil || len(firstText) > MaxNameLength:
			return nil, fmt.Errorf("%.30q is not a number or a range such as 1-4", rangeText)
		case lastNumber < firstNumber:
			return nil, fmt.Errorf("the range %s is descending", rangeText)
		case lastNumber-firstNumber >= uint64(MaxHosts-len(numbers)):
			return nil, errTooManyHosts
		}
		for number := firstNumber; number <= lastNumber; number++ {
			numbers = append(numbers, fmt.Sprintf("%0*d", len(firstText), number))
		}
	}
	return numbers, nil
}

// splitNumber splits hostName before its trailing digits.
func splitNumber(hostName string) (prefix, digits string) {
	prefix = strings.TrimRight(hostName, "0123456789")
	return prefix, hostName[len(prefix):]
}

// Compress returns an expression that expands to hostNames.
func Compress(hostNames []string) string {
	var patterns []string
	for len(hostNames) > 0 {
		prefix, _ := splitNumber(hostNames[0])
		var numbers []string
		for _, hostName := range hostNames {
			otherPrefix, digits := splitNumber(hostName)
			if otherPrefix != prefix || digits == "" || len(digits) > 18 {
				break
			}
			numbers = append(numbers, digits)
		}
		if len(numbers) < 2 {
			patterns, hostNames = append(patterns, hostNames[0]), hostNames[1:]
			continue
		}
		patterns, hostNames = append(patterns, prefix+"["+compressNumbers(numbers)+"]"), hostNames[len(numbers):]
	}
	return strings.Join(patterns, ",")
}

func compressNumbers(numbers []string) string {
	var ranges []string
	for len(numbers) > 0 {
		firstNumber, _ := strconv.Atoi(numbers[0]) // Compress passes at most 18 digits.
		rangeLength := 1
		for rangeLength < len(numbers) &&
			numbers[rangeLength] == fmt.Sprintf("%0*d", len(numbers[0]), firstNumber+rangeLength) {
			rangeLength++
		}
		rangeText := numbers[0]
		if rangeLength > 1 {
			rangeText += "-" + numbers[rangeLength-1]
		}
		ranges, numbers = append(ranges, rangeText), numbers[rangeLength:]
	}
	return strings.Join(ranges, ",")
}

// Compare orders the host names leftName and rightName as Slurm's node table does: lexicographically, with sequences of
// digits compared as numbers.
func Compare(leftName, rightName string) int {
	for leftName != "" && rightName != "" {
		leftDigitCount, rightDigitCount := countLeadingDigits(leftName), countLeadingDigits(rightName)
		if leftDigitCount > 0 && rightDigitCount > 0 && leftDigitCount != rightDigitCount {
			return leftDigitCount - rightDigitCount
		}
		prefixLength := max(min(leftDigitCount, rightDigitCount), 1)
		if order := strings.Compare(leftName[:prefixLength], rightName[:prefixLength]); order != 0 {
			return order
		}
		leftName, rightName = leftName[prefixLength:], rightName[prefixLength:]
	}
	return len(leftName) - len(rightName)
}

func countLeadingDigits(text string) int {
	return len(text) - len(strings.TrimLeft(text, "0123456789"))
}
