package tasks

import (
	"iter"
	"strconv"

	"schedlab/sim"
)

// maxWorkerBands is the maximum worker count for which the Layout has one band for each worker.
const maxWorkerBands = 32

// orphanRequestLabel labels the span of a slot request whose job has already ended.
const orphanRequestLabel = "asks"

// A laneSetCache backs the single-lane sets of all spans with one array, so that a span does not allocate.
// The array is immutable once built, so clones share it.
type laneSetCache struct {
	laneCount int
	ranges    sim.NodeSet
}

func (c *laneSetCache) getLaneSet(laneIndex int) sim.NodeSet {
	if c.ranges == nil {
		c.ranges = make(sim.NodeSet, c.laneCount)
		for i := range c.ranges {
			c.ranges[i] = sim.Range{Lo: int32(i), Hi: int32(i + 1)}
		}
	}
	return c.ranges[laneIndex : laneIndex+1 : laneIndex+1]
}

// buildSpan returns the span of entry in its slot, up to the current time.
func (s *machineState) buildSpan(entry *entry) sim.Span {
	record := s.jobs.readByID(entry.recordID)
	span := sim.Span{
		Job:      record.job,
		Lanes:    s.laneSets.getLaneSet(s.workers.getLane(entry)),
		From:     entry.slotStartTime,
		To:       s.Now(),
		Activity: sim.Work,
	}
	switch {
	case !record.isActive():
		span.Job = nil
		span.Label = orphanRequestLabel
		span.Activity = sim.Hold
	case entry.state.IsAwaitingReply():
		span.Activity = sim.Hold
	case entry.copyIndex > 0:
		span.Activity = sim.Copy
	case s.computeLocality(entry) != Local:
		span.Activity = sim.Remote
	}
	if span.Activity.IsProductive() {
		span.Task = entry.task + 1
	}
	return span
}

// closeSpan emits the span of entry, if there is a sink.
func (s *machineState) closeSpan(entry *entry, isInterrupted bool) {
	if s.Sink() != nil {
		span := s.buildSpan(entry)
		span.Interrupted = isInterrupted && entry.state.IsExecuting()
		s.EmitSpan(span)
	}
}

// ListOpenSpans implements sim.Machine.
func (m *Machine) ListOpenSpans() iter.Seq[sim.Span] {
	return func(yield func(sim.Span) bool) {
		for _, entryID := range m.workers.entryIDByLane {
			if entryID != 0 && !yield(m.buildSpan(m.entries.readByID(entryID))) {
				return
			}
		}
		for decisionID := range m.schedulers.decisions.getIDLimit() {
			if decision := m.schedulers.decisions.readByID(decisionID); decision.isOpen {
				for _, span := range m.schedulers.listSpans(decision, sim.Deciding, m.Now()) {
					if !yield(span) {
						return
					}
				}
			}
		}
		for worker := range m.sharing.workers {
			for _, group := range m.sharing.workers[worker].groups {
				for entry := range m.entries.iterateLinked(group.heapRootID) {
					if !yield(m.buildSpan(entry)) {
						return
					}
				}
			}
		}
	}
}

// Layout implements sim.Machine. The scheduler lanes follow the slot lanes.
func (m *Machine) Layout() sim.Layout {
	layout := sim.Layout{Lanes: m.config.SlotCount(), Unit: "slot", Bands: m.listWorkerBands()}
	if m.config.SlotsPerWorker == 1 {
		layout.Unit = "worker"
	}
	schedulers := &m.schedulers
	if schedulers.bandCount > 0 && layout.Bands == nil {
		layout.Bands = []sim.Band{{Name: layout.Unit + "s", Lanes: m.config.GetLaneRange(0, m.config.WorkerCount)}}
	}
	for schedulerIndex := range schedulers.bandCount {
		band := sim.Band{Name: schedulers.stats[schedulerIndex].Name, Lanes: schedulers.getLanes(schedulerIndex)}
		layout.Bands = append(layout.Bands, band)
		layout.Lanes += band.Lanes.Len()
		layout.ControlLanes += band.Lanes.Len()
	}
	return layout
}

// listWorkerBands returns a band for each rack, or else for each multi-slot worker. It returns nil if the band count
// would exceed maxWorkerBands.
func (m *Machine) listWorkerBands() (bands []sim.Band) {
	config := &m.config
	switch {
	case config.RackCount > 1 && config.RackCount <= maxWorkerBands:
		for rackIndex := range config.RackCount {
			lanes := config.GetLaneRange(config.GetFirstWorker(rackIndex), config.GetFirstWorker(rackIndex+1))
			bands = append(bands, sim.Band{Name: "rack " + strconv.Itoa(rackIndex), Lanes: lanes})
		}
	case config.SlotsPerWorker > 1 && config.WorkerCount <= maxWorkerBands:
		for worker := range config.WorkerCount {
			bands = append(bands,
				sim.Band{Name: "w" + strconv.Itoa(worker), Lanes: config.GetLaneRange(worker, worker+1)})
		}
	}
	return bands
}
