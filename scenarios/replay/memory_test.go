package replay_test

import (
	"runtime"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/scenarios/replay"
	"schedlab/sim"
)

func readTotalAllocatedBytes() uint64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.TotalAlloc
}

func TestHistoryOfLargeJobHasFewCheckpoints(t *testing.T) {
	const maxAllocatedBytes = 300 << 20
	scenario := testkit.ParseScenario(t, `
machine = { model = "tasks", nodes = 100 }
job = [{ tasks = 200000, runtime = "exp(10s)" }]`)
	initialBytes := readTotalAllocatedBytes()
	session, err := replay.NewSession(scenario, 0)
	testkit.RequireNoError(t, err)
	session.SeekTo(sim.Never, replay.NeverStop)
	if allocatedBytes := readTotalAllocatedBytes() - initialBytes; allocatedBytes > maxAllocatedBytes {
		t.Errorf("allocated %d MB; expected at most %d MB", allocatedBytes>>20, maxAllocatedBytes>>20)
	}
	// These times are in segments without a checkpoint.
	for _, seekTime := range []sim.Time{session.Now() / 3, session.Now() / 2, session.Now() / 4} {
		session.SeekTo(seekTime, replay.NeverStop)
		actualState, expectedState := formatRunState(t, session.Main.CurrentRun()),
			simulateReference(t, scenario, seekTime)
		if actualState != expectedState {
			t.Fatalf("state at %s:\n%s\nexpected:\n%s", seekTime, actualState, expectedState)
		}
	}
}

func TestRewindAfterBurstReusesItsJobs(t *testing.T) {
	scenario := testkit.ParseScenario(t, `
machine = { model = "tasks", nodes = 10, delay = "500us" }
policy = "sparrow"
generate = [{ count = 1500, tasks = 4, runtime = "exp(10s)" }]`)
	session, err := replay.NewSession(scenario, 0)
	testkit.RequireNoError(t, err)
	session.Main.MaxCheckpointSize = 0
	findFirstWaitingJob := func() *sim.Job { return session.Main.CurrentRun().BuildSnapshot("").Waiting[0].Job }
	expectedJob := findFirstWaitingJob()
	session.SeekTo(sim.Never, replay.NeverStop)
	for _, seekTime := range []sim.Time{session.Now() / 2, sim.Second, 0} {
		session.SeekTo(seekTime, replay.NeverStop)
		actualState, expectedState := formatRunState(t, session.Main.CurrentRun()),
			simulateReference(t, scenario, seekTime)
		if actualState != expectedState {
			t.Fatalf("state at %s:\n%s\nexpected:\n%s", seekTime, actualState, expectedState)
		}
	}
	if findFirstWaitingJob() != expectedJob {
		t.Error("the rewind allocated the jobs again; expected a restore of the checkpoint after the burst")
	}
}
