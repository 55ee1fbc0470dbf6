package replay

import (
	"slices"

	"schedlab/sim"
)

// JobTimes is the summary that a Player stores for every job. Start and End are sim.Never until they occur.
type JobTimes struct {
	Submit, Start, End sim.Time
	// Wait is the time in which the job was not running. It is 0 unless IsMeasured is true.
	Wait      sim.Time
	NodeCount int32
	// IsMeasured is true if the job has ended and is included in the metrics.
	IsMeasured bool
	// FinalState is sim.Future until End.
	FinalState sim.State
}

// A jobTimesList is indexed by Job.Index.
type jobTimesList []JobTimes

// reserveCapacity allocates capacity for jobCount more jobs, up to a limit. Growth by append would leave garbage of
// several
// times the final size.
func (l *jobTimesList) reserveCapacity(jobCount int) {
	const maxReservedCount = 2_000_000
	*l = slices.Grow(*l, min(jobCount, maxReservedCount))
}

// applyEvent updates the entry of event.Job, which must not be nil.
func (l *jobTimesList) applyEvent(event *sim.Event) {
	job := event.Job
	switch {
	case event.Kind == sim.Submitted:
		*l = append(*l, JobTimes{Submit: job.Submit, Start: sim.Never, End: sim.Never, NodeCount: int32(job.Nodes)})
	case event.IsStart():
		(*l)[job.Index].Start = event.At
	case event.Kind == sim.Ended:
		jobTimes := &(*l)[job.Index]
		jobTimes.End = event.At
		jobTimes.IsMeasured = event.Measured
		jobTimes.FinalState = event.State
		if event.Measured {
			jobTimes.Wait = event.Wait
		}
	}
}

// rollBackTo reverts the events after rollbackTime, at which arrivedCount jobs had arrived.
func (l *jobTimesList) rollBackTo(rollbackTime sim.Time, arrivedCount int) {
	*l = (*l)[:arrivedCount]
	for i := range *l {
		jobTimes := &(*l)[i]
		if jobTimes.End <= rollbackTime {
			continue
		}
		jobTimes.End = sim.Never
		jobTimes.IsMeasured = false
		jobTimes.FinalState = sim.Future
		jobTimes.Wait = 0
		if jobTimes.Start > rollbackTime {
			jobTimes.Start = sim.Never
		}
	}
}
