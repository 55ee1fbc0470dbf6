package tasks

import (
	"schedlab/sim"
	"schedlab/sim/tasks/reason"
)

// MaxRetainedSamples is the maximum number of samples of a probe reply that the Inspector can return.
const MaxRetainedSamples = 24

// A messageHandler delivers messages to the workers and to the policy.
type messageHandler struct{ *machineState }

// deliverMessages delivers the messages that are due, including those that their handlers send with no delay.
func (h messageHandler) deliverMessages() {
	for h.network.getNextDeliveryTime() <= h.Now() && !h.hasFailed() {
		h.prefetcher().prefetchMessages()
		message := h.network.messages.PopFront()
		subjectID := message.subjectID
		if message.kind.refersToEntry() && h.entries.readByID(subjectID).state == entryWithdrawn {
			h.entries.freeEntry(subjectID)
			continue
		}
		switch message.kind {
		case entryDispatch:
			h.handleDispatch(subjectID)
		case slotRequest:
			h.handleSlotRequest(subjectID)
		case slotReply:
			h.handleSlotReply(subjectID)
		case reservationRejection:
			h.handleRejection(subjectID)
		case taskReadyReport:
			h.jobs.markTaskReady(subjectID, int32(message.payload))
			h.jobs.releaseReference(subjectID)
		case probeRequest:
			h.handleProbeRequest(subjectID)
		case probeReply:
			h.handleProbeReply(subjectID)
		case departureReport:
			h.handleDepartureReport(&message)
		}
	}
}

// announceReadyTasks passes the newly ready tasks to the policy, one job at a time. It delivers messages after each
// job, so that with zero message delay the placements of the previous jobs are visible to the policy.
func (h messageHandler) announceReadyTasks() {
	for i := 0; i < len(h.jobs.unannouncedJobs) && !h.hasFailed(); i++ {
		job := h.jobs.unannouncedJobs[i]
		record := h.jobs.findActiveRecord(job)
		if record == nil {
			continue
		}
		readyList := &record.readyTasks
		newTasks := readyList.tasks[readyList.announcedCount:]
		readyList.announcedCount = int32(len(readyList.tasks))
		h.host.policy.OnTasksReady(h.policyContext(), job, newTasks)
		h.deliverMessages()
	}
	h.jobs.unannouncedJobs = h.jobs.unannouncedJobs[:0]
}

func (h messageHandler) handleDispatch(entryID int32) {
	entry := h.entries.readByID(entryID)
	canReject := entry.state == ReservationInFlight && int(entry.rejectionCount) < h.host.rules.MaxRejections
	if canReject && h.workers.isSaturatedByLongTasks(entry.worker) {
		h.sendMessage(reservationRejection, entryID)
		return
	}
	h.workerController().acceptEntry(entryID)
}

func (h messageHandler) handleRejection(entryID int32) {
	entry := h.entries.readByID(entryID)
	job, rejectionCount := h.jobs.getHandle(entry.recordID), int(entry.rejectionCount)+1
	h.entryController().withdrawEntry(entryID, false)
	h.entries.freeEntry(entryID)
	if h.jobs.readActiveRecord(job) != nil {
		h.host.policy.OnReservationRejected(h.policyContext(), job, rejectionCount)
	}
}

func (h messageHandler) handleSlotRequest(entryID int32) {
	entry := h.entries.readByID(entryID)
	if h.jobs.readByID(entry.recordID).isActive() {
		job, worker := h.jobs.getHandle(entry.recordID), entry.worker
		task, isGranted := h.host.policy.OnSlotRequest(h.policyContext(), job, worker)
		if isGranted && h.policyContext().validatePlacement(TaskHandle{job, task}, worker) {
			h.entries.setState(h.entries.getByID(entryID), TaskGranted)
			h.entryController().bindTask(entryID, task, reason.LateBinding)
		}
	}
	h.sendMessage(slotReply, entryID)
}

func (h messageHandler) handleSlotReply(entryID int32) {
	entry, workerController := h.entries.getByID(entryID), h.workerController()
	switch {
	case entry.state == ReservationRequesting: // No task was granted.
		h.entryController().withdrawEntry(entryID, false)
		h.entries.freeEntry(entryID)
	case h.host.rules.Discipline != FIFO: // The policy changed while the reply was in flight.
		workerController.releaseSlot(entry, false)
		workerController.changeLoad(entry, -1)
		workerController.acceptEntry(entryID)
	default:
		h.closeSpan(entry, false)
		workerController.startTask(entryID)
	}
}

// handleProbeRequest samples the loads of the probed workers, and sends the reply.
func (h messageHandler) handleProbeRequest(probeID int32) {
	probe := h.network.probes.getByID(probeID)
	for i := range probe.samples {
		probe.samples[i].Load = h.workers.states[probe.samples[i].Worker].load
	}
	for sortedIndex := range int32(probe.leastLoadedCount) {
		probe.samples = append(probe.samples, h.workers.loadOrder.sampleAtPosition(sortedIndex, &h.host.rng))
	}
	h.sendMessage(probeReply, probeID)
}

func (h messageHandler) handleProbeReply(probeID int32) {
	probe := h.network.probes.getByID(probeID)
	if record := h.jobs.findActiveRecord(probe.job); record != nil {
		history := record.getHistory()
		if history.pendingProbeID == probeID {
			history.pendingProbeID = 0
		}
		retainedCount := min(len(probe.samples), MaxRetainedSamples)
		history.lastSamples = append(history.lastSamples[:0], probe.samples[:retainedCount]...)
		h.host.policy.OnProbeReply(h.policyContext(), probe.job, probe.tasks, probe.samples)
	}
	h.network.releaseProbe(probeID)
}

func (h messageHandler) handleDepartureReport(report *message) {
	if estimate := sim.Time(report.payload); estimate != noEstimate {
		h.view.leastWork.removeEstimatedTask(report.subjectID, estimate, h.Now())
	}
	if h.host.rules.TracksFreeSlots {
		h.view.freeSlots.recordDeparture(report.subjectID)
	}
}
