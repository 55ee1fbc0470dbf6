package tasks

import (
	"schedlab/internal/container"
	"schedlab/sim"
)

// A hedgeTimer expires Rules.HedgeDelay after the first copy of its task was sent.
type hedgeTimer struct {
	expiryTime sim.Time
	task       TaskHandle
}

// A hedgeQueue stores the hedge timers. All timers have the same delay, so they expire in FIFO order.
type hedgeQueue struct {
	container.PagedQueue[hedgeTimer]
}

// getNextExpiryTime returns the expiry time of the first timer, or sim.Never if the queue is empty.
func (q *hedgeQueue) getNextExpiryTime() sim.Time {
	if q.Len() == 0 {
		return sim.Never
	}
	return q.GetElement(0).expiryTime
}

// fireTimers queues a new announcement of each unfinished task whose timer has expired at now, so that the policy sends
// another copy. It also discards the leading timers of finished tasks.
func (q *hedgeQueue) fireTimers(jobs *jobTable, now sim.Time) {
	for q.Len() > 0 {
		timer := q.GetElement(0)
		if record := jobs.findActiveRecord(timer.task.Job); record != nil &&
			record.tasks[timer.task.Index].stage == TaskReady {
			if timer.expiryTime > now {
				return
			}
			record.tasks[timer.task.Index].isHedged = true
			jobs.queueAnnouncement(timer.task.Job.recordID, timer.task.Index)
		}
		q.PopFront()
	}
}
