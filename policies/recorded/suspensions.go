package recorded

import (
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch"
)

// A suspension is an interval of simulation time in which the trace records a job as suspended.
type suspension struct {
	jobID              string
	startTime, endTime sim.Time
}

// Words implements sim.Reason.
func (s suspension) Words(clock sim.Clock) sim.Words {
	return sim.Words{
		Code: CodeRecorded, Summary: "as logged",
		Text: "until " + clock.Format(s.endTime) + ", for the time that the log records",
	}
}

// Fields implements sim.Reason.
func (s suspension) Fields() sim.ReasonFields {
	return sim.ReasonFields{sim.NewTimeField("recorded_resume", s.endTime)}
}

// ResumesJobs implements batch.Resumer.
func (*Replay) ResumesJobs() {}

// replaySuspensions suspends and resumes the jobs whose recorded suspension or resume time is due.
func (r *Replay) replaySuspensions(pass *batch.Pass) {
	r.suspendJobs(pass)
	isActive := func(interval suspension) bool {
		return interval.startTime <= pass.Now() && pass.Now() < interval.endTime
	}
	for _, job := range pass.Preemptor().ListSuspendedJobs() {
		if suspensionIndex := slices.IndexFunc(r.suspensionsByID[job.ID()], isActive); suspensionIndex >= 0 {
			pass.ScheduleWakeup(r.suspensionsByID[job.ID()][suspensionIndex].endTime)
		} else {
			pass.Preemptor().Resume(job)
		}
	}
}

func (r *Replay) suspendJobs(pass *batch.Pass) {
	now, preemptor := pass.Now(), pass.Preemptor()
	for ; len(r.pendingSuspensions) > 0; r.pendingSuspensions = r.pendingSuspensions[1:] {
		nextSuspension := r.pendingSuspensions[0]
		if nextSuspension.startTime > now {
			pass.ScheduleWakeup(nextSuspension.startTime)
			return
		}
		for allocation := range pass.Allocations() {
			if allocation.Job.ID() == nextSuspension.jobID && now < nextSuspension.endTime {
				preemptor.Preempt(allocation, batch.Suspend, nextSuspension)
				pass.ScheduleWakeup(nextSuspension.endTime)
				break
			}
		}
	}
}

// startOnSuspendedJobNodes starts job on idle nodes that are reserved for suspended jobs of equal or higher priority.
func startOnSuspendedJobNodes(pass *batch.Pass, job *batch.Job, reason sim.Reason) bool {
	if job.Resources().IsShared || job.AllowedNodes() != nil {
		return false
	}
	var nodes sim.NodeSet
	config, countByType := pass.Placer().Config(), slices.Clone(job.CountByType())
	for nodeIndex := range pass.Placer().ListIdleNodes().All() {
		typeIndex, firstNodeIndex := 0, 0
		for countByType != nil && nodeIndex >= firstNodeIndex+config.Types[typeIndex].Nodes {
			firstNodeIndex += config.Types[typeIndex].Nodes
			typeIndex++
		}
		if nodes.Len() == job.Nodes() || countByType != nil && countByType[typeIndex] == 0 {
			continue
		}
		if countByType != nil {
			countByType[typeIndex]--
		}
		nodes = nodes.Union(sim.NewNodeRange(nodeIndex, nodeIndex+1))
	}
	return nodes.Len() == job.Nodes() && pass.Placer().StartOnNodes(job, nodes, reason)
}
