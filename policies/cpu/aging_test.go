package cpu

import (
	"math"
	"testing"

	"schedlab/sim"
	"schedlab/sim/runqueue"
)

// scanCrossingTime computes NextTimerTime by testing every ready process.
func scanCrossingTime(queue *agingQueue, now sim.Time) sim.Time {
	minTime := sim.Never
	for _, runningID := range queue.runningIDs {
		runningKey := queue.entries[runningID].state.frozenKey
		for _, readyID := range queue.ListReady(now) {
			process := &queue.entries[readyID]
			intervalCount := max(math.Floor(process.Priority-runningKey)+1, 0)
			crossingTime := process.state.readySince + sim.Time(intervalCount)*queue.agingInterval
			if runningKey > 0 && crossingTime > now {
				minTime = min(minTime, crossingTime)
			}
		}
	}
	return minTime
}

func TestAgingSearchEqualsFullScan(t *testing.T) {
	const processCount = 300
	for _, agingInterval := range []sim.Time{0, 3, 500} {
		rng := sim.NewRandStream(uint64(agingInterval), "aging")
		queue := &agingQueue{readyTree: newAgingTree(), agingInterval: agingInterval}
		queue.traits.IsPreemptive = agingInterval > 0
		now := sim.Time(0)
		for processID := range runqueue.ID(processCount) {
			now += sim.Time(rng.IntN(3))
			queue.Enqueue(&runqueue.Process{
				ID: processID, Sequence: uint64(processID), Priority: float64(rng.IntN(40)) / 2,
				RemainingBurst: sim.Time(1 + rng.IntN(9)),
			}, runqueue.Arrived, now)
			if rng.IntN(2) == 0 {
				continue
			}
			expectedID := queue.ListReady(now)[0]
			if actualID := queue.PopNext(now); actualID != expectedID {
				t.Fatalf("aging=%s, at %s: PopNext returned %d; expected %d", agingInterval, now, actualID, expectedID)
			}
			actualTime := queue.NextTimerTime(now)
			if expectedTime := scanCrossingTime(queue, now); agingInterval > 0 && actualTime != expectedTime {
				t.Fatalf("aging=%s, at %s: the timer is at %s; expected %s", agingInterval, now, actualTime,
					expectedTime)
			}
			if rng.IntN(2) == 0 {
				queue.Enqueue(&queue.entries[expectedID].Process, runqueue.Preempted, now)
			} else {
				queue.Remove(expectedID)
			}
		}
	}
}
