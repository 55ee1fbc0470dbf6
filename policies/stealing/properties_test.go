package stealing_test

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/policies"
	"schedlab/policies/backfill"
	"schedlab/policies/spec"
	"schedlab/policies/stealing"
	"schedlab/scenarios"
	"schedlab/scenarios/config"
	"schedlab/sim"
	"schedlab/sim/batch"
)

func buildAuditedRegistry() policies.Registry {
	specs := stealing.Specs()
	for i, originalSpec := range specs {
		specs[i].New = func(args *spec.Args) (sim.Policy, error) {
			policy, err := originalSpec.New(args)
			batchPolicy, _ := policy.(batch.Policy)
			return stealing.AuditedPolicy{Policy: batchPolicy}, err
		}
	}
	return append(specs, backfill.Specs()...)
}

type scenarioGenerator struct{ sim.Rand }

func (g *scenarioGenerator) sampleOption(options ...string) string {
	return options[g.IntN(len(options))]
}

func (g *scenarioGenerator) sampleCost() string { return g.sampleOption("0", "100us", "1ms") }

func (g *scenarioGenerator) samplePolicy(nodeCount int) string {
	params := fmt.Sprintf("intake=%s,launch=%s", g.sampleCost(), g.sampleCost())
	policyName := g.sampleOption(
		"steal-random", "steal-random", "steal-monitored", "steal-monitored", "steal-strict", "one-controller", "easy")
	switch policyName {
	case "easy":
		return policyName
	case "one-controller":
		return policyName + ":" + params
	case "steal-monitored":
		params += fmt.Sprintf(",monitor=%s,poll=%s", g.sampleOption("1ms", "20ms"), g.sampleOption("1ms", "20ms"))
	}
	return fmt.Sprintf("%s:%s,partitions=%d,wire=%s,store=%s,hunters=%d,sleep=%s,tries=%d,rounds=%d",
		policyName, params, 1+g.IntN(min(nodeCount, 8)), g.sampleCost(), g.sampleCost(),
		1+g.IntN(3), g.sampleOption("100us", "2ms", "10ms"), 1+g.IntN(4), 1+g.IntN(3))
}

// generateScenario returns a scenario with jobs of all sizes, and commands that interleave with the messages.
func generateScenario(t *testing.T, seed uint64) (scenario *scenarios.Scenario, scenarioText string) {
	t.Helper()
	generator := scenarioGenerator{sim.NewRandStream(seed, "scenario")}
	nodeCount, jobCount := 1+generator.IntN(24), 1+generator.IntN(20)
	var builder strings.Builder
	fmt.Fprintf(&builder, "seed = %d\npolicy = %q\nmachine.nodes = %d\n", seed, generator.samplePolicy(nodeCount),
		nodeCount)
	fmt.Fprintf(&builder, "[[job]]\nid = 'E'\nruntime = '30ms'\nmin_nodes = 1\nmax_nodes = 3\nnodes = %d\n",
		min(2, nodeCount))
	for range jobCount {
		fmt.Fprintf(&builder, "[[job]]\nsubmit = '%dms'\nnodes = %d\nruntime = '%dms'\n",
			generator.IntN(20), 1+generator.IntN(1+generator.IntN(nodeCount+1)), generator.IntN(30))
	}
	for range generator.IntN(7) {
		jobID, nodeID := strconv.Itoa(2+generator.IntN(jobCount)), strconv.Itoa(generator.IntN(nodeCount))
		commandTime, undoDelay := generator.IntN(40_000), generator.IntN(3)*generator.IntN(10_000)
		command, undoCommand, _ := strings.Cut(generator.sampleOption(
			"policy "+generator.samplePolicy(nodeCount),
			"policy "+generator.samplePolicy(nodeCount),
			"cancel "+jobID,
			"resize E "+generator.sampleOption("1", "3"),
			"hold "+jobID+";release "+jobID,
			"fail "+nodeID+";repair "+nodeID,
			"submit runtime=5ms nodes="+strconv.Itoa(nodeCount),
		), ";")
		fmt.Fprintf(&builder, "[[event]]\nat = '%dus'\ndo = %q\n", commandTime, command)
		if undoCommand != "" {
			fmt.Fprintf(&builder, "[[event]]\nat = '%dus'\ndo = %q\n", commandTime+undoDelay, undoCommand)
		}
	}
	scenario, err := scenarios.Parse(builder.String(), config.Source{Name: "random.toml"}, buildAuditedRegistry())
	testkit.RequireNoError(t, err)
	return scenario, builder.String()
}

// A recordingSink stores the spans and the formatted events of a run.
type recordingSink struct {
	spans    []sim.Span
	logLines []string
}

func (s *recordingSink) RecordSpan(span sim.Span) { s.spans = append(s.spans, span) }

func (s *recordingSink) RecordEvent(event sim.Event) {
	s.logLines = append(s.logLines, fmt.Sprint(event.At, event.Lanes, event.Format(sim.Clock{})))
}

func TestEveryNodeHasOneOwnerAndEveryJobEnds(t *testing.T) {
	for seed := range uint64(600) {
		scenario, scenarioText := generateScenario(t, seed)
		var sink recordingSink
		run, err := scenario.Simulate(t.Context(), sim.Hour, &sink)
		if err != nil || run.NextEventTime() != sim.Never || run.Result().Jobs.Unfinished > 0 {
			t.Fatalf("error %v, job counts %+v, in:\n%s", err, run.Result().Jobs, scenarioText)
		}
		for i, a := range sink.spans {
			for _, b := range sink.spans[:i] {
				if a.From < b.To && b.From < a.To && len(a.Lanes.Intersect(b.Lanes)) > 0 {
					t.Fatalf("%+v overlaps %+v in:\n%s", a, b, scenarioText)
				}
			}
		}
	}
}

func TestHeldNodeSecondsEqualsAreaOfHoldSpans(t *testing.T) {
	workload := formatWorkload(30, "5ms", "50ms", "uniform(1,700)")
	for _, policy := range []string{"steal-random", "steal-monitored", "steal-strict", "one-controller"} {
		var sink recordingSink
		run, err := testkit.ParseScenario(t, workload, "policy="+policy).Simulate(t.Context(), sim.Never, &sink)
		testkit.RequireNoError(t, err)
		spanArea := sim.Time(0)
		for _, span := range sink.spans {
			if span.Activity == sim.Hold {
				spanArea += sim.Time(span.Lanes.Len()) * (span.To - span.From)
			}
		}
		metric, _ := run.Machine.Metrics().Find("held_node_seconds")
		if spanArea == 0 || sim.Seconds(metric.Value) != spanArea {
			t.Errorf("%s: held_node_seconds is %g, and the hold spans cover %v", policy, metric.Value, spanArea)
		}
	}
}

// formatSnapshot returns the panes, bands, status and wait reasons of a snapshot with selectedID selected.
func formatSnapshot(t *testing.T, run *scenarios.Run, selectedID string) string {
	t.Helper()
	snapshot := run.BuildSnapshot(selectedID)
	snapshotText := fmt.Sprint(snapshot.Panes, snapshot.Bands, snapshot.Status)
	for _, row := range snapshot.Waiting {
		reasonWords := row.Reason.Words(sim.Clock{})
		if reasonWords.Summary == "" || reasonWords.Code == "error" || reasonWords.Code == "policy" {
			t.Fatalf("job %s has the reason %+v", row.Job.ID, reasonWords)
		}
		snapshotText += reasonWords.Text
	}
	return snapshotText
}

// Rewind resumes a clone. This test clones at every seventh step, including steps with a pending compare-and-swap.
func TestClonesMatchOriginalAndSnapshotsHaveNoSideEffects(t *testing.T) {
	type checkpoint struct {
		run          *scenarios.Run
		lineCount    int
		snapshotText string
	}
	pendingSwapCount := 0
	for seed := range uint64(80) {
		scenario, scenarioText := generateScenario(t, seed)
		unobservedRun, err := scenario.Simulate(t.Context(), sim.Never, nil)
		testkit.RequireNoError(t, err)
		var originalSink recordingSink
		run, err := scenario.StartRun(&originalSink)
		testkit.RequireNoError(t, err)
		var checkpoints []checkpoint
		for stepIndex := 0; run.NextEventTime() != sim.Never; stepIndex++ {
			previousLineCount := len(originalSink.logLines)
			testkit.RequireNoError(t, run.Step())
			if stepIndex%7 == 0 && len(checkpoints) < 15 {
				checkpoints = append(checkpoints, checkpoint{
					run:          run.Clone(),
					lineCount:    len(originalSink.logLines),
					snapshotText: formatSnapshot(t, run, "2"),
				})
				newLines := originalSink.logLines[previousLineCount:]
				pendingSwapCount += strings.Count(strings.Join(newLines, ""), "swap, to")
			}
		}
		for _, savedCheckpoint := range checkpoints {
			cloneSink := recordingSink{logLines: slices.Clip(originalSink.logLines[:savedCheckpoint.lineCount])}
			snapshotText := formatSnapshot(t, savedCheckpoint.run, "2")
			savedCheckpoint.run.Machine.SetSink(&cloneSink)
			testkit.RequireNoError(t, savedCheckpoint.run.RunUntil(t.Context(), sim.Never))
			if snapshotText != savedCheckpoint.snapshotText ||
				!slices.Equal(cloneSink.logLines, originalSink.logLines) ||
				!reflect.DeepEqual(savedCheckpoint.run.Result(), unobservedRun.Result()) {
				t.Fatalf("the clone after %d log lines differs from the original, in:\n%s", savedCheckpoint.lineCount,
					scenarioText)
			}
		}
	}
	if pendingSwapCount < 50 {
		t.Errorf("%d clones had a pending compare-and-swap, expected at least 50", pendingSwapCount)
	}
}
