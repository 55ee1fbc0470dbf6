package batch

import (
	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/batch/reason"
	"schedlab/sim/format"
)

// runCommand calls applyCommand and, unless that returns an error, processes the current time again.
func (m *Machine) runCommand(applyCommand func() error) (err error) {
	defer m.RecoverPolicyPanic(&err)
	if err := applyCommand(); err != nil {
		return err
	}
	m.host.idlePassCount = 0
	return m.processEvents()
}

// runSetupCommand is runCommand for a command that changes the capacity. Before the jobs of time 0 have arrived, it
// runs no pass, so that all such commands of a Slurm site precede the first pass.
func (m *Machine) runSetupCommand(applyCommand func() error) (err error) {
	if m.config.Site == nil || m.NextArrivalTime() > 0 || m.CountArrivedJobs() > 0 {
		return m.runCommand(applyCommand)
	}
	defer m.RecoverPolicyPanic(&err)
	return applyCommand()
}

// SetPolicy implements sim.Machine. It retains the waiting and running jobs, and discards the previous policy's
// reservations and node claims.
func (m *Machine) SetPolicy(policyName string, policy sim.Policy) (err error) {
	batchPolicy, err := sim.AssertPolicyType[Policy](policy, policyName, "batch")
	if err != nil {
		return err
	}
	if err := validateFeatures(&m.Core, policyName, batchPolicy, m.listFeatures()...); err != nil {
		return err
	}
	defer m.RecoverPolicyPanic(&err)
	if tracker, isTracker := policy.(NodeTracker); isTracker && tracker.TracksNodes() {
		m.cluster.releaseAllClaims(&m.Core)
		if err := m.enableNodeTracking(); err != nil {
			return err
		}
	}
	m.SetPolicyName(policyName)
	m.host.setPolicy(batchPolicy)
	if _, isMemoryless := policy.(Memoryless); !isMemoryless {
		m.disableRecycling()
	}
	m.jobs.queue.SetOrder(m.host.getOrder())
	if !m.reservations.isEmpty() {
		if err := (reservationController{m}).prepareNodeState(nil); err != nil {
			return err
		}
		admissionController{m}.reevaluateAllJobs()
	}
	m.cluster.releaseAllClaims(&m.Core)
	if len(m.cluster.downNodes) > 0 {
		admissionController{m}.reevaluateAllJobs()
	}
	m.events = PassEvents{isFirstPass: true}
	if m.CountArrivedJobs() == 0 {
		return nil
	}
	m.host.idlePassCount = 0
	return m.processEvents()
}

// listFeatures returns the features that are currently in use.
func (m *Machine) listFeatures() []Feature {
	var features []Feature
	if len(m.config.Types) > 1 {
		features = append(features, NodeTypes)
	}
	if !m.reservations.isEmpty() {
		features = append(features, AdvanceReservations)
	}
	if len(m.cluster.downNodes) > 0 {
		features = append(features, Failures)
	}
	if m.cluster.nodes != nil {
		features = append(features, SharedNodes)
	}
	return features
}

// Submit implements sim.Machine.
func (m *Machine) Submit(job sim.Job) error {
	return m.runCommand(func() error {
		m.InjectJob(job)
		return nil
	})
}

// Cancel implements sim.Machine.
func (m *Machine) Cancel(jobID string) error {
	return m.runCommand(func() error {
		cause := sim.CancelledByCommand.Reason
		m.jobs.indexQueue()
		if job := m.jobs.findWaitingJob(jobID); job != nil {
			admissionController{m}.cancelWaitingJob(job, cause)
			return nil
		}
		if allocation := m.cluster.findAllocation(jobID); allocation != nil {
			executor{m}.evictJob(allocation, &eviction{finalState: sim.Cancelled, cause: cause})
			return nil
		}
		return m.jobs.rejectInactiveJob(jobID)
	})
}

// HoldJob is the command that marks the waiting job jobID as ineligible.
func (m *Machine) HoldJob(jobID string) error {
	return m.runCommand(func() error { return admissionController{m}.setHeld(jobID, true) })
}

// ReleaseJob is the command that reverts HoldJob.
func (m *Machine) ReleaseJob(jobID string) error {
	return m.runCommand(func() error { return admissionController{m}.setHeld(jobID, false) })
}

// AddAdvanceReservation is the command that adds reservation, if its nodes are available.
func (m *Machine) AddAdvanceReservation(reservation AdvanceReservation) error {
	return m.runSetupCommand(func() error { return reservationController{m}.addReservation(reservation) })
}

// RemoveAdvanceReservation is the command that removes the pending or active reservation reservationID.
func (m *Machine) RemoveAdvanceReservation(reservationID string) error {
	return m.runCommand(func() error {
		isMatch := func(entry reservationEntry) bool { return entry.ID == reservationID }
		if !(reservationController{m}).cancelReservations(isMatch) {
			return sim.RejectCommand("there is no lock %s", reservationID)
		}
		admissionController{m}.reevaluateAllJobs()
		return nil
	})
}

// FailNodes is the command that marks nodes as down, and evicts the jobs that run on them.
func (m *Machine) FailNodes(nodes sim.NodeSet) error {
	return m.runSetupCommand(func() error {
		failedNodes := nodes.Intersect(sim.NewNodeRange(0, m.config.Nodes)).Subtract(m.cluster.downNodes)
		if len(failedNodes) == 0 {
			return sim.RejectCommand("%s %s down already",
				m.config.labelNodes(nodes), format.PluralizeVerb(nodes.Len()))
		}
		if err := validateFeatures(&m.Core, m.PolicyName(), m.host.policy, Failures); err != nil {
			return err
		}
		m.emitNote(nil, reason.NodeStateChanged{Nodes: m.config.labelNodes(failedNodes)})
		m.cluster.releaseAllClaims(&m.Core)
		executor{m}.evictJobsOnNodes(failedNodes)
		reservationController{m}.removeFailedNodes(failedNodes)
		m.cluster.beginOutage(failedNodes, m.Now())
		reservationController{m}.invalidatePlan(m.cluster.idleNodes.ListNodes().Subtract(failedNodes))
		return nil
	})
}

// PreemptJob is the command that preempts the running job jobID in mode.
func (m *Machine) PreemptJob(jobID string, mode PreemptionMode) error {
	return m.runCommand(func() error {
		allocation, err := m.findRunningJob(jobID, "preempted")
		if err != nil {
			return err
		}
		if err := validateFeatures(&m.Core, m.PolicyName(), m.host.policy, Preemptions); err != nil {
			return err
		}
		if mode == Suspend {
			if err := validateFeatures(&m.Core, m.PolicyName(), m.host.policy, SharedNodes); err != nil {
				return err
			}
			if err := m.enableNodeTracking(); err != nil {
				return err
			}
		}
		executor{m}.evictJob(allocation, executor{m}.planPreemption(allocation, mode, reason.ByCommand))
		return nil
	})
}

// findRunningJob returns the allocation of jobID, or a rejection whose message contains participle, such as "resized".
func (m *Machine) findRunningJob(jobID, participle string) (*Allocation, error) {
	if allocation := m.cluster.findAllocation(jobID); allocation != nil {
		return allocation, nil
	}
	if m.jobs.findWaitingJob(jobID) != nil {
		return nil, sim.RejectCommand("job %s is waiting, and only a running job can be %s", jobID, participle)
	}
	return nil, m.jobs.rejectInactiveJob(jobID)
}

// RepairNodes is the command that returns the failed members of nodes to service.
func (m *Machine) RepairNodes(nodes sim.NodeSet) error {
	return m.runCommand(func() error {
		repairedNodes := nodes.Intersect(m.cluster.downNodes)
		if len(repairedNodes) == 0 {
			return sim.RejectCommand("%s %s not down", m.config.labelNodes(nodes), format.PluralizeVerb(nodes.Len()))
		}
		m.emitNote(nil, reason.NodeStateChanged{Nodes: m.config.labelNodes(repairedNodes), IsRepair: true})
		m.cluster.releaseAllClaims(&m.Core)
		m.cluster.endOutage(&m.Core, repairedNodes)
		unreservedNodes := reservationController{m}.restoreRepairedNodes(repairedNodes)
		reservationController{m}.invalidatePlan(m.cluster.idleNodes.ListNodes().Union(unreservedNodes))
		return nil
	})
}

// ResizeJob is the command that resizes the running job jobID to nodeCount nodes.
func (m *Machine) ResizeJob(jobID string, nodeCount int) error {
	return m.runCommand(func() error {
		allocation, err := m.findRunningJob(jobID, "resized")
		if err != nil {
			return err
		}
		if err := validateFeatures(&m.Core, m.PolicyName(), m.host.policy, Resizes); err != nil {
			return err
		}
		if nodeCount == allocation.size {
			return sim.RejectCommand("job %s already has %s", jobID, m.config.labelCount(nodeCount, profile.AnyType))
		}
		m.pass.reset()
		m.pass.Resizer().Resize(allocation, nodeCount, reason.ByCommand)
		if m.pass.err != nil {
			return sim.RejectCommand("%v", m.pass.err)
		}
		executor{m}.resizeJob(&m.pass.decisions[0])
		m.cluster.releaseAllClaims(&m.Core)
		m.events.isPlanInvalidated = true
		return nil
	})
}
