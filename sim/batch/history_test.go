package batch_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/batch/reason"
)

func TestScheduleSatisfiesAllConstraints(t *testing.T) {
	checkRandomSites(t, 1000, func(test *siteTest) {
		var sink recordingSink
		test.runScenario(&sink, nil)
		spans := slices.AppendSeq(sink.spans, test.run.Machine.ListOpenSpans())
		test.assertSpansDisjoint(spans)
		for _, lock := range test.listAcceptedLocks(sink.events) {
			test.assertLockExcludesJobs(lock, spans)
			test.assertLockHasRequestedNodes(lock, spans)
		}
		test.assertAllJobsCounted(test.assertValidTransitions(sink.events))
	})
}

func (c *siteTest) assertLockExcludesJobs(lock batch.AdvanceReservation, spans []sim.Span) {
	for _, span := range spans {
		overlaps := max(span.From, lock.From) < min(span.To, lock.Until) && len(span.Lanes.Intersect(lock.Nodes)) > 0
		if overlaps && span.Job != nil && span.Job.ID != lock.JobID {
			c.Fatalf("job %s runs in lock %s", span.Job.ID, lock.ID)
		}
	}
}

func (c *siteTest) assertLockHasRequestedNodes(lock batch.AdvanceReservation, spans []sim.Span) {
	for simTime := lock.From; simTime < lock.Until && lock.Request.Nodes > 0; simTime += sim.Second {
		lockedCount, idleCount := 0, len(c.typeByNode)
		for _, span := range spans {
			if simTime < span.From || simTime >= span.To {
				continue
			}
			idleCount -= span.Lanes.Len()
			if span.Label == "lock "+lock.ID {
				lockedCount += span.Lanes.Len()
			}
		}
		// After a failure, a lock may have a node deficit, unless an idle node is guaranteed to be assignable to it.
		mayLackNodes := c.containsText("fail") &&
			(idleCount == 0 || c.features.hasNodeTypes || strings.Count(c.scenarioText, "lock id") > 1)
		if lockedCount != lock.Request.Nodes && !mayLackNodes {
			c.Fatalf("lock %s has %d nodes at %v, expected %d", lock.ID, lockedCount, simTime, lock.Request.Nodes)
		}
	}
}

// assertValidTransitions checks each state change in events, and returns the number of jobs.
func (c *siteTest) assertValidTransitions(events []sim.Event) (jobCount int) {
	stateByID, startByID := map[string]sim.State{}, map[string]sim.Time{}
	isHeld := map[string]bool{}
	hasNotCompleted := func(jobID string) bool { return stateByID[jobID] != sim.Completed }
	hasNotEnded := func(jobID string) bool { return !stateByID[jobID].IsFinal() }
	for _, event := range events {
		if event.Job == nil {
			continue
		}
		job, detail := event.Job, getDetail(event.Job)
		if stateByID[job.ID].IsFinal() {
			c.Fatalf("job %s is %s after it has ended", job.ID, event.Verb())
		}
		switch {
		case event.Kind == sim.Note:
			isHeld[job.ID] = formatReason(event.Reason) == reason.JobHeld
		case event.IsStart():
			c.assertNodesMatchRequest(job, event.Lanes)
			if stateByID[job.ID] != sim.Waiting || isHeld[job.ID] || computeEstimate(job) > c.findMaxLimit(event.At) ||
				slices.ContainsFunc(detail.After, hasNotCompleted) ||
				slices.ContainsFunc(detail.AfterAny, hasNotEnded) {
				c.Fatalf("job %s starts at %v, while it is ineligible", job.ID, event.At)
			}
			stateByID[job.ID], startByID[job.ID] = sim.Running, event.At
		case event.Kind == sim.Ended:
			stateByID[job.ID] = event.State
			elapsedTime := event.At - startByID[job.ID]
			if event.State == sim.Completed && elapsedTime != job.Runtime ||
				event.State == sim.Killed && elapsedTime != job.Limit {
				c.Fatalf("job %s is %s after %v", job.ID, event.State, elapsedTime)
			}
		default:
			stateByID[job.ID] = sim.Waiting
		}
	}
	return len(stateByID)
}

// assertAllJobsCounted checks that only permanently ineligible jobs remain, and that the result counts jobCount jobs.
func (c *siteTest) assertAllJobsCounted(jobCount int) {
	waitingRows := c.run.BuildSnapshot("").Waiting
	for _, row := range waitingRows {
		formattedReason := formatReason(row.Reason)
		if formattedReason.Code != reason.CodeHeld && formattedReason.Code != reason.CodeDependency &&
			!hasField(row.Reason, "up_nodes") {
			c.Fatalf("job %s is still waiting at the end: %s", row.Job.ID, formattedReason.Text)
		}
	}
	if counts := c.run.Result().Jobs; counts.Unfinished != len(waitingRows) || counts.Read != jobCount {
		c.Fatalf("%d jobs arrived and %d are waiting, but the counts are %+v", jobCount, len(waitingRows), counts)
	}
}

func hasField(sourceReason sim.Reason, fieldName string) bool {
	fields := sim.GetReasonFields(sourceReason)
	return slices.ContainsFunc(fields, func(field sim.ReasonField) bool { return field.Name == fieldName })
}

func TestSinksAndSnapshotsDoNotChangeRun(t *testing.T) {
	checkRandomSites(t, 200, func(test *siteTest) {
		clock := test.scenario.Model.Clock
		var baselineSink, inspectedSink recordingSink
		test.runScenario(nil, nil)
		expectedResult := test.run.Result()
		test.runScenario(&baselineSink, nil)
		test.runScenario(&inspectedSink, func() {
			machine := test.run.Machine
			if nextTime := test.run.NextEventTime(); nextTime != sim.Never {
				machine.AdvanceTo((machine.Now() + nextTime) / 2)
			}
			for _, row := range test.run.BuildSnapshot(fmt.Sprint("J", test.random.IntN(9))).Waiting {
				row.Reason.Words(clock)
			}
			machine.Metrics()
		})
		if !slices.Equal(baselineSink.formatEvents(clock), inspectedSink.formatEvents(clock)) {
			test.Fatalf("snapshots change the events")
		}
		if !reflect.DeepEqual(test.run.Result(), expectedResult) {
			test.Fatalf("a sink or snapshots change the result")
		}
	})
}

func TestCloneProducesSameEventsAsOriginal(t *testing.T) {
	checkRandomSites(t, 200, func(test *siteTest) {
		var originalSink recordingSink
		cloneSinkByEventIndex := map[int]*recordingSink{}
		test.runScenario(&originalSink, func() {
			if test.sampleOneIn(6) {
				clonedRun, cloneSink := test.run.Clone(), &recordingSink{}
				clonedRun.Machine.SetSink(cloneSink)
				testkit.RequireNoError(test, clonedRun.RunUntil(test.t.Context(), sim.Never))
				cloneSinkByEventIndex[len(originalSink.events)] = cloneSink
			}
		})
		clock := test.scenario.Model.Clock
		expectedEvents := originalSink.formatEvents(clock)
		for eventIndex, cloneSink := range cloneSinkByEventIndex {
			if !slices.Equal(expectedEvents[eventIndex:], cloneSink.formatEvents(clock)) {
				test.Fatalf("the clone made after event %d diverges from the original", eventIndex)
			}
		}
	})
}

func TestSeedDeterminesEvents(t *testing.T) {
	const scenarioText = `machine.nodes = 16
[[generate]]
count = 300
load = 0.9
nodes = "choice(1,2,4,16)"
runtime = "exp(10m)"
overestimate = "uniform(1,3)"`
	simulateEvents := func(policy, seed string) []string {
		var sink recordingSink
		scenario := testkit.ParseScenario(t, scenarioText, "policy="+policy, "seed="+seed)
		_, err := scenario.Simulate(t.Context(), sim.Never, &sink)
		testkit.RequireNoError(t, err)
		return sink.formatEvents(sim.Clock{})
	}
	for _, policy := range slices.Compact(slices.Clone(sitePolicies)) {
		baselineEvents := simulateEvents(policy, "1")
		if !slices.Equal(baselineEvents, simulateEvents(policy, "1")) ||
			slices.Equal(baselineEvents, simulateEvents(policy, "2")) {
			t.Errorf("under %s, the seed does not determine the events", policy)
		}
	}
}
