// Package debugger steps through the statements and decisions of a policy, forward and backward.
//
// It stores no trace. The simulator is deterministic, so a stop is identified by its simulation time and its index at
// that time. Each motion replays that time on a clone to find the target, and again to inspect it. Memory therefore
// does not depend on the length of a pass.
package debugger

import (
	"context"
	"errors"

	"schedlab/scenarios"
	"schedlab/scenarios/replay"
	"schedlab/sim"
)

// ErrNoStop reports that the run has no stop that matches a motion. The debugger has not moved.
var ErrNoStop = errors.New("no stop matches")

// A Debugger is a position in the run of a replay.Player. A change of the player's scenario invalidates it.
type Debugger struct {
	// Breakpoints may be replaced between motions.
	Breakpoints []Breakpoint
	// ReportProgress, if not nil, receives the simulation time periodically during a replay. It is called while the
	// policy is suspended, so it must not simulate.
	ReportProgress func(reachedTime sim.Time)

	player   *replay.Player
	position position
	// baseRun has simulated every event before baseTime. It is only cloned.
	baseRun  *scenarios.Run
	baseTime sim.Time
}

// A position is a stop with the summary of its simulation time.
type position struct {
	stop    Stop
	summary Summary
}

// New returns a Debugger that has no position until OpenAt or OpenNear succeeds.
func New(player *replay.Player) *Debugger { return &Debugger{player: player} }

// Stop returns the current stop.
func (d *Debugger) Stop() Stop { return d.position.stop }

// Summary describes all stops at the current simulation time.
func (d *Debugger) Summary() Summary { return d.position.summary }

func (d *Debugger) cloneRunBefore(eventTime sim.Time) *scenarios.Run {
	if d.baseRun == nil || d.baseTime != eventTime {
		d.baseRun, d.baseTime = d.player.CloneRunBefore(eventTime), eventTime
	}
	return d.baseRun.Clone()
}

// OpenAt moves to the stop at eventTime that selector selects.
func (d *Debugger) OpenAt(ctx context.Context, eventTime sim.Time, selector Selector) error {
	return d.searchInterval(ctx, d.cloneRunBefore(eventTime), eventTime, selector)
}

// OpenNear moves to the first stop of the latest time with stops up to eventTime, or else of the earliest later time.
func (d *Debugger) OpenNear(ctx context.Context, eventTime sim.Time) error {
	err := d.searchBackward(ctx, eventTime+1, func(stop Stop) bool { return stop.Index == 0 })
	if errors.Is(err, ErrNoStop) {
		return d.searchForward(ctx, eventTime, FirstStop.isMatch)
	}
	return err
}

// Move applies motion. If the position is unchanged, it returns ErrNoStop or the error of ctx.
func (d *Debugger) Move(ctx context.Context, motion Motion) error {
	eventTime, originStop := d.position.summary.At, d.position.stop
	if !d.position.summary.HasLines && motion.Kind <= StepOut {
		motion.Kind = StepDecision
	}
	err := d.OpenAt(ctx, eventTime, motion.buildSelector(originStop))
	isMatch := motion.buildMatcherForOtherTimes(originStop)
	switch {
	case !errors.Is(err, ErrNoStop) || isMatch == nil:
		return err
	case motion.IsBackward:
		return d.searchBackward(ctx, eventTime, isMatch)
	}
	return d.searchForward(ctx, eventTime, isMatch)
}

// searchForward moves to the first stop after afterTime that satisfies isMatch.
func (d *Debugger) searchForward(ctx context.Context, afterTime sim.Time, isMatch func(Stop) bool) error {
	if d.player.Err() != nil && d.player.LastEventTime() <= afterTime {
		return ErrNoStop
	}
	return d.searchInterval(ctx, d.player.CloneRunBefore(afterTime+1), sim.MaxSimulationTime,
		Selector{isMatch: isMatch})
}

// searchBackward moves to the last stop before beforeTime that satisfies isMatch. A run can only be simulated forward,
// so it searches intervals whose step count grows geometrically.
func (d *Debugger) searchBackward(ctx context.Context, beforeTime sim.Time, isMatch func(Stop) bool) error {
	for stepCount := 1; ; stepCount *= 4 {
		startTime := beforeTime
		for range stepCount {
			previousTime, isFound := d.player.FindPreviousEventTime(startTime)
			if !isFound {
				break
			}
			startTime = previousTime
		}
		if startTime == beforeTime {
			return ErrNoStop
		}
		err := d.searchInterval(ctx, d.cloneRunBefore(startTime), beforeTime-1,
			Selector{isMatch: isMatch, selectsLast: true})
		if !errors.Is(err, ErrNoStop) {
			return err
		}
		beforeTime = startTime
	}
}

// searchInterval simulates run through endTime, and moves to the stop that selector selects.
func (d *Debugger) searchInterval(ctx context.Context, run *scenarios.Run, endTime sim.Time, selector Selector) error {
	var targetPosition *position
	for run.NextEventTime() <= endTime && (targetPosition == nil || selector.selectsLast) {
		var matchedStop Stop
		hasMatch := false
		// If the summary is known, the replay can end as soon as no later stop can be selected.
		isSummaryKnown := d.position.summary.StopCount > 0 && d.position.summary.At == run.NextEventTime() &&
			d.position.summary.At == endTime
		counter := d.newStopCounter(ctx, d.Breakpoints, func(stop Stop) bool {
			if (!hasMatch || selector.selectsLast) && selector.isMatch(stop) {
				matchedStop, hasMatch = stop, true
			}
			isResolved := hasMatch && !selector.selectsLast || selector.endIndex > 0 && stop.Index >= selector.endIndex
			return !isSummaryKnown || !isResolved
		})
		summary := counter.simulateNextTime(run, counter)
		if isSummaryKnown {
			summary = d.position.summary
		} else if summary.Err != nil && d.player.Err() != nil && d.player.LastEventTime() == summary.At {
			summary.Err = d.player.Err() // The traceback of the replay may include frames of the tracer.
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if hasMatch {
			targetPosition = &position{matchedStop, summary}
		}
		if summary.Err != nil {
			break
		}
	}
	if targetPosition == nil {
		return ErrNoStop
	}
	d.position = *targetPosition
	return nil
}
