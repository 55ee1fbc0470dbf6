// Package diff simulates the same jobs under two policies. It finds the first decision at which the runs diverge,
// and measures the effect on each job.
package diff

import (
	"cmp"
	"context"
	"slices"

	"schedlab/scenarios"
	"schedlab/sim"
	"schedlab/sim/view"
)

// MaxDivergentJobs is the maximum length of Divergence.Jobs.
const MaxDivergentJobs = 5

// A Diff is the comparison of two complete runs.
type Diff struct {
	Runs [2]*scenarios.Run
	// Divergence is nil if the runs make the same decisions throughout.
	Divergence *Divergence
	// Changes contains the jobs measured in both runs, in arrival order.
	Changes []JobChange
	// UnpairedCounts contains, for each run, the number of jobs measured only in that run.
	UnpairedCounts [2]int
}

// A Divergence is the first simulation time at which the two runs have different events for a job.
type Divergence struct {
	At   sim.Time
	Jobs []DivergentJob
}

// A DivergentJob is a job of a Divergence, with its status in each run at that time.
type DivergentJob struct {
	Job      *sim.Job
	Statuses [2]JobStatus
}

// A JobStatus is a job's last event at the divergence time or, if there is no event, the job's state.
type JobStatus struct {
	// Verb is the name of the event or the state, for example "backfilled" or "waiting".
	Verb string `json:"verb"`
	// Nodes is the node count that the event allocated, or 0.
	Nodes int `json:"nodes,omitzero"`
	// On lists the shared nodes that the event allocated, as in "0-3,8". It is empty for a job on whole nodes.
	On string `json:"on,omitempty"`
	// Reason.Text includes Verb.
	Reason sim.Words `json:"reason"`
}

// CompareRuns simulates firstScenario and secondScenario, which must have the same jobs, and compares the runs. It
// calls reportProgress with the completed fraction.
func CompareRuns(
	ctx context.Context, firstScenario, secondScenario *scenarios.Scenario, reportProgress func(fraction float64),
) (*Diff, error) {
	var recorders [2]*runRecorder
	diff := new(Diff)
	for i, scenario := range []*scenarios.Scenario{firstScenario, secondScenario} {
		recorder := &runRecorder{latestEvents: map[int]sim.Event{}}
		run, err := scenario.StartRun(recorder)
		if err != nil {
			return nil, err
		}
		recorder.run = run
		recorders[i], diff.Runs[i] = recorder, run
	}
	var err error
	diff.Divergence, err = simulateToDivergence(ctx, recorders)
	if err != nil {
		return nil, err
	}
	for i, recorder := range recorders {
		recorder.latestEvents = nil
		reportRunProgress := func(fraction float64) { reportProgress((float64(i) + fraction) / 2) }
		if err := recorder.run.RunUntilWithProgress(ctx, sim.Never, reportRunProgress); err != nil {
			return nil, err
		}
	}
	diff.pairOutcomes(recorders[0].outcomes, recorders[1].outcomes)
	return diff, nil
}

// simulateToDivergence steps both runs in lockstep until they diverge. It returns nil if both runs end without
// diverging.
func simulateToDivergence(ctx context.Context, recorders [2]*runRecorder) (*Divergence, error) {
	for {
		now := min(recorders[0].run.NextEventTime(), recorders[1].run.NextEventTime())
		if now == sim.Never {
			return nil, nil
		}
		for _, recorder := range recorders {
			clear(recorder.latestEvents)
			if err := recorder.run.RunUntil(ctx, now); err != nil {
				return nil, err
			}
		}
		divergentJobs := listDivergentJobs(recorders[0].latestEvents, recorders[1].latestEvents)
		if len(divergentJobs) == 0 {
			continue
		}
		divergence := &Divergence{At: now}
		for _, job := range divergentJobs[:min(len(divergentJobs), MaxDivergentJobs)] {
			statuses := [2]JobStatus{recorders[0].buildStatus(job), recorders[1].buildStatus(job)}
			divergence.Jobs = append(divergence.Jobs, DivergentJob{Job: job, Statuses: statuses})
		}
		return divergence, nil
	}
}

// A runRecorder is the sim.Sink of one run.
type runRecorder struct {
	run *scenarios.Run
	// outcomes is indexed by sim.Job.Index.
	outcomes []jobOutcome
	// latestEvents maps sim.Job.Index to the job's last decision at the current time. It is nil after the divergence.
	latestEvents map[int]sim.Event
}

type jobOutcome struct {
	job                      *sim.Job
	wait, startTime, endTime sim.Time
	hasStarted, isMeasured   bool
}

// RecordSpan implements sim.Sink.
func (*runRecorder) RecordSpan(sim.Span) {}

// RecordEvent implements sim.Sink.
func (r *runRecorder) RecordEvent(event sim.Event) {
	switch {
	case event.Job == nil || event.Kind == sim.Note || event.Kind == sim.Notice:
		return
	case event.Kind == sim.Submitted:
		r.outcomes = append(r.outcomes, jobOutcome{job: event.Job})
		return
	case event.IsStart() && !r.outcomes[event.Job.Index].hasStarted:
		outcome := &r.outcomes[event.Job.Index]
		outcome.startTime, outcome.hasStarted = event.At, true
	case event.Kind == sim.Ended:
		outcome := &r.outcomes[event.Job.Index]
		outcome.wait, outcome.endTime = event.Wait, event.At
		outcome.isMeasured = event.Measured
	}
	if r.latestEvents != nil {
		r.latestEvents[event.Job.Index] = event
	}
}

// listDivergentJobs returns, in arrival order, the jobs whose decisions differ between firstEvents and secondEvents.
func listDivergentJobs(firstEvents, secondEvents map[int]sim.Event) []*sim.Job {
	var divergentJobs []*sim.Job
	for jobIndex, event := range firstEvents {
		if secondEvent, exists := secondEvents[jobIndex]; !exists || !isSameDecision(event, secondEvent) {
			divergentJobs = append(divergentJobs, event.Job)
		}
	}
	for jobIndex, event := range secondEvents {
		if _, exists := firstEvents[jobIndex]; !exists {
			divergentJobs = append(divergentJobs, event.Job)
		}
	}
	slices.SortFunc(divergentJobs, func(a, b *sim.Job) int { return cmp.Compare(a.Index, b.Index) })
	return divergentJobs
}

// isSameDecision reports whether a and b, two events of one job, are equivalent. It ignores the backfill flag and the
// identity of exclusively allocated nodes, but compares the placement on shared nodes.
func isSameDecision(a, b sim.Event) bool {
	if amounts, _ := a.Job.GetResourceRequest(); amounts != nil && !slices.Equal(a.Lanes, b.Lanes) {
		return false
	}
	isSameKind := a.Kind == b.Kind || a.IsStart() && b.IsStart()
	return isSameKind && a.State == b.State && a.Lanes.Len() == b.Lanes.Len()
}

func (r *runRecorder) buildStatus(job *sim.Job) JobStatus {
	clock := r.run.Scenario.Model.Clock
	if event, exists := r.latestEvents[job.Index]; exists {
		reason := sim.Words{Code: clock.FormatReason(event.Reason).Code, Text: event.Format(clock)}
		status := JobStatus{Verb: event.Verb(), Nodes: event.Lanes.Len(), Reason: reason}
		if amounts, _ := job.GetResourceRequest(); amounts != nil {
			status.On = event.Lanes.String()
		}
		return status
	}
	// The runs were equal until now, and the other run has an event for job, so job is active in this run.
	details := cmp.Or(r.run.BuildSnapshot(job.ID).Selected, &view.JobDetails{State: sim.Running})
	status := JobStatus{Verb: details.State.String(), Reason: clock.FormatReason(details.Reason)}
	if status.Reason.Text == "" {
		status.Reason.Text = "still " + status.Verb
	} else {
		status.Reason.Text = status.Verb + ": " + status.Reason.Text
	}
	return status
}

// pairOutcomes sets Changes and UnpairedCounts from the outcomes of the two runs.
func (d *Diff) pairOutcomes(firstOutcomes, secondOutcomes []jobOutcome) {
	for i := range min(len(firstOutcomes), len(secondOutcomes)) {
		firstOutcome, secondOutcome := firstOutcomes[i], secondOutcomes[i]
		switch {
		case firstOutcome.isMeasured && secondOutcome.isMeasured:
			d.Changes = append(d.Changes, JobChange{
				Job:        firstOutcome.job,
				Waits:      [2]sim.Time{firstOutcome.wait, secondOutcome.wait},
				StartDelay: secondOutcome.startTime - firstOutcome.startTime,
				Delay:      secondOutcome.endTime - firstOutcome.endTime,
			})
		case firstOutcome.isMeasured:
			d.UnpairedCounts[0]++
		case secondOutcome.isMeasured:
			d.UnpairedCounts[1]++
		}
	}
}
