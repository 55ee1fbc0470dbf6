package scenarios_test

import (
	"path/filepath"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/scenarios/lessons"
)

func TestCasesAndLessonsSatisfyExpectations(t *testing.T) {
	casePaths, err := filepath.Glob("testdata/cases/*/*.toml")
	testkit.RequireNoError(t, err)
	for _, scenarioName := range append(casePaths, lessons.ListNames()...) {
		t.Run(scenarioName, func(t *testing.T) {
			t.Parallel()
			checkResults, err := testkit.OpenScenario(t, scenarioName).CheckExpectations(t.Context())
			testkit.RequireNoError(t, err)
			for _, checkResult := range checkResults {
				if !checkResult.Passed {
					t.Errorf("%s: %s under %s: expected %s, actual %s. %s", checkResult.Position, checkResult.Subject,
						checkResult.Policy, checkResult.Expected, checkResult.Actual, checkResult.Explanation)
				}
			}
		})
	}
}
