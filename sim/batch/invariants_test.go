package batch_test

import (
	"slices"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/batch/reason"
	"schedlab/sim/view"
)

// startsImmediately reports whether job starts when it is submitted to a clone of the machine.
func (c *siteTest) startsImmediately(job sim.Job) (isStarted bool) {
	job.ID = "probe"
	clonedMachine := c.run.Machine.Clone()
	clonedMachine.SetSink(sim.EventFunc(func(event sim.Event) {
		isStarted = isStarted || event.IsStart() && event.Job.ID == job.ID
	}))
	testkit.RequireNoError(c, clonedMachine.Submit(job))
	return isStarted
}

func (c *siteTest) isPolicyOneOf(policyNames ...string) bool {
	return slices.Contains(policyNames, c.run.Policy)
}

// indexReservations returns the reserved span of each job, by id.
func indexReservations(snapshot view.Snapshot) map[string]sim.Span {
	spanByID := map[string]sim.Span{}
	for _, span := range snapshot.Plan {
		if span.Activity == sim.Reserved {
			spanByID[span.Job.ID] = span
		}
	}
	return spanByID
}

func TestJobStartsImmediatelyIfAndOnlyIfItFitsBackfillWindow(t *testing.T) {
	checkRandomSites(t, 300, func(test *siteTest) {
		test.runScenario(nil, func() {
			// A lock under slurm enables per-node state for the rest of the run, which has no such windows.
			if !test.isPolicyOneOf("easy", "conservative", "pdc") || test.containsText("slurm") &&
				test.containsText("lock ") {
				return
			}
			windows := test.run.BuildSnapshot("").Windows
			limits := []sim.Time{sim.Second, sim.Hour}
			for _, window := range windows {
				limits = append(limits, min(window.Duration, sim.Hour), min(window.Duration, sim.Hour)+sim.Second)
			}
			for range 4 {
				test.assertWindowsPredictStart(test.generateProbeJob(limits), windows)
			}
		})
	})
}

// generateProbeJob returns a job with one of limits, which may request one node type.
func (c *siteTest) generateProbeJob(limits []sim.Time) sim.Job {
	job := sim.Job{Nodes: c.sampleNodeCount(), Runtime: sim.Second, Limit: c.sampleElement(limits...)}
	if typeName := c.sampleElement(c.typeByNode...); typeName != "" && c.sampleOneIn(2) {
		countByType := make([]int, slices.Index(nodeTypeNames, typeName)+1)
		countByType[len(countByType)-1] = job.Nodes
		job.Detail = &batch.Detail{CountByType: countByType}
	}
	return job
}

func (c *siteTest) assertWindowsPredictStart(job sim.Job, windows []view.BackfillWindow) {
	maxCountByType := map[string]int{}
	for _, window := range windows {
		if window.Duration >= job.Limit {
			maxCountByType[window.NodeType] = max(maxCountByType[window.NodeType], window.Nodes)
		}
	}
	if shouldStart := satisfiesRequest(&job, maxCountByType); c.startsImmediately(job) != shouldStart {
		c.Fatalf("job of %d nodes %v for %v with windows %v: expected start = %v",
			job.Nodes, job.Detail, job.Limit, windows, shouldStart)
	}
}

func TestPendingReasonsAreValidAndSuggestedLimitsStartJob(t *testing.T) {
	expectedCodes := []sim.ReasonCode{
		"held", "dependency", "period", "nodes", "lock", "behind", "would-delay", "scan-depth", "next-pass",
	}
	suggestionCount := 0
	checkRandomSites(t, 200, func(test *siteTest) {
		test.runScenario(nil, func() {
			for _, row := range test.run.BuildSnapshot("").Waiting {
				formattedReason := formatReason(row.Reason)
				hasInvalidNumber := strings.Contains(formattedReason.Text, " -") ||
					strings.Contains(formattedReason.Text, "never")
				if !slices.Contains(expectedCodes, formattedReason.Code) || formattedReason.Summary == "" ||
					hasInvalidNumber {
					test.Fatalf("job %s has the pending reason %+v", row.Job.ID, formattedReason)
				}
				if formattedReason.Code != reason.CodeNodes {
					suggestionCount += test.assertSuggestedLimitStarts(row.Job)
				}
			}
		})
	})
	if suggestionCount < 100 {
		t.Errorf("%d suggested limits were tested, expected at least 100", suggestionCount)
	}
}

// assertSuggestedLimitStarts checks the limit that the reason of job suggests, and returns the number of limits tested.
func (c *siteTest) assertSuggestedLimitStarts(job *sim.Job) (testedCount int) {
	reasonText := formatReason(c.run.BuildSnapshot(job.ID).Selected.Reason).Text
	_, suggestion, isFound := strings.Cut(reasonText, "With a limit of ")
	if !isFound {
		return 0
	}
	maxLimit, err := sim.ParseTime(strings.Fields(suggestion)[0])
	testkit.RequireNoError(c, err)
	probeJob := *job
	for _, limit := range []sim.Time{maxLimit, maxLimit / 2} {
		probeJob.Limit = limit
		testedCount++
		if !c.startsImmediately(probeJob) {
			c.Fatalf("job %s: %q is false for the limit %v", job.ID, reasonText, limit)
		}
	}
	return testedCount
}

// invalidatesPlan reports whether a reservation may move later after event.
func invalidatesPlan(event sim.Event) bool {
	if event.Kind == sim.Note && event.Job == nil {
		_, isBoundary := event.Reason.(reason.LockBoundary)
		return !isBoundary
	}
	return event.IsStart() && formatReason(event.Reason).Code == reason.CodeLock
}

func TestReservationNeverMovesLater(t *testing.T) {
	checkRandomSites(t, 700, func(test *siteTest) {
		var sink recordingSink
		var previousSpanByID map[string]sim.Span
		test.runScenario(&sink, func() {
			snapshot := test.run.BuildSnapshot("")
			spanByID := indexReservations(snapshot)
			// Under easy, an older job that becomes eligible is assigned the only reservation.
			mayBeDisplaced := test.isPolicyOneOf("easy") &&
				(test.containsText("after", "hold", "job=") || test.hasPeriods)
			if slices.ContainsFunc(sink.events, invalidatesPlan) || !test.isPolicyOneOf("easy", "conservative") ||
				mayBeDisplaced {
				previousSpanByID = nil
			}
			for _, row := range snapshot.Waiting {
				previousSpan, wasReserved := previousSpanByID[row.Job.ID]
				currentSpan, isReserved := spanByID[row.Job.ID]
				reasonCode := formatReason(row.Reason).Code
				isEligible := reasonCode != reason.CodeHeld && reasonCode != reason.CodePeriod
				if wasReserved && isEligible && (!isReserved || currentSpan.From > previousSpan.From) {
					test.Fatalf("job %s was reserved for %v, and now has %v", row.Job.ID, previousSpan.From,
						currentSpan)
				}
			}
			previousSpanByID, sink.events = spanByID, nil
		})
	})
}

// A nodeClass is a set of interchangeable nodes: they have the same type, and belong to the same pending locks.
type nodeClass struct{ typeName, lockIDs string }

func (c *siteTest) classifyNodes(locks []batch.AdvanceReservation) map[nodeClass]sim.NodeSet {
	nodesByClass := map[nodeClass]sim.NodeSet{}
	for node, typeName := range c.typeByNode {
		class := nodeClass{typeName: typeName}
		for _, lock := range locks {
			if lock.From > c.run.Now() && lock.Until > lock.From && lock.Nodes.Contains(node) {
				class.lockIDs += lock.ID
			}
		}
		nodesByClass[class] = nodesByClass[class].Union(sim.NewNodeRange(node, node+1))
	}
	return nodesByClass
}

// findEarliestStart is a reference implementation of Pass.Earliest. It tests every second, and counts the nodes of each
// class that are not in occupiedSpans.
func (c *siteTest) findEarliestStart(
	job *sim.Job, occupiedSpans []sim.Span, locks []batch.AdvanceReservation,
) sim.Time {
	nodesByClass := c.classifyNodes(locks)
	var freeCountsBySecond []map[nodeClass]int
	for simTime := c.run.Now(); simTime < sim.Hour; simTime += sim.Second {
		freeCounts := map[nodeClass]int{}
		for class, nodes := range nodesByClass {
			for _, span := range occupiedSpans {
				if span.From <= simTime && simTime < span.To {
					nodes = nodes.Subtract(span.Lanes)
				}
			}
			freeCounts[class] = nodes.Len()
		}
		freeCountsBySecond = append(freeCountsBySecond, freeCounts)
		startSecond := len(freeCountsBySecond) - int(computeEstimate(job)/sim.Second)
		if startSecond < 0 {
			continue
		}
		countByType := map[string]int{}
		for class, minFree := range freeCounts {
			for _, earlierCounts := range freeCountsBySecond[startSecond:] {
				minFree = min(minFree, earlierCounts[class])
			}
			countByType[class.typeName] += minFree
		}
		if satisfiesRequest(job, countByType) {
			return c.run.Now() + sim.Time(startSecond)*sim.Second
		}
	}
	return sim.Never
}

func TestPlanMatchesPerNodeReference(t *testing.T) {
	ineligibleCodes := []sim.ReasonCode{reason.CodeHeld, reason.CodeDependency, reason.CodePeriod}
	checkRandomSites(t, 300, func(test *siteTest) {
		var sink recordingSink
		test.runScenario(&sink, func() {
			snapshot := test.run.BuildSnapshot("")
			test.assertSpansDisjoint(snapshot.Plan)
			spanByID := indexReservations(snapshot)
			for _, span := range spanByID {
				test.assertNodesMatchRequest(span.Job, span.Lanes)
			}
			if !test.isPolicyOneOf("easy", "pdc") || !test.sampleOneIn(3) {
				return
			}
			occupiedSpans := slices.DeleteFunc(snapshot.Plan, func(span sim.Span) bool {
				return span.Activity == sim.Reserved || span.Activity == sim.Window
			})
			for _, row := range snapshot.Waiting {
				span, isReserved := spanByID[row.Job.ID]
				formattedReason := formatReason(row.Reason)
				isIneligible := slices.Contains(ineligibleCodes, formattedReason.Code) ||
					strings.Contains(formattedReason.Text, "its lock")
				if !isReserved && isIneligible {
					continue
				}
				expectedStart := test.findEarliestStart(row.Job, occupiedSpans, test.listAcceptedLocks(sink.events))
				if expectedStart == test.run.Now() || isReserved && expectedStart != span.From {
					test.Fatalf("job %s fits at %v, but its reason is: %s", row.Job.ID, expectedStart,
						formattedReason.Text)
				}
				occupiedSpans = append(occupiedSpans, span)
			}
		})
	})
}
