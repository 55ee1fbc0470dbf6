package batch_test

import (
	"errors"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/batch/explain"
	"schedlab/sim/batch/reason"
)

// A panickingPolicy starts the jobs that fit, implements every hook, and panics in the hook named failingHook.
type panickingPolicy struct{ failingHook string }

func (p panickingPolicy) enterHook(hook string) {
	if hook == p.failingHook {
		panic("injected in " + hook)
	}
}

func (p panickingPolicy) Clone() sim.Policy {
	p.enterHook("Clone")
	return p
}

func (p panickingPolicy) Pass(pass *batch.Pass) error {
	p.enterHook("Pass")
	if pass.Explainer().IsDryRun() {
		p.enterHook("dry run")
	}
	if p.failingHook == "LocateWakeup" {
		pass.ScheduleWakeup(pass.Now() + sim.Second)
		return nil
	}
	for job := range pass.Queue() {
		if job.ID() == "unscheduled" {
			continue
		}
		if pass.Fits(job) {
			pass.Start(job)
		} else {
			pass.Explainer().AppendReason(job, p)
		}
	}
	return nil
}

func (p panickingPolicy) Words(sim.Clock) sim.Words {
	p.enterHook("Words")
	return sim.Words{}
}

func (p panickingPolicy) Order() batch.Order {
	p.enterHook("Order")
	return func(*batch.Job) float64 {
		p.enterHook("sort key")
		return 0
	}
}

func (p panickingPolicy) ComputeMinSize(job *batch.Job) int {
	p.enterHook("ComputeMinSize")
	return job.Nodes()
}

func (p panickingPolicy) Metrics() sim.Metrics {
	p.enterHook("Metrics")
	return nil
}

func (p panickingPolicy) LocateWakeup() string {
	p.enterHook("LocateWakeup")
	return ""
}

func (p panickingPolicy) ValidateFeature(batch.Feature) error {
	p.enterHook("ValidateFeature")
	return nil
}

// newContendedMachine returns a 3-node machine on which job A runs, while job B waits for nodes.
func newContendedMachine() *batch.Machine {
	jobs := []sim.Job{{ID: "A", Nodes: 2, Runtime: sim.Minute}, {ID: "B", Nodes: 2, Runtime: sim.Minute}}
	return batch.New(batch.Config{Nodes: 3}, sim.Setup{Workload: &sim.JobList{Jobs: jobs}})
}

// startContendedMachine returns newContendedMachine after its first step under a panickingPolicy.
func startContendedMachine(t *testing.T, failingHook string) *batch.Machine {
	t.Helper()
	machine := newContendedMachine()
	testkit.RequireNoError(t, machine.SetPolicy("custom", panickingPolicy{failingHook}))
	testkit.RequireNoError(t, machine.Step())
	return machine
}

func assertPolicyPanic(t *testing.T, err error, policyName, hook string) {
	t.Helper()
	policyErr, isPolicyError := errors.AsType[*sim.PolicyError](err)
	panicErr, isPanicError := errors.AsType[*sim.PanicError](err)
	if !isPolicyError || !isPanicError || policyErr.Policy != policyName || panicErr.Message != "injected in "+hook ||
		!strings.HasPrefix(panicErr.Location, "policy_panic_test.go:") {
		t.Errorf("error = %v, expected a PolicyError of %s for the panic in %s", err, policyName, hook)
	}
}

func TestPanicDuringRunBecomesPolicyError(t *testing.T) {
	for _, hook := range []string{"Pass", "Order", "sort key", "Metrics", "LocateWakeup"} {
		machine := newContendedMachine()
		assertPolicyPanic(t, runMachine(machine, panickingPolicy{hook}), "custom", hook)
		// Neither method can return an error, so neither may panic.
		machine.Metrics()
		machine.DescribeStall()
	}
}

func TestPanicDuringCommandBecomesPolicyError(t *testing.T) {
	lastNode := sim.NewNodeRange(2, 3)
	for _, hook := range []string{"ValidateFeature", "ComputeMinSize"} {
		assertPolicyPanic(t, startContendedMachine(t, hook).FailNodes(lastNode), "custom", hook)
	}
	for _, hook := range []string{"ValidateFeature", "Order", "Pass"} {
		machine := startContendedMachine(t, "")
		testkit.RequireNoError(t, machine.FailNodes(lastNode))
		assertPolicyPanic(t, machine.SetPolicy("replacement", panickingPolicy{hook}), "replacement", hook)
	}
}

func TestPanicInCloneFailsOnlyClone(t *testing.T) {
	machine := startContendedMachine(t, "Clone")
	assertPolicyPanic(t, machine.Clone().Step(), "custom", "Clone")
	testkit.RequireNoError(t, machine.Step())
}

func TestPanicInTracedPassIsReportedAfterTrace(t *testing.T) {
	machine, sink := newContendedMachine(), &traceSink{}
	machine.SetSink(sink)
	assertPolicyPanic(t, runMachine(machine, panickingPolicy{"Pass"}), "custom", "Pass")
	if len(sink.passes) != 1 {
		t.Errorf("%d passes were traced, expected 1", len(sink.passes))
	}
}

func TestPanicDuringSnapshotBecomesPendingReason(t *testing.T) {
	for hook, jobID := range map[string]string{
		"dry run": "unscheduled", "Clone": "unscheduled", "ComputeMinSize": "B", "Words": "B",
	} {
		machine := startContendedMachine(t, hook)
		testkit.RequireNoError(t, machine.Submit(sim.Job{ID: "unscheduled", Nodes: 1, Runtime: sim.Minute}))
		reasonWords := formatReason(explain.BuildSnapshot(machine, jobID).Selected.Reason)
		if reasonWords.Code != reason.CodeError || !strings.Contains(reasonWords.Text, "injected in "+hook) {
			t.Errorf("reason of %s = %+v, expected the panic in %s", jobID, reasonWords, hook)
		}
	}
}
