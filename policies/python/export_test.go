package python

import (
	"testing"
	"time"
)

// SetCallTimeout replaces callTimeout for the duration of t.
func SetCallTimeout(t *testing.T, timeout time.Duration) {
	previousTimeout := callTimeout
	callTimeout = timeout
	t.Cleanup(func() { callTimeout = previousTimeout })
}

// CountProcesses returns the number of running child processes.
func CountProcesses() int {
	runningProcesses.mutex.Lock()
	defer runningProcesses.mutex.Unlock()
	return len(runningProcesses.functionByProcess)
}
