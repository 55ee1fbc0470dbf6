package sim

// Activity is the use of a span's lanes.
type Activity uint8

// The activities. The first group describes the past, and the second the plan.
const (
	Idle      Activity = iota
	Work               // running a job, a task or a process
	Backfill           // running a job that started ahead of an earlier one
	Stolen             // running on nodes of another controller's partition
	Remote             // running a task whose input is on another worker
	Copy               // running a redundant copy of a task
	Pause              // start-up or resize overhead of a job
	Hold               // claimed for a job that has not started
	Spin               // busy-waiting for a message
	Overhead           // context switches, interrupts and message handling
	Suspended          // stopped by a preemption, with some resources still allocated
	Deciding           // a scheduler's decision time
	Conflict           // a scheduler's decision that ended in a conflict
	Locked             // in an advance reservation
	Down               // failed

	Planned  // a running job, from now to its time limit
	Reserved // the reservation of a waiting job
	Window   // a backfill window
)

// ActivityNames contains the name of each Activity.
var ActivityNames = []string{
	"idle", "running", "backfilled", "stolen", "remote", "copy", "paused", "held", "spinning", "overhead",
	"suspended", "deciding", "conflict", "locked", "down", "planned", "reserved", "window",
}

func (a Activity) String() string { return ActivityNames[a] }

// IsProductive reports whether a job makes progress in this activity.
func (a Activity) IsProductive() bool { return a >= Work && a <= Copy }

// A Span is one bar of a Gantt chart: a job's activity on a set of lanes during [From, To).
type Span struct {
	// Job is nil for advance reservations, failures, backfill windows and the machine's overhead.
	Job      *Job
	Lanes    NodeSet
	From, To Time
	// Amounts is the allocation on each of Lanes, or nil if the lanes are allocated exclusively. It is immutable. A job
	// with different amounts on different lanes has one span for each amount.
	Amounts *Amounts
	// Label is the caption of a span that has no job.
	Label    string
	Activity Activity
	// Interrupted is set if the span ended by a kill, a cancellation or a node failure.
	Interrupted bool
	// Preempted is set if the span ended by a preemption. Interrupted is also set if the job lost its work.
	Preempted bool
	// Task is the task's index plus 1, or 0 on a machine without tasks.
	Task int32
}
