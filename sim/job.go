package sim

import "strconv"

// A Job is a unit of submitted work. It is immutable after its arrival, so clones of a machine share it.
type Job struct {
	ID, User, Name string
	// Index is the arrival order, from 0. It is the same under every policy, and breaks ties.
	Index    int
	Submit   Time
	Priority float64
	Nodes    int
	// Runtime is the actual runtime, which only an oracle policy may read.
	Runtime Time
	// Limit is the time limit (walltime) that the user requested, or 0 for none.
	Limit Time
	// Seed seeds the job's own random samples, such as its task runtimes.
	Seed uint64
	// Detail contains the fields that are specific to one machine model. It may be nil.
	Detail Detail
	// TraceRecord is for display and for the recorded policy. Other policies cannot read it.
	TraceRecord TraceRecord
}

// A TraceRecord is the outcome of a job as recorded in a trace, as opposed to its simulated outcome.
type TraceRecord struct {
	Start    Time
	HasStart bool
	// MayOverrun exempts the job from its time limit in a replay of the recorded schedule.
	MayOverrun bool
	// InitialState is Waiting or Running if the job was in that state at the start of the trace's time window.
	// Such a job arrives at that time with its remaining runtime, and counts only toward utilization.
	InitialState State
}

// Detail is the model-specific part of a job.
type Detail interface {
	// FormatSize formats the job's size for a table: "72T8W", "2-8", "10 tasks".
	FormatSize(job *Job) string
}

// FormatSize formats the job's size for a table.
func (j *Job) FormatSize() string {
	if j.Detail != nil {
		return j.Detail.FormatSize(j)
	}
	return strconv.Itoa(j.Nodes)
}

// State is the lifecycle state of a job.
type State uint8

// The job states. The states after Running are final.
const (
	Future State = iota
	Waiting
	Running
	Completed
	Killed
	Cancelled
	Failed
	Rejected
	Skipped
	Unfinished
)

// StateNames contains the name of each State.
var StateNames = []string{
	"future", "waiting", "running", "completed", "killed", "cancelled", "failed", "rejected", "skipped", "unfinished",
}

func (s State) String() string { return StateNames[s] }

// IsFinal reports whether a job in this state has ended.
func (s State) IsFinal() bool { return s > Running }
