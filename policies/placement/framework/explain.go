package framework

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sync"

	"schedlab/policies/placement"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/resource"
	"schedlab/sim/view"
)

// maxExplainedJobs is the maximum number of pending jobs for which a dry run sets a reason.
const maxExplainedJobs = 20_000

// A lazyReason computes its diagnosis on first use, because a diagnosis filters every node.
type lazyReason func() *Unschedulable

func (r lazyReason) Words(clock sim.Clock) sim.Words { return r().Words(clock) }

func (r lazyReason) Fields() sim.ReasonFields { return r().Fields() }

// explainPass reports the display data at the end of a dry run. The cache is private to that dry run.
func (s *Scheduler) explainPass(pass *batch.Pass) {
	nodeCache, explainer := s.cache, pass.Explainer()
	explainer.DisableWindows()
	reasonByGroup, explainedCount := map[*group]lazyReason{}, 0
	for job := range pass.Queue() {
		jobGroup := nodeCache.pendingQueue.jobByIndex[job.Index()].group
		if reasonByGroup[jobGroup] == nil {
			reasonByGroup[jobGroup] = sync.OnceValue(func() *Unschedulable { return nodeCache.diagnoseJob(pass, job) })
		}
		if explainedCount < maxExplainedJobs || job.ID() == explainer.SelectedID() {
			explainer.SetReason(job, reasonByGroup[jobGroup])
		}
		explainedCount++
		if job.ID() == explainer.SelectedID() {
			explainer.AddDetails(nil, nodeCache.buildRejectionWidgets(pass, job)...)
		}
	}
	for allocation := range pass.Allocations() {
		scheduledReason, isScheduled := allocation.StartReason().(*Scheduled)
		if isScheduled && scheduledReason.scores != nil && allocation.Job.ID() == explainer.SelectedID() {
			explainer.AddDetails(nil, scheduledReason.scores.buildWidgets()...)
		}
	}
	if nodeCache.cluster.Capacity.GPUs > 0 {
		explainer.AddPane(s.history.buildPane(s.measureUsage()))
	}
	explainer.AnnotateNodes(func(laneIndex, waitingJobIndex int, nodeState *view.NodeState) {
		nodeCache.annotateNode(&nodeCache.cluster.Nodes[laneIndex], nodeCache.pendingQueue.jobByIndex[waitingJobIndex],
			pass.Now(), nodeState)
	})
}

// diagnoseJob repeats the cycle of a pending job, and counts the causes that exclude nodes for the task that fails.
func (c *cache) diagnoseJob(pass *batch.Pass, job *batch.Job) *Unschedulable {
	pendingReason := &Unschedulable{NodeCount: len(c.cluster.Nodes), TaskCount: job.TaskCount()}
	victimLimit := c.cycle.config.computeVictimLimit(job.Priority())
	for i := range c.cluster.Nodes {
		pendingReason.HasCandidates = pendingReason.HasCandidates || hasCandidates(&c.cluster.Nodes[i], victimLimit)
	}
	pendingReason.PlacedTaskCount = c.cycle.placeTasks(pass, job)
	defer c.cycle.revertAttempt()
	pod, nodeCountByCause := &c.cycle.attempt.pod, map[string]int{}
	for i := range c.cluster.Nodes {
		causes := c.cycle.profile.ListRejections(pod, &c.cluster.Nodes[i])
		if causes == nil {
			causes = []string{"used by another of its tasks"}
		}
		for _, cause := range causes {
			nodeCountByCause[cause]++
		}
	}
	for _, cause := range slices.Sorted(maps.Keys(nodeCountByCause)) {
		pendingReason.Causes = append(pendingReason.Causes,
			CauseCount{Cause: cause, NodeCount: nodeCountByCause[cause]})
	}
	slices.SortStableFunc(pendingReason.Causes,
		func(a, b CauseCount) int { return cmp.Compare(b.NodeCount, a.NodeCount) })
	for _, kind := range resource.Kinds {
		isShortOnAllNodes := nodeCountByCause[placement.ShortageCauses[kind]] == pendingReason.NodeCount
		if freeAmount := c.cluster.Free.GetAmount(kind); isShortOnAllNodes && freeAmount >= pod.Amount.GetAmount(kind) {
			pendingReason.FreeTotal = kind.FormatAmount(freeAmount)
		}
	}
	return pendingReason
}

func newFirstPod(job *batch.Job, now sim.Time) *placement.Pod {
	request := job.Resources()
	return &placement.Pod{Shape: placement.NewShape(&request), Job: job, AllowedNodes: job.AllowedNodes(), Now: now}
}

// buildRejectionWidgets returns tables of the plugin results on each node, for the first task of the pending job.
func (c *cache) buildRejectionWidgets(pass *batch.Pass, job *batch.Job) []view.Widget {
	return newScoreTable(c.cycle.profile, newFirstPod(job, pass.Now()), c.cluster, nil).buildWidgets()
}

// annotateNode adds the fragmentation of node to nodeState, and the filter that rejects waitingJob, which may be nil.
func (c *cache) annotateNode(node *placement.Node, waitingJob *pendingJob, now sim.Time, nodeState *view.NodeState) {
	unstrandedGPUs := node.Free.GPUs - nodeState.Stranded[resource.GPU]
	nodeState.Fragmented[resource.GPU] = max(min(int64(math.Round(node.ComputeFragmentation())), unstrandedGPUs), 0)
	if waitingJob == nil {
		return
	}
	pod := newFirstPod(waitingJob.job, now)
	if node.Fits(&pod.Shape) {
		if filter := c.cycle.profile.FindRejectingFilter(pod, node); filter != nil {
			nodeState.Fit.Obstacle = filter.Name()
		}
	}
}
