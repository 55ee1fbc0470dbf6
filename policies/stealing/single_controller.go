package stealing

import (
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/format"
	"schedlab/sim/view"
)

// singleController implements the policy one-controller. It reads the free nodes directly, without a store.
type singleController struct {
	costs    controllerCosts
	counters protocolCounters
	queues   controllerQueues
	// launches contains the jobs that have claimed their nodes, in launch order.
	launches []jobLaunch
}

type jobLaunch struct {
	job *batch.Job
	launchInterval
}

// Clone implements sim.Policy.
func (s *singleController) Clone() sim.Policy {
	controllerCopy := *s
	controllerCopy.queues = s.queues.Clone()
	controllerCopy.launches = slices.Clone(s.launches)
	return &controllerCopy
}

// ValidateFeature implements batch.FeatureValidator.
func (*singleController) ValidateFeature(feature batch.Feature) error {
	return validateFeature(feature)
}

// Metrics implements batch.MetricsProvider.
func (s *singleController) Metrics() sim.Metrics { return s.counters.buildMetrics(0) }

// Pass implements batch.Policy.
func (s *singleController) Pass(pass *batch.Pass) error {
	now := pass.Now()
	s.counters.advanceTo(now)
	if requiresReset(pass) {
		s.queues = controllerQueues{}
		s.launches = nil
		s.counters.heldNodeCount = 0
	} else if withdrawnJobs := collectWithdrawnJobs(pass); withdrawnJobs != nil {
		s.removeJobs(withdrawnJobs)
	}
	for _, job := range listIntakeJobs(pass) {
		s.queues.enqueueIntake(job, now, s.costs)
	}
	freeCount := s.assignNodes(pass)
	s.startLaunchedJobs(pass)
	if len(s.launches) > 0 {
		pass.ScheduleWakeup(s.launches[0].endTime)
	}
	if pendingJobs := s.queues.pendingJobs; len(pendingJobs) > 0 && pendingJobs[0].intakeEnd > now {
		pass.ScheduleWakeup(pendingJobs[0].intakeEnd)
	}
	pass.Claimer().ResetIdlePassCount()
	if pass.Explainer().IsDryRun() {
		s.explainJobs(pass, freeCount)
		pass.Explainer().AddPane(s.buildPane(pass, freeCount))
	}
	return nil
}

func (s *singleController) removeJobs(jobs map[*batch.Job]bool) {
	s.queues.removeJobs(jobs)
	for _, launch := range s.launches {
		if jobs[launch.job] {
			s.counters.heldNodeCount -= launch.job.Nodes()
		}
	}
	s.launches = slices.DeleteFunc(s.launches, func(launch jobLaunch) bool { return jobs[launch.job] })
}

// assignNodes claims nodes for the pending jobs in FIFO order, and returns the number of nodes that remain free.
func (s *singleController) assignNodes(pass *batch.Pass) (freeCount int) {
	var idleNodes sim.NodeSet
	freeCount = pass.CountFreeNodes()
	for len(s.queues.pendingJobs) > 0 {
		headEntry := s.queues.pendingJobs[0]
		nodeCount := headEntry.job.Nodes()
		if headEntry.intakeEnd > pass.Now() || nodeCount > freeCount {
			break
		}
		if idleNodes == nil {
			idleNodes = pass.Claimer().ListIdleNodes()
		}
		var nodes sim.NodeSet
		nodes, idleNodes = idleNodes.Split(nodeCount)
		pass.Claimer().ClaimNodes(headEntry.job, slices.Clone(nodes))
		freeCount -= nodeCount
		s.counters.heldNodeCount += nodeCount
		s.launches = append(s.launches,
			jobLaunch{headEntry.job, s.queues.enqueueLaunch(headEntry.job, pass.Now(), s.costs)})
		s.queues.pendingJobs = s.queues.pendingJobs[1:]
	}
	return freeCount
}

func (s *singleController) startLaunchedJobs(pass *batch.Pass) {
	for len(s.launches) > 0 && s.launches[0].endTime <= pass.Now() {
		launch := s.launches[0]
		s.launches = s.launches[1:]
		s.counters.heldNodeCount -= launch.job.Nodes()
		reason := fifoStartReason{nodeCount: launch.job.Nodes(), launchDuration: launch.duration()}
		pass.Claimer().StartOnClaimedNodes(launch.job, nil, reason)
	}
}

func (s *singleController) explainJobs(pass *batch.Pass, freeCount int) {
	explainer := pass.Explainer()
	explainer.DisableWindows()
	for _, launch := range s.launches {
		explainer.SetReason(launch.job, launchReason{
			controllerIndex: singleControllerIndex,
			nodeCount:       launch.job.Nodes(),
			interval:        launch.launchInterval,
			now:             pass.Now(),
		})
	}
	explainPendingJobs(pass, s.queues.pendingJobs, singleControllerIndex, maxExplainedJobs,
		func(queueIndex int) sim.Reason {
			headJob := s.queues.pendingJobs[0].job
			if queueIndex > 0 {
				return headOfLineReason{position: queueIndex + 1, headJobID: headJob.ID()}
			}
			return insufficientNodesReason{
				requiredCount: headJob.Nodes(),
				requiredText:  explainer.FormatNodeCount(headJob.Nodes()),
				freeCount:     freeCount,
			}
		})
}

func (s *singleController) buildPane(pass *batch.Pass, freeCount int) view.Pane {
	buildRow := func(label string, jobCount int, busyUntil sim.Time) []string {
		return []string{label, format.GroupThousands(jobCount), max(busyUntil-pass.Now(), 0).FormatApproximate()}
	}
	heldCount := s.counters.heldNodeCount
	return view.Pane{Title: "Controller", Widgets: []view.Widget{
		view.Table{Header: []string{"queue", "jobs", "remaining work"}, Rows: [][]string{
			buildRow("launch", len(s.launches), s.queues.launchBusyUntil),
			buildRow("intake and nodes", len(s.queues.pendingJobs), s.queues.intakeBusyUntil),
		}},
		nodeUsage{freeCount: freeCount, heldCount: heldCount,
			usedCount: pass.CountAvailableNodes() - freeCount - heldCount}.buildBars(),
	}}
}
