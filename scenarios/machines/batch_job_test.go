package machines_test

import (
	"testing"

	"schedlab/internal/testkit"
	"schedlab/sim/batch"
)

func TestJobsOfOneClassShareRuntimesTable(t *testing.T) {
	jobs, err := testkit.ParseScenario(t, `
machine.nodes = 4
class.A.runtimes = { 1 = 40, 4 = 10 }
job = [{ class = "A" }, { class = "A" }, { class = "A", runtimes = { 1 = 8, 4 = 2 } }]
`).ExpandJobs()
	testkit.RequireNoError(t, err)
	var firstPoints []*batch.DurationPoint
	for _, job := range jobs {
		firstPoints = append(firstPoints, &job.Detail.(*batch.Detail).Curve.Table[0])
	}
	if firstPoints[0] != firstPoints[1] {
		t.Error("two jobs of one class have separate runtimes tables")
	}
	if actualRuntime := firstPoints[2].Time.Seconds(); actualRuntime != 8 {
		t.Errorf("first runtime of the overriding table = %v s, expected 8", actualRuntime)
	}
}
