package lessons_test

import (
	"math"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/sim"
)

// An [[expect]] entry cannot select a subset of the jobs, so this test checks the narrated values for each load.
func TestLoadLessonNarrationMatchesWaitTimes(t *testing.T) {
	var outcomes sim.Outcomes
	_, err := testkit.OpenScenario(t, "load").Simulate(t.Context(), sim.Never, &outcomes)
	testkit.RequireNoError(t, err)
	expectedByIDPrefix := map[string]struct{ meanWaitMinutes, zeroWaitFraction float64 }{
		"low": {2, 0.85}, "mid": {11, 0.5}, "high": {35, 0.33},
	}
	for idPrefix, expected := range expectedByIDPrefix {
		var jobCount, totalWaitMinutes, zeroWaitCount float64
		for _, outcome := range outcomes {
			if !strings.HasPrefix(outcome.Job.ID, idPrefix) {
				continue
			}
			jobCount++
			totalWaitMinutes += outcome.Wait().Seconds() / 60
			if outcome.Wait() == 0 {
				zeroWaitCount++
			}
		}
		meanWaitMinutes, zeroWaitFraction := totalWaitMinutes/jobCount, zeroWaitCount/jobCount
		if math.Round(meanWaitMinutes) != expected.meanWaitMinutes ||
			math.Abs(zeroWaitFraction-expected.zeroWaitFraction) > 0.02 {
			t.Errorf("%s load: mean wait %.1f minutes, zero-wait fraction %.2f; expected %+v",
				idPrefix, meanWaitMinutes, zeroWaitFraction, expected)
		}
	}
}
