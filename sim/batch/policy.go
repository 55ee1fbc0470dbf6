package batch

import "schedlab/sim"

// A Policy selects the jobs that run. It may also implement any of the other interfaces in this file. A panic in one of
// its methods stops the run with a sim.PolicyError.
type Policy interface {
	sim.Policy
	// Pass executes one scheduling pass. The machine also calls it in dry runs, on a clone, to obtain pending reasons.
	Pass(*Pass) error
}

// An Order returns the sort key of a job in the queue. Keys are ascending, with ties by arrival.
// It must always return the same key for the same job.
type Order func(*Job) float64

// An Orderer is a policy whose queue is not sorted by arrival.
type Orderer interface {
	Order() Order
}

// A Memoryless policy stores no state between passes, and only starts jobs at their requested size. In a run that has
// no sink and no clone, the machine skips the passes in which no job could start, and recycles the memory of ended
// jobs.
type Memoryless interface {
	Memoryless()
}

// A Greedy policy is a Memoryless policy that may declare a second optimization.
type Greedy interface {
	// IsGreedyByArrival reports whether the policy considers jobs in arrival order, and a repeated pass would start no
	// job. The machine then also skips a pass whose only cause is an arrival that requests more nodes than are idle.
	IsGreedyByArrival() bool
}

// A Sizer is a policy that selects the sizes of elastic jobs. Under any other policy, a job starts on Job.Nodes nodes.
type Sizer interface {
	// ComputeMinSize returns the minimum node count with which the policy would start the job.
	ComputeMinSize(*Job) int
}

// A NodeTracker is a policy that may require per-node state, to read it or to suspend jobs. Maintaining that state
// costs time for every node of every job, so a machine otherwise builds it only when a job requires it.
type NodeTracker interface {
	TracksNodes() bool
}

// A PreemptivePolicy is a Memoryless policy that may preempt. If CanPreempt returns true, the machine runs a pass even
// if no queued job fits.
type PreemptivePolicy interface {
	CanPreempt() bool
}

// A Resumer is a policy that resumes suspended jobs itself, with Preemptor.Resume.
type Resumer interface {
	ResumesJobs()
}

// A MetricsProvider is a policy that adds its own metrics to the metrics of the run.
type MetricsProvider interface {
	Metrics() sim.Metrics
}

// A WakeupSource is a policy that can report the source location of its last call of Pass.ScheduleWakeup.
type WakeupSource interface {
	LocateWakeup() string
}

// A FeatureValidator is a policy that does not support every Feature.
type FeatureValidator interface {
	// ValidateFeature returns an error if the policy cannot run with the feature.
	ValidateFeature(Feature) error
}

// A Feature is a capability of a machine beyond a fixed set of identical nodes.
type Feature string

// The features that a FeatureValidator may reject.
const (
	NodeTypes           Feature = "node types"
	AdvanceReservations Feature = "locks"
	Failures            Feature = "failed nodes"
	Resizes             Feature = "resizing"
	// Under a policy that rejects SharedNodes, a job that requests parts of nodes is allocated whole nodes.
	SharedNodes Feature = "shared nodes"
	Preemptions Feature = "preemption"
)
