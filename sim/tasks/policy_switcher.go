package tasks

import (
	"cmp"
	"slices"

	"schedlab/sim"
)

// SetPolicy implements sim.Machine. Dispatched tasks remain on their workers, and are served under the new discipline.
// Probes and reservations are discarded, and the new policy receives the ready tasks that have no copy.
func (m *Machine) SetPolicy(policyName string, policy sim.Policy) error {
	newPolicy, err := sim.AssertPolicyType[Policy](policy, policyName, "tasks")
	if err != nil {
		return err
	}
	rules, traits, err := readDeclarations(m.Core, policyName, newPolicy, &m.config)
	if err != nil {
		return err
	}
	if err := rules.validateForMachine(policyName, m.config.WorkerCount); err != nil {
		return err
	}

	m.integrateUsage()
	switcher := policySwitcher{&m.machineState}
	if m.host.policy == nil {
		m.schedulers.allocateBands(&rules)
	}
	m.schedulers.isUsed = m.schedulers.isUsed || rules.HasSchedulers
	m.policyContext().Schedulers().abortDecisions()
	switcher.dropReservationsAndProbes()
	detachedIDs := switcher.detachTasks(rules.Discipline)
	m.SetPolicyName(policyName)
	m.host.setPolicy(newPolicy)
	m.host.wakeTime = sim.Never
	m.host.rules = rules
	m.host.traits = traits
	switcher.resetIndexes()
	if m.CountArrivedJobs() == 0 {
		m.view.freeSlots.populateQueue()
		return switcher.attachObserver()
	}
	m.accounting.stats.restartMeasurement(max(m.Now(), m.Warmup))
	m.host.recordError(switcher.reclassifyJobs())
	switcher.reattachTasks(detachedIDs)
	m.view.freeSlots.populateQueue()
	m.host.recordError(switcher.attachObserver())
	return m.processCurrentEvents()
}

// A policySwitcher migrates the state from the rules of the old policy to the rules of the new policy.
type policySwitcher struct{ *machineState }

// dropReservationsAndProbes discards all reservations, probes and departure reports. It does not change messageCount.
func (s policySwitcher) dropReservationsAndProbes() {
	messageCount := s.network.messageCount
	for entryID := range s.entries.getIDLimit() {
		if s.entries.readByID(entryID).state.IsReservation() {
			s.entryController().withdrawEntry(entryID, false)
		}
	}
	s.network.dropPolicyMessages()
	s.network.messageCount = messageCount
}

// detachTasks removes every task copy from its worker's queue and load, and returns their ids in arrival order. A copy
// that occupies a slot retains the slot, unless the copy is running and newDiscipline is PS or LAS.
func (s policySwitcher) detachTasks(newDiscipline QueueDiscipline) (detachedIDs []int32) {
	workerController := s.workerController()
	for entryID := range s.entries.getIDLimit() {
		entry := s.entries.getByID(entryID)
		if !entry.state.IsTask() || entry.state == TaskInFlight {
			continue
		}
		switch {
		case entry.state == TaskQueued:
			s.workers.dequeueEntry(&s.entries, entryID)
		case entry.state == TaskSharing:
			workerController.stopSharing(entryID, false)
			s.entries.setState(entry, TaskQueued)
		case entry.state == TaskRunning && newDiscipline.IsSharing():
			workerController.releaseSlot(entry, false)
			s.entries.setState(entry, TaskQueued)
		}
		workerController.changeLoad(entry, -1)
		detachedIDs = append(detachedIDs, entryID)
	}
	slices.SortFunc(detachedIDs, func(a, b int32) int {
		return compareSequences(s.entries.readByID(a).sequenceNumber, s.entries.readByID(b).sequenceNumber)
	})
	return detachedIDs
}

// resetIndexes reinitializes the indexes and timers that depend on the rules to their empty state.
func (s policySwitcher) resetIndexes() {
	s.timers = timerQueue[int32]{}
	s.hedges = hedgeQueue{}
	s.workers.applyRules(&s.host.rules)
	s.sharing = newSharingPool(&s.config, s.host.rules.Discipline)
	s.view = newSchedulerView(&s.config, &s.host.rules)
}

// reclassifyJobs classifies the active jobs with the new policy in arrival order, and queues their announcements.
func (s policySwitcher) reclassifyJobs() (err error) {
	defer s.RecoverPolicyPanic(&err)
	recordIDs := slices.Collect(s.jobs.iterateList(s.jobs.runningList))
	recordIDs = slices.AppendSeq(recordIDs, s.jobs.iterateList(s.jobs.waitingList))
	slices.SortFunc(recordIDs, func(a, b int32) int {
		return cmp.Compare(s.jobs.readByID(a).job.Index, s.jobs.readByID(b).job.Index)
	})
	for _, recordID := range recordIDs {
		s.jobs.resetAnnouncements(recordID)
	}
	for _, recordID := range recordIDs {
		s.jobController().classifyJob(recordID)
	}
	return nil
}

func (s policySwitcher) attachObserver() (err error) {
	defer s.RecoverPolicyPanic(&err)
	if s.host.observer != nil {
		s.host.observer.OnAttach(s.policyContext())
	}
	return nil
}

// reattachTasks adds every task copy to the new scheduler view, and reinserts the copies detachedIDs at their workers.
func (s policySwitcher) reattachTasks(detachedIDs []int32) {
	for entryID := range s.entries.getIDLimit() {
		if entry := s.entries.getByID(entryID); entry.state.IsTask() {
			entry.isLong = s.jobs.getByID(entry.recordID).isLong
			s.view.freeSlots.recordDispatch(entry.worker)
			s.entryController().registerWork(entry, s.computeRemainingTime(entry))
		}
	}
	workerController := s.workerController()
	for _, entryID := range detachedIDs {
		entry := s.entries.getByID(entryID)
		if entry.state == TaskQueued {
			workerController.acceptEntry(entryID)
			continue
		}
		workerController.changeLoad(entry, +1)
		if entry.state == TaskRunning {
			workerController.trackRunningTask(entryID)
		}
	}
}
