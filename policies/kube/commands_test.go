package kube_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/scenarios"
	"schedlab/sim"
)

// generateMixedScenario returns a scenario with every request type, and commands that modify the machine between
// passes.
func generateMixedScenario(seed uint64) string {
	rng := sim.NewRandStream(seed, "mixed")
	sampleOption := func(options ...string) string { return options[rng.IntN(len(options))] }
	var scenarioBuilder strings.Builder
	scenarioBuilder.WriteString(`machine.type = [{ name = "C", nodes = 2, cpus = 8, memory = "8G" },
  { name = "G", nodes = 3, cpus = 16, memory = "16G", gpus = 2 }]` + "\n")
	const jobCount = 40
	for entryIndex := range jobCount {
		request := sampleOption("nodes = 1", "nodes = 2", `nodes = "1C1G"`, "cpus = 2", "cpus = 6\nmemory = 6000",
			"gpus = 0.4",
			"gpus = 2", "tasks = 3\ngpus = 1", "nodes = 2\ncpus = 4",
			"nodes = 2\ntasks = 5\ncpus = 3", "tasks = 3\ngpus = 0.3")
		fmt.Fprintf(&scenarioBuilder, "[[job]]\nsubmit = %d\nruntime = %d\npriority = %s\nuser = %q\n%s\n",
			2*entryIndex, 1+rng.IntN(20), sampleOption("1", "1", "2", "3"), sampleOption("a", "b", "c"), request)
	}
	for entryIndex := range 8 {
		eventTime := rng.IntN(2 * jobCount)
		jobID, nodeIndex := max(eventTime/2-rng.IntN(4), 1), rng.IntN(5)
		addEvent := func(eventTime int, formatString string, args ...any) {
			fmt.Fprintf(&scenarioBuilder, "[[event]]\nat = %d\ndo = %q\n", eventTime,
				fmt.Sprintf(formatString, args...))
		}
		switch rng.IntN(5) {
		case 0:
			addEvent(eventTime, "cancel %d", jobID)
		case 1:
			addEvent(eventTime, "preempt %d %s", jobID, sampleOption("requeue", "checkpoint", "suspend", "cancel"))
		case 2:
			addEvent(eventTime, "hold %d", jobID)
			addEvent(eventTime+9, "release %d", jobID)
		case 3:
			addEvent(eventTime, "fail %d", nodeIndex)
			addEvent(eventTime+7, "repair %d", nodeIndex)
		default:
			addEvent(eventTime, "lock id=L%d nodes=1 from=%d until=%d", entryIndex, eventTime+5, eventTime+15)
		}
	}
	return scenarioBuilder.String()
}

// listEvents simulates scenario and returns its formatted events. If isCloned is true, it builds a snapshot and
// continues with a clone after every step.
func listEvents(t *testing.T, scenario *scenarios.Scenario, isCloned bool) (eventLines []string) {
	sink := sim.EventFunc(func(event sim.Event) {
		if event.Job != nil {
			eventLines = append(eventLines,
				fmt.Sprint(event.At, " ", event.Job.ID, " ", event.Verb(), " ", event.Lanes))
		}
	})
	run, err := scenario.StartRun(sink)
	testkit.RequireNoError(t, err)
	for run.NextEventTime() != sim.Never {
		testkit.RequireNoError(t, run.Step())
		if !isCloned {
			continue
		}
		for _, row := range run.BuildSnapshot("20").Waiting {
			if reasonWords := scenario.Model.Clock.FormatReason(row.Reason); reasonWords.Code == "error" ||
				reasonWords.Text == "" {
				t.Fatalf("at %v, job %s has the reason %+v", run.Now(), row.Job.ID, reasonWords)
			}
		}
		run = run.Clone()
		run.Machine.SetSink(sink)
	}
	if jobCounts := run.Result().Jobs; jobCounts.Unfinished > 0 {
		t.Fatalf("jobs are unfinished: %v", jobCounts)
	}
	return eventLines
}

// A clone rebuilds its caches from the machine, so this test compares the incremental state with a full rebuild.
func TestCachesMatchMachineAfterCommands(t *testing.T) {
	policyTexts := []string{"kube", "kube:score=fgd,preempt=checkpoint", "srsf", "tiresias:thresholds=4/20", "drf"}
	for _, policy := range policyTexts {
		for seed := range uint64(20) {
			t.Run(fmt.Sprint(policy, "/", seed), func(t *testing.T) {
				scenario := testkit.ParseScenario(t, generateMixedScenario(seed), "policy="+policy)
				actual, expected := listEvents(t, scenario, false), listEvents(t, scenario, true)
				if !slices.Equal(actual, expected) {
					t.Errorf("events:\n%q\nwith a clone after each step:\n%q", actual, expected)
				}
			})
		}
	}
}
