package sim_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"schedlab/sim"
)

func TestPercentilesUseNearestRank(t *testing.T) {
	random := sim.NewRandStream(1, "percentiles")
	for _, jobCount := range []int{1, 2, 3, 20, 100, 101, 5000} {
		for _, isStreaming := range []bool{false, true} {
			core := sim.NewCore(sim.Setup{})
			core.AdvanceTo(sim.MaxInputTime)
			waits := make([]sim.Time, jobCount)
			for i := range waits {
				if isStreaming && i == jobCount/2 {
					core.EnableStreamingPercentiles()
				}
				waits[i] = sim.Time(random.IntN(1 << random.IntN(30)))
				core.EndJob(&sim.Job{}, sim.Termination{State: sim.Completed, Start: waits[i]})
			}
			slices.Sort(waits)
			metrics := core.ComputeCommonMetrics(1)
			for _, percent := range []int{50, 95, 99} {
				expected := waits[int(math.Ceil(float64(percent*jobCount)/100))-1].Seconds()
				actual, _ := metrics.Find(fmt.Sprintf("p%d_wait", percent))
				if actual.Value != expected {
					t.Errorf("%d jobs: p%d_wait is %v, expected %v", jobCount, percent, actual.Value, expected)
				}
			}
		}
	}
}
