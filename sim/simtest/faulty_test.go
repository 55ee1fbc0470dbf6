package simtest_test

import (
	"iter"
	"slices"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/policies/cosched"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/simtest"
	"schedlab/sim/timeshare"
	"schedlab/sim/view"
)

// buildFaultySubject returns the Subject of the fixture modelName, with newPolicy as its policy unless that is nil.
func buildFaultySubject(t *testing.T, modelName string, newPolicy func() sim.Policy) simtest.Subject {
	t.Helper()
	subject := buildSubject(t, testkit.ParseScenario(t, fixtureByModel[modelName].scenarioText))
	if newPolicy != nil {
		subject.PolicyName = "faulty"
		subject.NewPolicy = newPolicy
	}
	return subject
}

func assertViolation(t *testing.T, err error, expectedText string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), expectedText) {
		t.Errorf("error is %v, expected one that contains %q", err, expectedText)
	}
}

// A statelessPolicy is a batch policy that starts every fitting job that isEligible accepts, in queue order.
type statelessPolicy struct {
	isEligible func(pass *batch.Pass, job *batch.Job) bool
}

func (p statelessPolicy) Clone() sim.Policy { return p }

func (p statelessPolicy) Pass(pass *batch.Pass) error {
	for _, job := range slices.Collect(pass.Queue()) {
		if p.isEligible(pass, job) && pass.Fits(job) {
			pass.Start(job)
		}
	}
	return nil
}

// An alternatingPolicy reverses the queue order in every other pass. If sharesCounter is set, its Clone is faulty.
type alternatingPolicy struct {
	passCount     *int
	sharesCounter bool
}

func (p alternatingPolicy) Clone() sim.Policy {
	if !p.sharesCounter {
		p.passCount = new(*p.passCount)
	}
	return p
}

func (p alternatingPolicy) Pass(pass *batch.Pass) error {
	*p.passCount++
	jobs := slices.Collect(pass.Queue())
	if *p.passCount%2 == 0 {
		slices.Reverse(jobs)
	}
	for _, job := range jobs {
		if pass.Fits(job) {
			pass.Start(job)
		}
	}
	return nil
}

func TestCorrectStatefulPolicyPasses(t *testing.T) {
	newPolicy := func() sim.Policy { return alternatingPolicy{passCount: new(0)} }
	simtest.RunSuite(t, buildFaultySubject(t, "batch", newPolicy))
}

func TestDetectsStateSharedBetweenClones(t *testing.T) {
	subject := buildFaultySubject(t, "batch", func() sim.Policy {
		return alternatingPolicy{passCount: new(0), sharesCounter: true}
	})
	assertViolation(t, simtest.CheckCloneIsolation(subject), "affected the other copy")
	assertViolation(t, simtest.CheckRewindEqualsReplay(subject), "differs from a replay")
}

// A resettingPolicy is an alternatingPolicy whose Clone resets passCount.
type resettingPolicy struct{ alternatingPolicy }

func (resettingPolicy) Clone() sim.Policy {
	return resettingPolicy{alternatingPolicy{passCount: new(0)}}
}

func TestDetectsStateLostByClone(t *testing.T) {
	subject := buildFaultySubject(t, "batch", resettingPolicy{}.Clone)
	assertViolation(t, simtest.CheckRewindEqualsReplay(subject), "differs from a replay")
}

// An impurePanePolicy consumes a value of its placement stream whenever it is displayed.
type impurePanePolicy struct{ cosched.Scheme }

func (p *impurePanePolicy) Clone() sim.Policy { return new(*p) }

func (p *impurePanePolicy) BuildPanes() []view.Pane {
	p.RandomStream.Uint64()
	return nil
}

func TestDetectsSnapshotSideEffect(t *testing.T) {
	subject := buildFaultySubject(t, "timeshare", func() sim.Policy {
		policy := &impurePanePolicy{}
		policy.Placement = cosched.Random
		policy.NodeHooks = timeshare.Hooks{Wait: cosched.NewBlockWait(100)}
		return policy
	})
	assertViolation(t, simtest.CheckSnapshotPurity(subject), "taking snapshots changed the run")
}

func TestDetectsJobThatNeverStarts(t *testing.T) {
	policy := statelessPolicy{func(_ *batch.Pass, job *batch.Job) bool { return job.Index() != 5 }}
	assertViolation(t, simtest.CheckJobAccounting(buildFaultySubject(t, "batch", policy.Clone)), "jobs [6] unfinished")
}

// A lossyMachine does not emit Ended events.
type lossyMachine struct{ sim.Machine }

func (m lossyMachine) SetSink(sink sim.Sink) {
	m.Machine.SetSink(sim.EventFunc(func(event sim.Event) {
		if event.Kind != sim.Ended {
			sink.RecordEvent(event)
		}
	}))
}

func TestDetectsMissingEndEvents(t *testing.T) {
	subject := buildFaultySubject(t, "batch", nil)
	newMachine, buildSnapshot := subject.NewMachine, subject.BuildSnapshot
	subject.NewMachine = func(setup sim.Setup) sim.Machine { return lossyMachine{newMachine(setup)} }
	subject.BuildSnapshot = func(machine sim.Machine, selectedID string) view.Snapshot {
		return buildSnapshot(machine.(lossyMachine).Machine, selectedID)
	}
	assertViolation(t, simtest.CheckJobAccounting(subject), "but the events imply")
}

func TestDetectsPolicyThatReadsRuntimesFromTheWorkload(t *testing.T) {
	runtimeByID := map[string]sim.Time{}
	isShortestWaitingJob := func(pass *batch.Pass, job *batch.Job) bool {
		for otherJob := range pass.Queue() {
			if runtimeByID[otherJob.ID()] < runtimeByID[job.ID()] {
				return false
			}
		}
		return true
	}
	subject := buildFaultySubject(t, "batch", statelessPolicy{isShortestWaitingJob}.Clone)
	newMachine := subject.NewMachine
	subject.NewMachine = func(setup sim.Setup) sim.Machine {
		for _, job := range setup.Workload.(*sim.JobList).Jobs {
			runtimeByID[job.ID] = job.Runtime
		}
		return newMachine(setup)
	}
	assertViolation(t, simtest.CheckRuntimeIndependence(subject), "policy faulty is not declared an oracle")
	subject.IsOracle = true
	testkit.RequireNoError(t, simtest.CheckRuntimeIndependence(subject))
}

func TestDetectsUndeclaredBuiltinOracles(t *testing.T) {
	for _, policy := range []string{"random:serve=sjf", "random:serve=srpt"} {
		t.Run(policy, func(t *testing.T) {
			scenario := testkit.ParseScenario(t, fixtureByModel["tasks"].scenarioText, "policy="+policy)
			subject := buildSubject(t, scenario)
			if !subject.IsOracle {
				t.Errorf("%s is not declared an oracle", policy)
			}
			subject.IsOracle = false
			assertViolation(t, simtest.CheckRuntimeIndependence(subject), "is not declared an oracle")
		})
	}
}

// Each of these pass types exposes actual runtimes through a different language construct.
type (
	methodLeakPass   struct{}
	fieldLeakPass    struct{ Ended []struct{ Job *sim.Job } }
	iteratorLeakPass struct{}
	workloadLeakPass struct{ Workload sim.Workload }
)

func (*methodLeakPass) Head() *sim.Job             { return nil }
func (iteratorLeakPass) Queue() iter.Seq[*sim.Job] { return nil }

// A genericPolicy is a policy for a machine whose pass type is P.
type genericPolicy[P any] struct{}

func (p genericPolicy[P]) Clone() sim.Policy { return p }
func (genericPolicy[P]) Pass(P)              {}

// A callbackLeakPolicy supplies a callback, to which its machine would pass a job.
type callbackLeakPolicy struct{ genericPolicy[int] }

func (callbackLeakPolicy) Hooks() (hooks struct{ OnTick func(*sim.Job) }) { return hooks }

func TestDetectsReachableRuntimeTypes(t *testing.T) {
	for expectedPath, policy := range map[string]sim.Policy{
		".Head()":         genericPolicy[*methodLeakPass]{},
		".Ended.Job":      genericPolicy[fieldLeakPass]{},
		".Queue()":        genericPolicy[iteratorLeakPass]{},
		".Workload":       genericPolicy[workloadLeakPass]{},
		"batch.Machine":   genericPolicy[*batch.Machine]{},
		".Hooks().OnTick": callbackLeakPolicy{},
	} {
		subject := simtest.Subject{NewPolicy: func() sim.Policy { return policy }}
		assertViolation(t, simtest.CheckReachableTypes(subject), expectedPath)
		subject.IsOracle = true
		testkit.RequireNoError(t, simtest.CheckReachableTypes(subject))
	}
}

// A stepWrapperMachine passes the error of each Step through transformError.
type stepWrapperMachine struct {
	sim.Machine
	transformError func(error) error
}

func (m stepWrapperMachine) Step() error {
	if err := m.Machine.Step(); err != nil {
		return m.transformError(err)
	}
	return nil
}

func TestDetectsMachineThatMishandlesPanics(t *testing.T) {
	for expectedText, transformError := range map[string]func(error) error{
		"the machine did not recover": func(err error) error { panic(err) },
		"expected a *sim.PolicyError for policy simtest-panic": func(err error) error {
			return &sim.PolicyError{Policy: "another", FormattedTime: "0:00", Err: err}
		},
	} {
		subject := buildFaultySubject(t, "timeshare", nil)
		newMachine := subject.NewMachine
		subject.NewMachine = func(setup sim.Setup) sim.Machine {
			return stepWrapperMachine{Machine: newMachine(setup), transformError: transformError}
		}
		assertViolation(t, simtest.CheckPanicRecovery(subject), expectedText)
	}
}

func TestPanicInPolicyUnderTestIsReportedAsError(t *testing.T) {
	subject := buildFaultySubject(t, "batch", panickingBatchPolicy{"index out of range"}.Clone)
	assertViolation(t, simtest.CheckJobAccounting(subject), "policy faulty, at ")
}
