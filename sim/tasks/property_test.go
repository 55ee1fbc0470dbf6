package tasks_test

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"schedlab/internal/testkit"
	"schedlab/scenarios"
	"schedlab/sim"
	"schedlab/sim/tasks"
)

func sampleChoice[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

func sampleInt(t *rapid.T, label string, minValue, maxValue int) int {
	return rapid.IntRange(minValue, maxValue).Draw(t, label)
}

// generatePolicy returns a random policy specification that is valid for workerCount workers.
func generatePolicy(t *rapid.T, workerCount int) string {
	if rapid.Bool().Draw(t, "isWarehousePolicy") {
		policies := []string{
			"monolithic", "mesos", "omega", "omega:conflict=sequence", "fair", "fair:skips=3", "quincy:preempt=false",
			"quincy",
		}
		if workerCount > 1 {
			policies = append(policies, "hadoop:min_age=1", "late:min_age=1", "mantri", "dolly:budget=1", "hopper")
		}
		return sampleChoice(t, "policy", policies...)
	}
	anyDisciplinePrefixes := []string{
		"random:", "round-robin:", "jsq:", "jsq:d=2,", "least-work:", "jiq:", "batch-sampling:",
	}
	fifoOnlyPrefixes := []string{
		"central:", "central:order=sjf,", "central:order=critical-path,", "sparrow:", "sparrow:d=1,",
	}
	hybridPrefixes := []string{"hawk:cutoff=3,", "eagle:cutoff=3,", "eagle:"}
	policyPrefix := sampleChoice(t, "policy", slices.Concat(anyDisciplinePrefixes, fifoOnlyPrefixes, hybridPrefixes)...)
	discipline := "fifo"
	if slices.Contains(anyDisciplinePrefixes, policyPrefix) {
		discipline = sampleChoice(t, "serve", "fifo", "rr,quantum=1.5", "ps", "las", "sjf", "srpt")
	}
	options := []string{"", ""}
	if workerCount > 2 {
		options = append(options, ",copies=2", ",copies=2,identical=true", ",hedge=1.5")
	}
	if discipline == "fifo" || discipline == "sjf" {
		options = append(options, ",speculate=late")
	}
	if workerCount > 2 && slices.Contains(hybridPrefixes, policyPrefix) {
		policyPrefix += "reserve=0.3,"
	}
	return policyPrefix + "serve=" + discipline + sampleChoice(t, "option", options...)
}

// generateJob returns a random [[job]] entry with an acyclic dependency graph.
func generateJob(t *rapid.T) string {
	taskCount := sampleInt(t, "tasks", 1, 7)
	var runtimes, predecessorLists []string
	for task := range taskCount {
		runtimes = append(runtimes, fmt.Sprint(sampleInt(t, "runtime", 1, 6)))
		predecessors := "[]"
		if task > 0 && rapid.Bool().Draw(t, "hasPredecessors") {
			predecessors = fmt.Sprintf("[%d, %d]",
				sampleInt(t, "predecessor", 0, task-1), sampleInt(t, "predecessor", 0, task-1))
		}
		predecessorLists = append(predecessorLists, predecessors)
	}
	return fmt.Sprintf("[[job]]\nsubmit = %d\nruntime = %s\nneeds = [%s]\nenough = %d\n%s\n",
		sampleInt(t, "submit", 0, 12),
		sampleChoice(t, "runtimes", "["+strings.Join(runtimes, ",")+"]", `"uniform(1,6)"`),
		strings.Join(predecessorLists, ","),
		sampleChoice(t, "enough", taskCount, taskCount, (taskCount+1)/2),
		sampleChoice(t, "keys", "", "replicas = 1", "scheduler = 'slow'\ndecision_time = 2"))
}

// A generatedScenario is a random scenario with its source text.
type generatedScenario struct {
	*scenarios.Scenario
	sourceText string
}

// generateScenario returns a random scenario. If hasCommands is true, its events may change the policy or cancel a job.
func generateScenario(t *rapid.T, hasCommands bool) generatedScenario {
	workerCount := sampleInt(t, "workers", 1, 5)
	scenarioText := fmt.Sprintf("policy = %q\nseed = %d\n", generatePolicy(t, workerCount), sampleInt(t, "seed", 1, 99))
	scenarioText += fmt.Sprintf("machine = { model = 'tasks', nodes = %d, slots = %d, delay = %v, speeds = %s%s }\n",
		workerCount,
		sampleInt(t, "slots", 1, 3),
		sampleChoice(t, "delay", 0, 0.25, 1),
		sampleChoice(t, "speeds", "[1]", "[1, 0.5, 2]"),
		sampleChoice(t, "topology", "", ", remote_slowdown = 2"))
	scenarioText += strings.Join(rapid.SliceOfN(rapid.Custom(generateJob), 1, 8).Draw(t, "jobs"), "")
	for hasCommands && sampleInt(t, "command", 0, 3) > 0 {
		command := "cancel 1"
		if sampleInt(t, "commandKind", 0, 2) < 2 {
			command = "policy " + generatePolicy(t, workerCount)
		}
		scenarioText += fmt.Sprintf("[[event]]\nat = %v\ndo = %q\n", float64(sampleInt(t, "at", 0, 80))/4, command)
	}
	t.Log(scenarioText)
	return generatedScenario{testkit.ParseScenario(t, scenarioText), scenarioText}
}

// usesDiscipline reports whether any policy of the scenario has one of the named queue disciplines.
func (s generatedScenario) usesDiscipline(disciplineNames ...string) bool {
	return slices.ContainsFunc(disciplineNames,
		func(disciplineName string) bool { return strings.Contains(s.sourceText, "serve="+disciplineName) })
}

// A historySink records the outcomes and the spans of a run.
type historySink struct {
	sim.Outcomes
	spans []sim.Span
}

func (h *historySink) RecordSpan(span sim.Span) { h.spans = append(h.spans, span) }

// runToCompletion simulates scenario, and checks that the machine is empty at the end.
func runToCompletion(t *rapid.T, scenario generatedScenario) (*scenarios.Run, *historySink) {
	history := &historySink{}
	run, err := scenario.Simulate(t.Context(), sim.Never, history)
	testkit.RequireNoError(t, err)
	occupancy, openSpans := run.Machine.Occupancy(), slices.Collect(run.Machine.ListOpenSpans())
	if run.Result().Jobs.Unfinished > 0 || occupancy != (sim.Occupancy{}) || len(openSpans) > 0 {
		t.Fatalf("the run ends with jobs %v, occupancy %+v and open spans %v", run.Result().Jobs, occupancy, openSpans)
	}
	return run, history
}

// A taskHistory contains the productive spans of all copies of one task.
type taskHistory struct {
	startTime, endTime sim.Time
	spans              []sim.Span
}

func (h *historySink) groupSpansByTask(job *sim.Job) map[int]taskHistory {
	historyByTask := map[int]taskHistory{}
	for _, span := range h.spans {
		if span.Job != job || !span.Activity.IsProductive() {
			continue
		}
		task := int(span.Task) - 1
		history := historyByTask[task]
		if len(history.spans) == 0 || span.From < history.startTime {
			history.startTime = span.From
		}
		history.endTime = max(history.endTime, span.To)
		history.spans = append(history.spans, span)
		historyByTask[task] = history
	}
	return historyByTask
}

// countCompletions returns the number of spans that reach the task's end time without interruption.
func (h taskHistory) countCompletions() (completionCount int) {
	for _, span := range h.spans {
		if span.To == h.endTime && !span.Interrupted {
			completionCount++
		}
	}
	return completionCount
}

func TestEachTaskCompletesOnceAfterItsPredecessors(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scenario := generateScenario(t, false)
		_, sink := runToCompletion(t, scenario)
		// The spans of a copy that is preempted and then cancelled are indistinguishable from a completion.
		isCountExact := !scenario.usesDiscipline("rr", "srpt")
		for _, outcome := range sink.Outcomes {
			detail, historyByTask := tasks.GetDetail(outcome.Job), sink.groupSpansByTask(outcome.Job)
			completionCount := 0
			for task, history := range historyByTask {
				completionCount += history.countCompletions()
				isOutsideJob := history.startTime < outcome.Start || history.endTime > outcome.End
				if isCountExact && history.countCompletions() > 1 || isOutsideJob {
					t.Fatalf("task %d of job %s has spans %+v, and the job runs from %v to %v",
						task, outcome.Job.ID, history.spans, outcome.Start, outcome.End)
				}
				for _, predecessor := range detail.Graph.Predecessors(task) {
					predecessorHistory := historyByTask[predecessor]
					if predecessorHistory.countCompletions() == 0 || predecessorHistory.endTime > history.startTime {
						t.Fatalf("task %d of job %s starts at %v, before task %d has finished",
							task, outcome.Job.ID, history.startTime, predecessor)
					}
				}
			}
			if completionCount < detail.RequiredCount || isCountExact && completionCount > detail.RequiredCount {
				t.Fatalf("job %s completes %d tasks; expected %d",
					outcome.Job.ID, completionCount, detail.RequiredCount)
			}
		}
	})
}

func TestSpansInOneSlotDoNotOverlap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scenario := generateScenario(t, true)
		run, sink := runToCompletion(t, scenario)
		slotLanes := sim.NewNodeRange(0, run.Machine.Layout().Capacity())
		slices.SortFunc(sink.spans, func(a, b sim.Span) int { return cmp.Compare(a.From, b.From) })
		freeTimeByLane := map[int]sim.Time{}
		for _, span := range sink.spans {
			for laneIndex := range span.Lanes.Intersect(slotLanes).All() {
				if span.From < freeTimeByLane[laneIndex] && !scenario.usesDiscipline("ps", "las") {
					t.Fatalf("a span starts in slot %d at %v, which is busy until %v",
						laneIndex, span.From, freeTimeByLane[laneIndex])
				}
				freeTimeByLane[laneIndex] = span.To
			}
		}
	})
}

func TestUtilizationEqualsProductiveSpanTime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scenario := generateScenario(t, false)
		run, sink := runToCompletion(t, scenario)
		spanSeconds := 0.0
		for _, span := range sink.spans {
			if span.Activity.IsProductive() {
				spanSeconds += (span.To - span.From).Seconds()
			}
		}
		utilization, _ := run.Result().Metrics.Find("utilization")
		makespan, _ := run.Result().Metrics.Find("makespan")
		metricSeconds := utilization.Value * makespan.Value * float64(run.Machine.Layout().Capacity())
		isMismatch := !scenario.usesDiscipline("ps", "las") && math.Abs(metricSeconds-spanSeconds) > 1e-6
		if utilization.Value > 1+1e-6 || isMismatch {
			t.Fatalf("utilization=%v implies %vs, and the spans total %vs",
				utilization.Value, metricSeconds, spanSeconds)
		}
	})
}

func TestMakespanIsWithinTheoreticalBounds(t *testing.T) {
	const tolerance = 1e-5
	rapid.Check(t, func(t *rapid.T) {
		run, _ := runToCompletion(t, generateScenario(t, true))
		for _, prediction := range run.Result().Theory {
			if prediction.Value == nil {
				continue
			}
			measuredExcess := *prediction.Measured - *prediction.Value
			if prediction.Bound == "lower" && measuredExcess < -tolerance || prediction.Bound == "upper" &&
				measuredExcess > tolerance {
				t.Fatalf("makespan=%v violates the %s bound, %v",
					*prediction.Measured, prediction.Name, *prediction.Value)
			}
		}
	})
}

// TestCloneAndSnapshotHaveNoSideEffects continues from a clone at every step, and reads every active job's reason.
func TestCloneAndSnapshotHaveNoSideEffects(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scenario := generateScenario(t, true)
		referenceRun, _ := runToCompletion(t, scenario)
		run, err := scenario.StartRun(nil)
		testkit.RequireNoError(t, err)
		for run.NextEventTime() != sim.Never {
			runCopy := run.Clone()
			testkit.RequireNoError(t, run.Step()) // This step must not affect runCopy.
			testkit.RequireNoError(t, runCopy.Step())
			run = runCopy
			snapshot, reasonByJobID := run.BuildSnapshot(""), map[string]string{}
			for _, row := range slices.Concat(snapshot.Waiting, snapshot.Running) {
				jobReason := run.BuildSnapshot(row.Job.ID).Selected.Reason
				reasonByJobID[row.Job.ID] = sim.Clock{}.FormatReason(jobReason).Text
				if len(sim.GetReasonFields(jobReason)) == 0 {
					t.Fatalf("the reason %+v has no fields", jobReason)
				}
			}
			activeCount := run.Machine.Totals().CountActive()
			if len(reasonByJobID) != activeCount || slices.Contains(slices.Collect(maps.Values(reasonByJobID)), "") {
				t.Fatalf("at %v, %d jobs are active, with the reasons %q", run.Now(), activeCount, reasonByJobID)
			}
		}
		if actual, expected := run.Result(), referenceRun.Result(); !reflect.DeepEqual(actual, expected) {
			t.Fatalf("the metrics are %v; expected %v", actual.Metrics, expected.Metrics)
		}
	})
}
