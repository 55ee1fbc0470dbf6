package slurm_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/policies"
	"schedlab/policies/spec"
	"schedlab/sim"
)

// buildPolicy builds policyText in an environment in which every file contains confText.
func buildPolicy(policyText, confText string) (policy policies.ConfiguredPolicy, notices []string, err error) {
	policy, err = policies.Builtin().BuildPolicy(policyText, spec.Env{
		Model:               "batch",
		Nodes:               4,
		ReadFile:            func(string) (string, error) { return confText, nil },
		ReplaceEmbeddedFile: func(string, string) {},
		ReportNotice:        func(notice string) { notices = append(notices, notice) },
	})
	return policy, notices, err
}

func TestConfFileIsEquivalentToParameters(t *testing.T) {
	const confText = `# a comment, with bf_window=1
ClusterName=lab
SchedulerType=sched/backfill
schedulerparameters=bf_window=2880,bf_continue,bf_busy_nodes,\
   bf_resolution=300,bf_interval=60 # once a minute
PriorityType = priority/multifactor
PriorityDecayHalfLife=14-0
PriorityMaxAge=1:30
PriorityWeightAge=1000 PriorityWeightFairShare=5000
PriorityFlags=NO_FAIR_TREE
NodeName=n[1-4] CPUs=8
PartitionName=main Nodes=ALL PriorityTier=2
`
	filePolicy, notices, err := buildPolicy("slurm:conf=slurm.conf,bf_interval=10", confText)
	testkit.RequireNoError(t, err)
	paramPolicy, _, err := buildPolicy("slurm:bf_window=2d,bf_resolution=5m,bf_interval=10s,PriorityDecayHalfLife=14d,"+
		"PriorityMaxAge=90s,PriorityWeightAge=1000,PriorityWeightFairshare=5000", "")
	testkit.RequireNoError(t, err)
	actual, err := filePolicy.NewInstance()
	testkit.RequireNoError(t, err)
	expected, err := paramPolicy.NewInstance()
	testkit.RequireNoError(t, err)
	if !reflect.DeepEqual(actual, expected) {
		t.Errorf("actual %+v\nexpected %+v", actual, expected)
	}
	if len(notices) != 2 || !strings.HasSuffix(notices[1], "ignores: bf_busy_nodes, PriorityFlags") {
		t.Errorf("unexpected notices %q", notices)
	}
}

func TestInvalidSettingErrorsNameKeyAndValue(t *testing.T) {
	const confPolicy = "slurm:conf=s.conf"
	for _, testCase := range []struct{ policy, confText, expected string }{
		{policy: "slurm:bf_window=soon",
			expected: `bf_window: "soon" is not a time of 0 to 1000 years (write minutes,`},
		{
			policy: confPolicy, confText: "PriorityWeightAge=-5",
			expected: `s.conf:1: PriorityWeightAge: "-5" is not an integer`,
		},
		{
			policy: confPolicy, confText: "SchedulerType=sched/wiki",
			expected: `s.conf:1: SchedulerType: unknown value "wiki"`,
		},
		{policy: confPolicy, confText: "A=1\njust some text", expected: "s.conf:2: expected Key=Value"},
		{policy: "slurm:bf_interval=0", expected: `bf_interval: "0" is too short`},
		{policy: "slurm:bf_max_job_test=0", expected: `bf_max_job_test: "0" is not an integer from 1`},
	} {
		_, _, err := buildPolicy(testCase.policy, testCase.confText)
		if !strings.Contains(fmt.Sprint(err), testCase.expected) {
			t.Errorf("%s with %q: error %v, expected %s", testCase.policy, testCase.confText, err, testCase.expected)
		}
	}
}

func TestWindowWithoutUnitIsNormalized(t *testing.T) {
	policy, _, err := buildPolicy("slurm:bf_window=1440", "")
	testkit.RequireNoError(t, err)
	if expected := "slurm:bf_window=1d"; policy.String() != expected {
		t.Errorf("actual %s, expected %s", policy, expected)
	}
}

func TestSnapshotShowsCountdownWindowAndPriorityFactors(t *testing.T) {
	scenario := testkit.ParseScenario(t, `machine.nodes = 4
job = [
  { id = "A", user = "ann", nodes = 4, runtime = 600 },
  { id = "B", user = "ann", nodes = 2, runtime = 60, submit = 10 },
  { id = "C", user = "bo", nodes = 4, runtime = 60, submit = 20 },
]`, "policy=slurm:bf_window=5,PriorityWeightAge=100,PriorityMaxAge=100s,PriorityWeightJobSize=40,"+
		"PriorityWeightFairshare=1000,PriorityCalcPeriod=8s")
	run, err := scenario.Simulate(t.Context(), 48*sim.Second, nil)
	testkit.RequireNoError(t, err)
	snapshot := run.BuildSnapshot("B")
	jobDetails := snapshot.Selected
	actual := fmt.Sprintln(snapshot.Status, snapshot.Waiting[0].Job.ID, jobDetails.Properties, jobDetails.Widgets,
		jobDetails.Reason.Words(sim.Clock{}).Text)
	for _, expected := range []string{
		"backfill in 12s C",
		"{slurm priority 558}",
		"{age 38 38 of 100} {fair share 500 500 of 1,000} {size 20 20 of 40}",
		"its earliest start, 10:00, is beyond the window of 5m",
	} {
		if !strings.Contains(actual, expected) {
			t.Errorf("%q is not in %s", expected, actual)
		}
	}
}
