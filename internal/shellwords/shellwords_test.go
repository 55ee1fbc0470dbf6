package shellwords_test

import (
	"slices"
	"testing"

	"schedlab/internal/shellwords"
	"schedlab/internal/testkit"
)

func TestSplitExpandsNothing(t *testing.T) {
	words, err := shellwords.Split(`-J 'a b' -o $HOME/x --wrap="$(date)" # comment`)
	testkit.RequireNoError(t, err)
	if expected := []string{"-J", "a b", "-o", "$HOME/x", `--wrap="$(date)"`}; !slices.Equal(words, expected) {
		t.Errorf("actual %q, expected %q", words, expected)
	}
}
