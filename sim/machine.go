package sim

import "iter"

// A Machine is a discrete-event simulator that processes all events of one simulation time in each step.
// The packages above sim use machines only through this interface, and package simtest checks its contract.
// Embedding a Core provides the first group of methods.
type Machine interface {
	Now() Time
	// AdvanceTo sets the clock to a time before NextEventTime. It never changes the schedule.
	AdvanceTo(Time)
	// SetClockResolution sets the Clock.Resolution of the times in snapshots. It never changes the schedule.
	SetClockResolution(Time)
	// SetSink sends subsequent spans and events to the sink, which may be nil.
	SetSink(Sink)
	// EmitEvent sends an event to the sink.
	EmitEvent(Event)
	Totals() Totals

	// NextEventTime returns the time of the next event, or Never if the run has ended.
	NextEventTime() Time
	// Step advances to NextEventTime and processes all events at that time.
	Step() error

	// Submit, Cancel and SetPolicy are commands: each is applied at the current time, and is followed by a scheduling
	// pass. A command that returns a CommandRejectedError has no effect.
	Submit(Job) error
	Cancel(jobID string) error
	SetPolicy(name string, policy Policy) error

	// Clone returns an independent copy that has no sink and produces the same schedule as the original.
	Clone() Machine
	// EstimateCloneSize returns the approximate size of a clone, in units of one Span. It must be cheap.
	EstimateCloneSize() int

	Layout() Layout
	// Occupancy is read after every step of a recorded run, so it must be cheap.
	Occupancy() Occupancy
	// ListOpenSpans yields the spans that have begun and have not been emitted, truncated at the current time.
	ListOpenSpans() iter.Seq[Span]
	// Metrics returns the common metrics, followed by those of the machine and of the policy.
	Metrics() Metrics
}

// Setup contains the model-independent parameters of a machine.
type Setup struct {
	Workload Workload
	Seed     uint64
	// Warmup excludes the jobs submitted before this time from the metrics.
	Warmup Time
	Clock  Clock
}

// Layout is the vertical axis of a machine's Gantt chart.
type Layout struct {
	Lanes int
	// ControlLanes is the number of trailing lanes that display schedulers instead of capacity.
	ControlLanes int
	// Unit names what one lane represents: "node", "slot", "processor".
	Unit string
	// ResponseName, if set, is the model's term for end minus submit.
	ResponseName string
	// Bands label ranges of lanes, such as node types.
	Bands []Band
	// Resources lists the resources by which spans can share a lane. It is empty if all lanes are allocated
	// exclusively.
	Resources []Resource
	// LaneNames is indexed by lane. If it is empty, a lane's name is LanePrefix followed by its index.
	LaneNames  []string
	LanePrefix string
}

// Capacity returns the number of lanes in which jobs can run.
func (l Layout) Capacity() int { return l.Lanes - l.ControlLanes }

// A Band is a labelled range of lanes.
type Band struct {
	Name  string
	Lanes Range
}

// Occupancy is the number of busy lanes, and of queued jobs or tasks.
type Occupancy struct {
	BusyCount, QueuedCount int
	// Unallocated is the unallocated fraction of the Busy lanes, in lanes. It is 0 unless jobs share lanes.
	Unallocated float64
}

// ComputeAllocatedLanes returns the number of busy lanes, with each shared lane counted by its allocated fraction.
func (o Occupancy) ComputeAllocatedLanes() float64 { return float64(o.BusyCount) - o.Unallocated }

// A CapacityReporter is a Machine that can have idle nodes and reservations while jobs wait. Breakpoint conditions use
// it to detect idle nodes on which a waiting job fits, and late reservations.
type CapacityReporter interface {
	// CountIdleNodes returns the number of nodes that are available and unallocated.
	CountIdleNodes() int
	// FindFittingJob returns a waiting job that could start now, or nil.
	FindFittingJob() *Job
	// ListReservations returns the reservations of the current policy.
	ListReservations() []Reservation
}

// A Reservation is the planned start of a waiting job.
type Reservation struct {
	Job *Job
	// At is the reserved start time, and FeasibleAt the earliest time at which the job fits.
	At, FeasibleAt Time
}
