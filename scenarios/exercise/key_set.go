package exercise

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"schedlab/scenarios"
)

// A KeySet is the keys of one assignment: a single key for all students, or one key for each student.
type KeySet struct {
	// Name is the path of the single key, or of the directory of keys.
	Name string
	Keys []*AnswerKey
	// variants is parallel to Keys. It is nil for a single key.
	variants []string
}

// NewSharedKeySet returns a set in which key applies to every file.
func NewSharedKeySet(path string, key *AnswerKey) *KeySet {
	return &KeySet{Name: path, Keys: []*AnswerKey{key}}
}

// NewStudentKeySet returns the set of keys in directory. Each must have a distinct exercise.variant.
func NewStudentKeySet(directory string, keys []*AnswerKey) (*KeySet, error) {
	if len(keys) == 0 {
		return nil, fmt.Errorf("%s: the directory has no answer key; a key's name ends in .toml", directory)
	}
	keySet := &KeySet{Name: directory, Keys: keys}
	for _, key := range keys {
		exerciseInfo := key.scenario.Exercise
		if exerciseInfo == nil || exerciseInfo.Variant == "" {
			return nil, fmt.Errorf("%s has no exercise.variant, which each key in a directory requires; "+
				"pass a key for all students with its own --key", key.scenario.Name)
		}
		if keyIndex := slices.Index(keySet.variants, exerciseInfo.Variant); keyIndex >= 0 {
			return nil, fmt.Errorf("%s and %s both have exercise.variant = %q",
				keys[keyIndex].scenario.Name, key.scenario.Name, exerciseInfo.Variant)
		}
		keySet.variants = append(keySet.variants, exerciseInfo.Variant)
	}
	return keySet, nil
}

// FindKey returns the key for the file at path. It selects a student's key by the file's exercise.variant or, if that
// is missing, by the file's name. It returns an error if the variant and the name select different students.
func (s *KeySet) FindKey(path string) (*AnswerKey, error) {
	if s.variants == nil {
		return s.Keys[0], nil
	}
	var variant string
	if !isScript(path) {
		// GradeFile reports a file that cannot be parsed.
		document, _ := scenarios.ReadDocument(path)
		variant = document.Table.Get("exercise").Table.Get("variant").Text
	}
	indexByContent, indexByName := slices.Index(s.variants, variant), s.findVariantInPath(path)
	switch {
	case indexByContent >= 0 && indexByName >= 0 && !strings.Contains(variant, s.variants[indexByName]):
		return nil, fmt.Errorf("%s: the path names %s, but the sheet has exercise.variant = %q",
			path, s.variants[indexByName], variant)
	case indexByContent >= 0:
		return s.Keys[indexByContent], nil
	case variant != "":
		return nil, fmt.Errorf("%s: no key in %s has exercise.variant = %q", path, s.Name, variant)
	case indexByName >= 0:
		return s.Keys[indexByName], nil
	}
	return nil, fmt.Errorf("%s: cannot select a key in %s: the file has no readable exercise.variant, "+
		"and its name contains none, such as %s", path, s.Name, s.variants[0])
}

// findVariantInPath returns the index of the longest variant that occurs as whole words in the base name of path, or
// else in the name of its directory, or -1. Course platforms add text around the names of submitted files.
func (s *KeySet) findVariantInPath(path string) int {
	stem := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	for _, name := range []string{stem, filepath.Base(filepath.Dir(path))} {
		delimitedName, longestIndex := "-"+joinWords(name)+"-", -1
		for keyIndex, variant := range s.variants {
			isLonger := longestIndex < 0 || len(variant) > len(s.variants[longestIndex])
			if isLonger && strings.Contains(delimitedName, "-"+variant+"-") {
				longestIndex = keyIndex
			}
		}
		if longestIndex >= 0 {
			return longestIndex
		}
	}
	return -1
}

// NewUnmatchedGrade returns the grade of the file at path, for which FindKey returned err.
func (s *KeySet) NewUnmatchedGrade(path string, err error) Grade {
	grade := s.Keys[0].NewFailedGrade(path, err)
	grade.Student = ""
	return grade
}

// ListSubmissionNotices returns notices about the students who have no file, or several files, in paths.
func (s *KeySet) ListSubmissionNotices(paths []string) []string {
	if s.variants == nil {
		return nil
	}
	pathsByKey := map[*AnswerKey][]string{}
	for _, path := range paths {
		if key, err := s.FindKey(path); err == nil {
			pathsByKey[key] = append(pathsByKey[key], path)
		}
	}
	var notices, missingVariants []string
	for keyIndex, key := range s.Keys {
		if studentPaths := pathsByKey[key]; len(studentPaths) == 0 {
			missingVariants = append(missingVariants, s.variants[keyIndex])
		} else if len(studentPaths) > 1 {
			notices = append(notices, s.variants[keyIndex]+" has several files: "+strings.Join(studentPaths, ", "))
		}
	}
	if missingVariants != nil {
		notices = append(notices, "no file for these keys in "+s.Name+": "+strings.Join(missingVariants, ", "))
	}
	return notices
}
