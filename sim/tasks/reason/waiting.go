package reason

import (
	"fmt"
	"strings"

	"schedlab/sim"
	"schedlab/sim/format"
)

// QueuedAtWorker is the reason of a job that has a task, or only reservations, in a worker's queue.
type QueuedAtWorker struct {
	// Task is unused if IsReservation is set.
	Task, Worker               int32
	IsReservation, IsPreempted bool
	// HasBlockingTask is true if the next slot to become free runs a task, and false if that slot is requesting a task.
	HasBlockingTask                        bool
	BlockingRuntime, BlockingRemainingTime sim.Time
	// EntriesAheadCount is the number of earlier entries in the queue, or -1 if it exceeds the scan depth.
	EntriesAheadCount int
	IdleWorkerCount   int
}

// Words implements sim.Reason.
func (r QueuedAtWorker) Words(sim.Clock) sim.Words {
	subjectText := fmt.Sprintf("task %d", r.Task)
	if r.IsReservation {
		subjectText = "its best reservation"
	}
	if r.IsPreempted {
		subjectText += " was preempted, and"
	}
	summary := fmt.Sprintf("queued on w%d", r.Worker)
	blockerText, detailText := "a slot that is requesting a task", "one round trip"
	if r.HasBlockingTask {
		runtime := r.BlockingRuntime.FormatApproximate()
		summary = fmt.Sprintf("behind %s on w%d", runtime, r.Worker)
		blockerText = prependArticle(runtime) + " task"
		detailText = r.BlockingRemainingTime.FormatApproximate() + " left"
	}
	if r.IsPreempted {
		summary = fmt.Sprintf("preempted on w%d", r.Worker)
	}
	switch {
	case r.EntriesAheadCount < 0:
		detailText += ", and many more are ahead"
	case r.EntriesAheadCount > 0:
		detailText += fmt.Sprintf(", and %d more %s ahead", r.EntriesAheadCount,
			format.PluralizeVerb(r.EntriesAheadCount))
	}
	reasonWords := newWords(CodeQueuedAtWorker, summary,
		"%s is behind %s on worker %d (%s)", subjectText, blockerText, r.Worker, detailText)
	if r.IdleWorkerCount > 0 {
		reasonWords.Text += ", while " + formatCountWithVerb(r.IdleWorkerCount, "worker") + " idle"
	}
	return reasonWords
}

// Fields implements sim.StructuredReason.
func (r QueuedAtWorker) Fields() (fields sim.ReasonFields) {
	if !r.IsReservation {
		fields = append(fields, newTaskField(r.Task))
	}
	fields = append(fields, newWorkerField(r.Worker))
	if r.HasBlockingTask {
		fields = append(fields,
			sim.NewTimeField("blocking_runtime", r.BlockingRuntime),
			sim.NewTimeField("blocking_remaining_time", r.BlockingRemainingTime))
	}
	if r.EntriesAheadCount >= 0 {
		fields = append(fields, sim.NewIntField("entries_ahead", r.EntriesAheadCount))
	}
	return append(fields, sim.NewIntField("idle_workers", r.IdleWorkerCount))
}

// prependArticle returns "a 40s" or "an 8s" for a formatted duration.
func prependArticle(duration string) string {
	integerPart := strings.TrimSuffix(duration, strings.TrimLeft(duration, "0123456789"))
	if strings.HasPrefix(integerPart, "8") || integerPart == "11" || integerPart == "18" {
		return "an " + duration
	}
	return "a " + duration
}

// formatCountWithVerb returns "1 slot is" or "3 slots are".
func formatCountWithVerb(count int, noun string) string {
	return format.FormatCount(count, noun) + " " + format.PluralizeVerb(count)
}

// TaskInFlight is the reason of a job whose task has been sent to a worker.
type TaskInFlight struct {
	Task, Worker int32
	MessageDelay sim.Time
}

// Words implements sim.Reason.
func (r TaskInFlight) Words(sim.Clock) sim.Words {
	return newWords(CodeInFlight, fmt.Sprintf("in flight to w%d", r.Worker),
		"task %d is in flight to worker %d; a message takes %v", r.Task, r.Worker, r.MessageDelay)
}

// Fields implements sim.StructuredReason.
func (r TaskInFlight) Fields() sim.ReasonFields {
	return sim.ReasonFields{newTaskField(r.Task), newWorkerField(r.Worker), newDelayField(r.MessageDelay)}
}

// ReservationsInFlight is the reason of a job whose reservations have been sent to workers.
type ReservationsInFlight struct{ MessageDelay sim.Time }

// Words implements sim.Reason.
func (r ReservationsInFlight) Words(sim.Clock) sim.Words {
	return newWords(CodeInFlight, "reservations in flight",
		"its reservations are in flight to the workers; a message takes %v", r.MessageDelay)
}

// Fields implements sim.StructuredReason.
func (r ReservationsInFlight) Fields() sim.ReasonFields {
	return sim.ReasonFields{newDelayField(r.MessageDelay)}
}

// ReadyReportInFlight is the reason of a job whose next tasks are ready, while the report is in flight to the
// scheduler.
type ReadyReportInFlight struct{ MessageDelay sim.Time }

// Words implements sim.Reason.
func (r ReadyReportInFlight) Words(sim.Clock) sim.Words {
	return newWords(CodeInFlight, "report in flight",
		"the report that its next tasks are ready is in flight to the scheduler; a message takes %v", r.MessageDelay)
}

// Fields implements sim.StructuredReason.
func (r ReadyReportInFlight) Fields() sim.ReasonFields {
	return sim.ReasonFields{newDelayField(r.MessageDelay)}
}

// SlotRequest is the reason of a job whose reservation occupies a slot and requests a task.
type SlotRequest struct {
	Worker        int32
	RoundTripTime sim.Time
}

// Words implements sim.Reason.
func (r SlotRequest) Words(sim.Clock) sim.Words {
	return newWords(CodeSlotRequest, fmt.Sprintf("w%d requesting", r.Worker),
		"worker %d holds a slot, and is requesting a task; the round trip takes %v", r.Worker, r.RoundTripTime)
}

// Fields implements sim.StructuredReason.
func (r SlotRequest) Fields() sim.ReasonFields {
	return sim.ReasonFields{newWorkerField(r.Worker), sim.NewTimeField("round_trip_time", r.RoundTripTime)}
}

// Probing is the reason of a job whose tasks wait for a probe reply.
type Probing struct {
	WorkerCount   int
	RoundTripTime sim.Time
}

// Words implements sim.Reason.
func (r Probing) Words(sim.Clock) sim.Words {
	return newWords(CodeProbing, "probing", "its probes are querying the load of %s; the round trip takes %v",
		format.FormatCount(r.WorkerCount, "worker"), r.RoundTripTime)
}

// Fields implements sim.StructuredReason.
func (r Probing) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		sim.NewIntField("probed_workers", r.WorkerCount),
		sim.NewTimeField("round_trip_time", r.RoundTripTime),
	}
}

// CentralQueue is the reason of a job whose ready task is in the scheduler's queue.
type CentralQueue struct {
	Task int32
	// JobPosition is the job's one-based position among the waiting jobs, or 0 if that is unknown.
	JobPosition              int
	QueuedTaskCount          int
	SlotCount, FreeSlotCount int
	MessageDelay             sim.Time
}

// Words implements sim.Reason.
func (r CentralQueue) Words(sim.Clock) sim.Words {
	reasonWords := newWords(CodeCentralQueue, "no free slot", "task %d is in the central queue, which holds %s",
		r.Task, format.FormatCount(r.QueuedTaskCount, "task"))
	if r.JobPosition > 0 {
		reasonWords.Text += ", and its job is " + format.FormatOrdinal(r.JobPosition) + " of the waiting jobs"
	}
	switch {
	case r.FreeSlotCount > 0:
		reasonWords.Text += "; " + formatCountWithVerb(r.FreeSlotCount, "slot") + " free"
		if r.MessageDelay > 0 {
			reasonWords.Text += fmt.Sprintf(", but messages take %v each way", r.MessageDelay)
		}
	case r.SlotCount == 1:
		reasonWords.Text += "; the only slot is busy"
	default:
		reasonWords.Text += "; all " + formatCountWithVerb(r.SlotCount, "slot") + " busy"
	}
	return reasonWords
}

// Fields implements sim.StructuredReason.
func (r CentralQueue) Fields() sim.ReasonFields {
	fields := sim.ReasonFields{
		newTaskField(r.Task),
		sim.NewIntField("queued_tasks", r.QueuedTaskCount),
		sim.NewIntField("slots", r.SlotCount),
		sim.NewIntField("free_slots", r.FreeSlotCount),
		newDelayField(r.MessageDelay),
	}
	if r.JobPosition > 0 {
		fields = append(fields, sim.NewIntField("queue_position", r.JobPosition))
	}
	return fields
}
