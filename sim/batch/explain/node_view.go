package explain

import (
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/resource"
	"schedlab/sim/view"
)

// Unusable capacity is derived from at most maxScannedJobs queued jobs and maxDistinctRequests distinct requests.
// Stranded GPUs are read from the machine's metric, which covers the entire queue.
const maxScannedJobs, maxDistinctRequests = 1000, 16

// A nodeInspector derives the node view and the backfill windows of a machine with resources from a dry run.
type nodeInspector struct {
	dryRun *batch.DryRun
	config batch.Config
	layout sim.Layout
	now    sim.Time
	// plan excludes backfill windows.
	plan []sim.Span
	// allocatedNodes is nil until getAllocatedNodes has computed it.
	allocatedNodes []view.NodeState
}

// getAllocatedNodes returns the capacity, the allocation and the availability of each node.
func (n *nodeInspector) getAllocatedNodes() []view.NodeState {
	if n.allocatedNodes == nil {
		n.allocatedNodes = view.NewNodeView(&n.layout, n.plan, n.now).Nodes
	}
	return n.allocatedNodes
}

// buildNodeView implements view.Snapshot.BuildNodeView.
func (n *nodeInspector) buildNodeView(waitingJob *sim.Job) *view.NodeView {
	nodeView := &view.NodeView{Nodes: slices.Clone(n.getAllocatedNodes()), DeviceResource: int(resource.GPU)}
	for nodeIndex := range nodeView.Nodes {
		nodeView.Nodes[nodeIndex].Note = n.config.NodeSpec(nodeIndex).GPUModel
	}
	if n.dryRun.HasNodeState() {
		n.addDevices(nodeView.Nodes)
		n.addUnusableCapacity(nodeView.Nodes)
	}
	if waitingJob != nil {
		if job := n.dryRun.FindWaitingJob(waitingJob.ID); job != nil {
			nodeView.Job = waitingJob
			n.addFits(nodeView.Nodes, job, waitingJob)
		}
	}
	if annotateNode := n.dryRun.Annotations().AnnotateNode; annotateNode != nil {
		waitingJobIndex := -1
		if nodeView.Job != nil {
			waitingJobIndex = nodeView.Job.Index
		}
		for nodeIndex := range nodeView.Nodes {
			annotateNode(nodeIndex, waitingJobIndex, &nodeView.Nodes[nodeIndex])
		}
	}
	return nodeView
}

func (n *nodeInspector) addDevices(nodes []view.NodeState) {
	var usedFractions []float32 // The nodes share a few large arrays.
	for nodeIndex := range nodes {
		node := &nodes[nodeIndex]
		if node.Capacity[resource.GPU] == 0 || node.Activity != sim.Idle {
			continue
		}
		startIndex := len(usedFractions)
		for _, freeShare := range n.dryRun.Node(nodeIndex).FreeDevices() {
			usedFractions = append(usedFractions, 1-float32(freeShare)/resource.Unit)
		}
		node.Devices = slices.Clip(usedFractions[startIndex:])
	}
}

// computeUsableAmounts returns the maximum amounts available to one task on the node at nodeIndex, whose unallocated
// amounts are freeAmounts. A task uses whole GPUs, or a fraction of one GPU.
func (n *nodeInspector) computeUsableAmounts(nodeIndex int, freeAmounts sim.Amounts) sim.Amounts {
	if freeAmounts[resource.GPU] <= 0 || !n.dryRun.HasNodeState() {
		return freeAmounts
	}
	var wholeDevices, largestShare int64
	for _, share := range n.dryRun.Node(nodeIndex).FreeDevices() {
		largestShare = max(largestShare, int64(share))
		if share == resource.Unit {
			wholeDevices += resource.Unit
		}
	}
	freeAmounts[resource.GPU] = min(freeAmounts[resource.GPU], max(wholeDevices, largestShare))
	return freeAmounts
}

func computeMissingAmounts(request, usableAmounts sim.Amounts) (missingAmounts sim.Amounts) {
	for i := range request {
		missingAmounts[i] = max(request[i]-usableAmounts[i], 0)
	}
	return missingAmounts
}

// listDistinctRequests returns the requests of the first queued jobs that share nodes.
func (n *nodeInspector) listDistinctRequests() []resource.Request {
	var requests []resource.Request
	jobs := n.dryRun.ListQueuedJobs()
	for _, job := range jobs[:min(len(jobs), maxScannedJobs)] {
		request := resource.Request{PerTask: job.Resources().PerTask, GPUModels: job.Resources().GPUModels}
		if job.Resources().IsShared && !slices.Contains(requests, request) {
			requests = append(requests, request)
		}
		if len(requests) == maxDistinctRequests {
			break
		}
	}
	return requests
}

// addUnusableCapacity sets Stranded and Fragmented. Free CPUs are stranded if they satisfy a queued request that the
// node's memory does not. A free amount is fragmented if it is the only insufficient resource for a queued request, and
// its sum over all nodes would be sufficient.
func (n *nodeInspector) addUnusableCapacity(nodes []view.NodeState) {
	totalState := view.SumNodeStates(nodes)
	totalFree, requests := totalState.ComputeFree(), n.listDistinctRequests()
	for nodeIndex := range nodes {
		node := &nodes[nodeIndex]
		if node.Activity != sim.Idle {
			continue
		}
		freeAmounts := node.ComputeFree()
		usableAmounts := n.computeUsableAmounts(nodeIndex, freeAmounts)
		var isStranded, isFragmented [sim.MaxResources]bool
		for i := range requests {
			request := batch.ConvertAmounts(requests[i].PerTask)
			missingAmounts := computeMissingAmounts(request, usableAmounts)
			isTooLarge := computeMissingAmounts(request, node.Capacity) != sim.Amounts{}
			if missingAmounts == (sim.Amounts{}) || isTooLarge || !requests[i].AllowsModel(node.Note) {
				continue
			}
			for resourceIndex := range request {
				var singleDeficit sim.Amounts
				singleDeficit[resourceIndex] = missingAmounts[resourceIndex]
				isFragmented[resourceIndex] = isFragmented[resourceIndex] || missingAmounts == singleDeficit &&
					totalFree[resourceIndex] >= request[resourceIndex]
			}
			if missingAmounts[resource.CPU] == 0 && missingAmounts[resource.Memory] > 0 {
				isStranded[resource.CPU] = true
			}
		}
		isStranded[resource.GPU] = n.dryRun.ComputeStrandedGPUs(nodeIndex) > 0
		for resourceIndex := range freeAmounts {
			if isStranded[resourceIndex] {
				node.Stranded[resourceIndex] = freeAmounts[resourceIndex]
			} else if isFragmented[resourceIndex] {
				node.Fragmented[resourceIndex] = freeAmounts[resourceIndex]
			}
		}
	}
}

// addFits sets Fit on each of nodes for one task of job, whose specification is spec.
func (n *nodeInspector) addFits(nodes []view.NodeState, job *batch.Job, spec *sim.Job) {
	request, allowedNodes := job.Resources(), job.AllowedNodes()
	isOtherJob := func(span *sim.Span) bool { return span.Job == nil || span.Job.Index != spec.Index }
	spansByLane := view.GroupSpansByLane(n.plan, n.listReservedNodes())
	// A suspended job resumes on its own nodes, where some resources remain allocated to it.
	retainedByNode := map[int]sim.Amounts{}
	for i := range n.plan {
		if span := &n.plan[i]; span.Activity == sim.Suspended && !isOtherJob(span) && span.Amounts != nil {
			for nodeIndex := range span.Lanes.All() {
				retainedByNode[nodeIndex] = *span.Amounts
			}
		}
	}
	for nodeIndex := range nodes {
		node := &nodes[nodeIndex]
		requiredAmounts := node.Capacity
		if request.IsShared {
			requiredAmounts = batch.ConvertAmounts(request.PerTask)
		}
		retainedAmounts, isOwnNode := retainedByNode[nodeIndex]
		requiredAmounts = computeMissingAmounts(requiredAmounts, retainedAmounts)
		switch {
		case node.Activity != sim.Idle:
			node.Fit.Obstacle = node.Activity.String()
		case allowedNodes != nil && !allowedNodes.Contains(nodeIndex), len(retainedByNode) > 0 && !isOwnNode:
			node.Fit.Obstacle = "not allowed"
		case node.Capacity[resource.GPU] > 0 && !request.AllowsModel(node.Note):
			node.Fit.Obstacle = "other GPU model"
		default:
			node.Fit.Missing = computeMissingAmounts(requiredAmounts,
				n.computeUsableAmounts(nodeIndex, node.ComputeFree()))
		}
		if spans := spansByLane[nodeIndex]; node.Fit.IsFeasible() && spans != nil {
			spans = slices.DeleteFunc(spans, func(span *sim.Span) bool { return !isOtherJob(span) })
			for _, step := range view.ListFreeSteps(node.Capacity, spans, n.now) {
				if step.From-n.now < job.Estimate() &&
					computeMissingAmounts(requiredAmounts, step.Free) != (sim.Amounts{}) {
					node.Fit.Obstacle = "reserved"
				}
			}
		}
	}
}

// listReservedNodes returns the nodes on which free capacity may decrease after now.
func (n *nodeInspector) listReservedNodes() sim.NodeSet {
	var ranges []sim.Range
	for i := range n.plan {
		if span := &n.plan[i]; span.From > n.now || span.Activity == sim.Reserved {
			ranges = append(ranges, span.Lanes...)
		}
	}
	return sim.MergeRanges(ranges)
}
