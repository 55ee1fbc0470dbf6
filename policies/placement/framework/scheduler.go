// Package framework implements the scheduling cycle of kube-scheduler on shared nodes, with the plugins of package
// placement: filter, score, and preempt.
package framework

import (
	"math"

	"schedlab/policies/placement"
	"schedlab/sim"
	"schedlab/sim/batch"
)

// A Config is the plugins and the preemption rules of a Scheduler.
type Config struct {
	placement.Profile
	// PreemptMode must not be batch.Suspend.
	PreemptMode batch.PreemptionMode
	// ProtectedPriority is the minimum priority at which a job cannot be preempted. Negative infinity disables
	// preemption.
	ProtectedPriority float64
}

// NewConfig returns a configuration with scorers, in which every job may preempt and requeue jobs of lower priority.
func NewConfig(scorers ...placement.Scorer) Config {
	return Config{Scorers: scorers, PreemptMode: batch.Requeue, ProtectedPriority: math.Inf(1)}
}

// computeVictimLimit returns the exclusive upper bound of the priorities that a job of priority may preempt.
func (c *Config) computeVictimLimit(priority float64) float64 {
	return min(priority, c.ProtectedPriority)
}

// A Scheduler attempts each pending job once in a pass, by priority and then arrival. An unschedulable job causes no
// head-of-line blocking.
type Scheduler struct {
	config *Config
	// typicalShapes is computed in the first pass.
	typicalShapes *placement.TypicalShapes
	// cache is derived from the machine's state, so a clone omits it, and rebuilds it in its first pass.
	cache *cache
	// usage is the GPU usage at the time of the last clone. It applies while cache is nil.
	usage   gpuUsage
	history usageHistory
}

// New returns a scheduler with config.
func New(config Config) *Scheduler { return &Scheduler{config: &config} }

// Clone implements sim.Policy.
func (s *Scheduler) Clone() sim.Policy {
	return &Scheduler{config: s.config, typicalShapes: s.typicalShapes, usage: s.measureUsage(),
		history: s.history.Clone()}
}

// Order implements batch.Orderer.
func (*Scheduler) Order() batch.Order { return func(job *batch.Job) float64 { return -job.Priority() } }

// TracksNodes implements batch.NodeTracker.
func (*Scheduler) TracksNodes() bool { return true }

// Pass implements batch.Policy.
func (s *Scheduler) Pass(pass *batch.Pass) error {
	if s.typicalShapes == nil {
		s.typicalShapes = computeTypicalShapes(pass)
	}
	if s.cache == nil || !s.cache.applyEvents(pass) {
		s.cache = newCache(pass, s.config, s.typicalShapes)
	}
	nodeCache := s.cache
	for position := startPosition; ; {
		group := nodeCache.pendingQueue.findNextGroup(position, nodeCache.releasedNodes)
		if group == nil {
			break
		}
		position = group.position
		pendingEntry := group.jobs.Peek()
		if nodeCache.cycle.scheduleJob(pass, pendingEntry.job) {
			s.history.recordDemand(pendingEntry.gpuDemand, nodeCache.cluster)
		} else {
			nodeCache.pendingQueue.markUnschedulable(group)
		}
	}
	nodeCache.releasedNodes.clearNodes()
	s.history.recordDemand(nodeCache.computeGPUDemand(), nodeCache.cluster)
	if pass.Explainer().IsDryRun() {
		s.explainPass(pass)
	}
	return nil
}

// computeTypicalShapes returns the typical shapes of the workload. The result is empty on a machine without GPUs.
func computeTypicalShapes(pass *batch.Pass) *placement.TypicalShapes {
	podCountByShape := map[placement.Shape]int64{}
	if pass.Placer().Config().SumCapacity().GPUs > 0 {
		for request, taskCount := range pass.ListWorkloadRequests() {
			podCountByShape[placement.NewShape(&request)] += int64(taskCount)
		}
	}
	return placement.NewTypicalShapes(podCountByShape)
}
