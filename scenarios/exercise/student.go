package exercise

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// maxVariantBytes limits a variant so that, with its suffix and extension, it is below the file name limit of common
// file systems.
const maxVariantBytes = 80

// A Student is one entry of a roster.
type Student struct {
	// Name and ID are arbitrary text. ID may be empty.
	Name, ID string
	// Variant is a portable file name without an extension. It is unique in the roster.
	Variant string
}

// String returns the name, followed by any ID in parentheses.
func (s Student) String() string {
	if s.ID == "" || s.ID == s.Name {
		return s.Name
	}
	return s.Name + " (" + s.ID + ")"
}

// getIdentity returns the ID, or else the name, in lower case. It is unique in a roster.
func (s Student) getIdentity() string { return strings.ToLower(cmp.Or(s.ID, s.Name)) }

// joinWords returns the words of text in lower case and in normalization form C, separated by hyphens. A word is
// a sequence of letters, digits and combining marks.
func joinWords(text string) string {
	isSeparator := func(char rune) bool { return !unicode.In(char, unicode.Letter, unicode.Digit, unicode.Mark) }
	return strings.Join(strings.FieldsFunc(norm.NFC.String(strings.ToLower(text)), isSeparator), "-")
}

// windowsDeviceName matches the file names that Windows reserves, with any extension.
var windowsDeviceName = regexp.MustCompile(`^(con|prn|aux|nul|com\d|lpt\d)$`)

// assignVariants sets the Variant of each of students.
func assignVariants(students []Student) {
	isUsed := map[string]bool{}
	for i, student := range students {
		stem := joinWords(student.String())
		stem = strings.TrimSuffix(strings.ToValidUTF8(stem[:min(len(stem), maxVariantBytes)], ""), "-")
		if stem == "" || windowsDeviceName.MatchString(stem) {
			stem = joinWords("student " + stem)
		}
		variant := stem
		// Case-insensitive file systems also equate letters that have the same upper case, such as σ and ς.
		for suffix := 2; isUsed[strings.ToUpper(variant)]; suffix++ {
			variant = stem + "-" + strconv.Itoa(suffix)
		}
		isUsed[strings.ToUpper(variant)] = true
		students[i].Variant = variant
	}
}
