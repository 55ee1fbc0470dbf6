package tasks

import "schedlab/sim"

// Traits describe a policy in the terms of queueing theory, so that an analysis can select a formula for it.
// They have no effect on the simulation.
type Traits struct {
	Placement PlacementKind
	// ProbeRatio is the number of probes or reservations for each task, under LeastLoadedPlacement and LateBinding.
	ProbeRatio int
	// CentralOrder is the order of the queue under CentralQueue.
	CentralOrder CentralQueueOrder
	// IsSpeculative is set if the policy starts extra copies of running tasks.
	IsSpeculative bool
	// RestartsTasks is true if the policy may kill a task to improve the data locality of another task.
	RestartsTasks bool
	// UsesDelayScheduling is set if a job declines MaxSkipCount non-local slots before it accepts one.
	UsesDelayScheduling bool
	MaxSkipCount        int
	Architecture        Architecture
	// TaskDecisionTime is the per-task duration of an attempt, unless Architecture is InstantScheduler.
	TaskDecisionTime sim.Time
}

// Architecture classifies the schedulers of a policy.
type Architecture uint8

// Values of Architecture.
const (
	InstantScheduler Architecture = iota // decisions have zero duration
	Monolithic                           // one scheduler serves all jobs
	TwoLevel                             // each scheduler waits for offers
	SharedState                          // each scheduler commits transactions
)

// A TraitProvider is a Policy that declares its Traits. Any other policy has the zero Traits.
type TraitProvider interface {
	// Traits is read once, by SetPolicy.
	Traits() Traits
}

// PlacementKind classifies how a policy assigns tasks to workers.
type PlacementKind uint8

// Values of PlacementKind.
const (
	UndeclaredPlacement  PlacementKind = iota
	CentralQueue                       // one queue that dispatches to a slot as soon as it is reported free
	RandomPlacement                    // a uniformly random worker
	CyclicPlacement                    // the workers in cyclic order
	LeastLoadedPlacement               // the least loaded of randomly probed workers
	LeastWorkPlacement                 // the worker with the least remaining work
	LateBinding                        // the first of several random workers to have a free slot
	OtherPlacement                     // any other rule
)

// CentralQueueOrder is the order of a policy's central queue.
type CentralQueueOrder uint8

// Values of CentralQueueOrder.
const (
	ArrivalOrder      CentralQueueOrder = iota // by job arrival, then by task index
	ShortestFirst                              // by ascending estimate
	LongestFirst                               // by descending runtime
	CriticalPathFirst                          // by descending critical path
)

// CentralQueueOrderNames contains the name of each CentralQueueOrder.
var CentralQueueOrderNames = []string{"fifo", "sjf", "lpt", "critical-path"}

func (o CentralQueueOrder) String() string { return CentralQueueOrderNames[o] }
