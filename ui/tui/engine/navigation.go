package engine

import (
	"schedlab/scenarios/replay"
	"schedlab/sim"
)

// jumpTo pauses and seeks to targetTime, for a search or an undo. It preserves the selection, and opens no question. It
// reports whether it has reached targetTime.
func (c *controller) jumpTo(targetTime sim.Time) bool {
	c.playback.isPlaying = false
	c.viewport.isFollowing = true
	previousTime, previousSelection := c.getSession().Now(), c.selection
	if !c.seekTo(targetTime) {
		return false
	}
	c.applyCrossedCues(previousTime, c.getSession().Now()+1)
	c.selection = previousSelection
	c.restoreCaption()
	return true
}

// seekAsPlayback pauses at targetTime, with the caption, the question and the display settings that playback would have
// at that time.
func (c *controller) seekAsPlayback(targetTime sim.Time) {
	c.playback.isPlaying = false
	c.viewport.isFollowing = true
	c.seekAndStartCues(targetTime)
}

func (c *controller) seekAndStartCues(targetTime sim.Time) {
	previousTime := c.getSession().Now()
	if c.seekTo(targetTime) {
		c.applyCrossedCues(previousTime, c.getSession().Now())
		c.restoreCaption()
		c.startCues()
	}
}

// Synchronize has no effect. Its completion indicates that all earlier requests have been applied.
type Synchronize struct{}

func (Synchronize) applyToController(*controller) error { return nil }

// StepForward pauses, and moves to the next cue at the current time, or else to the next event time.
type StepForward struct{}

func (StepForward) applyToController(c *controller) error {
	c.playback.isPlaying = false
	c.viewport.isFollowing = true
	switch {
	case c.narration.isQuestionOpen():
		c.revealAnswer()
	case len(c.narration.pendingCues) > 0:
		c.runPendingCues()
	case c.document.isAtEnd():
		c.postStatus("This is the end of the run. Press n to submit a job, or home to go to the start.")
	default:
		if c.seekTo(c.getSession().NextEventTime()) {
			c.startCues()
		}
	}
	return nil
}

// StepBack pauses, and moves to the previous event time.
type StepBack struct{}

func (StepBack) applyToController(c *controller) error {
	c.playback.isPlaying = false
	if previousTime, isFound := c.getSession().FindPreviousEventTime(c.getSession().Now()); isFound {
		c.jumpTo(previousTime)
	} else {
		c.postStatus("This is the start of the run.")
	}
	return nil
}

// Seek pauses at the time To. sim.Never denotes the end of the run.
// It supersedes an unfinished seek that directly precedes it.
type Seek struct{ To sim.Time }

func (r Seek) applyToController(c *controller) error {
	c.seekAsPlayback(r.To)
	return nil
}

// SeekToStart pauses at the first event.
type SeekToStart struct{}

func (SeekToStart) applyToController(c *controller) error {
	c.seekAsPlayback(c.getSession().FirstEventTime())
	return nil
}

// An EventFilter selects the events that FindEvent matches.
type EventFilter uint8

// The event filters.
const (
	FilterStarts EventFilter = iota
	FilterBackfills
	FilterSelectedJob
)

// FindEvent pauses at the nearest event that matches Filter, and selects its job.
type FindEvent struct {
	Filter     EventFilter
	IsBackward bool
}

func (r FindEvent) applyToController(c *controller) error {
	search := &replay.EventSearch{From: c.getSession().Now(), IsBackward: r.IsBackward}
	var description string
	switch r.Filter {
	case FilterStarts:
		description = "start"
		search.Match = sim.Event.IsStart
	case FilterBackfills:
		description = "backfill"
		search.Match = func(event sim.Event) bool { return event.Kind == sim.Backfilled }
	case FilterSelectedJob:
		jobID := c.selection.jobID
		if jobID == "" {
			c.postStatus(NoSelectionMessage)
			return nil
		}
		description = "event of " + jobID
		search.Match = func(event sim.Event) bool { return event.Job != nil && event.Job.ID == jobID }
	}
	if matcher := c.getMainState().matcher; r.Filter != FilterSelectedJob && !matcher.filter.IsEmpty() {
		hasKind := search.Match
		description += " that matches " + matcher.filter.Text
		search.Match = func(event sim.Event) bool { return hasKind(event) && matcher.matchesEvent(event) }
	}
	c.playback.isPlaying = false
	taskOutcome := c.loop.runTask(task{
		label: "Searching for " + description,
		runSlice: func(shouldStop replay.StopFunc) bool {
			return c.getSession().Main.ContinueSearch(search,
				shouldStop)
		},
		getReachedTime: func() sim.Time { return search.From },
	})
	switch {
	case taskOutcome == taskCancelled:
		c.postStatus(cancelledMessage)
	case search.Result != nil:
		c.selection.selectJob(search.Result.Job)
		c.jumpTo(search.Result.At)
	case r.IsBackward:
		c.postStatus("There is no earlier " + description + ".")
	default:
		c.postStatus("There is no later " + description + ".")
	}
	return nil
}
