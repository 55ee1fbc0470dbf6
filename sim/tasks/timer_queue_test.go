package tasks

import (
	"testing"

	"schedlab/sim"
)

func TestTimerQueuePopsInEventQueueOrder(t *testing.T) {
	const insertionStepCount = 60_000
	for _, maxDelay := range []int{1, 50, 1_000_000} {
		var actualQueue timerQueue[int]
		var expectedQueue sim.EventQueue[int]
		rng, now := sim.NewRandStream(1, "timers"), sim.Time(0)
		for stepIndex := 0; stepIndex < insertionStepCount || expectedQueue.Len() > 0; stepIndex++ {
			isInsertion := stepIndex < insertionStepCount && rng.IntN(10) < 7-stepIndex/20_000
			if isInsertion || expectedQueue.Len() == 0 {
				expiryTime := now + sim.Time(rng.IntN(maxDelay))
				actualQueue.addTimer(expiryTime, stepIndex)
				expectedQueue.Add(expiryTime, stepIndex)
				continue
			}
			now = expectedQueue.NextTime()
			actualTime := actualQueue.getNextExpiryTime()
			actualValue, expectedValue := actualQueue.popTimer(), expectedQueue.Pop()
			if actualTime != now || actualValue != expectedValue {
				t.Fatalf("maxDelay=%d, step %d: popped %d at %v, expected %d at %v",
					maxDelay, stepIndex, actualValue, actualTime, expectedValue, now)
			}
		}
	}
}
