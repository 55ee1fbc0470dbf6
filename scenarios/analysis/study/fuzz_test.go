package study_test

import (
	"slices"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/scenarios/analysis/study"
)

func FuzzAxis(f *testing.F) {
	seedTexts := []string{"machine.nodes=32,64", `generate.0.runtime=exp(1),"a,b",[1,2],{a=1,b=2}`}
	testkit.FuzzText(f, seedTexts, 200, func(t *testing.T, axisText string) {
		axis, err := study.ParseAxis(axisText)
		if err != nil {
			return
		}
		formattedText := axis.Key + "=" + strings.Join(axis.Values, ",")
		reparsedAxis, err := study.ParseAxis(formattedText)
		if len(axis.Values) == 0 || err != nil || !slices.Equal(reparsedAxis.Values, axis.Values) {
			t.Fatalf("%q has the values %q, which parse as %q, %v", axisText, axis.Values, reparsedAxis.Values, err)
		}
	})
}
