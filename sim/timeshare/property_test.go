package timeshare_test

import (
	"fmt"
	"maps"
	"math"
	"math/bits"
	"reflect"
	"slices"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/scenarios"
	"schedlab/sim"
	"schedlab/sim/timeshare"
	"schedlab/sim/view"
)

// A spanRecorder is a sink that stores every outcome and every span.
type spanRecorder struct {
	sim.Outcomes
	spans []sim.Span
}

func (r *spanRecorder) RecordSpan(span sim.Span) { r.spans = append(r.spans, span) }

// simulateScenario runs scenario to its end, and calls observeStep, unless it is nil, after each step.
func simulateScenario(
	t *testing.T, scenario *scenarios.Scenario, observeStep func(*scenarios.Run, *spanRecorder),
) (*scenarios.Run, *spanRecorder) {
	t.Helper()
	recorder := &spanRecorder{}
	run, err := scenario.StartRun(recorder)
	testkit.RequireNoError(t, err)
	for run.NextEventTime() != sim.Never {
		testkit.RequireNoError(t, run.Step())
		if run.Now() > sim.Second {
			t.Fatal("the run has not ended after 1s of simulated time")
		}
		if observeStep != nil {
			observeStep(run, recorder)
		}
	}
	if unfinishedCount := run.Result().Jobs.Unfinished; unfinishedCount > 0 {
		t.Fatalf("%d jobs are unfinished", unfinishedCount)
	}
	return run, recorder
}

// timeByActivity contains the time that one node spends in each activity.
type timeByActivity [sim.Overhead + 1]sim.Time

func TestSpansAndShareMetricsCoverElapsedTime(t *testing.T) {
	forEachRandomScenario(t, 0, "0.5", func(t *testing.T, _ *scenarioGenerator, scenario *scenarios.Scenario) {
		nodeCount := scenario.Model.Nodes
		observedTimes := make([]timeByActivity, nodeCount)
		run, recorder := simulateScenario(t, scenario, func(run *scenarios.Run, _ *spanRecorder) {
			for nodeID := 0; nodeID < nodeCount && run.NextEventTime() != sim.Never; nodeID++ {
				activity := run.Machine.(*timeshare.Machine).NodeActivity(nodeID)
				observedTimes[nodeID][activity] += run.NextEventTime() - run.Now()
			}
		})
		startTime, endTime := recorder.Outcomes[0].Job.Submit, sim.Time(0)
		for _, outcome := range recorder.Outcomes {
			endTime = max(endTime, outcome.End)
		}
		spanTimes := make([]timeByActivity, nodeCount)
		lastSpanEnds := slices.Repeat([]sim.Time{startTime}, nodeCount)
		for _, span := range recorder.spans {
			nodeID := span.Lanes[0].Lo
			if span.From < lastSpanEnds[nodeID] || span.To > endTime || span.Lanes.Len() != 1 {
				t.Fatalf("span %+v overlaps another span, or is outside the run", span)
			}
			spanTimes[nodeID][sim.Idle] += span.From - lastSpanEnds[nodeID]
			spanTimes[nodeID][span.Activity] += span.To - span.From
			lastSpanEnds[nodeID] = span.To
		}
		var totalTimes timeByActivity
		for nodeID := range nodeCount {
			spanTimes[nodeID][sim.Idle] += endTime - lastSpanEnds[nodeID]
			if !slices.Equal(spanTimes[nodeID][sim.Work:], observedTimes[nodeID][sim.Work:]) {
				t.Errorf("node %d: spans sum to %v, expected %v", nodeID, spanTimes[nodeID], observedTimes[nodeID])
			}
			for activity, duration := range spanTimes[nodeID] {
				totalTimes[activity] += duration
			}
		}
		shareSum, capacity := 0.0, float64(nodeCount)*float64(endTime-startTime)
		for metricName, activity := range map[string]sim.Activity{
			"share_compute": sim.Work, "share_spin": sim.Spin, "share_overhead": sim.Overhead, "share_idle": sim.Idle,
		} {
			metric, _ := run.Machine.Metrics().Find(metricName)
			shareSum += metric.Value
			if math.Abs(metric.Value*capacity-float64(totalTimes[activity])) > 1e-6 {
				t.Errorf("%s is %v, but spans cover %dus of %vus", metricName, metric.Value, totalTimes[activity],
					capacity)
			}
		}
		if math.Abs(shareSum-1) > 1e-12 {
			t.Errorf("the share metrics sum to %v, expected 1", shareSum)
		}
	})
}

// measureComputeTimes returns the compute time of each rank of each completed foreground job, by job ID.
func measureComputeTimes(t *testing.T, scenario *scenarios.Scenario) map[string][]sim.Time {
	_, recorder := simulateScenario(t, scenario, nil)
	timesByJobID := map[string][]sim.Time{}
	for _, span := range recorder.spans {
		if span.Activity != sim.Work || timeshare.IsBackgroundJob(span.Job) {
			continue
		}
		outcome := recorder.Outcomes[span.Job.Index]
		if outcome.State != sim.Completed {
			continue
		}
		if timesByJobID[span.Job.ID] == nil {
			timesByJobID[span.Job.ID] = make([]sim.Time, span.Job.Nodes)
		}
		rank := slices.Index(slices.Collect(outcome.Lanes.All()), int(span.Lanes[0].Lo))
		timesByJobID[span.Job.ID][rank] += span.To - span.From
	}
	return timesByJobID
}

func TestEachProcessComputesExactlyItsWork(t *testing.T) {
	forEachRandomScenario(t, 0, "0", func(t *testing.T, _ *scenarioGenerator, scenario *scenarios.Scenario) {
		for jobID, computeTimes := range measureComputeTimes(t, scenario) {
			job, _ := scenario.FindJob(jobID)
			if slices.Min(computeTimes) != job.Runtime || slices.Max(computeTimes) != job.Runtime {
				t.Errorf("job %s: ranks computed %v, expected %v each", jobID, computeTimes, job.Runtime)
			}
		}
	})
}

func TestComputeTimesAreIndependentOfPolicy(t *testing.T) {
	forEachRandomScenario(t, 0, "0.9", func(t *testing.T, generator *scenarioGenerator, scenario *scenarios.Scenario) {
		policy, err := scenario.BuildPolicy(generator.generatePolicy())
		testkit.RequireNoError(t, err)
		timesUnderPolicy := measureComputeTimes(t, scenario.WithPolicy(policy))
		for jobID, expected := range measureComputeTimes(t, scenario) {
			if actual := timesUnderPolicy[jobID]; actual != nil && !slices.Equal(actual, expected) {
				t.Errorf("job %s under %s: ranks computed %v, expected %v", jobID, policy, actual, expected)
			}
		}
	})
}

// countMessagesPerRound is a reference implementation of the number of messages that pattern sends on channel.
func countMessagesPerRound(pattern timeshare.Pattern, rankCount int, channel timeshare.Channel) int {
	sender, receiver := channel.Sender, channel.Receiver
	messageCount := 0
	for _, isSent := range map[timeshare.Pattern][]bool{
		timeshare.Ring:      {(sender+1)%rankCount == receiver, (receiver+1)%rankCount == sender},
		timeshare.AllToAll:  {true},
		timeshare.Tree:      {(max(sender, receiver)-1)/2 == min(sender, receiver)},
		timeshare.Butterfly: {bits.OnesCount(uint(sender^receiver)) == 1},
	}[pattern] {
		if isSent && sender != receiver {
			messageCount++
		}
	}
	return messageCount
}

func TestEachMessageIsReceivedOnceAfterDelivery(t *testing.T) {
	forEachRandomScenario(t, 1, "0.5", func(t *testing.T, _ *scenarioGenerator, scenario *scenarios.Scenario) {
		latency, err := scenario.Document.Table.Get("machine").Table.Get("latency").ParseDuration()
		testkit.RequireNoError(t, err)
		deliveryTimes := map[timeshare.JobChannel][]sim.Time{}
		readCounts, lastReceivedCounts := map[timeshare.JobChannel]int{}, map[timeshare.JobChannel]int{}
		_, recorder := simulateScenario(t, scenario, func(run *scenarios.Run, _ *spanRecorder) {
			machine := run.Machine.(*timeshare.Machine)
			machine.VisitInFlightMessages(func(channel timeshare.JobChannel, deliveryTime sim.Time) {
				if deliveryTime == run.Now()+latency {
					deliveryTimes[channel] = append(deliveryTimes[channel], deliveryTime)
				}
			})
			machine.VisitReceivingProcesses(func(channel timeshare.JobChannel, receivedCount int) {
				if lastReceivedCounts[channel] == receivedCount {
					return
				}
				messageIndex := readCounts[channel]
				if messageIndex == len(deliveryTimes[channel]) || deliveryTimes[channel][messageIndex] > run.Now() {
					t.Fatalf("at %v, %+v reads message %d, but delivery times are %v",
						run.Now(), channel, messageIndex, deliveryTimes[channel])
				}
				lastReceivedCounts[channel] = receivedCount
				readCounts[channel]++
			})
		})
		for _, outcome := range recorder.Outcomes {
			job, program := outcome.Job, outcome.Job.Detail.(*timeshare.Program)
			if outcome.State != sim.Completed || program.Background {
				continue
			}
			for pairIndex := range job.Nodes * job.Nodes {
				channel := timeshare.JobChannel{Job: job}
				channel.Sender, channel.Receiver = pairIndex/job.Nodes, pairIndex%job.Nodes
				roundCount := int(program.CountRounds(job.Runtime))
				expected := roundCount * countMessagesPerRound(program.Pattern, job.Nodes, channel.Channel)
				if len(deliveryTimes[channel]) != expected || readCounts[channel] != expected {
					t.Errorf("job %s, %+v: %d sent and %d read, expected %d",
						job.ID, channel.Channel, len(deliveryTimes[channel]), readCounts[channel], expected)
				}
			}
		}
	})
}

func TestCloneProducesSameResultAndSpans(t *testing.T) {
	forEachRandomScenario(t, 0, "0.5", func(t *testing.T, generator *scenarioGenerator, scenario *scenarios.Scenario) {
		spanCountByClone := map[*scenarios.Run]int{}
		run, recorder := simulateScenario(t, scenario, func(run *scenarios.Run, recorder *spanRecorder) {
			if generator.IntN(60) == 0 {
				spanCountByClone[run.Clone()] = len(recorder.spans)
			}
		})
		isSameSpan := func(a, b sim.Span) bool { return reflect.DeepEqual(a, b) }
		for runCopy, spanCount := range spanCountByClone {
			cloneRecorder := &spanRecorder{Outcomes: slices.Clone(
				recorder.Outcomes[:runCopy.Machine.Totals().ArrivedCount])}
			runCopy.Machine.SetSink(cloneRecorder)
			testkit.RequireNoError(t, runCopy.RunUntil(t.Context(), sim.Never))
			if !reflect.DeepEqual(runCopy.Result(), run.Result()) ||
				!slices.EqualFunc(cloneRecorder.spans, recorder.spans[spanCount:], isSameSpan) {
				t.Fatalf("a clone made after %d spans diverged from the original", spanCount)
			}
		}
	})
}

// assertReasonsAreComplete checks the reasons of all jobs in snapshot, and of each process of the selected job.
func assertReasonsAreComplete(t *testing.T, snapshot view.Snapshot, now sim.Time) {
	t.Helper()
	rows := slices.Concat(snapshot.Waiting, snapshot.Running)
	if jobDetails := snapshot.Selected; jobDetails != nil {
		for laneIndex := range jobDetails.Lanes.All() {
			rows = append(rows, view.JobRow{Job: jobDetails.Job, Reason: jobDetails.InspectProcess(laneIndex).Reason})
		}
	}
	for _, row := range rows {
		words, fields := sim.Clock{}.FormatReason(row.Reason), sim.GetReasonFields(row.Reason)
		if words.Code == "" || words.Summary == "" || strings.Contains(words.Text, "never") || len(fields) == 0 {
			t.Fatalf("at %v, job %s has the incomplete reason %+v, with fields %v", now, row.Job.ID, words, fields)
		}
	}
}

func TestInspectionHasNoSideEffectsAndOpenSpansAreEmitted(t *testing.T) {
	forEachRandomScenario(t, 0, "0.5", func(t *testing.T, generator *scenarioGenerator, scenario *scenarios.Scenario) {
		type spanKey struct {
			nodeID    int32
			startTime sim.Time
		}
		openSpans := map[spanKey]sim.Span{}
		run, recorder := simulateScenario(t, scenario, func(run *scenarios.Run, _ *spanRecorder) {
			if generator.IntN(8) > 0 || run.NextEventTime() == sim.Never {
				return
			}
			run.Machine.AdvanceTo(run.NextEventTime() - 1)
			run.Machine.Metrics()
			for span := range run.Machine.ListOpenSpans() {
				openSpans[spanKey{span.Lanes[0].Lo, span.From}] = span
			}
			assertReasonsAreComplete(t, run.BuildSnapshot(fmt.Sprint(1+generator.IntN(3))), run.Now())
		})
		for _, span := range recorder.spans {
			lookupKey := spanKey{span.Lanes[0].Lo, span.From}
			openSpan := openSpans[lookupKey]
			if openSpan.Job == span.Job && openSpan.Activity == span.Activity &&
				openSpan.Label == span.Label && openSpan.To <= span.To {
				delete(openSpans, lookupKey)
			}
		}
		if len(openSpans) > 0 {
			t.Errorf("open spans were never emitted: %+v", slices.Collect(maps.Values(openSpans)))
		}
		referenceRun, err := scenario.Simulate(t.Context(), sim.Never, nil)
		testkit.RequireNoError(t, err)
		if !reflect.DeepEqual(referenceRun.Result(), run.Result()) {
			t.Errorf("result with inspection is %+v, expected %+v", run.Result(), referenceRun.Result())
		}
	})
}
