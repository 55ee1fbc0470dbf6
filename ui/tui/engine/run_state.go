package engine

import (
	"slices"
	"strings"

	"schedlab/scenarios/replay"
	"schedlab/sim"
	"schedlab/sim/view"
	"schedlab/ui/tui/jobtable"
)

// A runState is the snapshot of one player at the current time. Its reasons are unformatted and may refer to the
// machine, so only the engine's goroutine accesses it.
type runState struct {
	player      *replay.Player
	clock       sim.Clock
	now         sim.Time
	layout      sim.Layout
	utilization float64
	snapshot    view.Snapshot
	// rows contains the active jobs that match the filter, in the order of the queue pane.
	rows      []jobtable.Row
	matcher   *jobMatcher
	eventScan eventScan
	// jobEvents contains the selected job's events up to now, and outcome is their accumulated effect.
	jobEvents      []sim.Event
	outcome        sim.Outcome
	hidesDecisions bool
	// reversal is the zero value unless hidesDecisions is set.
	reversal decisionReversal
	// nodeView is nil until getNodeView has built it.
	nodeView *view.NodeView
}

// A runStateKey contains all inputs of a runState.
type runStateKey struct {
	session         *replay.Session
	revision        int
	now             sim.Time
	selectedJobID   string
	clockResolution sim.Time
	hidesDecisions  bool
}

// getRunStates returns the state of each player, from the cache if its key is unchanged.
func (c *controller) getRunStates() []*runState {
	c.document.clockResolution = c.viewport.computeClockResolution()
	key := runStateKey{
		session:         c.getSession(),
		revision:        c.getSession().Revision,
		now:             c.getSession().Now(),
		selectedJobID:   c.selection.jobID,
		clockResolution: c.document.clockResolution,
		hidesDecisions:  c.narration.hidesDecisions(),
	}
	if key != c.frames.stateKey {
		c.frames.stateKey = key
		c.frames.states = nil
		c.frames.jobList.isApplied = false
		for _, player := range c.getSession().Players() {
			state := newRunState(player, &c.selection, key)
			c.viewport.hasPlan = c.viewport.hasPlan || len(state.snapshot.Plan) > 0
			if key.hidesDecisions {
				state.hideDecisions()
			}
			if player == c.getSession().Main {
				c.frames.jobList.updateSchema(c.getSession(), state)
			}
			for _, event := range state.jobEvents {
				state.outcome.ApplyEvent(event)
			}
			c.frames.states = append(c.frames.states, state)
		}
	}
	c.frames.jobList.applyToStates(c.frames.states)
	return c.frames.states
}

func (c *controller) getMainState() *runState { return c.getRunStates()[0] }

func newRunState(player *replay.Player, currentSelection *selection, key runStateKey) *runState {
	run := player.CurrentRun()
	run.Machine.SetClockResolution(key.clockResolution)
	state := &runState{
		player:   player,
		clock:    player.Scenario().Model.Clock,
		now:      run.Now(),
		layout:   run.Machine.Layout(),
		snapshot: run.BuildSnapshot(currentSelection.jobID),
	}
	state.clock.Resolution = key.clockResolution
	if len(state.snapshot.Bands) > 0 {
		state.layout.Bands = state.snapshot.Bands
	}
	state.layout.Bands = slices.Clone(state.layout.Bands)
	untilTime := min(state.now, max(player.LastEventTime(), 0))
	if totals := run.Machine.Totals(); totals.CountActive()+totals.FutureCount == 0 {
		untilTime = totals.LastEnd
	}
	meanLoad := player.ComputeMeanLoad(min(key.session.FirstEventTime(), state.now), untilTime)
	state.utilization = meanLoad.BusyLanes / float64(state.layout.Capacity())
	if details := state.snapshot.Selected; details != nil {
		currentSelection.job = details.Job
	}
	if job := currentSelection.resolveJob(player, state.now); job != nil {
		state.jobEvents = player.ListJobEvents(job.Index, state.now)
	}
	return state
}

// formatSelectedReason returns the sentence that explains why the selected job waits, started or ended abnormally.
func (s *runState) formatSelectedReason() string {
	if s.hidesDecisions && s.outcome.State != sim.Running && !s.outcome.State.IsFinal() {
		return "The reason is hidden until you answer."
	}
	if details := s.snapshot.Selected; details != nil && details.Reason != nil {
		return s.formatSentence(details.Reason)
	}
	sentence := s.formatSentence(s.outcome.Reason)
	if len(s.jobEvents) == 0 || s.outcome.Start == sim.Never {
		return sentence
	}
	if lastEvent := s.jobEvents[len(s.jobEvents)-1]; lastEvent.Kind == sim.Ended && lastEvent.Reason != nil {
		return strings.TrimSpace(s.formatSentence(sim.Words{Text: lastEvent.Format(s.clock)}) + " " + sentence)
	}
	return sentence
}

// formatSentence returns "" if reason is nil.
func (s *runState) formatSentence(reason sim.Reason) string {
	return s.clock.FormatReason(reason).FormatSentence()
}
