package export

import (
	"strconv"
	"strings"

	"schedlab/sim"
	"schedlab/sim/format"
)

// formatSeconds returns t as an exact decimal number of seconds, or "" if t is sim.Never.
func formatSeconds(t sim.Time) string {
	if t == sim.Never {
		return ""
	}
	integerPart := strconv.FormatInt(int64(t/sim.Second), 10)
	if t%sim.Second == 0 {
		return integerPart
	}
	// Adding one second pads the microseconds to six digits after a leading 1.
	paddedMicroseconds := strconv.FormatInt(int64(sim.Second+t%sim.Second), 10)[1:]
	return integerPart + "." + strings.TrimRight(paddedMicroseconds, "0")
}

// computeElapsed returns endTime-startTime, or sim.Never if either is sim.Never.
func computeElapsed(startTime, endTime sim.Time) sim.Time {
	if startTime == sim.Never || endTime == sim.Never {
		return sim.Never
	}
	return endTime - startTime
}

// formatMetricName replaces the underscores of name with spaces, for a chart label.
func formatMetricName(name string) string { return strings.ReplaceAll(name, "_", " ") }

func formatDecimal(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

func formatBit(isSet bool) string {
	if isSet {
		return "1"
	}
	return "0"
}

// escapeCSVFormula sanitizes text, and prefixes an apostrophe if a spreadsheet would evaluate it as a formula.
func escapeCSVFormula(text string) string {
	text = format.SanitizeText(text)
	if trimmedText := strings.TrimSpace(text); trimmedText != "" && strings.ContainsRune("=+-@", rune(trimmedText[0])) {
		if _, err := strconv.ParseFloat(text, 64); err != nil {
			return "'" + text
		}
	}
	return text
}

// QuoteShellArguments joins arguments into a command line that a POSIX shell parses back to the same arguments.
func QuoteShellArguments(arguments ...string) string {
	const safeCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%"
	quotedArguments := make([]string, len(arguments))
	for i, argument := range arguments {
		if argument == "" || strings.Trim(argument, safeCharacters) != "" {
			argument = "'" + strings.ReplaceAll(argument, "'", `'\''`) + "'"
		}
		quotedArguments[i] = argument
	}
	return strings.Join(quotedArguments, " ")
}
