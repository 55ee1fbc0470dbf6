package condition_test

import (
	"testing"

	"schedlab/internal/testkit"
	"schedlab/scenarios/analysis/condition"
)

func FuzzCondition(f *testing.F) {
	scenario := testkit.OpenScenario(f, fiveJobsPath)
	seedTexts := []string{`start("B") > 2 * 60 and not idle`, `[x for x in range(3)] == [] or now >= 1e3`}
	for _, preset := range condition.Presets {
		seedTexts = append(seedTexts, preset.Text)
	}
	testkit.FuzzText(f, seedTexts, 10, func(t *testing.T, conditionText string) {
		parsedCondition, err := condition.Parse(conditionText, scenario)
		if err != nil {
			return
		}
		reparsedCondition, err := condition.Parse(parsedCondition.String(), scenario)
		if err != nil {
			t.Fatalf("%q formats as %q, which does not parse: %v", conditionText, parsedCondition, err)
		}
		expected, expectedErr := parsedCondition.EvaluateScenario(t.Context(), scenario)
		actual, actualErr := reparsedCondition.EvaluateScenario(t.Context(), scenario)
		if actual != expected || (actualErr == nil) != (expectedErr == nil) {
			t.Fatalf("%q is %t, %v, but its formatted text is %t, %v",
				conditionText, expected, expectedErr, actual, actualErr)
		}
	})
}
