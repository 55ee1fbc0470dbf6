package binding

import (
	"slices"

	"go.starlark.net/starlark"

	"schedlab/internal/sandbox"
	"schedlab/sim/batch"
)

// A QueueScanner is a Scheduler that has s.fits, and can search its queue for the jobs that fit.
type QueueScanner interface {
	// ScanQueue returns a *QueueScan or, if the script may have modified s.queue, that list.
	ScanQueue() starlark.Value
}

// A QueueScan is s.queue for one loop, which may skip the jobs that do not fit.
type QueueScan struct {
	sandbox.OpaqueValue
	scheduler *batchScheduler
	reader    batch.QueueReader
	// lastJobIndex is the Index of the job that Next has returned last, or -1.
	lastJobIndex int
}

// ScanQueue implements QueueScanner.
func (s *batchScheduler) ScanQueue() starlark.Value {
	if s.queue.list != nil {
		return s.queue.list
	}
	return &QueueScan{OpaqueValue: "list", scheduler: s, reader: s.pass.NewQueueReader(), lastJobIndex: -1}
}

// Iterate implements starlark.Iterable. It may be called only once.
func (q *QueueScan) Iterate() starlark.Iterator { return q }

// Done implements starlark.Iterator.
func (*QueueScan) Done() {}

// Next implements starlark.Iterator.
func (q *QueueScan) Next(element *starlark.Value) bool {
	job := q.readNextJob()
	if job == nil {
		return false
	}
	*element, q.lastJobIndex = waitingJob{job}, job.Index()
	return true
}

func (q *QueueScan) readNextJob() *batch.Job {
	if !q.scheduler.hasPreempted {
		return q.reader.ReadNext()
	}
	// A preemption has changed the machine's queue, and the view contains the original queue.
	jobs := q.scheduler.queue.readAllJobs()
	queueIndex, _ := slices.BinarySearchFunc(jobs, q.lastJobIndex+1, func(job starlark.Value, arrivalIndex int) int {
		return job.(waitingJob).job.Index() - arrivalIndex
	})
	if queueIndex == len(jobs) {
		return nil
	}
	return jobs[queueIndex].(waitingJob).job
}

// SkipNonFittingJobs skips the following jobs for which s.fits(job) is false, if omitting those calls has no visible
// effect. If keepsLastJob is set, it does not skip the last job of the queue.
func (q *QueueScan) SkipNonFittingJobs(keepsLastJob bool) {
	scheduler := q.scheduler
	// The search ignores a started job, and does not release a job's own reservation as s.fits does.
	isDecidedJobAhead := scheduler.maxDecidedIndex > q.lastJobIndex
	if !isDecidedJobAhead && !scheduler.hasPreempted && !scheduler.pass.Explainer().AreQueriesRecorded() {
		q.reader.SkipToFitting(keepsLastJob)
	}
}
