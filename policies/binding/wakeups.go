package binding

import (
	"fmt"
	"slices"

	"go.starlark.net/syntax"

	"schedlab/internal/sandbox"
	"schedlab/sim"
	"schedlab/sim/format"
)

const (
	// MaxPendingWakeups is the number of wake-ups that may be pending at once.
	MaxPendingWakeups = 100_000
	// MaxIdleSteps is the step budget of all timer passes between two starts, resizes or departures.
	MaxIdleSteps = 200_000_000
	// minWakeupSteps is the minimum that one timer pass is charged against MaxIdleSteps.
	minWakeupSteps = 200
)

// A wakeupSchedule stores the times that a script passed to s.wake, and bounds the cost of wake-ups without progress.
type wakeupSchedule struct {
	// times is sorted, and has no duplicates.
	times         []sim.Time
	lastCallSite  syntax.Position
	idleStepCount int
	idlePassCount int
}

func (w *wakeupSchedule) cloneSchedule() wakeupSchedule {
	scheduleCopy := *w
	scheduleCopy.times = slices.Clone(w.times)
	return scheduleCopy
}

func (w *wakeupSchedule) addWakeup(wakeupTime sim.Time, callSite syntax.Position) error {
	w.lastCallSite = callSite
	insertionIndex, isScheduled := slices.BinarySearch(w.times, wakeupTime)
	if isScheduled {
		return nil
	}
	if len(w.times) == MaxPendingWakeups {
		return fmt.Errorf("more than %s wake-ups are pending", format.GroupThousands(MaxPendingWakeups))
	}
	w.times = slices.Insert(w.times, insertionIndex, wakeupTime)
	return nil
}

func (w *wakeupSchedule) removeExpired(now sim.Time) {
	for len(w.times) > 0 && w.times[0] <= now {
		w.times = w.times[1:]
	}
}

func (w *wakeupSchedule) resetIdleBudget() { w.idleStepCount, w.idlePassCount = 0, 0 }

func (w *wakeupSchedule) chargeIdlePass(stepCount int) {
	w.idleStepCount += max(stepCount, minWakeupSteps)
	w.idlePassCount++
}

// checkIdleBudget returns an error if idleStepCount exceeds MaxIdleSteps, as with a timer of a very short period.
func (w *wakeupSchedule) checkIdleBudget() error {
	if w.idleStepCount <= MaxIdleSteps {
		return nil
	}
	return sandbox.NewErrorAt(w.lastCallSite, "the policy has woken %s, and no job has started or ended meanwhile",
		format.FormatCount(w.idlePassCount, "time"))
}
