// Package replay adds history to a run: seeking, rewinding, undo, and recordings.
//
// Rewinding replays from a checkpoint. A Player simulates its scenario once, in segments, and can then seek to any
// time at the cost of one segment. No type in this package is safe for concurrent use.
package replay

import (
	"sort"
	"time"

	"schedlab/scenarios"
	"schedlab/sim"
)

const (
	// baseSegmentCost is the approximate number of samples, spans and events between the first checkpoints.
	baseSegmentCost          = 8192
	defaultMaxCheckpointSize = 750_000
	// maxLogEntryCount closes a segment without a checkpoint, so that a large machine does not cause large logs.
	maxLogEntryCount = 50_000
)

// A StopFunc is called between steps. It returns true to interrupt the operation.
type StopFunc func() bool

// NeverStop is a StopFunc that always returns false.
func NeverStop() bool { return false }

// StopAfter returns a StopFunc that returns true once timeout has elapsed.
func StopAfter(timeout time.Duration) StopFunc {
	deadline := time.Now().Add(timeout)
	return func() bool { return time.Until(deadline) < 0 }
}

// A Player stores the history of one scenario, and a run at the current seek time.
type Player struct {
	// MaxSegmentWallTime, if positive, also closes a segment after a small multiple of this wall-clock time, which
	// bounds the latency of a rewind under a slow policy.
	MaxSegmentWallTime time.Duration
	// MaxCheckpointSize limits the sum of EstimateCloneSize over all checkpoints.
	MaxCheckpointSize int

	scenario *scenarios.Scenario
	// segments is in order of time. The last segment is open: furthestRun appends to it.
	segments                []*segment
	furthestRun, currentRun *scenarios.Run
	err                     error
	jobs                    jobTimesList
	recent                  recentCheckpoint
	largestBurst            burst
	// uncheckpointedCost is the number of log entries of the closed segments since the last checkpoint, and
	// uncheckpointedTime is their wall time.
	uncheckpointedCost int
	uncheckpointedTime time.Duration
	// lastCheckpointTime is the wall time that the last checkpoint and its segment's summary took.
	lastCheckpointTime time.Duration
	// openSpanCount is the number of spans that were open when the last segment was closed.
	openSpanCount int
	// accessCount is the logical clock for the least-recently-used eviction of segment logs.
	accessCount int
}

// NewPlayer returns a Player for scenario that has simulated no events.
func NewPlayer(scenario *scenarios.Scenario) (*Player, error) {
	player := &Player{MaxCheckpointSize: defaultMaxCheckpointSize}
	return player, player.RebaseScenario(scenario, 0)
}

// RebaseScenario switches to scenario, whose run must equal the current run before divergenceTime. It discards the
// history after the preceding checkpoint, and resets CurrentRun to that checkpoint.
func (p *Player) RebaseScenario(scenario *scenarios.Scenario, divergenceTime sim.Time) error {
	retainedCount, reopenedSegment := 0, &segment{startTime: -1}
	if divergenceTime > 0 {
		retainedCount = p.findSegmentIndex(divergenceTime)
		reopenedSegment = &segment{
			checkpoint:    p.restoreRun(retainedCount),
			startTime:     p.segments[retainedCount].startTime,
			initialSample: p.segments[retainedCount].initialSample,
		}
		reopenedSegment.checkpoint.Scenario = scenario
	} else {
		run, err := scenario.StartRun(nil)
		if err != nil {
			return err
		}
		reopenedSegment.checkpoint = run
	}
	p.scenario = scenario
	p.segments = p.segments[:retainedCount:retainedCount]
	p.err = nil
	p.recent = recentCheckpoint{}
	if p.largestBurst.segmentIndex >= retainedCount {
		p.largestBurst = burst{}
	}
	p.uncheckpointedCost, p.uncheckpointedTime = 0, 0
	p.furthestRun = reopenedSegment.checkpoint.Clone()
	p.currentRun = enableReasons(reopenedSegment.checkpoint.Clone())
	totals := p.furthestRun.Machine.Totals()
	p.jobs.rollBackTo(reopenedSegment.startTime, totals.ArrivedCount)
	p.jobs.reserveCapacity(totals.FutureCount)
	p.openSegment(reopenedSegment)
	return nil
}

// enableReasons attaches a no-op sink to run and returns it. A machine computes start reasons only if it has a sink.
func enableReasons(run *scenarios.Run) *scenarios.Run {
	run.Machine.SetSink(sim.EventFunc(func(sim.Event) {}))
	return run
}

// simulateUntil simulates the events of run up to and including endTime. It stops at the first error, which the Player
// already recorded during its first simulation of those events.
func simulateUntil(run *scenarios.Run, endTime sim.Time) {
	for run.NextEventTime() <= endTime {
		if run.Step() != nil {
			return
		}
	}
}

// openSegment appends nextSegment to p.segments, and sets its log as the sink of p.furthestRun.
func (p *Player) openSegment(nextSegment *segment) {
	var capacity logSize
	if lastIndex := len(p.segments) - 1; lastIndex >= 0 && !p.largestBurst.endsSegment(lastIndex) {
		capacity = p.getOpenSegment().finalLogSize.addHeadroom()
	}
	nextSegment.endTime = sim.Never
	nextSegment.log = newSegmentLog(nextSegment.startTime, capacity)
	nextSegment.minJobIndex, nextSegment.maxJobIndex = 1<<62, -1
	p.segments = append(p.segments, nextSegment)
	p.furthestRun.Machine.SetSink(nextSegment.log)
}

func (p *Player) getOpenSegment() *segment { return p.segments[len(p.segments)-1] }

// findSegmentIndex returns the index of the segment that contains simTime.
func (p *Player) findSegmentIndex(simTime sim.Time) int {
	return sort.Search(len(p.segments)-1, func(i int) bool { return p.segments[i].endTime >= simTime })
}

func (p *Player) findSegment(simTime sim.Time) *segment {
	return p.segments[p.findSegmentIndex(simTime)]
}

// listSegments returns the segments that overlap [startTime, endTime].
func (p *Player) listSegments(startTime, endTime sim.Time) []*segment {
	return p.segments[p.findSegmentIndex(startTime) : p.findSegmentIndex(endTime)+1]
}

// Scenario returns the simulated scenario, including its interactive commands.
func (p *Player) Scenario() *scenarios.Scenario { return p.scenario }

// CurrentRun returns the run at the time of the last seek. The caller may read or clone it, but must not step it.
func (p *Player) CurrentRun() *scenarios.Run { return p.currentRun }

// FurthestRun returns the run at the latest simulated time. The caller may read it, but must not step it.
func (p *Player) FurthestRun() *scenarios.Run { return p.furthestRun }

// Jobs returns the times of the jobs that have arrived in FurthestRun, indexed by Job.Index.
func (p *Player) Jobs() []JobTimes { return p.jobs }

// Err returns the error that stopped the run at LastEventTime, or nil.
func (p *Player) Err() error { return p.err }

// IsFinished reports whether the run has been simulated to its end or to an error.
func (p *Player) IsFinished() bool { return p.err != nil || p.furthestRun.NextEventTime() == sim.Never }

// LastEventTime returns the time of the latest simulated event.
func (p *Player) LastEventTime() sim.Time { return p.getOpenSegment().getLastSample().sampleTime }

// SimulateAhead extends the history through endTime. It returns false if shouldStop interrupts the simulation.
func (p *Player) SimulateAhead(endTime sim.Time, shouldStop StopFunc) bool {
	wallStart := time.Now()
	defer func() { p.getOpenSegment().wallTime += time.Since(wallStart) }()
	for !p.IsFinished() && p.furthestRun.NextEventTime() <= endTime {
		openSegment := p.getOpenSegment()
		previousEventCount := len(openSegment.log.events)
		previousQueuedCount := openSegment.getLastSample().occupancy.QueuedCount
		p.err = openSegment.recordStep(p.furthestRun)
		p.indexJobEvents(openSegment, openSegment.log.events[previousEventCount:])
		if p.err == nil && p.furthestRun.NextEventTime() > p.furthestRun.Now() {
			needsCheckpoint := p.detectBurst(previousQueuedCount) || p.isCheckpointDue(openSegment, wallStart)
			if needsCheckpoint || p.isLogFull(openSegment) {
				openSegment.wallTime += time.Since(wallStart)
				p.closeSegment(openSegment, needsCheckpoint)
				wallStart = time.Now()
			}
		}
		if shouldStop() {
			return p.IsFinished() || p.furthestRun.NextEventTime() > endTime
		}
	}
	if endTime != sim.Never && p.err == nil {
		p.furthestRun.Machine.AdvanceTo(endTime)
	}
	return true
}

// isLogFull reports whether open should be closed to bound its log. The limit grows with the number of open spans,
// which each segment stores again, and with the number of segments.
func (p *Player) isLogFull(openSegment *segment) bool {
	return openSegment.log.countEntries() >= p.scaleBySegmentCount(maxLogEntryCount+2*p.openSpanCount)
}

// scaleBySegmentCount increases cost, so that the number of segments grows more slowly than the length of the run.
func (p *Player) scaleBySegmentCount(segmentCost int) int {
	return segmentCost * (256 + len(p.segments)) / 256
}

// isCheckpointDue reports whether open should be closed with a checkpoint. To bound memory, its limits grow with the
// size of a checkpoint. The computation since wallStart is not yet included in open.wallTime.
func (p *Player) isCheckpointDue(openSegment *segment, wallStart time.Time) bool {
	segmentCost := p.uncheckpointedCost + openSegment.log.countEntries()
	checkpointSize := p.furthestRun.Machine.EstimateCloneSize()
	if segmentCost >= p.scaleBySegmentCount(baseSegmentCost+2*checkpointSize) {
		return true
	}
	// Reading the wall clock is as expensive as a fast step, so it is read only on every eighth step.
	if p.MaxSegmentWallTime <= 0 || len(openSegment.log.samples)%8 != 0 {
		return false
	}
	wallTime := p.uncheckpointedTime + openSegment.wallTime + time.Since(wallStart)
	const minSimulationToCheckpointRatio = 4
	return wallTime > max(
		p.MaxSegmentWallTime*time.Duration(2+len(p.segments)/16), minSimulationToCheckpointRatio*p.lastCheckpointTime)
}

// closeSegment ends openSegment at the time of p.furthestRun, starts the next segment and enforces the memory limits.
func (p *Player) closeSegment(openSegment *segment, needsCheckpoint bool) {
	wallStart := time.Now()
	p.uncheckpointedCost += openSegment.log.countEntries()
	p.uncheckpointedTime += openSegment.wallTime
	openSegment.endTime = p.furthestRun.Now()
	p.openSpanCount = openSegment.recordOpenSpans(p.furthestRun)
	openSegment.buildSummary(p.furthestRun.Machine.Layout())
	successor := &segment{startTime: openSegment.endTime, initialSample: openSegment.getLastSample()}
	p.openSegment(successor)
	p.markAccessed(openSegment)
	p.evictLogs()
	if needsCheckpoint {
		successor.checkpoint = p.furthestRun.Clone()
		p.uncheckpointedCost, p.uncheckpointedTime = 0, 0
		p.pruneCheckpoints()
		p.lastCheckpointTime = time.Since(wallStart)
	}
}

// indexJobEvents updates p.jobs and the job index range of openSegment from events.
func (p *Player) indexJobEvents(openSegment *segment, events []sim.Event) {
	for i := range events {
		if event := &events[i]; event.Job != nil {
			openSegment.minJobIndex = min(openSegment.minJobIndex, event.Job.Index)
			openSegment.maxJobIndex = max(openSegment.maxJobIndex, event.Job.Index)
			p.jobs.applyEvent(event)
		}
	}
}

// SeekTo moves CurrentRun to targetTime, after all events and commands at that time, and simulates ahead if necessary.
// If an error stopped the run earlier, it moves to the time of that error.
func (p *Player) SeekTo(targetTime sim.Time) {
	p.SimulateAhead(targetTime, NeverStop)
	if p.err != nil {
		targetTime = min(targetTime, p.LastEventTime())
	}
	// The checkpoint of a segment that starts at targetTime is the required state.
	segmentIndex, now := p.findSegmentIndex(targetTime+1), p.currentRun.Now()
	_, checkpointIndex := p.findCheckpoint(segmentIndex)
	switch {
	case p.isLongSeekToFurthestRun(targetTime):
		p.currentRun = enableReasons(p.furthestRun.Clone())
	case targetTime < now || now <= p.segments[checkpointIndex].startTime:
		p.currentRun = nil // This lets the garbage collector reuse its memory for the clone.
		p.currentRun = enableReasons(p.restoreRun(segmentIndex))
	}
	simulateUntil(p.currentRun, targetTime)
	p.currentRun.Machine.AdvanceTo(targetTime)
}

// isLongSeekToFurthestRun reports whether a clone of p.furthestRun can be at t, and would save p.currentRun many steps.
func (p *Player) isLongSeekToFurthestRun(simTime sim.Time) bool {
	const minSavedStepCount = 32
	if p.err != nil || p.furthestRun.Now() > simTime {
		return false
	}
	openSegment, now := p.getOpenSegment(), p.currentRun.Now()
	sampleIndex := len(openSegment.log.samples) - minSavedStepCount
	return now < openSegment.startTime || sampleIndex >= 0 && now < openSegment.log.samples[sampleIndex].sampleTime
}

// CloneRunBefore returns an independent run, with no sink, that has simulated every event before simTime.
func (p *Player) CloneRunBefore(simTime sim.Time) *scenarios.Run {
	run := enableReasons(p.restoreRun(p.findSegmentIndex(simTime)))
	simulateUntil(run, simTime-1)
	return run.Clone()
}
