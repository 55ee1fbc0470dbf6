// Package suggest matches a name against a list of known names, and suggests a correction if none matches.
package suggest

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

const (
	// maxListedNames is the maximum number of known names that an error lists.
	maxListedNames = 30
	// maxNameLength, in runes, bounds the size of the message and the cost of computing edit distances.
	maxNameLength = 60
)

// NewUnknownNameError returns the error for name, which is not in knownNames. The message suggests the closest known
// name if there is a similar one, and otherwise lists all known names. noun is the category of the names, such as
// "key".
func NewUnknownNameError(noun, name string, knownNames []string) error {
	if runes := []rune(name); len(runes) > maxNameLength {
		name = string(runes[:maxNameLength]) + "…"
	}
	switch closestName := findClosestName(name, knownNames); {
	case closestName != "":
		return fmt.Errorf("unknown %s %q (did you mean %q?)", noun, name, closestName)
	case len(knownNames) == 0:
		return fmt.Errorf("unknown %s %q (there are none)", noun, name)
	case len(knownNames) > maxListedNames:
		return fmt.Errorf("unknown %s %q", noun, name)
	}
	return fmt.Errorf("unknown %s %q (choose from %s)", noun, name, strings.Join(knownNames, ", "))
}

// findClosestName returns the unique element of candidates of which name is probably a misspelling, or "". A different
// word with a small edit distance, such as "name" for "time", is not suggested, because it would mislead the user.
func findClosestName(name string, candidates []string) string {
	closestName, minDistance := "", math.MaxInt
	for _, candidate := range candidates {
		switch distance, isTypo := measureTypo(foldName(name), foldName(candidate)); {
		case !isTypo:
		case distance < minDistance:
			closestName, minDistance = candidate, distance
		case distance == minDistance:
			closestName = ""
		}
	}
	return closestName
}

var separatorRemover = strings.NewReplacer("_", "", "-", "", " ", "")

func foldName(name string) []rune { return []rune(separatorRemover.Replace(strings.ToLower(name))) }

// measureTypo returns the edit distance from name to candidate, and whether the difference is a plausible typo.
func measureTypo(name, candidate []rune) (distance int, isTypo bool) {
	const minLengthForAnyEdit, minLengthForTwoEdits = 5, 8
	distance = levenshtein.ComputeDistance(string(name), string(candidate))
	maxLength := max(len(name), len(candidate))
	switch {
	case len(name) == 0 || len(candidate) == 0 || distance > 2:
		return distance, false
	case distance == 0:
		return 0, true
	case isTransposition(name, candidate):
		return 1, true
	case distance == 1:
		return 1, maxLength >= minLengthForAnyEdit && len(name) != len(candidate) || maxLength > 2 &&
			name[0] == candidate[0]
	}
	// A different prefix usually changes the meaning, as in min_nodes and max_nodes.
	return distance, maxLength >= minLengthForTwoEdits && slices.Equal(name[:2], candidate[:2])
}

// isTransposition reports whether swapping two adjacent characters of name produces candidate.
func isTransposition(name, candidate []rune) bool {
	for i := 1; i < len(name) && len(name) == len(candidate); i++ {
		if name[i-1] != candidate[i-1] {
			return name[i-1] == candidate[i] && name[i] == candidate[i-1] && slices.Equal(name[i+1:], candidate[i+1:])
		}
	}
	return false
}

// MatchName returns the index of name in knownNames. An exact match takes precedence over a match that ignores letter
// case and surrounding whitespace. If nothing matches, it returns the error of NewUnknownNameError.
func MatchName(noun, name string, knownNames []string) (int, error) {
	if nameIndex := slices.Index(knownNames, name); nameIndex >= 0 {
		return nameIndex, nil
	}
	for nameIndex, candidate := range knownNames {
		if strings.EqualFold(candidate, strings.TrimSpace(name)) {
			return nameIndex, nil
		}
	}
	return 0, NewUnknownNameError(noun, name, knownNames)
}

// FoldName returns name in lower case without spaces and punctuation, so that "Job ID" equals "job_id".
func FoldName(name string) string {
	return strings.Map(func(char rune) rune {
		if unicode.IsLetter(char) || unicode.IsDigit(char) {
			return unicode.ToLower(char)
		}
		return -1
	}, name)
}
