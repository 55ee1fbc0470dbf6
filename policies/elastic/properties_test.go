package elastic_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/sim"
	"schedlab/sim/batch"
)

// A randomScenario is the text of a scenario in which all policies have the same cooldown.
type randomScenario struct {
	sourceText string
	cooldown   sim.Time
}

type scenarioGenerator struct{ sim.Rand }

func (g *scenarioGenerator) sampleInt(minValue, maxValue int) int {
	return minValue + g.IntN(maxValue-minValue+1)
}

func (g *scenarioGenerator) sampleOption(options ...string) string {
	return options[g.IntN(len(options))]
}

func (g *scenarioGenerator) sampleJob(nodeCount int) string {
	minSize := g.sampleInt(1, nodeCount/2)
	maxSize := minSize + g.sampleInt(1, nodeCount)
	sizeKeys := g.sampleOption(
		fmt.Sprintf("nodes = %d\nruntime = %d", minSize, g.sampleInt(0, 100)),
		fmt.Sprintf("runtimes = { %d = %d, %d = %d }", minSize, g.sampleInt(20, 200), maxSize, g.sampleInt(1, 60)),
		fmt.Sprintf("min_nodes = %d\nmax_nodes = %d\nruntime = %d\nserial = %s",
			minSize, maxSize, g.sampleInt(0, 200), g.sampleOption("0", "0.1", "1")))
	return fmt.Sprintf("[[job]]\nsubmit = %d\npriority = %d\nrebalance = %d\n%s\n%s\n",
		g.sampleInt(0, 100), g.sampleInt(0, 3), g.sampleInt(0, 6),
		sizeKeys, g.sampleOption("", "", "overestimate = 1.5", "limit = 120"))
}

func (g *scenarioGenerator) sampleScenario() randomScenario {
	nodeCount := g.sampleInt(2, 16)
	jobCount := g.sampleInt(2, 14)
	cooldownSeconds := g.sampleInt(0, 3) * 5
	resizingPolicies := []string{
		fmt.Sprint("elastic:gap=", cooldownSeconds),
		fmt.Sprint("elastic-gain:gap=", cooldownSeconds),
		fmt.Sprint("elastic-gain:error=2,gap=", cooldownSeconds),
	}
	scenarioText := fmt.Sprintf("policy = %q\n[machine]\nnodes = %d\nstartup = { 1 = 0, 32 = %d }\n",
		g.sampleOption(resizingPolicies...), nodeCount, g.sampleInt(0, 8))
	scenarioText += fmt.Sprintf("[[job]]\nruntimes = { 1 = 400, %d = 100 }\nrebalance = 3\n", nodeCount)
	for range jobCount - 1 {
		scenarioText += g.sampleJob(nodeCount)
	}
	for i := range g.sampleInt(0, 4) {
		commandTime, delay := g.sampleInt(0, 150), g.sampleInt(1, 60)
		jobID, nodeID := strconv.Itoa(g.sampleInt(1, jobCount)), strconv.Itoa(g.sampleInt(0, nodeCount-1))
		command, undoCommand, _ := strings.Cut(g.sampleOption(
			"policy "+g.sampleOption(resizingPolicies...),
			"policy "+g.sampleOption("moldable", "rigid-min", "rigid-max", "easy", "conservative"),
			"cancel "+jobID,
			fmt.Sprint("resize 1 ", g.sampleInt(1, nodeCount)),
			"hold "+jobID+";release "+jobID,
			"fail "+nodeID+";repair "+nodeID,
			fmt.Sprintf("lock id=L%d from=%d until=%d nodes=%d",
				i, commandTime+delay, commandTime+2*delay, g.sampleInt(1, nodeCount)),
		), ";")
		scenarioText += fmt.Sprintf("[[event]]\nat = %d\ndo = %q\n", commandTime, command)
		if undoCommand != "" {
			scenarioText += fmt.Sprintf("[[event]]\nat = %d\ndo = %q\n", commandTime+delay, undoCommand)
		}
	}
	return randomScenario{scenarioText, sim.Time(cooldownSeconds) * sim.Second}
}

func runRandomScenarios(t *testing.T, scenarioCount uint64, checkScenario func(*testing.T, randomScenario)) {
	for seed := range scenarioCount {
		generator := scenarioGenerator{sim.NewRandStream(seed, "trial")}
		scenario := generator.sampleScenario()
		hasPassed := t.Run(fmt.Sprint(seed), func(t *testing.T) { checkScenario(t, scenario) })
		if !hasPassed {
			t.Fatalf("in the scenario:\n%s", scenario.sourceText)
		}
	}
}

// A recordingSink stores the spans and events of a run.
type recordingSink struct {
	spans  []sim.Span
	events []sim.Event
}

func (s *recordingSink) RecordSpan(span sim.Span) { s.spans = append(s.spans, span) }

func (s *recordingSink) RecordEvent(event sim.Event) { s.events = append(s.events, event) }

// assertWorkComplete checks that the spans of job since startTime sum to its work, within 1 µs per resize.
func (s *recordingSink) assertWorkComplete(t *testing.T, job *sim.Job, startTime sim.Time, curve *batch.SpeedupCurve) {
	completedFraction, tolerance := 0.0, 1e-9
	for _, span := range s.spans {
		if span.Job == nil || span.Job.Index != job.Index || span.From < startTime || !span.Activity.IsProductive() {
			continue
		}
		totalRuntime := float64(curve.ComputeRuntime(span.Lanes.Len()))
		completedFraction += float64(span.To-span.From) / totalRuntime
		tolerance += 1 / totalRuntime
	}
	if !(math.Abs(completedFraction-1) <= tolerance) {
		t.Fatalf("job %s completed %v of its work, expected 1", job.ID, completedFraction)
	}
}

// assertCooldownElapsed checks that resizeEvent occurs at least cooldown after previousEvent, if that is a start, or
// after the end of the pause of previousEvent, if that is a resize.
func (s *recordingSink) assertCooldownElapsed(t *testing.T, resizeEvent, previousEvent sim.Event, cooldown sim.Time) {
	cooldownStart := previousEvent.At
	for _, span := range s.spans {
		isOwnPause := span.Job != nil && span.Job.Index == resizeEvent.Job.Index && span.Activity == sim.Pause
		if previousEvent.Kind == sim.Resized && isOwnPause && span.From < resizeEvent.At {
			cooldownStart = max(cooldownStart, span.To)
		}
	}
	if resizeEvent.At < cooldownStart+cooldown {
		t.Fatalf("job %s is resized at %v, in the cooldown that began at %v", resizeEvent.Job.ID, resizeEvent.At,
			cooldownStart)
	}
}

func (s *recordingSink) assertNoSpansOverlap(t *testing.T) {
	for i, a := range s.spans {
		for _, b := range s.spans[:i] {
			overlapsInTime := max(a.From, b.From) < min(a.To, b.To)
			if (a.Job != nil || b.Job != nil) && overlapsInTime && len(a.Lanes.Intersect(b.Lanes)) > 0 {
				t.Fatalf("two spans overlap: %+v and %+v", a, b)
			}
		}
	}
}

func getSpeedupCurve(job *sim.Job) *batch.SpeedupCurve {
	if job == nil {
		return nil
	}
	if detail, ok := job.Detail.(*batch.Detail); ok {
		return detail.Curve
	}
	return nil
}

func TestWorkConservationSizeBoundsAndCooldowns(t *testing.T) {
	runRandomScenarios(t, 600, func(t *testing.T, scenario randomScenario) {
		sink := &recordingSink{}
		run, err := testkit.ParseScenario(t, scenario.sourceText).Simulate(t.Context(), sim.Never, sink)
		testkit.RequireNoError(t, err)
		if jobCounts := run.Result().Jobs; jobCounts.Unfinished > 0 {
			t.Fatalf("jobs are unfinished: %+v", jobCounts)
		}
		startTimes, lastSizingEvents := map[int]sim.Time{}, map[int]sim.Event{}
		for _, event := range sink.events {
			curve := getSpeedupCurve(event.Job)
			switch {
			case curve == nil:
			case event.IsStart() || event.Kind == sim.Resized:
				if size := event.Lanes.Len(); size < curve.Min || size > curve.Max {
					t.Fatalf("job %s has %d nodes at %v", event.Job.ID, size, event.At)
				}
				if event.IsStart() {
					startTimes[event.Job.Index] = event.At
				} else if !strings.HasSuffix(event.Format(sim.Clock{}), "by a command") {
					sink.assertCooldownElapsed(t, event, lastSizingEvents[event.Job.Index], scenario.cooldown)
				}
				lastSizingEvents[event.Job.Index] = event
			case event.Kind == sim.Ended && event.State == sim.Completed && event.Job.Runtime > 0:
				sink.assertWorkComplete(t, event.Job, startTimes[event.Job.Index], curve)
			}
		}
		sink.assertNoSpansOverlap(t)
	})
}

func assertUniqueFieldNames(t *testing.T, reason sim.Reason) {
	t.Helper()
	isFieldNameUsed := map[string]bool{}
	for _, field := range sim.GetReasonFields(reason) {
		if isFieldNameUsed[field.Name] {
			t.Fatalf("%T has the field %s twice", reason, field.Name)
		}
		isFieldNameUsed[field.Name] = true
	}
}

func TestEveryWaitingJobHasReasonAndSnapshotsHaveNoSideEffects(t *testing.T) {
	runRandomScenarios(t, 150, func(t *testing.T, generatedScenario randomScenario) {
		scenario := testkit.ParseScenario(t, generatedScenario.sourceText)
		unobservedRun, err := scenario.Simulate(t.Context(), sim.Never, nil)
		testkit.RequireNoError(t, err)
		run, err := scenario.StartRun(nil)
		testkit.RequireNoError(t, err)
		for run.NextEventTime() != sim.Never {
			run = run.Clone()
			run.Machine.SetSink(&recordingSink{})
			for _, row := range run.BuildSnapshot("1").Waiting {
				if reasonWords := (sim.Clock{}).FormatReason(row.Reason); reasonWords.Code == "" ||
					reasonWords.Text == "" {
					t.Fatalf("job %s waits at %v with no reason", row.Job.ID, run.Now())
				}
				assertUniqueFieldNames(t, row.Reason)
			}
			testkit.RequireNoError(t, run.Step())
		}
		if actual, expected := run.Result().Metrics, unobservedRun.Result().Metrics; !slices.Equal(actual, expected) {
			t.Fatalf("with snapshots and clones the metrics are %v, expected %v", actual, expected)
		}
	})
}
