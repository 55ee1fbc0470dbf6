// Package timeshare simulates a cluster in which each node time-slices one processor among the processes of several
// parallel jobs. Processes compute and exchange messages. A [Policy] places jobs on nodes, and configures how a process
// waits for a message and how a node handles a message arrival.
package timeshare

import (
	"strconv"

	"schedlab/sim"
	"schedlab/sim/runqueue"
)

// Size limits.
const (
	MaxNodes                 = 100_000
	MaxMultiprogrammingLevel = 256
	// MaxAllToAllNodes is the maximum node count of an AllToAll job, whose mailbox memory is quadratic in it.
	MaxAllToAllNodes = 4096
	// MaxJobSteps is the maximum number of rounds, sends and receives of one job, summed over its processes.
	MaxJobSteps = 10_000_000_000
)

// Config contains the parameters of a Machine.
type Config struct {
	NodeCount int
	// MultiprogrammingLevel is the maximum number of jobs on one node.
	MultiprogrammingLevel int
	Costs
	// NewScheduler returns the run queue of one node, which must pass CheckScheduler. If it is nil, nodes use round
	// robin with Quantum, and every wake-up preempts.
	NewScheduler func(seed uint64) runqueue.Queue
}

// Costs contains the timing parameters of an operating system and its network.
type Costs struct {
	// Quantum is the length of a time slice.
	Quantum sim.Time
	// SwitchTime is the CPU time of a context switch, and Interrupt is the CPU time of an interrupt.
	SwitchTime, InterruptTime sim.Time
	// MessageTime is the CPU time to send one message, and also to receive one.
	MessageTime sim.Time
	// Latency is the time from the end of a send to the delivery of the message.
	Latency sim.Time
	// BoostPreempts is true if a boosted process preempts the running process, and false if it moves to the head of the
	// run queue.
	BoostPreempts bool
}

// NewLinuxCosts returns the "linux" preset: low context switch and interrupt costs, and non-preemptive boosts.
func NewLinuxCosts() Costs {
	return Costs{Quantum: 60 * sim.Millisecond, SwitchTime: 20, InterruptTime: 10, MessageTime: 5, Latency: 50}
}

// NewSolarisCosts returns the "solaris" preset: high context switch and interrupt costs, and preemptive boosts.
func NewSolarisCosts() Costs {
	return Costs{
		Quantum: 200 * sim.Millisecond, SwitchTime: 200, InterruptTime: 50, MessageTime: 10, Latency: 185,
		BoostPreempts: true,
	}
}

// A Program describes the round that each process of a job repeats: compute, block for I/O, communicate.
// It is the job's sim.Detail. The job's Runtime is the compute time of one process.
type Program struct {
	Pattern Pattern
	// Granularity is the mean compute time of a round, and IOTime is the I/O time of a round.
	Granularity, IOTime sim.Time
	// Skew scales each round's compute time by a uniform sample from [1-Skew, 1+Skew].
	Skew float64
	// Background is true if the job runs until all foreground jobs have ended.
	Background bool
}

// FormatSize implements sim.Detail.
func (*Program) FormatSize(job *sim.Job) string { return strconv.Itoa(job.Nodes) }

// CountRounds returns computeTime divided by Granularity, rounded up. The last round computes the remainder.
func (p *Program) CountRounds(computeTime sim.Time) int64 {
	return int64((computeTime + p.Granularity - 1) / p.Granularity)
}

// IsBackgroundJob reports whether job has a Program with Background set.
func IsBackgroundJob(job *sim.Job) bool {
	program, ok := job.Detail.(*Program)
	return ok && program.Background
}
