package scenarios_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/tasks"
	"schedlab/sim/timeshare"
)

// These types wrap a policy of each model. Their Clone panics once *shouldPanic is set.
type (
	faultyBatchPolicy struct {
		batch.Policy
		shouldPanic *bool
	}
	faultyTasksPolicy struct {
		tasks.Policy
		shouldPanic *bool
	}
	faultyTimesharePolicy struct {
		timeshare.Policy
		shouldPanic *bool
	}
)

func (p faultyBatchPolicy) Clone() sim.Policy { return cloneWithFault(p.Policy, p.shouldPanic) }

func (p faultyTasksPolicy) Clone() sim.Policy { return cloneWithFault(p.Policy, p.shouldPanic) }

func (p faultyTimesharePolicy) Clone() sim.Policy { return cloneWithFault(p.Policy, p.shouldPanic) }

func cloneWithFault(policy sim.Policy, shouldPanic *bool) sim.Policy {
	if *shouldPanic {
		panic("cannot clone")
	}
	switch clonedPolicy := policy.Clone().(type) {
	case batch.Policy:
		return faultyBatchPolicy{clonedPolicy, shouldPanic}
	case tasks.Policy:
		return faultyTasksPolicy{clonedPolicy, shouldPanic}
	case timeshare.Policy:
		return faultyTimesharePolicy{clonedPolicy, shouldPanic}
	}
	return nil
}

func TestPanicInCloneDuringRunBecomesPolicyError(t *testing.T) {
	for model, durationKey := range map[string]string{"batch": "runtime", "tasks": "runtime", "timeshare": "work"} {
		t.Run(model, func(t *testing.T) {
			scenarioText := fmt.Sprintf("machine = { model = %q, nodes = 1 }\njob = [{ %s = 1 }, { %[2]s = 1 }]",
				model, durationKey)
			originalRun, err := testkit.ParseScenario(t, scenarioText).StartRun(nil)
			testkit.RequireNoError(t, err)
			policy, err := originalRun.Scenario.Policy.NewInstance()
			testkit.RequireNoError(t, err)
			shouldPanic := false
			testkit.RequireNoError(t,
				originalRun.Machine.SetPolicy(originalRun.Policy, cloneWithFault(policy, &shouldPanic)))
			testkit.RequireNoError(t, originalRun.Step())

			shouldPanic = true
			originalRun.BuildSnapshot("2")
			clonedRun := originalRun.Clone()
			if clonedRun.Now() != originalRun.Now() || clonedRun.Machine == originalRun.Machine {
				t.Errorf("the clone is at %v; expected a separate machine at %v", clonedRun.Now(), originalRun.Now())
			}
			err = clonedRun.Step()
			if _, ok := errors.AsType[*sim.PolicyError](err); !ok || !strings.Contains(err.Error(), "cannot clone") {
				t.Errorf("Step error = %v, expected a PolicyError with the panic's message", err)
			}
		})
	}
}

func TestJobHistoryRetainsReasonFields(t *testing.T) {
	scenario := testkit.ParseScenario(t, machineTOML+"job = [{ nodes = 3, runtime = 10 }, { nodes = 3, runtime = 10 }]")
	history, err := scenario.BuildJobHistory(t.Context(), "2", sim.Second)
	testkit.RequireNoError(t, err)
	if formattedReason := scenario.Model.Clock.FormatReason(history.TypedReason); formattedReason != history.Reason {
		t.Errorf("TypedReason formats as %+v, but Reason is %+v", formattedReason, history.Reason)
	}
	waitNote := history.Events[len(history.Events)-1]
	if len(sim.GetReasonFields(history.TypedReason)) == 0 || len(sim.GetReasonFields(waitNote.Reason)) == 0 {
		t.Errorf("expected fields in the reason %+v and in the note %+v", history.TypedReason, waitNote.Reason)
	}
}
