package explain

import (
	"slices"

	"schedlab/sim"
	"schedlab/sim/tasks"
)

const (
	// maxPlannedSlots is the maximum slot count of a machine for which a plan is built.
	maxPlannedSlots = 256
	// maxPlannedTasksPerSlot limits the queued entries of a worker that the plan includes.
	maxPlannedTasksPerSlot = 12
)

// buildPartitionBands returns the bands of the short and the general partition, or nil if ShortPartitionSize is 0.
func (e *explainer) buildPartitionBands(m *tasks.Machine) []sim.Band {
	shortPartitionSize := e.rules.ShortPartitionSize
	if shortPartitionSize == 0 {
		return nil
	}
	isWorkerBand := func(band sim.Band) bool { return int(band.Lanes.Lo) < e.config.SlotCount() }
	schedulerBands := slices.DeleteFunc(m.Layout().Bands, isWorkerBand)
	return append([]sim.Band{
		{Name: "short", Lanes: e.config.GetLaneRange(0, shortPartitionSize)},
		{Name: "any", Lanes: e.config.GetLaneRange(shortPartitionSize, e.config.WorkerCount)},
	}, schedulerBands...)
}

// buildPlan returns the projected schedule of each worker, assuming no more arrivals. It uses the actual runtimes,
// which are visible to the user but not to the policy.
func (e *explainer) buildPlan() (spans []sim.Span) {
	if e.config.SlotCount() > maxPlannedSlots || e.rules.Discipline.IsSharing() {
		return nil
	}
	inFlightByWorker := e.ListTracedTasksInFlight()
	for worker := range int32(e.config.WorkerCount) {
		spans = e.appendWorkerPlan(spans, worker, inFlightByWorker[worker])
	}
	return spans
}

func (e *explainer) appendWorkerPlan(spans []sim.Span, worker int32, inFlight []tasks.EntryView) []sim.Span {
	slotCount := e.config.SlotsPerWorker
	freeTimeBySlot := slices.Repeat([]sim.Time{e.now}, slotCount)
	appendSpan := func(entry tasks.EntryView, slotIndex int, endTime sim.Time) {
		laneIndex := int(worker)*slotCount + slotIndex
		spans = append(spans, sim.Span{
			Job:      entry.Job(),
			Task:     entry.Task() + 1,
			Lanes:    sim.NewNodeRange(laneIndex, laneIndex+1),
			From:     freeTimeBySlot[slotIndex],
			To:       endTime,
			Activity: sim.Planned,
		})
		freeTimeBySlot[slotIndex] = endTime
	}
	for slotIndex := range slotCount {
		if occupant := e.GetSlotOccupant(worker, slotIndex); occupant.State() == tasks.TaskRunning {
			appendSpan(occupant, slotIndex, occupant.TimerTime())
		}
	}
	if e.rules.Discipline == tasks.RoundRobin {
		return spans
	}
	for _, entry := range append(e.ListQueue(worker, maxPlannedTasksPerSlot*slotCount), inFlight...) {
		if entry.State() == tasks.TaskQueued || entry.State() == tasks.TaskInFlight {
			slotIndex := slices.Index(freeTimeBySlot, slices.Min(freeTimeBySlot))
			appendSpan(entry, slotIndex,
				min(freeTimeBySlot[slotIndex]+entry.ComputeRemainingTime(), sim.MaxSimulationTime))
		}
	}
	return spans
}
