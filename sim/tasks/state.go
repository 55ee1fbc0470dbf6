package tasks

import (
	"fmt"

	"schedlab/sim"
)

// machineState is the complete state of a Machine. The controllers, the PolicyContext and the Inspector wrap a
// pointer to it, and have no state of their own.
type machineState struct {
	sim.Core
	config Config

	host    policyHost
	jobs    jobTable
	entries entryTable
	workers workerPool
	sharing sharingPool
	// timers contains the ids of running entries, and the bitwise complements of sharing workers' indexes. A timer is
	// never removed: it is ignored unless its expiry time equals the timerTime of its entry or worker.
	timers     timerQueue[int32]
	network    network
	view       schedulerView
	schedulers schedulerTable
	hedges     hedgeQueue
	accounting accounting

	prefetchState prefetchState
	laneSets      laneSetCache
}

func (s *machineState) Clone() machineState {
	return machineState{
		Core:          s.CloneCore(),
		config:        s.config,
		host:          s.host.Clone(&s.Core),
		jobs:          s.jobs.Clone(),
		entries:       s.entries.Clone(),
		workers:       s.workers.Clone(),
		sharing:       s.sharing.Clone(),
		timers:        s.timers.Clone(),
		network:       s.network.Clone(),
		view:          s.view.Clone(),
		schedulers:    s.schedulers.Clone(),
		hedges:        hedgeQueue{s.hedges.Clone()},
		accounting:    s.accounting.Clone(),
		prefetchState: s.prefetchState,
		laneSets:      s.laneSets,
	}
}

func (s *machineState) policyContext() PolicyContext           { return PolicyContext{s} }
func (s *machineState) messageHandler() messageHandler         { return messageHandler{s} }
func (s *machineState) jobController() jobController           { return jobController{s} }
func (s *machineState) entryController() entryController       { return entryController{s} }
func (s *machineState) workerController() workerController     { return workerController{s} }
func (s *machineState) activityController() activityController { return activityController{s} }
func (s *machineState) prefetcher() prefetcher                 { return prefetcher{s} }

func (s *machineState) hasFailed() bool { return s.host.err != nil }

func (s *machineState) countBusySlots() int {
	return s.entries.countByState[TaskRunning] + s.sharing.busySlotCount
}

// reportLimitExceeded stops a run that exceeds a size limit. The error is an input error, not a sim.PolicyError.
func (s *machineState) reportLimitExceeded(formatString string, args ...any) {
	s.host.recordError(fmt.Errorf("at %s, %w", s.Clock.Format(s.Now()), fmt.Errorf(formatString, args...)))
}

func (s *machineState) sendMessage(messageType messageKind, subjectID int32) {
	s.network.sendMessage(message{kind: messageType, subjectID: subjectID}, s.Now())
}

// computeRuntime returns the total runtime of a task copy on its worker.
func (s *machineState) computeRuntime(entry *entry) sim.Time {
	record := s.jobs.readByID(entry.recordID)
	runtime := record.detail.SampleRuntime(record.seed, int(entry.task), int(entry.sampleIndex))
	if s.config.RemoteSlowdown > 1 {
		runtime = sim.Seconds(runtime.Seconds() * s.config.GetSlowdown(s.computeLocality(entry)))
	}
	return s.config.scaleRuntime(entry.worker, runtime)
}

// computeRemainingTime returns the remaining runtime of the task copy entry in a dedicated slot.
func (s *machineState) computeRemainingTime(entry *entry) sim.Time {
	switch entry.state {
	case TaskRunning:
		return entry.completionTime() - s.Now()
	case TaskSharing:
		return s.sharing.computeRemainingTime(entry, s.Now())
	default:
		return entry.remainingTime
	}
}
