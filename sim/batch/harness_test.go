package batch_test

import (
	"flag"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/scenarios"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/batch/reason"
)

var siteCountMultiplier = flag.Uint64("effort", 1, "multiplies the number of random sites")

// A siteTest is the test of one property on one randomSite.
type siteTest struct {
	*randomSite
	t        *testing.T
	scenario *scenarios.Scenario
	run      *scenarios.Run
}

// Helper implements testkit.FailureReporter.
func (c *siteTest) Helper() {}

// Fatalf implements testkit.FailureReporter. It also prints the scenario, which `schedlab why` can open.
func (c *siteTest) Fatalf(format string, args ...any) {
	c.t.Helper()
	if c.run != nil {
		format = fmt.Sprintf("at %v under %s: ", c.run.Now().Seconds(), c.run.Policy) + format
	}
	c.t.Fatalf("%s\n\n%s", fmt.Sprintf(format, args...), c.scenarioText)
}

// runScenario runs the scenario to its end, and calls afterStep, unless it is nil, after each step.
func (c *siteTest) runScenario(sink sim.Sink, afterStep func()) {
	var err error
	c.run, err = c.scenario.StartRun(sink)
	testkit.RequireNoError(c, err)
	for c.run.NextEventTime() != sim.Never {
		testkit.RequireNoError(c, c.run.Step())
		if afterStep != nil {
			afterStep()
		}
	}
}

// checkRandomSites calls checkProperty for siteCount random sites.
func checkRandomSites(t *testing.T, siteCount uint64, checkProperty func(*siteTest)) {
	t.Parallel()
	var test *siteTest
	defer func() {
		if panicValue := recover(); panicValue != nil {
			test.Fatalf("panic: %v\n%s", panicValue, debug.Stack())
		}
	}()
	for seed := range siteCount * *siteCountMultiplier {
		test = &siteTest{randomSite: newRandomSite(seed), t: t}
		test.scenario = testkit.ParseScenario(test, test.scenarioText)
		checkProperty(test)
	}
}

// A recordingSink stores every span and event.
type recordingSink struct {
	spans  []sim.Span
	events []sim.Event
}

func (s *recordingSink) RecordSpan(span sim.Span)    { s.spans = append(s.spans, span) }
func (s *recordingSink) RecordEvent(event sim.Event) { s.events = append(s.events, event) }

func (s *recordingSink) formatEvents(clock sim.Clock) (lines []string) {
	for _, event := range s.events {
		line := fmt.Sprint(event.At, " ", getJobID(event.Job), " ", event.Format(clock), " ", event.Lanes)
		lines = append(lines, line)
	}
	return lines
}

// runMachine sets policy, which is named "custom", and steps machine until its run ends or fails.
func runMachine(machine *batch.Machine, policy batch.Policy) error {
	err := machine.SetPolicy("custom", policy)
	for err == nil && machine.NextEventTime() != sim.Never {
		err = machine.Step()
	}
	return err
}

func formatReason(sourceReason sim.Reason) sim.Words { return sim.Clock{}.FormatReason(sourceReason) }

func getJobID(job *sim.Job) string {
	if job == nil {
		return ""
	}
	return job.ID
}

func getDetail(job *sim.Job) batch.Detail {
	if detail, ok := job.Detail.(*batch.Detail); ok {
		return *detail
	}
	return batch.Detail{}
}

// computeEstimate returns the duration that plans use for job.
func computeEstimate(job *sim.Job) sim.Time {
	if job.Limit > 0 {
		return job.Limit
	}
	return max(job.Runtime, sim.Second)
}

// satisfiesRequest reports whether countByType, which is keyed by type name, has enough nodes for job.
func satisfiesRequest(job *sim.Job, countByType map[string]int) bool {
	for nodeType, requiredCount := range getDetail(job).CountByType {
		if countByType[nodeTypeNames[nodeType]] < requiredCount {
			return false
		}
	}
	return countByType[""]+countByType["T"]+countByType["W"]+countByType["Z"] >= job.Nodes
}

func (c *siteTest) assertSpansDisjoint(spans []sim.Span) {
	for i, a := range spans {
		for _, b := range spans[:i] {
			if a.From < b.To && b.From < a.To && len(a.Lanes.Intersect(b.Lanes)) > 0 {
				c.Fatalf("%s %v and %s %v overlap", getJobID(a.Job), a, getJobID(b.Job), b)
			}
		}
	}
}

func (c *siteTest) assertNodesMatchRequest(job *sim.Job, nodes sim.NodeSet) {
	countByType := map[string]int{}
	for node, typeName := range c.typeByNode {
		if nodes.Contains(node) {
			countByType[typeName]++
		}
	}
	if nodes.Len() != job.Nodes || !satisfiesRequest(job, countByType) {
		c.Fatalf("job %s requests %s, but has nodes %v", job.ID, job.FormatSize(), nodes)
	}
}

// listAcceptedLocks returns the advance reservations that are added in events, each with its actual end.
func (c *siteTest) listAcceptedLocks(events []sim.Event) (locks []batch.AdvanceReservation) {
	for _, event := range events {
		switch note := event.Reason.(type) {
		case reason.LockAdded:
			locks = append(locks, c.parseLockCommand(note.LockID))
		case reason.LockBoundary:
			if note.IsEnd {
				i := slices.IndexFunc(locks, func(lock batch.AdvanceReservation) bool { return lock.ID == note.LockID })
				locks[i].Until = event.At
			}
		}
	}
	return locks
}

// parseLockCommand parses the scenario's command for lockID, independently of the command package.
func (c *siteTest) parseLockCommand(lockID string) batch.AdvanceReservation {
	_, arguments, _ := strings.Cut(c.scenarioText, "lock id="+lockID+" ")
	arguments, _, _ = strings.Cut(arguments, `"`)
	config := batch.Config{Types: []batch.NodeType{{Name: "T"}, {Name: "W"}, {Name: "Z"}}}
	lock := batch.AdvanceReservation{ID: lockID, Nodes: sim.NewNodeRange(0, len(c.typeByNode))}
	for argument := range strings.FieldsSeq(arguments) {
		var err error
		switch key, value, _ := strings.Cut(argument, "="); key {
		case "from":
			lock.From, err = sim.ParseTime(value)
		case "until":
			lock.Until, err = sim.ParseTime(value)
		case "on":
			lock.Nodes, err = sim.ParseNodes(value)
		case "nodes":
			lock.Nodes = nil
			lock.Request, err = config.ParseRequest(value)
		case "job":
			lock.JobID = value
		}
		testkit.RequireNoError(c, err)
	}
	return lock
}
