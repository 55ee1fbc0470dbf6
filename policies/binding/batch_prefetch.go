package binding

import "schedlab/sim"

// A QueryPrefetcher is a Scheduler that can answer s.fits and s.earliest before the script calls them, which saves
// round trips to another process.
type QueryPrefetcher interface {
	// CanPrefetch reports whether a query has no side effect, so that the other methods may be called.
	CanPrefetch() bool
	// VisitFittingJobs calls visitJob for each waiting job that fits now. It may omit a job that has a reservation.
	VisitFittingJobs(visitJob func(job Object))
	// FindBlockedHead returns the first waiting job and its earliest start time, if the job does not fit and this pass
	// has no reservation. Otherwise it returns nil.
	FindBlockedHead() (job Object, earliestStart sim.Time)
	// InspectWithReservation calls inspect while job, a result of FindBlockedHead, is reserved for startTime.
	// It does nothing if the job does not fit then.
	InspectWithReservation(job Object, startTime sim.Time, inspect func())
}

func (s *batchScheduler) CanPrefetch() bool {
	// A call of s.fits(job) deletes the estimate that an earlier call has stored for that job.
	return !s.pass.Explainer().AreQueriesRecorded() && len(s.estimateByIndex) == 0
}

func (s *batchScheduler) VisitFittingJobs(visitJob func(job Object)) {
	scan := s.pass.NewScan()
	for job := scan.NextFitting(); job != nil; job = scan.NextFitting() {
		visitJob(waitingJob{job})
	}
}

func (s *batchScheduler) FindBlockedHead() (job Object, earliestStart sim.Time) {
	scan := s.pass.NewScan()
	headJob := scan.Next()
	if headJob == nil || s.reservations.hasReservations() || s.pass.Fits(headJob) {
		return nil, sim.Never
	}
	return waitingJob{headJob}, s.pass.Earliest(headJob).At
}

func (s *batchScheduler) InspectWithReservation(job Object, startTime sim.Time, inspect func()) {
	if slot, doesFit := s.pass.FindSlotAt(job.(waitingJob).job, startTime); doesFit {
		s.pass.Reserve(slot)
		inspect()
		s.pass.Unreserve(slot)
	}
}
