package sim

import (
	"fmt"
	"path"
	"runtime"
	"strings"
)

// A Policy implements the scheduling decisions of a machine. Each machine's package extends this interface. On every
// machine, a policy that requests several wake-ups is called at the earliest requested time.
type Policy interface {
	// Clone returns an independent copy.
	Clone() Policy
}

// A PolicyError stops a run: the policy returned an error, panicked, or made an invalid decision.
type PolicyError struct {
	Policy string
	// FormattedTime is the simulation time, formatted by the run's Clock.
	FormattedTime string
	Err           error
}

func (e *PolicyError) Error() string {
	return fmt.Sprintf("policy %s, at %s: %v", e.Policy, e.FormattedTime, e.Err)
}

func (e *PolicyError) Unwrap() error { return e.Err }

// A PanicError is a recovered panic.
type PanicError struct {
	Message string
	// Location is the file:line of the statement that panicked.
	Location string
}

func (e *PanicError) Error() string { return fmt.Sprintf("panic at %s: %s", e.Location, e.Message) }

// NewPanicError wraps panicValue, the result of recover. It must be called from the deferred function, while the
// panicking frames are still on the stack.
func NewPanicError(panicValue any) *PanicError {
	return &PanicError{Message: fmt.Sprint(panicValue), Location: findPanicLocation()}
}

// findPanicLocation returns the first frame outside the runtime that follows the panic call.
func findPanicLocation() string {
	var programCounters [32]uintptr
	frames := runtime.CallersFrames(programCounters[:runtime.Callers(0, programCounters[:])])
	isBelowPanic := false
	for {
		frame, hasMore := frames.Next()
		isRuntime := strings.HasPrefix(frame.Function, "runtime.") || strings.HasPrefix(frame.Function, "internal/")
		if isBelowPanic && !isRuntime || !hasMore {
			return fmt.Sprintf("%s:%d", path.Base(frame.File), frame.Line)
		}
		isBelowPanic = isBelowPanic || frame.Function == "runtime.gopanic"
	}
}

// PolicyName returns the name of the current policy.
func (c *Core) PolicyName() string { return c.policyName }

// SetPolicyName sets the name that policy errors report. A machine calls it from SetPolicy.
func (c *Core) SetPolicyName(name string) { c.policyName = name }

// WrapPolicyError adds the current policy's name and the simulation time to err.
func (c *Core) WrapPolicyError(err error) error {
	return &PolicyError{Policy: c.policyName, FormattedTime: c.Clock.Format(c.now), Err: err}
}

// RecoverPolicyPanic stores a PolicyError in *err if the calling function panics. It must be deferred directly:
//
//	defer core.RecoverPolicyPanic(&err)
func (c *Core) RecoverPolicyPanic(err *error) {
	if panicValue := recover(); panicValue != nil {
		*err = c.WrapPolicyError(NewPanicError(panicValue))
	}
}
