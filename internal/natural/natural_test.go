package natural

import (
	"cmp"
	"testing"
)

func TestCompareOrdersDigitRunsByValue(t *testing.T) {
	ascendingTexts := []string{"", "2", "3-4", "010", "17-32", "a", "B", "job2", "job2_1", "job10",
		"job99999999999999999999"}
	for i, leftText := range ascendingTexts {
		for j, rightText := range ascendingTexts {
			if actualOrder := Compare(leftText, rightText); actualOrder != cmp.Compare(i, j) {
				t.Errorf("Compare(%q, %q): expected %d, actual %d", leftText, rightText, cmp.Compare(i, j), actualOrder)
			}
		}
	}
}
