package framework

import (
	"schedlab/policies/placement"
	"schedlab/policies/preemption"
	"schedlab/sim"
)

// A preemptionCost describes the victims that a pod requires on one node. victimCount is 0 if the node is infeasible.
type preemptionCost struct {
	maxPriority, prioritySum float64
	// earliestStart is the earliest start time among the victims with maxPriority.
	earliestStart sim.Time
	victimCount   int
}

// IsFeasible implements placement.Rank.
func (c preemptionCost) IsFeasible() bool { return c.victimCount > 0 }

// IsBetterThan implements placement.Rank, with the criteria of kube-scheduler's default preemption.
func (c preemptionCost) IsBetterThan(otherCost preemptionCost) bool {
	switch {
	case !c.IsFeasible() || !otherCost.IsFeasible():
		return c.IsFeasible()
	case c.maxPriority != otherCost.maxPriority:
		return c.maxPriority < otherCost.maxPriority
	case c.victimCount != otherCost.victimCount:
		return c.victimCount < otherCost.victimCount
	case c.prioritySum != otherCost.prioritySum:
		return c.prioritySum < otherCost.prioritySum
	}
	return c.earliestStart > otherCost.earliestStart
}

func hasCandidates(node *placement.Node, victimLimit float64) bool {
	return len(node.Tasks) > 0 && node.Tasks[len(node.Tasks)-1].Priority < victimLimit
}

// removeCandidates returns node without the tasks whose priority is below victimLimit. The result points to node or
// into trialNode.
func removeCandidates(node *placement.Node, victimLimit float64, trialNode *placement.TrialNode) *placement.Node {
	if !hasCandidates(node, victimLimit) {
		return node
	}
	trialNode.Reset(node)
	for hasCandidates(&trialNode.Node, victimLimit) {
		trialNode.PopTask()
	}
	return &trialNode.Node
}

// A victimSelector finds the victims of a pod on a node. It is a preemption.Trial whose candidates are jobs.
type victimSelector struct {
	profile     *placement.Profile
	pod         *placement.Pod
	victimLimit float64
	// nodeTasks holds the tasks of the unmodified node, in descending order of importance.
	nodeTasks []placement.Task
	trialNode placement.TrialNode
	// boundaries delimits the removed jobs: candidate i is nodeTasks[boundaries[i+1]:boundaries[i]].
	boundaries []int
	// victims is the result of the last selectVictims: one task of each job, in descending order of importance.
	victims []*placement.Task
}

// selectVictims selects the victims of pod among the jobs on node whose priority is below victimLimit. They equal
// those of kube-scheduler, which removes all such jobs first. pod must not fit on the unmodified node.
func (s *victimSelector) selectVictims(pod *placement.Pod, node *placement.Node, victimLimit float64) preemptionCost {
	s.victims = s.victims[:0]
	if !hasCandidates(node, victimLimit) {
		return preemptionCost{}
	}
	s.pod, s.victimLimit = pod, victimLimit
	s.nodeTasks = node.Tasks
	s.boundaries = append(s.boundaries[:0], len(node.Tasks))
	s.trialNode.Reset(node)
	if !preemption.RemoveVictims(s) {
		s.victims = s.victims[:0]
		return preemptionCost{}
	}
	cost := preemptionCost{
		maxPriority: s.victims[0].Priority, earliestStart: s.victims[0].Start, victimCount: len(s.victims),
	}
	for _, victim := range s.victims {
		cost.prioritySum += victim.Priority
	}
	return cost
}

// IsFeasible implements preemption.Trial. The unmodified node is known to be infeasible.
func (s *victimSelector) IsFeasible() bool {
	return len(s.boundaries) > 1 && s.profile.Accepts(s.pod, &s.trialNode.Node)
}

// RemoveCandidate implements preemption.Trial. The job that is removed last is the first victim.
func (s *victimSelector) RemoveCandidate(index int) bool {
	if !hasCandidates(&s.trialNode.Node, s.victimLimit) {
		return false
	}
	taskCount := s.boundaries[index]
	jobIndex := s.nodeTasks[taskCount-1].JobIndex
	for taskCount > 0 && s.nodeTasks[taskCount-1].JobIndex == jobIndex {
		s.trialNode.PopTask()
		taskCount--
	}
	s.boundaries = append(s.boundaries, taskCount)
	s.victims = append(s.victims[:0], &s.nodeTasks[taskCount])
	return true
}

// RestoreIfFeasible implements preemption.Trial.
func (s *victimSelector) RestoreIfFeasible(index int) {
	tasks := s.nodeTasks[s.boundaries[index+1]:s.boundaries[index]]
	if s.trialNode.Free.Covers(s.pod.Amount.Add(tasks[0].Amount)) {
		for i := range tasks {
			s.trialNode.PushTask(&tasks[i])
		}
		if s.IsFeasible() {
			return
		}
		for range tasks {
			s.trialNode.PopTask()
		}
	}
	s.victims = append(s.victims, &tasks[0])
}
