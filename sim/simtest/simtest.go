// Package simtest is the conformance suite for implementations of [sim.Machine] and [sim.Policy].
//
// Describe a machine, a policy and a small workload in a [Subject], and pass it to [RunSuite] from a test. Each check
// is also a function that returns the first violation as an error.
package simtest

import (
	"fmt"
	"testing"

	"schedlab/sim"
	"schedlab/sim/view"
)

// A Subject is the machine, policy and workload under test.
type Subject struct {
	NewMachine func(setup sim.Setup) sim.Machine
	// BuildSnapshot calls BuildSnapshot in the machine's explain package.
	BuildSnapshot func(machine sim.Machine, selectedID string) view.Snapshot

	PolicyName string
	// NewPolicy returns a new instance of the policy, in its initial state.
	NewPolicy func() sim.Policy
	// IsOracle is the policy's spec.Spec.IsOracle. It permits the policy to read actual runtimes.
	IsOracle bool

	// Jobs is the workload, in order of submit time, with unique IDs. It should cause queueing, and have at most a few
	// hundred jobs, because the checks simulate it many times and expect snapshots to list every active job.
	Jobs []sim.Job
	// Commands, in order of time, are applied during every run.
	Commands []Command
	Seed     uint64

	// PerturbRuntime scales the actual runtime of job by approximately factor, and changes no field that a policy may
	// read. It must not modify the value that job.Detail points to. If it is nil, job.Runtime is multiplied by factor.
	PerturbRuntime func(job *sim.Job, factor float64)
	// IsRuntimeHiddenWhileRunning declares that a job's runtime has no effect until the job ends, so running jobs are
	// perturbed too. It is false if the tasks or processes of a job finish at different times.
	IsRuntimeHiddenWhileRunning bool

	// NewPanickingPolicy returns a policy for the same machine that panics with panicValue in every scheduling call.
	NewPanickingPolicy func(panicValue string) sim.Policy
}

// A Command is a call of a machine's command method at simulation time Time. A sim.CommandRejectedError is ignored.
type Command struct {
	Time  sim.Time
	Apply func(machine sim.Machine) error
}

// RunSuite runs every check on subject, each as a subtest of t.
func RunSuite(t *testing.T, subject Subject) {
	t.Helper()
	for _, check := range []struct {
		name     string
		runCheck func(Subject) error
	}{
		{"CloneIsolation", CheckCloneIsolation},
		{"RewindEqualsReplay", CheckRewindEqualsReplay},
		{"SnapshotPurity", CheckSnapshotPurity},
		{"JobAccounting", CheckJobAccounting},
		{"RuntimeIndependence", CheckRuntimeIndependence},
		{"ReachableTypes", CheckReachableTypes},
		{"PanicRecovery", CheckPanicRecovery},
	} {
		t.Run(check.name, func(t *testing.T) {
			if err := check.runCheck(subject); err != nil {
				t.Error(err)
			}
		})
	}
}

// reportEscapedPanic stores an error in *err if the calling check panics. It must be deferred directly.
func reportEscapedPanic(err *error) {
	if panicValue := recover(); panicValue != nil {
		*err = fmt.Errorf("the machine did not recover: %w", sim.NewPanicError(panicValue))
	}
}
