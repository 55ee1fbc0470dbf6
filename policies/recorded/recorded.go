// Package recorded implements the policy that replays the start times in a trace, so that the recorded schedule can be
// inspected and compared with the schedule of another policy.
package recorded

import (
	"cmp"
	"errors"
	"slices"

	"schedlab/policies/spec"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/resource"
)

// Specs declares the package's policy.
func Specs() []spec.Spec {
	return []spec.Spec{{
		Name: "recorded", Model: "batch", ReadsRecordedSchedule: true, New: buildPolicy,
		Summary: "starts each job at its start time in the trace: the historical schedule",
	}}
}

func buildPolicy(args *spec.Args) (sim.Policy, error) {
	if args.LoadRecordedSchedule == nil {
		return nil, errors.New("requires a trace with recorded start times, and this workload has none " +
			"(SWF with waits, sacct and job tables have them; compress drops them)")
	}
	schedule := args.LoadRecordedSchedule()
	replay := &Replay{
		startByID:  make(map[string]recordedStart, schedule.Jobs.RemainingCount()),
		sharesByID: map[string][]resource.Share{}, suspensionsByID: map[string][]suspension{},
	}
	var job sim.Job
	for schedule.Jobs.PeekSubmitTime() != sim.Never {
		if err := schedule.Jobs.ReadJob(&job); err != nil {
			return nil, err
		}
		if job.TraceRecord.HasStart {
			startTime := max(job.TraceRecord.Start, job.Submit)
			replay.startByID[job.ID] = recordedStart{startTime: startTime, hasZeroRuntime: job.Runtime == 0}
			replay.addRecordedRun(&job)
		}
	}
	slices.SortStableFunc(replay.pendingSuspensions,
		func(a, b suspension) int { return cmp.Compare(a.startTime, b.startTime) })
	if schedule.CapacityWarning != "" {
		replay.capacityWarning = "the log does not fit: " + schedule.CapacityWarning
		args.ReportNotice(replay.capacityWarning +
			". A job that does not fit starts as soon as it does; late_starts counts those jobs")
	}
	return replay, nil
}

// Replay starts each job at its recorded start time, or at the earliest later time at which the job fits. The target
// start of a job without a recorded start is its submit time.
type Replay struct {
	// The maps are immutable, so clones share them.
	startByID       map[string]recordedStart
	sharesByID      map[string][]resource.Share
	suspensionsByID map[string][]suspension
	// pendingSuspensions contains the suspensions that have not begun, in order of start time.
	pendingSuspensions []suspension
	// capacityWarning is logged in the first pass, because the workbench shows no notices after a policy switch.
	capacityWarning string
	lateness        latenessStats
}

type recordedStart struct {
	startTime sim.Time
	// hasZeroRuntime marks a job that ended before the other jobs with the same start time began.
	hasZeroRuntime bool
}

// latenessStats summarizes the jobs that started after their recorded time.
type latenessStats struct {
	jobCount     int
	totalSeconds float64
	maxLateness  sim.Time
}

func (s *latenessStats) addSample(lateness sim.Time) {
	s.jobCount++
	s.totalSeconds += lateness.Seconds()
	s.maxLateness = max(s.maxLateness, lateness)
}

// Clone implements sim.Policy.
func (r *Replay) Clone() sim.Policy { return new(*r) }

// ReplaysTrace implements batch.TraceReplayer.
func (*Replay) ReplaysTrace() {}

// TracksNodes implements batch.NodeTracker.
func (r *Replay) TracksNodes() bool { return len(r.sharesByID)+len(r.suspensionsByID) > 0 }

// addRecordedRun stores the nodes and the suspensions that the trace records for job.
func (r *Replay) addRecordedRun(job *sim.Job) {
	detail, hasDetail := job.Detail.(*batch.Detail)
	if !hasDetail {
		return
	}
	if detail.Recorded.Shares != nil {
		r.sharesByID[job.ID] = detail.Recorded.Shares
	}
	for _, interval := range detail.Recorded.Suspensions {
		startTime := job.TraceRecord.Start
		absoluteSuspension := suspension{jobID: job.ID, startTime: max(startTime+interval.From, job.Submit),
			endTime: startTime + interval.Until}
		r.suspensionsByID[job.ID] = append(r.suspensionsByID[job.ID], absoluteSuspension)
		r.pendingSuspensions = append(r.pendingSuspensions, absoluteSuspension)
	}
}

// findNextJob returns the next job of scan that may start. A recorded placement may be free although the job's request
// does not fit, so jobs are not filtered if the trace records placements.
func (r *Replay) findNextJob(scan *batch.Scan) *batch.Job {
	if r.TracksNodes() {
		return scan.Next()
	}
	return scan.NextFitting()
}

// startJob starts job with its recorded shares, or else on its recorded nodes. It reports whether job started.
func (r *Replay) startJob(pass *batch.Pass, job *batch.Job, reason sim.Reason) bool {
	shares := r.sharesByID[job.ID()]
	if shares != nil {
		if pass.Placer().StartOn(job, shares, reason) {
			return true
		}
		var nodes sim.NodeSet
		for _, share := range shares {
			nodes = nodes.Union(sim.NewNodeRange(int(share.Node), int(share.Node)+1))
		}
		job = job.WithAllowedNodes(nodes)
	}
	if r.TracksNodes() && !pass.Fits(job) {
		return shares == nil && startOnSuspendedJobNodes(pass, job, reason)
	}
	pass.StartBecause(job, reason)
	return true
}

func (r *Replay) findTargetStart(job *batch.Job) (targetStart sim.Time, isRecorded bool) {
	if recordedEntry, isFound := r.startByID[job.ID()]; isFound {
		return recordedEntry.startTime, true
	}
	return job.Submit(), false
}

// Order implements batch.Orderer.
func (r *Replay) Order() batch.Order {
	return func(job *batch.Job) float64 {
		recordedEntry, isRecorded := r.startByID[job.ID()]
		switch {
		case !isRecorded:
			return float64(job.Submit())
		case recordedEntry.hasZeroRuntime:
			return float64(recordedEntry.startTime) - 0.5
		}
		return float64(recordedEntry.startTime)
	}
}

// Pass implements batch.Policy. A job that does not fit requires no timer, because every release of nodes triggers a
// pass.
func (r *Replay) Pass(pass *batch.Pass) error {
	explainer := pass.Explainer()
	if explainer.IsDryRun() {
		r.explainQueue(pass)
	} else if pass.Events().IsFirstPass() && r.capacityWarning != "" {
		explainer.LogNote(nil, sim.Words{Text: r.capacityWarning})
	}
	r.replaySuspensions(pass)
	scan := pass.NewScan()
	for job := r.findNextJob(&scan); job != nil; job = r.findNextJob(&scan) {
		targetStart, isRecorded := r.findTargetStart(job)
		if targetStart > pass.Now() {
			pass.ScheduleWakeup(targetStart)
			break
		}
		var reason sim.Reason
		if explainer.IsObserved() {
			reason = startReason{
				targetStart:   targetStart,
				now:           pass.Now(),
				isRecorded:    isRecorded,
				availability:  explainer.ComputeAvailability(job),
				otherJobCount: pass.QueueLength() - 1,
			}
		}
		if r.startJob(pass, job, reason) && isRecorded && targetStart < pass.Now() {
			r.lateness.addSample(pass.Now() - targetStart)
		}
	}
	return nil
}

// Metrics implements batch.MetricsProvider. The metrics measure the deviation from the recorded schedule.
func (r *Replay) Metrics() sim.Metrics {
	lateCount := float64(r.lateness.jobCount)
	metrics := sim.Metrics{
		{Name: "late_starts", Value: lateCount},
		{Name: "mean_lateness", Value: sim.DivideOrZero(r.lateness.totalSeconds, lateCount), Unit: sim.Duration},
		{Name: "max_lateness", Value: r.lateness.maxLateness.Seconds(), Unit: sim.Duration},
	}
	for i := range metrics {
		metrics[i].Direction = sim.Neutral
		metrics[i].OmitIfZero = true
	}
	return metrics
}
