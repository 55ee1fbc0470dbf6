package engine

import (
	"math"
	"time"

	"schedlab/scenarios/replay"
	"schedlab/sim"
	"schedlab/ui/chart"
)

// The wall-clock durations, in seconds, from which the automatic speed is derived.
const (
	// secondsPerChartSpan is the time to cross the chart.
	secondsPerChartSpan = 20
	// secondsPerIdleInterval is the approximate limit for an interval without events.
	secondsPerIdleInterval = 1.5
	// secondsPerUnattendedRun is the approximate limit for a whole run in unattended mode.
	secondsPerUnattendedRun = 120
)

// playback is the state of continuous playback.
type playback struct {
	isPlaying bool
	// speed is in simulated seconds per wall-clock second. With 0, it is chosen automatically.
	speed float64
	// carrySeconds is the simulated time that earlier ticks have accrued but lost to rounding.
	carrySeconds float64
}

// computeSpeed returns the effective speed in simulated seconds per wall-clock second.
func (c *controller) computeSpeed() float64 {
	if c.playback.speed > 0 {
		return c.playback.speed
	}
	speed := c.viewport.span.Seconds() / secondsPerChartSpan
	if c.loop.config.IsUnattended {
		extent := c.document.estimateExtent()
		speed = max(speed, (extent.End-extent.Start).Seconds()/secondsPerUnattendedRun)
	}
	return chart.RoundUpDuration(sim.Seconds(speed * 0.8)).Seconds()
}

// computeResolution returns the largest power of ten that is at most seconds, between 1 µs and 1 s.
func computeResolution(seconds float64) sim.Time {
	return max(sim.Seconds(min(math.Pow(10, math.Floor(math.Log10(seconds))), 1)), 1)
}

// advancePlayback plays for the wall-clock duration elapsedTime.
func (c *controller) advancePlayback(elapsedTime time.Duration) {
	c.narration.readingDelay = max(c.narration.readingDelay-elapsedTime, 0)
	switch {
	case c.narration.question.Answer != nil && !c.loop.config.IsUnattended:
		c.playback.isPlaying = false
	case c.narration.readingDelay > 0:
	case c.narration.isQuestionOpen():
		c.revealAnswer()
	case len(c.narration.pendingCues) > 0:
		c.runPendingCues()
	case c.document.isAtEnd():
		c.playback.isPlaying = false
	default:
		c.advanceTime(elapsedTime)
	}
	c.syncDebugger()
}

// advanceTime advances the simulation time by elapsedTime at the current speed, but not past a cue or a breakpoint hit.
func (c *controller) advanceTime(elapsedTime time.Duration) {
	session := c.getSession()
	now, speed := session.Now(), c.computeSpeed()
	if c.playback.speed == 0 {
		speed = max(speed, (session.NextEventTime()-now).Seconds()/secondsPerIdleInterval)
	}
	c.playback.carrySeconds += speed * elapsedTime.Seconds()
	cueTime := findNextCueTime(c.document.getScenario(), now)
	targetTime := now + sim.Seconds(c.playback.carrySeconds)
	targetTime = min(targetTime-targetTime%computeResolution(speed/8), cueTime)
	if targetTime <= now {
		return
	}
	c.playback.carrySeconds -= (targetTime - now).Seconds()
	shouldStop := c.loop.newSliceStop()
	if !session.SimulateAhead(targetTime, shouldStop) || !c.breakpoint.evaluateUntil(targetTime, shouldStop) {
		targetTime = max(min(targetTime, session.SimulatedUntil(), c.breakpoint.getEvaluatedTime()), now)
		c.playback.carrySeconds = 0
	}
	if endTime, isFinal := session.LastEventTime(); isFinal {
		targetTime = min(targetTime, endTime)
	}
	hit, hasHit := c.breakpoint.findNextHit(now)
	isHitReached := hasHit && hit.hitTime <= targetTime
	if isHitReached {
		targetTime = hit.hitTime
	}
	session.SeekTo(targetTime, replay.NeverStop)
	if targetTime == cueTime {
		c.playback.carrySeconds = 0
		c.startCues()
	}
	if c.breakpoint != nil && c.breakpoint.err != nil {
		c.postError(c.breakpoint.err)
		c.playback.isPlaying = false
		c.removeInvalidBreakpoint()
	} else if isHitReached {
		c.playback.isPlaying = false
		c.reportBreakpointHit(hit, false)
	}
}

// TogglePlayback pauses or resumes playback. At the end of the run, it resumes from the start.
type TogglePlayback struct{}

func (TogglePlayback) applyToController(c *controller) error {
	if c.playback.isPlaying {
		return Pause{}.applyToController(c)
	}
	if c.narration.question.Answer != nil && !c.loop.config.IsUnattended {
		c.postStatus("Answer the question first, or press → to reveal its answer.")
		return nil
	}
	c.playback.isPlaying = true
	c.narration.readingDelay = 0
	c.viewport.isFollowing = true
	if c.narration.isQuestionOpen() {
		c.revealAnswer()
	}
	hasNarration := len(c.narration.pendingCues) > 0 || c.narration.readingDelay > 0
	if c.document.isAtEnd() && !hasNarration && c.document.findRunError() == nil {
		c.seekAndStartCues(c.getSession().FirstEventTime())
	}
	return nil
}

// Pause stops playback, and rounds the time down to the speed's resolution, but not below the last event.
type Pause struct{}

func (Pause) applyToController(c *controller) error {
	if !c.playback.isPlaying {
		return nil
	}
	c.playback.isPlaying = false
	c.playback.carrySeconds = 0
	now := c.getSession().Now()
	lastEventTime, _ := c.getSession().FindPreviousEventTime(now + 1)
	c.getSession().SeekTo(max(now-now%computeResolution(c.computeSpeed()), lastEventTime), replay.NeverStop)
	return nil
}

// SetPlaying sets the playback flag, and changes neither the time nor the narration.
type SetPlaying struct{ IsPlaying bool }

func (r SetPlaying) applyToController(c *controller) error {
	c.playback.isPlaying = r.IsPlaying
	return nil
}

// AdvancePlayback is one playback tick of the wall-clock duration Elapsed. It does nothing while paused.
type AdvancePlayback struct{ Elapsed time.Duration }

func (r AdvancePlayback) applyToController(c *controller) error {
	if c.playback.isPlaying {
		c.advancePlayback(r.Elapsed)
	}
	return nil
}

// ChangeSpeed selects the next higher or lower round speed.
type ChangeSpeed struct{ IsFaster bool }

func (r ChangeSpeed) applyToController(c *controller) error {
	currentSpeed := sim.Seconds(c.computeSpeed())
	nextSpeed := chart.RoundUpDuration(currentSpeed + 1)
	if !r.IsFaster {
		nextSpeed = 1
		for chart.RoundUpDuration(nextSpeed+1) < currentSpeed {
			nextSpeed = chart.RoundUpDuration(nextSpeed + 1)
		}
	}
	c.playback.speed = min(nextSpeed, sim.Year).Seconds()
	return nil
}
