package batch

import (
	"schedlab/sim"
	"schedlab/sim/batch/internal/queue"
)

// A QueueReader iterates over the jobs that were eligible at the start of the pass. Unlike a Scan, it includes the
// jobs that the pass has started. A preemption invalidates it.
type QueueReader struct {
	pass   *Pass
	cursor queue.Cursor
}

// NewQueueReader returns a QueueReader at the head of the queue.
func (p *Pass) NewQueueReader() QueueReader { return QueueReader{pass: p} }

// ReadNext returns the next job, or nil at the end of the queue.
func (r *QueueReader) ReadNext() *Job { return r.pass.machine.jobs.queue.ReadNext(&r.cursor) }

// SkipToFitting advances to the next job that fits now and has not started. If there is none, it advances to the end
// of the queue or, if keepsLastJob is set and ReadNext has not returned it, to the last job.
func (r *QueueReader) SkipToFitting(keepsLastJob bool) {
	scan, candidateCursor := r.pass.NewScan(), r.cursor
	if scan.findNextFitting(&candidateCursor, sim.Never) == nil {
		candidateCursor = r.pass.machine.jobs.queue.FindTail()
		if !keepsLastJob {
			candidateCursor = candidateCursor.Advance(1)
		}
	}
	if r.cursor.IsBefore(candidateCursor) {
		r.cursor = candidateCursor
	}
}

// AreQueriesRecorded reports whether calls of Pass.Fits are recorded as pending reasons or as steps of a decision
// trace. If not, a policy may add or omit such calls without any visible effect.
func (e *Explainer) AreQueriesRecorded() bool { return e.isDryRun || e.pass.trace != nil }
