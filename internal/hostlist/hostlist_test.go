package hostlist_test

import (
	"slices"
	"testing"

	"schedlab/internal/hostlist"
	"schedlab/internal/testkit"
)

func TestExpandPreservesOrderAndPadding(t *testing.T) {
	hostNames, err := hostlist.Expand("r[1-2]n[09-10],login")
	testkit.RequireNoError(t, err)
	if expectedNames := []string{"r1n09", "r1n10", "r2n09", "r2n10", "login"}; !slices.Equal(hostNames, expectedNames) {
		t.Errorf("actual %q, expected %q", hostNames, expectedNames)
	}
}

func FuzzCompressRevertsExpand(f *testing.F) {
	testkit.FuzzText(f, []string{"n[01-04,7],gpu1", "r[1-2]n[9-11]"}, 200, func(t *testing.T, expression string) {
		expectedNames, err := hostlist.Expand(expression)
		if err != nil {
			return
		}
		if actualNames, err := hostlist.Expand(hostlist.Compress(expectedNames)); err != nil ||
			!slices.Equal(actualNames, expectedNames) {
			t.Errorf("%q: %d names (%v), expected %d", expression, len(actualNames), err, len(expectedNames))
		}
	})
}
