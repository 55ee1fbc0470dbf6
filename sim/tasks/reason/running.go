package reason

import (
	"fmt"

	"schedlab/sim"
	"schedlab/sim/format"
)

// Straggler is the reason of a running job. It describes the running task that is projected to complete the job.
type Straggler struct {
	Task, Worker           int32
	CopyIndex              uint8
	Runtime, RemainingTime sim.Time
	WorkerSpeed            float64
	// SharingTaskCount is the number of other tasks on the worker, if it has more tasks than slots.
	SharingTaskCount int
	// BlockedTaskCount is the number of the job's tasks that wait for predecessors.
	BlockedTaskCount int
	// PendingTaskCount is the number of the job's unfinished tasks that are not running.
	PendingTaskCount int
	RequiredCount    int
	// Locality is "rack-local" or "remote" if the task reads its input from another worker, with the given Slowdown.
	Locality string
	Slowdown float64
}

// Words implements sim.Reason.
func (r Straggler) Words(sim.Clock) sim.Words {
	remainingTime := r.RemainingTime.FormatApproximate()
	textPrefix := fmt.Sprintf("%s has %s of %s left on worker %d",
		formatTaskCopy(r.Task, r.CopyIndex), remainingTime, r.Runtime.FormatApproximate(), r.Worker)
	if r.WorkerSpeed != 1 {
		textPrefix += ", whose speed is " + format.FormatNumber(r.WorkerSpeed)
	}
	if r.Locality != "" {
		textPrefix += fmt.Sprintf(" (its input is %s, a slowdown of %s)", r.Locality, format.FormatNumber(r.Slowdown))
	}
	stragglerSummary := fmt.Sprintf("task %d: %s left", r.Task, remainingTime)
	switch {
	case r.SharingTaskCount > 0:
		return newWords(CodeSharing, fmt.Sprintf("shares w%d", r.Worker),
			"%s, which it shares with %s", textPrefix, format.FormatCount(r.SharingTaskCount, "other task"))
	case r.BlockedTaskCount > 0:
		return newWords(CodeDependencies, fmt.Sprintf("%d blocked", r.BlockedTaskCount),
			"%s; %s cannot start until others finish", textPrefix, format.FormatCount(r.BlockedTaskCount, "task"))
	case r.PendingTaskCount > 0:
		return newWords(CodeStraggler, stragglerSummary,
			"%s, but %s may complete the job earlier", textPrefix,
			format.FormatCount(r.PendingTaskCount, "pending task"))
	case r.RequiredCount > 1:
		return newWords(CodeStraggler, stragglerSummary, "%s, and is projected to finish last of the job's %s",
			textPrefix, format.FormatCount(r.RequiredCount, "required task"))
	}
	return sim.Words{Code: CodeRunning, Summary: remainingTime + " left", Text: textPrefix}
}

// Fields implements sim.StructuredReason.
func (r Straggler) Fields() sim.ReasonFields {
	fields := sim.ReasonFields{
		newTaskField(r.Task),
		newWorkerField(r.Worker),
		sim.NewIntField("copy_index", int(r.CopyIndex)),
		sim.NewTimeField("runtime", r.Runtime),
		sim.NewTimeField("remaining_time", r.RemainingTime),
		sim.NewFloatField("worker_speed", r.WorkerSpeed),
		sim.NewIntField("sharing_tasks", r.SharingTaskCount),
		sim.NewIntField("blocked_tasks", r.BlockedTaskCount),
		sim.NewIntField("pending_tasks", r.PendingTaskCount),
		sim.NewIntField("required_tasks", r.RequiredCount),
	}
	if r.Locality != "" {
		fields = append(fields, sim.NewTextField("locality", r.Locality), sim.NewFloatField("slowdown", r.Slowdown))
	}
	return fields
}

// Hedged reports that a second copy of Task was sent to Worker, because Task had not finished after Delay.
type Hedged struct {
	Task, Worker int32
	Delay        sim.Time
}

// Words implements sim.Reason.
func (r Hedged) Words(sim.Clock) sim.Words {
	return newWords(CodeHedged, "hedged", "task %d has not finished after %v, so a second copy goes to worker %d",
		r.Task, r.Delay, r.Worker)
}

// Fields implements sim.StructuredReason.
func (r Hedged) Fields() sim.ReasonFields {
	return sim.ReasonFields{newTaskField(r.Task), newWorkerField(r.Worker), sim.NewTimeField("hedge", r.Delay)}
}

// Progress is the reason of a running job whose tasks were not inspected, to bound the cost of a snapshot.
type Progress struct{ FinishedCount, RequiredCount int }

// Words implements sim.Reason.
func (r Progress) Words(sim.Clock) sim.Words {
	progressText := format.GroupThousands(r.FinishedCount) + " of " + format.GroupThousands(r.RequiredCount) + " done"
	return sim.Words{Code: CodeRunning, Summary: progressText, Text: progressText}
}

// Fields implements sim.StructuredReason.
func (r Progress) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		sim.NewIntField("finished_tasks", r.FinishedCount),
		sim.NewIntField("required_tasks", r.RequiredCount),
	}
}
