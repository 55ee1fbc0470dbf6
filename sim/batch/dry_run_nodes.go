package batch

import (
	"sort"

	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/batch/reason"
	"schedlab/sim/resource"
)

func (d *DryRun) buildNodeProfiles() {
	machine := d.machine
	nodes := machine.cluster.nodes
	d.initialNodes, d.unlockedNodes = nodes.buildProfile(machine.Now()), nodes.buildProfile(machine.Now())
	for _, entry := range machine.reservations.entries {
		d.unlockedNodes.Deallocate(0, entry.Until,
			nodes.inventory.BuildExclusivePlacement(entry.occupiedInterval.nodes))
	}
}

// HasNodeState reports whether the machine tracks each node. If not, every job is allocated whole nodes.
func (d *DryRun) HasNodeState() bool { return d.initialNodes != nil }

// Node returns the node at nodeIndex, before the decisions of the dry run. It requires HasNodeState.
func (d *DryRun) Node(nodeIndex int) Node { return Node{d.pass, d.initialNodes, nodeIndex} }

// ListSuspendedJobs returns the suspended jobs, by descending priority.
func (d *DryRun) ListSuspendedJobs() []*Job { return d.pass.Preemptor().ListSuspendedJobs() }

// ComputeStrandedGPUs returns the free thousandths of a GPU on the node at nodeIndex, if insufficient CPUs or memory
// prevent a queued GPU job from using them.
func (d *DryRun) ComputeStrandedGPUs(nodeIndex int) int64 {
	if strandedByNode := d.machine.stranding.strandedByNode; strandedByNode != nil {
		return strandedByNode[nodeIndex]
	}
	return 0
}

// buildPlacedHypotheticalSpan returns the span of job from now, on the nodes on which it fits earliest. If its amounts
// differ between nodes, the span has the minimum amounts.
func (d *DryRun) buildPlacedHypotheticalSpan(job *Job) *sim.Span {
	demand, now := job.getDemand(), d.machine.Now()
	placement := d.initialNodes.Assign(&demand, now, now)
	if slot, isReserved := d.slots.findSlot(job.origin); placement == nil && isReserved && !slot.isDisplayOnly() {
		placement = slot.placement
	}
	if placement == nil {
		_, placement = d.initialNodes.FindEarliestStart(&demand, job.limit)
	}
	if placement == nil || len(placement.Shares) == 0 {
		return nil
	}
	span := &sim.Span{
		Job: job.getSpec(), Lanes: profile.ListPlacementNodes(placement), From: now, To: min(now+job.limit, sim.Never),
		Activity: sim.Planned,
	}
	if !placement.IsExclusive {
		amount := placement.Sum()
		for _, share := range placement.Shares {
			amount = amount.Min(share.Amount)
		}
		span.Amounts = new(ConvertAmounts(amount))
	}
	return span
}

// findSmallerRequest returns the closest reduced request with which job would start now. It tries less of one resource,
// then fewer tasks or nodes, then less of each insufficient resource. It verifies the request on a clone of
// sourceMachine.
func (d *DryRun) findSmallerRequest(job *Job, sourceMachine *Machine) (reason.SmallerRequestStarts, bool) {
	if !job.detail.Resources.IsShared {
		return reason.SmallerRequestStarts{}, false
	}
	defer d.releaseOwnSlot(job)()
	for _, variant := range d.listSmallerVariants(job) {
		probeJob := job.spec
		probeJob.Nodes, probeJob.Detail = variant.nodeCount, variant.detail
		if !sourceMachine.wouldStartNow(probeJob) {
			continue
		}
		smallerRequest := reason.SmallerRequestStarts{CountNoun: "node"}
		for _, resourceKind := range resource.Kinds {
			amount := variant.Resources().PerTask.GetAmount(resourceKind)
			if amount < job.Resources().PerTask.GetAmount(resourceKind) {
				smallerRequest.Amount = smallerRequest.Amount.WithAmount(resourceKind, amount)
			}
		}
		if variant.TaskCount() < job.TaskCount() {
			smallerRequest.Count = variant.TaskCount()
		}
		if job.Resources().Tasks > 0 {
			smallerRequest.CountNoun = "task"
		}
		return smallerRequest, true
	}
	return reason.SmallerRequestStarts{}, false
}

// listSmallerVariants returns the largest variants of job that fit without delaying the reservations of the dry run.
func (d *DryRun) listSmallerVariants(job *Job) (variants []*Job) {
	// addLargestVariant adds buildVariant(unitCount) for the largest unitCount from 1 to maxValue that fits.
	addLargestVariant := func(maxValue int, buildVariant func(int) *Job) {
		if unitCount := sort.Search(maxValue,
			func(i int) bool { return !d.pass.fitsNow(buildVariant(i + 1)) }); unitCount > 0 {
			variants = append(variants, buildVariant(unitCount))
		}
	}
	request := job.Resources()
	buildTaskVariant := func(taskAmount resource.Vector) *Job {
		smallerRequest := request
		smallerRequest.PerTask = taskAmount
		return job.withResources(smallerRequest)
	}
	for _, resourceKind := range resource.Kinds {
		amount, granularity := request.PerTask.GetAmount(resourceKind), int64(1)
		if resourceKind != resource.Memory && amount%resource.Unit == 0 {
			granularity = resource.Unit
		}
		addLargestVariant(int(amount/granularity)-1, func(unitCount int) *Job {
			return buildTaskVariant(request.PerTask.WithAmount(resourceKind, int64(unitCount)*granularity))
		})
	}
	if job.detail.CountByType == nil {
		addLargestVariant(job.TaskCount()-1, job.withTaskCount)
	}
	now := d.machine.Now()
	shortage := d.machine.config.diagnoseShortage(&d.pass.nodePlan.profile, job, now, now+job.limit)
	taskAmount := request.PerTask.Min(shortage.ClosestFree)
	if _, fraction := findScarcestResource(request.PerTask, taskAmount); fraction > 0 &&
		d.pass.fitsNow(buildTaskVariant(taskAmount)) {
		variants = append(variants, buildTaskVariant(taskAmount))
	}
	return variants
}

// withTaskCount returns a variant of a shared-node job that has taskCount tasks, on at most taskCount nodes.
func (j *Job) withTaskCount(taskCount int) *Job {
	request := j.Resources()
	if request.Tasks > 0 {
		request.Tasks = int32(taskCount)
	}
	variant := j.withResources(request)
	variant.nodeCount = min(j.nodeCount, taskCount)
	return variant
}
