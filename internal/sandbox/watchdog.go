package sandbox

import (
	"fmt"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"

	"go.starlark.net/starlark"

	"schedlab/internal/sandbox/startup"
)

// The limits of one pass, or of one evaluation of a condition, that do not depend on the step count.
const (
	// MaxDuration is the wall-clock timeout for a loop of few but slow steps, such as l.pop(0).
	MaxDuration = 10 * time.Second
	// MaxHeapGrowth is the number of bytes by which the process's heap may grow.
	MaxHeapGrowth = 1 << 30
)

const (
	pollInterval = 10 * time.Millisecond
	// cancellationTimeout is the maximum time for a cancelled script to return from a builtin.
	cancellationTimeout = 3 * time.Second
)

// unresponsiveHandler stores the argument of SetUnresponsiveHandler.
var unresponsiveHandler atomic.Pointer[func(error)]

// SetUnresponsiveHandler sets the function that is called, on another goroutine, if a script that exceeded a limit
// does not return from a builtin. Go cannot stop a goroutine, so handleError typically exits the process.
func SetUnresponsiveHandler(handleError func(error)) { unresponsiveHandler.Store(&handleError) }

func init() {
	startup.RestoreStderr()
	// The garbage collector ignores the address space limit, so garbage could fill the address space.
	if limit := startup.AddressSpaceLimit / 3; limit > 0 && limit < debug.SetMemoryLimit(-1) {
		debug.SetMemoryLimit(limit)
	}
}

// A watchdog enforces MaxDuration and MaxHeapGrowth from another goroutine. It polls only while the script executes.
type watchdog struct {
	thread   *starlark.Thread
	fileName string
	// isExecuting is set while the script executes, and isPolling while a call of pollUsage is scheduled.
	isExecuting, isPolling atomic.Bool
	// violation is the limit that the script has exceeded, if any.
	violation atomic.Pointer[error]

	mutex sync.Mutex
	usage resourceUsage
}

// resourceUsage is measured since the last reset of a watchdog.
type resourceUsage struct {
	elapsedTime, elapsedSinceViolation time.Duration
	// baselineHeapBytes is 0 until the first poll.
	baselineHeapBytes uint64
}

func (w *watchdog) resetUsage() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.usage = resourceUsage{}
	if w.violation.Load() != nil {
		w.violation.Store(nil)
	}
	w.thread.Uncancel()
}

func (w *watchdog) startMonitoring() {
	w.isExecuting.Store(true)
	w.ensurePolling()
}

func (w *watchdog) stopMonitoring() { w.isExecuting.Store(false) }

func (w *watchdog) ensurePolling() {
	if !w.isPolling.Load() && w.isPolling.CompareAndSwap(false, true) {
		scheduledAt := time.Now()
		time.AfterFunc(pollInterval, func() { w.pollUsage(time.Since(scheduledAt)) })
	}
}

// getViolation returns the error for the limit that the script has exceeded, or nil.
func (w *watchdog) getViolation() error {
	if err := w.violation.Load(); err != nil {
		return *err
	}
	return nil
}

func (w *watchdog) pollUsage(interval time.Duration) {
	w.isPolling.Store(false)
	if !w.isExecuting.Load() {
		return
	}
	defer w.ensurePolling()
	w.mutex.Lock()
	defer w.mutex.Unlock()
	// The interval is capped, because a longer interval usually means that the process was suspended.
	interval = min(interval, time.Second)
	if err := w.getViolation(); err != nil {
		w.usage.elapsedSinceViolation += interval
		handler := unresponsiveHandler.Load()
		if handler != nil && w.usage.elapsedSinceViolation > cancellationTimeout {
			(*handler)(fmt.Errorf("%s: %w", w.fileName, err))
		}
	} else if err := w.usage.recordSample(interval, measureHeapBytes()); err != nil {
		w.violation.Store(&err)
		w.thread.Cancel(err.Error())
	}
}

// recordSample adds interval and heapBytes to the usage, and returns an error if the usage exceeds a limit.
func (u *resourceUsage) recordSample(interval time.Duration, heapBytes uint64) error {
	u.elapsedTime += interval
	if u.baselineHeapBytes == 0 {
		u.baselineHeapBytes = heapBytes
	}
	switch {
	case u.elapsedTime > MaxDuration:
		return fmt.Errorf("execution exceeds %v in one call: check for an infinite loop", MaxDuration)
	case heapBytes > u.baselineHeapBytes+MaxHeapGrowth:
		return fmt.Errorf("execution has allocated more than %d GiB of memory in one call", MaxHeapGrowth>>30)
	}
	return nil
}

func measureHeapBytes() uint64 {
	samples := []metrics.Sample{
		{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"},
	}
	metrics.Read(samples)
	return samples[0].Value.Uint64() + samples[1].Value.Uint64()
}

// PauseWatchdog excludes a builtin's time and memory from the script's limits, until the builtin calls resumeWatchdog.
func (in *Instance) PauseWatchdog() (resumeWatchdog func()) {
	instanceWatchdog := &in.watchdog
	instanceWatchdog.stopMonitoring()
	return func() {
		instanceWatchdog.mutex.Lock()
		defer instanceWatchdog.mutex.Unlock()
		instanceWatchdog.usage.baselineHeapBytes = 0
		instanceWatchdog.startMonitoring()
	}
}
