package tasks

import (
	"cmp"
	"slices"

	"schedlab/sim"
)

const (
	// DefaultSchedulerName is the scheduler name of a job that specifies no scheduler.
	DefaultSchedulerName = "default"
	// MaxSchedulers is the maximum number of scheduler names in a run.
	MaxSchedulers = 1000
	// slotsPerSchedulerLane scales the height of the schedulers' bands, so that they are visible on a large machine.
	slotsPerSchedulerLane = 6
)

// SchedulerStats are the measurements of one scheduler after the warm-up.
type SchedulerStats struct {
	Name                            string
	TransactionCount, ConflictCount int
	// AttemptCount includes the first attempt of each job, and its retries.
	AttemptCount int

	// waitTimes accumulates the time from each job's submission to its first attempt.
	waitTimes                 batchMeans
	busyTime, lastDecisionEnd sim.Time
}

// EstimateMeanWait returns the mean time from a job's submit to its first attempt, in seconds.
func (s *SchedulerStats) EstimateMeanWait() MeanEstimate {
	return s.waitTimes.estimateRatio(1e6 * float64(s.waitTimes.sampleCount))
}

// ComputeBusyness returns the total decision time, divided by the time from warmup to the end of the last decision.
func (s *SchedulerStats) ComputeBusyness(warmup sim.Time) float64 {
	return sim.DivideOrZero(float64(s.busyTime), float64(max(s.lastDecisionEnd-warmup, 0)))
}

// ComputeConflictFraction returns the fraction of the transactions that failed.
func (s *SchedulerStats) ComputeConflictFraction() float64 {
	return sim.DivideOrZero(float64(s.ConflictCount), float64(s.TransactionCount))
}

// A decision is an interval in which a scheduler is busy.
type decision struct {
	isOpen         bool
	schedulerIndex int
	startTime      sim.Time
	label          string
	// lockedLanes are the slots that the decision has locked.
	lockedLanes sim.NodeSet
}

// A schedulerTable stores the named schedulers, their open decisions and the locked slots.
type schedulerTable struct {
	stats []SchedulerStats
	// The first bandCount schedulers each have a band of bandHeight lanes, from firstLane on.
	bandCount, bandHeight, firstLane int
	// isUsed is true if any policy with Rules.HasSchedulers has been installed.
	isUsed    bool
	decisions slab[decision]
	// isLockedByLane is nil until a slot is locked.
	isLockedByLane []bool
}

func newSchedulerTable(config *Config) schedulerTable {
	table := schedulerTable{firstLane: config.SlotCount(), decisions: newSlab[decision](nil)}
	for _, schedulerName := range config.SchedulerNames {
		table.findOrAddScheduler(schedulerName)
	}
	if len(table.stats) == 0 {
		table.findOrAddScheduler(DefaultSchedulerName)
	}
	return table
}

// allocateBands computes the layout, which must not change during a run. Scheduler bands are allocated if any job
// specifies a scheduler, or if firstRules.HasSchedulers is true.
func (t *schedulerTable) allocateBands(firstRules *Rules) {
	t.bandCount = 0
	if firstRules.HasSchedulers || len(t.stats) > 1 || t.stats[0].Name != DefaultSchedulerName {
		t.bandCount = len(t.stats)
		t.bandHeight = max(t.firstLane/slotsPerSchedulerLane/max(t.bandCount, 2), 1)
	}
}

func (t *schedulerTable) Clone() schedulerTable {
	tableCopy := *t
	tableCopy.stats = slices.Clone(t.stats)
	tableCopy.decisions = t.decisions.Clone()
	tableCopy.isLockedByLane = slices.Clone(t.isLockedByLane)
	return tableCopy
}

func (t *schedulerTable) findOrAddScheduler(schedulerName string) int {
	for schedulerIndex := range t.stats {
		if t.stats[schedulerIndex].Name == schedulerName {
			return schedulerIndex
		}
	}
	t.stats = append(t.stats, SchedulerStats{Name: schedulerName})
	return len(t.stats) - 1
}

func (t *schedulerTable) isLocked(laneIndex int) bool {
	return t.isLockedByLane != nil && t.isLockedByLane[laneIndex]
}

func (t *schedulerTable) hasOpenDecisions() bool {
	return int(t.decisions.getIDLimit())-1 > len(t.decisions.freeIDs)
}

func (t *schedulerTable) getLanes(schedulerIndex int) sim.Range {
	firstLane := t.firstLane + schedulerIndex*t.bandHeight
	return sim.Range{Lo: int32(firstLane), Hi: int32(firstLane + t.bandHeight)}
}

// listSpans returns the spans of openDecision up to now, in its scheduler's band and in its locked slots.
func (t *schedulerTable) listSpans(openDecision *decision, activity sim.Activity, now sim.Time) (spans []sim.Span) {
	if openDecision.schedulerIndex < t.bandCount {
		lanes := sim.NodeSet{t.getLanes(openDecision.schedulerIndex)}
		spans = append(spans, sim.Span{Lanes: lanes, From: openDecision.startTime, To: now, Label: openDecision.label,
			Activity: activity})
	}
	if len(openDecision.lockedLanes) > 0 {
		label := "offer to " + t.stats[openDecision.schedulerIndex].Name
		spans = append(spans,
			sim.Span{Lanes: openDecision.lockedLanes, From: openDecision.startTime, To: now, Label: label,
				Activity: sim.Hold})
	}
	return spans
}

func (t *schedulerTable) computeMetrics(warmup sim.Time) (metrics sim.Metrics) {
	if !t.isUsed {
		return nil
	}
	for i := range t.stats {
		stats := &t.stats[i]
		metrics = append(metrics,
			sim.Metric{Name: "scheduler_wait." + stats.Name, Value: stats.EstimateMeanWait().Value, Unit: sim.Duration},
			sim.Metric{Name: "busyness." + stats.Name, Value: stats.ComputeBusyness(warmup), Unit: sim.Fraction},
			sim.Metric{Name: "conflict_fraction." + stats.Name, Value: stats.ComputeConflictFraction(),
				Unit: sim.Fraction})
	}
	return metrics
}

// A DecisionID identifies an open decision.
type DecisionID int32

// A SlotCount is a number of slots of one worker.
type SlotCount struct{ Worker, Count int32 }

// A SchedulerContext records the work of the schedulers of a policy with Rules.HasSchedulers. Schedulers are identified
// by index. The machine derives their spans and metrics from the recorded work.
type SchedulerContext struct{ state *machineState }

// Schedulers returns the SchedulerContext.
func (c PolicyContext) Schedulers() SchedulerContext { return SchedulerContext(c) }

// FindByJob returns the index of the scheduler of job.
func (c SchedulerContext) FindByJob(job JobHandle) int {
	return c.state.schedulers.findOrAddScheduler(c.state.jobs.readActiveRecord(job).detail.GetSchedulerName())
}

// GetName returns the name of the scheduler schedulerIndex.
func (c SchedulerContext) GetName(schedulerIndex int) string {
	return c.state.schedulers.stats[schedulerIndex].Name
}

// RecordAttempt records that the scheduler schedulerIndex begins an attempt to place the tasks of job.
func (c SchedulerContext) RecordAttempt(schedulerIndex int, job JobHandle) {
	record, stats := c.state.jobs.readActiveRecord(job), &c.state.schedulers.stats[schedulerIndex]
	if record.job.Submit >= c.state.Warmup {
		stats.AttemptCount++
		if !record.hasAttempt && record.activity.startTime == sim.Never {
			stats.waitTimes.addSample(float64(c.state.Now() - record.job.Submit))
		}
	}
	if !record.hasAttempt { // A repeated attempt leaves the record shared with the clones.
		c.state.jobs.findActiveRecord(job).hasAttempt = true
	}
}

// BeginDecision marks the scheduler schedulerIndex as busy, and locks the free slots slotsToLock, until EndDecision or
// a change of policy.
func (c SchedulerContext) BeginDecision(schedulerIndex int, label string, slotsToLock []SlotCount) DecisionID {
	table := &c.state.schedulers
	decisionID := table.decisions.allocateID()
	*table.decisions.getByID(decisionID) = decision{
		isOpen: true, schedulerIndex: schedulerIndex, startTime: c.state.Now(), label: label,
		lockedLanes: c.lockSlots(slotsToLock),
	}
	return DecisionID(decisionID)
}

func (c SchedulerContext) lockSlots(slotsToLock []SlotCount) sim.NodeSet {
	if len(slotsToLock) == 0 {
		return nil
	}
	table, workers := &c.state.schedulers, &c.state.workers
	if table.isLockedByLane == nil {
		table.isLockedByLane = make([]bool, len(workers.entryIDByLane))
	}
	var lockedRanges []sim.Range
	for _, slotRequest := range slotsToLock {
		lanes := c.state.config.GetLaneRange(int(slotRequest.Worker), int(slotRequest.Worker)+1)
		for laneIndex := lanes.Lo; laneIndex < lanes.Hi && slotRequest.Count > 0; laneIndex++ {
			if workers.entryIDByLane[laneIndex] == 0 && !table.isLockedByLane[laneIndex] {
				table.isLockedByLane[laneIndex] = true
				slotRequest.Count--
				lockedRanges = append(lockedRanges, sim.Range{Lo: laneIndex, Hi: laneIndex + 1})
			}
		}
	}
	return sim.MergeRanges(lockedRanges)
}

// EndDecision closes a decision that committed transactionCount transactions, of which conflictCount failed.
func (c SchedulerContext) EndDecision(decisionID DecisionID, transactionCount, conflictCount int) {
	table, now := &c.state.schedulers, c.state.Now()
	endedDecision := table.decisions.getByID(int32(decisionID))
	if stats := &table.stats[endedDecision.schedulerIndex]; now >= c.state.Warmup {
		stats.busyTime += now - max(endedDecision.startTime, c.state.Warmup)
		stats.lastDecisionEnd = now
		stats.TransactionCount += transactionCount
		stats.ConflictCount += conflictCount
	}
	if c.state.Sink() != nil {
		activity := sim.Deciding
		if conflictCount > 0 {
			activity = sim.Conflict
		}
		for _, span := range table.listSpans(endedDecision, activity, now) {
			c.state.EmitSpan(span)
		}
	}
	for laneIndex := range endedDecision.lockedLanes.All() {
		table.isLockedByLane[laneIndex] = false
		if worker := int32(laneIndex / c.state.config.SlotsPerWorker); c.state.workers.hasQueuedEntries(worker) {
			c.state.workers.markDirty(worker)
		}
	}
	*endedDecision = decision{}
	table.decisions.releaseID(int32(decisionID))
}

// abortDecisions ends the open decisions before a change of policy.
func (c SchedulerContext) abortDecisions() {
	for decisionID := range c.state.schedulers.decisions.getIDLimit() {
		if c.state.schedulers.decisions.readByID(decisionID).isOpen {
			c.EndDecision(DecisionID(decisionID), 0, 0)
		}
	}
}

// GetSchedulerName returns Scheduler, or DefaultSchedulerName if that is empty.
func (d *Detail) GetSchedulerName() string {
	return cmp.Or(d.Scheduler, DefaultSchedulerName)
}
