package simtest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/policies"
	"schedlab/policies/cosched"
	"schedlab/scenarios"
	"schedlab/scenarios/machines"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/simtest"
	"schedlab/sim/tasks"
	"schedlab/sim/timeshare"
)

// A modelFixture contains the parts of a Subject that depend on the machine model.
type modelFixture struct {
	// scenarioText declares a limit or an estimate for every job, because each defaults to the actual runtime.
	scenarioText string
	// policyVariants are tested in addition to the default parameters of every built-in policy.
	policyVariants              []string
	isRuntimeHiddenWhileRunning bool
	perturbRuntime              func(job *sim.Job, factor float64)
	newPanickingPolicy          func(panicValue string) sim.Policy
}

var fixtureByModel = map[string]modelFixture{
	"cpu":     cpuFixture,
	"network": networkFixture,
	"batch": {
		scenarioText: `
machine = { nodes = 16 }
class.rigid = { nodes = "choice(1,2,4,8)" }
class.elastic = { min_nodes = 2, max_nodes = 8, serial = 0.05, rebalance = "5s" }
[[generate]]
count = 40
load = 1.5
class = "choice(rigid,rigid,rigid,elastic)"
runtime = "exp(2m)"
overestimate = "uniform(0.9,4)"
priority = "uniform(1,3)"
user = "uniform(1,4)"`,
		policyVariants: []string{
			"easy:depth=3,order=sjf", "slurm:PriorityWeightAge=100,PriorityWeightFairshare=1000",
			"elastic:gap=10s", "elastic-gain:error=2",
			"../../examples/policies/easy.star", "../../examples/policies/elastic.star",
			"../../examples/policies/predict.star", "../../examples/policies/priority.star",
			"../../examples/policies/preempt.star", "../../examples/policies/bin_packing.star",
		},
		isRuntimeHiddenWhileRunning: true,
		perturbRuntime:              perturbRigidRuntime,
		newPanickingPolicy:          func(panicValue string) sim.Policy { return panickingBatchPolicy{panicValue} },
	},
	"tasks": {
		scenarioText: `
machine = { model = "tasks", nodes = 10, delay = "1ms", long = "2s" }
generate = [
  { count = 40, load = 2, tasks = "uniform(1,5)", runtime = "exp(1s)", estimate = "1s" },
  { count = 4, load = 0.4, tasks = 4, runtime = "exp(4s)", estimate = "4s" },
]`,
		policyVariants: []string{
			"jsq:d=2", "random:copies=2", "random:serve=rr", "random:serve=ps", "random:serve=las",
			"random:serve=sjf", "random:serve=srpt", "central:order=sjf", "central:order=lpt",
			"central:order=critical-path", "central:speculate=late", "../../examples/policies/two_choices.star",
		},
		perturbRuntime:     perturbTaskRuntimes,
		newPanickingPolicy: func(panicValue string) sim.Policy { return panickingTasksPolicy{panicValue: panicValue} },
	},
	"timeshare": {
		scenarioText: `
machine = { model = "timeshare", nodes = 4, mpl = 2, quantum = "2ms" }
job = [{ id = "background", nodes = 1, background = true, grain = "1ms", io = "3ms" }]
[[generate]]
count = 12
every = "exp(2ms)"
nodes = "choice(1,2,4)"
pattern = "choice(ring,tree,butterfly,all)"
grain = "1ms"
work = "uniform(1ms,4ms)"`,
		policyVariants: []string{
			"cosched:wait=block,arrival=interrupt", "cosched:wait=yield,arrival=periodic,period=300us",
			"gang:placement=random", "sb:placement=pack",
		},
		newPanickingPolicy: func(panicValue string) sim.Policy {
			return &panickingTimesharePolicy{panicValue: panicValue}
		},
	},
}

// perturbRigidRuntime scales the runtime of job by factor unless job is elastic. Batch policies may read the speedup
// curve of an elastic job, which determines its runtime at every size.
func perturbRigidRuntime(job *sim.Job, factor float64) {
	if detail, ok := job.Detail.(*batch.Detail); !ok || detail.Curve == nil {
		job.Runtime = sim.Time(float64(job.Runtime) * factor)
	}
}

// perturbTaskRuntimes scales the mean of the exponential distribution from which the tasks of job are sampled.
func perturbTaskRuntimes(job *sim.Job, factor float64) {
	detail := *job.Detail.(*tasks.Detail)
	detail.Distribution.Args = []float64{detail.Distribution.Args[0] * factor}
	job.Detail = &detail
}

type panickingBatchPolicy struct{ panicValue string }

func (p panickingBatchPolicy) Clone() sim.Policy      { return p }
func (p panickingBatchPolicy) Pass(*batch.Pass) error { panic(p.panicValue) }

type panickingTasksPolicy struct {
	tasks.NoopPolicy
	panicValue string
}

func (p panickingTasksPolicy) Clone() sim.Policy { return p }
func (panickingTasksPolicy) Rules() tasks.Rules  { return tasks.Rules{} }

func (p panickingTasksPolicy) OnTasksReady(tasks.PolicyContext, tasks.JobHandle, []int32) {
	panic(p.panicValue)
}

type panickingTimesharePolicy struct {
	cosched.Scheme
	panicValue string
}

func (p *panickingTimesharePolicy) Clone() sim.Policy    { return p }
func (p *panickingTimesharePolicy) Pass(*timeshare.Pass) { panic(p.panicValue) }

// buildSubject returns the Subject for the machine, policy and jobs of scenario.
func buildSubject(t *testing.T, scenario *scenarios.Scenario) simtest.Subject {
	t.Helper()
	fixture := fixtureByModel[scenario.Model.Name]
	subject := simtest.Subject{
		NewMachine:    scenario.Model.NewMachine,
		BuildSnapshot: scenario.Model.BuildSnapshot,
		PolicyName:    scenario.Policy.String(),
		NewPolicy: func() sim.Policy {
			policy, err := scenario.Policy.NewInstance()
			if err != nil {
				panic(err)
			}
			return policy
		},
		IsOracle:                    scenario.Policy.Spec.IsOracle,
		Seed:                        scenario.Seed,
		PerturbRuntime:              fixture.perturbRuntime,
		IsRuntimeHiddenWhileRunning: fixture.isRuntimeHiddenWhileRunning,
		NewPanickingPolicy:          fixture.newPanickingPolicy,
	}
	for workload := scenario.NewWorkload(); workload.PeekSubmitTime() != sim.Never; {
		var job sim.Job
		testkit.RequireNoError(t, workload.ReadJob(&job))
		subject.Jobs = append(subject.Jobs, job)
	}
	return subject
}

// addCommands adds commands to subject that cancel a job on its arrival, and later switch to a new policy instance.
func addCommands(subject *simtest.Subject) {
	cancelledJob, laterJob := subject.Jobs[len(subject.Jobs)/3], subject.Jobs[2*len(subject.Jobs)/3]
	subject.Commands = []simtest.Command{
		{Time: cancelledJob.Submit, Apply: func(machine sim.Machine) error { return machine.Cancel(cancelledJob.ID) }},
		{Time: laterJob.Submit, Apply: func(machine sim.Machine) error {
			return machine.SetPolicy(subject.PolicyName, subject.NewPolicy())
		}},
	}
}

// openRecordedScenario returns a scenario of policy on a trace whose recorded schedule runs one job at a time.
func openRecordedScenario(t *testing.T, policy string) *scenarios.Scenario {
	var traceText strings.Builder
	traceText.WriteString("; MaxProcs: 4\n")
	for i := range 20 {
		submitTime, waitTime, runtime, nodeCount := 10*i, 20*i, 10+i, 1+i%4
		fmt.Fprintf(&traceText, "%d %d %d %d %d -1 -1 %[5]d 60 -1 1 1 1 1 1 1 -1 -1\n",
			i+1, submitTime, waitTime, runtime, nodeCount)
	}
	tracePath := filepath.Join(t.TempDir(), "recorded.swf")
	testkit.RequireNoError(t, os.WriteFile(tracePath, []byte(traceText.String()), 0o644))
	return testkit.OpenScenario(t, tracePath, "policy="+policy)
}

func TestBuiltinPoliciesConform(t *testing.T) {
	for _, modelName := range machines.ListNames() {
		fixture, hasFixture := fixtureByModel[modelName]
		if !hasFixture {
			t.Errorf("fixtureByModel has no entry for the model %s", modelName)
			continue
		}
		policyTexts, readsRecordedSchedule := slices.Clone(fixture.policyVariants), map[string]bool{}
		for _, policySpec := range policies.Builtin().FilterByModel(modelName) {
			policyTexts = append(policyTexts, policySpec.Name)
			readsRecordedSchedule[policySpec.Name] = policySpec.ReadsRecordedSchedule
		}
		for _, policy := range policyTexts {
			t.Run(modelName+"/"+filepath.Base(policy), func(t *testing.T) {
				t.Parallel()
				var subject simtest.Subject
				if readsRecordedSchedule[policy] {
					subject = buildSubject(t, openRecordedScenario(t, policy))
				} else {
					subject = buildSubject(t, testkit.ParseScenario(t, fixture.scenarioText, "policy="+policy))
				}
				addCommands(&subject)
				simtest.RunSuite(t, subject)
			})
		}
	}
}
