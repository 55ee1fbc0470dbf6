package tasks_test

import (
	"errors"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/sim"
	"schedlab/sim/tasks"
	"schedlab/sim/tasks/explain"
	"schedlab/sim/tasks/reason"
)

const testPolicyName = "faulty"

// A faultyPolicy triggers every hook on the machine of newTestMachine, and panics in the hook named panickingHook. It
// sends job 0 to worker 0 as a long job. Other jobs probe worker 0, are rejected there, and bind on worker 1.
type faultyPolicy struct {
	rules         tasks.Rules
	panickingHook string
	// readRuntime, if not nil, is called for each job's first ready task.
	readRuntime func(tasks.PolicyContext, tasks.TaskHandle) sim.Time
}

func (p *faultyPolicy) enterHook(hookName string) {
	if hookName == p.panickingHook {
		panic("injected in " + hookName)
	}
}

func (p *faultyPolicy) Clone() sim.Policy {
	p.enterHook("Clone")
	return new(*p)
}

func (p *faultyPolicy) Rules() tasks.Rules {
	p.enterHook("Rules")
	return p.rules
}

func (p *faultyPolicy) Traits() tasks.Traits {
	p.enterHook("Traits")
	return tasks.Traits{}
}

func (p *faultyPolicy) IsLongJob(ctx tasks.PolicyContext, job tasks.JobHandle) bool {
	p.enterHook("IsLongJob")
	return ctx.GetArrivalIndex(job) == 0
}

func (p *faultyPolicy) OnTasksReady(ctx tasks.PolicyContext, job tasks.JobHandle, readyTasks []int32) {
	p.enterHook("OnTasksReady")
	task := tasks.TaskHandle{Job: job, Index: readyTasks[0]}
	if p.readRuntime != nil {
		p.readRuntime(ctx, task)
	}
	if ctx.IsLongJob(job) {
		ctx.SendTask(task, 0, reason.Random)
	} else {
		ctx.ProbeWorkers(job, readyTasks, []int32{0})
	}
}

func (p *faultyPolicy) OnProbeReply(ctx tasks.PolicyContext, job tasks.JobHandle, _ []int32, _ []tasks.LoadSample) {
	p.enterHook("OnProbeReply")
	ctx.SendReservation(job, 0, 0)
}

func (p *faultyPolicy) OnReservationRejected(ctx tasks.PolicyContext, job tasks.JobHandle, rejectionCount int) {
	p.enterHook("OnReservationRejected")
	ctx.SendReservation(job, 1, rejectionCount)
}

func (p *faultyPolicy) OnSlotRequest(ctx tasks.PolicyContext, job tasks.JobHandle, worker int32) (int32, bool) {
	p.enterHook("OnSlotRequest")
	return ctx.FindTaskForWorker(job, worker)
}

func (p *faultyPolicy) OnWorkerIdle(tasks.PolicyContext, int32) { p.enterHook("OnWorkerIdle") }
func (p *faultyPolicy) RunPass(tasks.PolicyContext)             { p.enterHook("RunPass") }
func (p *faultyPolicy) OnTimeStepEnd(tasks.PolicyContext)       { p.enterHook("OnTimeStepEnd") }

func (p *faultyPolicy) ComputeRank(tasks.PolicyContext, tasks.TaskHandle) sim.Time {
	p.enterHook("ComputeRank")
	return 0
}

func newTestMachine() *tasks.Machine {
	jobs := []sim.Job{{ID: "A", Runtime: sim.Minute}, {ID: "B", Runtime: sim.Second}}
	config := tasks.Config{WorkerCount: 2, SlotsPerWorker: 1, MessageDelay: sim.Millisecond}
	return tasks.New(config, sim.Setup{Workload: &sim.JobList{Jobs: jobs}})
}

// runPolicy installs policy on machine and simulates to completion, on a new clone at each step. It builds a snapshot
// after each step, including a failed step.
func runPolicy(machine *tasks.Machine, policy tasks.Policy) error {
	err := machine.SetPolicy(testPolicyName, policy)
	for err == nil && machine.NextEventTime() != sim.Never {
		machine = machine.Clone().(*tasks.Machine)
		err = machine.Step()
		explain.BuildSnapshot(machine, "B")
	}
	return err
}

func assertPolicyError(t *testing.T, err error, expectedText string) {
	t.Helper()
	policyErr, ok := errors.AsType[*sim.PolicyError](err)
	if !ok || policyErr.Policy != testPolicyName || !strings.Contains(err.Error(), expectedText) {
		t.Errorf("err=%v; expected a PolicyError of %s that contains %q", err, testPolicyName, expectedText)
	}
}

func TestPanicInHookBecomesPolicyError(t *testing.T) {
	rules := tasks.Rules{MaxRejections: 1}
	testkit.RequireNoError(t, runPolicy(newTestMachine(), &faultyPolicy{rules: rules}))
	for _, hookName := range []string{
		"Clone", "Rules", "Traits", "IsLongJob", "OnTasksReady", "OnProbeReply", "OnReservationRejected",
		"OnSlotRequest", "OnWorkerIdle", "RunPass", "OnTimeStepEnd",
	} {
		err := runPolicy(newTestMachine(), &faultyPolicy{rules: rules, panickingHook: hookName})
		assertPolicyError(t, err, "injected in "+hookName)
	}
}

func TestPanicDuringPolicyChangeBecomesPolicyError(t *testing.T) {
	machine := newTestMachine()
	testkit.RequireNoError(t, machine.SetPolicy("initial", &faultyPolicy{}))
	testkit.RequireNoError(t, machine.Step())
	err := machine.SetPolicy(testPolicyName, &faultyPolicy{panickingHook: "IsLongJob"})
	assertPolicyError(t, err, "injected in IsLongJob")
	assertPolicyError(t, machine.Step(), "injected in IsLongJob")
}

func TestPanicInComputeRankIsReportedInSnapshotStatus(t *testing.T) {
	machine := newTestMachine()
	testkit.RequireNoError(t, machine.SetPolicy(testPolicyName, &faultyPolicy{panickingHook: "ComputeRank"}))
	testkit.RequireNoError(t, machine.Step())
	snapshot := explain.BuildSnapshot(machine, "")
	if len(snapshot.Waiting) != 2 || !strings.Contains(snapshot.Status, "injected in ComputeRank") {
		t.Errorf("the snapshot has %d waiting jobs and status %q; expected 2 and the panic message",
			len(snapshot.Waiting), snapshot.Status)
	}
}

func TestActualRuntimesRequireOracleDeclaration(t *testing.T) {
	for _, readRuntime := range []func(tasks.PolicyContext, tasks.TaskHandle) sim.Time{
		tasks.PolicyContext.GetOracleRuntime, tasks.PolicyContext.GetOracleCriticalPath,
	} {
		assertPolicyError(t, runPolicy(newTestMachine(), &faultyPolicy{readRuntime: readRuntime}), "Rules.IsOracle")
		oraclePolicy := &faultyPolicy{rules: tasks.Rules{IsOracle: true}, readRuntime: readRuntime}
		testkit.RequireNoError(t, runPolicy(newTestMachine(), oraclePolicy))
	}
	for _, rules := range []tasks.Rules{
		{Discipline: tasks.SJF}, {Discipline: tasks.SRPT}, {WorkMeasure: tasks.ActualWork}, {TracksStragglers: true},
	} {
		err := newTestMachine().SetPolicy(testPolicyName, &faultyPolicy{rules: rules})
		if _, ok := errors.AsType[*sim.CommandRejectedError](err); !ok {
			t.Errorf("SetPolicy with %+v: err=%v; expected a CommandRejectedError", rules, err)
		}
	}
}
