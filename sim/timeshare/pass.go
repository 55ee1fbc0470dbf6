package timeshare

import (
	"fmt"

	"schedlab/sim"
)

// A Pass provides a policy's view of the machine and applies its decisions. Each decision is applied immediately, but
// no process runs until the pass returns. An invalid decision stops the run with a *sim.PolicyError.
type Pass struct {
	machine          *Machine
	isFirstPass      bool
	endedAllocations []Allocation
	// err is the error of the first invalid decision, or of the exceeded limit if isOverLimit is true.
	err         error
	isOverLimit bool
}

// Now returns the simulated time.
func (p *Pass) Now() sim.Time { return p.machine.Now() }

// IsFirstPass reports whether this is the policy's first pass. Jobs may already be running, but none is suspended.
func (p *Pass) IsFirstPass() bool { return p.isFirstPass }

// EndedAllocations returns the jobs that have released their nodes since the previous pass.
func (p *Pass) EndedAllocations() []Allocation { return p.endedAllocations }

// Quantum returns the length of a time slice.
func (p *Pass) Quantum() sim.Time { return p.machine.cluster.costs.Quantum }

// Occupancy returns the load of each node. The result reflects each later call of StartHead.
func (p *Pass) Occupancy() *NodeOccupancy { return &p.machine.cluster.occupancy }

// ListAllocations returns the allocations of the running jobs, in arrival order.
func (p *Pass) ListAllocations() []Allocation {
	allocations := make([]Allocation, 0, len(p.machine.jobs.runningJobs))
	for _, job := range p.machine.jobs.listRunningJobs() {
		allocations = append(allocations, job.Allocation)
	}
	return allocations
}

// Head returns the first job of the FIFO wait queue, which is the only job that may start. It returns nil if the
// queue is empty or the pass has failed.
func (p *Pass) Head() *Job {
	if len(p.machine.jobs.waitingJobs) == 0 || p.err != nil {
		return nil
	}
	return p.machine.jobs.waitingJobs[0]
}

// StartHead starts the job returned by Head on nodes, and logs startReason with its start event.
func (p *Pass) StartHead(nodes sim.NodeSet, startReason sim.Reason) {
	job, occupancy := p.Head(), p.Occupancy()
	switch {
	case job == nil:
		p.recordErrorf("cannot start a job: the wait queue is empty")
	case nodes.Len() != job.Nodes() || len(nodes.Subtract(occupancy.AllNodes())) > 0:
		p.recordErrorf("cannot start job %s on nodes %q: it requires nodes=%d, within machine.nodes=%d",
			job.ID(), nodes, job.Nodes(), occupancy.NodeCount())
	case occupancy.hasFullNode(nodes):
		p.recordErrorf("cannot start job %s on nodes %s: at least one is already at machine.mpl=%d",
			job.ID(), nodes, occupancy.MaxLoad())
	default:
		p.err = p.machine.cluster.footprint.checkJob(job)
		p.isOverLimit = p.err != nil
		if !p.isOverLimit {
			p.machine.startHeadJob(nodes, startReason)
		}
	}
}

// ExplainHead records waitReason as the reason why the job returned by Head does not start.
func (p *Pass) ExplainHead(waitReason sim.Reason) { p.machine.host.headReason = waitReason }

// SetRunnable resumes or suspends all processes of the running job. A suspended job still receives messages, and its
// I/O continues.
func (p *Pass) SetRunnable(job *Job, isRunnable bool) {
	runningJob := p.machine.jobs.runningJobs[job]
	if runningJob == nil {
		p.recordErrorf("cannot suspend or resume job %s: it is not running", job.ID())
		return
	}
	p.machine.cluster.setRunnable(runningJob, isRunnable)
}

// ScheduleWakeup requests a pass at wakeTime, which must be later than Now. Of several requests in one pass, the
// earliest applies. The request expires at the next pass.
func (p *Pass) ScheduleWakeup(wakeTime sim.Time) {
	if wakeTime <= p.Now() {
		p.recordErrorf("wake-up time %v is not in the future", wakeTime)
	}
	p.machine.host.wakeTime = min(p.machine.host.wakeTime, wakeTime)
}

func (p *Pass) recordErrorf(formatString string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(formatString, args...)
	}
}
