package engine

import (
	"sync"
	"time"
)

// A watchdog measures the engine's current step from another goroutine, and reports it if it exceeds
// stallThreshold. Its timer is stopped while the engine is idle.
type watchdog struct {
	// reportStall receives the step's duration once a second during a stall, and 0 when the step ends.
	reportStall func(time.Duration)

	mutex sync.Mutex
	timer *time.Timer
	// stepStart is zero while the engine is idle.
	stepStart       time.Time
	shutdownTimeout time.Duration
}

func newWatchdog(reportStall func(time.Duration)) *watchdog {
	stepWatchdog := &watchdog{reportStall: reportStall}
	stepWatchdog.timer = time.AfterFunc(time.Hour, stepWatchdog.checkStep)
	stepWatchdog.timer.Stop()
	return stepWatchdog
}

// beginStep ends the previous step and starts a new step. Engine.Close waits for the step for at most shutdownTimeout.
func (w *watchdog) beginStep(shutdownTimeout time.Duration) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.stepStart = time.Now()
	w.shutdownTimeout = shutdownTimeout
	w.timer.Reset(stallThreshold)
	w.reportStall(0)
}

func (w *watchdog) endStep() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.stepStart = time.Time{}
	w.timer.Stop()
	w.reportStall(0)
}

func (w *watchdog) checkStep() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if duration := time.Since(w.stepStart); !w.stepStart.IsZero() && duration >= stallThreshold {
		w.reportStall(duration)
		w.timer.Reset(time.Second)
	}
}

func (w *watchdog) hasExceededShutdownTimeout() bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return !w.stepStart.IsZero() && time.Since(w.stepStart) >= w.shutdownTimeout
}
