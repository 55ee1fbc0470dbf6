package reason

import (
	"fmt"

	"schedlab/sim"
	"schedlab/sim/format"
)

// A Placement is the criterion by which a policy selected the worker of a task.
type Placement uint8

// Values of Placement.
const (
	Random Placement = iota
	RoundRobin
	LeastLoaded
	LeastWork
	FreeSlot
	Speculative
	// LateBinding is set by the machine when a reservation is granted a task.
	LateBinding
	Claimed
	Offered
	Local
	NonLocal
	MinCost
	Scripted
)

// placementWords contains the sim.Words of each Placement. Text is the clause after the worker index.
var placementWords = [...]sim.Words{
	Random:      {Code: CodeRandom, Summary: "at random", Text: "which was selected at random"},
	RoundRobin:  {Code: CodeRoundRobin, Summary: "round robin", Text: "the next in round-robin order"},
	LeastLoaded: {Code: CodeLeastLoaded, Summary: "least loaded", Text: "the least loaded of those probed"},
	LeastWork:   {Code: CodeLeastWork, Summary: "least work", Text: "which had the least remaining work"},
	FreeSlot:    {Code: CodeFreeSlot, Summary: "free slot", Text: "which had reported a free slot"},
	Speculative: {Code: CodeSpeculative, Summary: "speculative", Text: "which had an unused slot"},
	LateBinding: {
		Code: CodeLateBinding, Summary: "late binding", Text: "where a reservation reached a slot and requested it",
	},
	Scripted: {Code: "policy", Summary: "by script", Text: "which the script selected"},
	Claimed:  {Code: CodeClaimed, Summary: "claimed", Text: "where its scheduler claimed a free slot"},
	Offered:  {Code: CodeOffered, Summary: "offered", Text: "which was in an offer to its scheduler"},
	Local:    {Code: CodeLocal, Summary: "local", Text: "which holds its input"},
	NonLocal: {Code: CodeNonLocal, Summary: "non-local", Text: "which holds no input of the job's waiting tasks"},
	MinCost:  {Code: CodeMinCost, Summary: "min cost", Text: "to which the min-cost flow assigned it"},
}

// Started is the reason for a job's start: its first task began to run.
type Started struct {
	Task, Worker int32
	Placement    Placement
}

// Words implements sim.Reason.
func (r Started) Words(sim.Clock) sim.Words {
	placement := placementWords[r.Placement]
	textSuffix := fmt.Sprintf(" with task %d on worker %d, %s", r.Task, r.Worker, placement.Text)
	return sim.NewVerbWords(placement.Code, placement.Summary, "started", textSuffix)
}

// Fields implements sim.StructuredReason.
func (r Started) Fields() sim.ReasonFields {
	return sim.ReasonFields{newTaskField(r.Task), newWorkerField(r.Worker)}
}

// Completed is the reason for the completion of a job that has several tasks or copies.
type Completed struct {
	// Task, Worker and CopyIndex identify the copy that finished last.
	Task, Worker             int32
	CopyIndex                uint8
	TaskCount, RequiredCount int
}

// Words implements sim.Reason.
func (r Completed) Words(sim.Clock) sim.Words {
	switch cancelledCount := r.TaskCount - r.RequiredCount; {
	case cancelledCount > 0:
		return newWords(CodeRequiredCountReached, "required count",
			"%s was the last required, on worker %d; %s cancelled",
			formatTaskCopy(r.Task, r.CopyIndex), r.Worker, format.FormatCount(cancelledCount, "other task"))
	case r.TaskCount == 1:
		return newWords(CodeLastTask, "copy finished", "a copy finished first, on worker %d", r.Worker)
	case r.CopyIndex > 0:
		return newWords(CodeLastTask, "last task",
			"task %d was the last, and a copy of it finished first, on worker %d", r.Task, r.Worker)
	}
	return newWords(CodeLastTask, "last task", "task %d was the last, on worker %d", r.Task, r.Worker)
}

// Fields implements sim.StructuredReason.
func (r Completed) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		newTaskField(r.Task),
		newWorkerField(r.Worker),
		sim.NewIntField("copy_index", int(r.CopyIndex)),
		sim.NewIntField("task_count", r.TaskCount),
		sim.NewIntField("required_tasks", r.RequiredCount),
		sim.NewIntField("cancelled_tasks", r.TaskCount-r.RequiredCount),
	}
}
