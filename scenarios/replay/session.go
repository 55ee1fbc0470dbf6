package replay

import (
	"time"

	"schedlab/scenarios"
	"schedlab/sim"
)

// A Session is the interactive state of a scenario: the current time, the commands that can be undone, and an
// optional second policy for comparison.
type Session struct {
	// Comparison is nil unless SetComparisonPolicy has set a policy.
	Main, Comparison *Player
	// Revision increases whenever a simulated scenario changes, so that views can invalidate their caches.
	Revision int

	now                  sim.Time
	undoStack, redoStack []scenarioEdit
}

// NewSession opens scenario at its first event. maxSegmentWallTime sets Player.MaxSegmentWallTime.
func NewSession(scenario *scenarios.Scenario, maxSegmentWallTime time.Duration) (*Session, error) {
	player, err := NewPlayer(scenario)
	if err != nil {
		return nil, err
	}
	player.MaxSegmentWallTime = maxSegmentWallTime
	session := &Session{Main: player}
	session.SeekTo(session.FirstEventTime(), NeverStop)
	return session, nil
}

// Scenario returns the scenario of s.Main, including its interactive commands.
func (s *Session) Scenario() *scenarios.Scenario { return s.Main.scenario }

// Now returns the time of the last completed seek.
func (s *Session) Now() sim.Time { return s.now }

// Players returns s.Main, followed by s.Comparison if it is not nil.
func (s *Session) Players() []*Player {
	if s.Comparison == nil {
		return []*Player{s.Main}
	}
	return []*Player{s.Main, s.Comparison}
}

// FirstEventTime returns the time of the main run's first event, or 0 if it has none.
func (s *Session) FirstEventTime() sim.Time {
	if firstTime := s.Main.segments[0].checkpoint.NextEventTime(); firstTime != sim.Never {
		return firstTime
	}
	return 0
}

// LastEventTime returns the time of the latest simulated event, and whether that event is final.
func (s *Session) LastEventTime() (lastTime sim.Time, isFinal bool) {
	if s.Main.err != nil {
		return s.Main.LastEventTime(), true
	}
	isFinal = true
	for _, player := range s.Players() {
		lastTime = max(lastTime, player.LastEventTime())
		isFinal = isFinal && player.IsFinished()
	}
	return lastTime, isFinal
}

// SimulatedUntil returns the latest time to which SeekTo can move without simulating ahead.
func (s *Session) SimulatedUntil() sim.Time {
	endTime, _ := s.LastEventTime()
	for _, player := range s.Players() {
		if !player.IsFinished() {
			endTime = min(endTime, player.LastEventTime())
		}
	}
	return endTime
}

// SimulateAhead extends each player's history through endTime. It returns false if shouldStop interrupts the
// simulation.
func (s *Session) SimulateAhead(endTime sim.Time, shouldStop StopFunc) bool {
	for _, player := range s.Players() {
		if !player.SimulateAhead(endTime, shouldStop) {
			return false
		}
	}
	return true
}

// SeekTo moves to targetTime, or to the last event if targetTime is sim.Never. If shouldStop interrupts the simulation,
// it returns false and Now is unchanged; a later call resumes the simulation.
func (s *Session) SeekTo(targetTime sim.Time, shouldStop StopFunc) bool {
	if !s.SimulateAhead(targetTime, shouldStop) {
		return false
	}
	if lastTime, _ := s.LastEventTime(); targetTime == sim.Never || s.Main.err != nil && targetTime > lastTime {
		targetTime = lastTime
	}
	s.now = max(targetTime, 0)
	for _, player := range s.Players() {
		player.SeekTo(s.now)
	}
	return true
}

// isStoppedByError reports whether an error has stopped the run of player at or before s.now.
func (s *Session) isStoppedByError(player *Player) bool {
	return player.err != nil && s.now >= player.LastEventTime()
}

// NextEventTime returns the time of the next event of either run, or sim.Never.
func (s *Session) NextEventTime() sim.Time {
	if s.isStoppedByError(s.Main) {
		return sim.Never
	}
	nextTime := sim.Never
	for _, player := range s.Players() {
		if !s.isStoppedByError(player) {
			nextTime = min(nextTime, player.currentRun.NextEventTime())
		}
	}
	return nextTime
}

// FindPreviousEventTime returns the time of the last step of either run before simTime, or false if there is none.
func (s *Session) FindPreviousEventTime(simTime sim.Time) (previousTime sim.Time, exists bool) {
	for _, player := range s.Players() {
		if eventTime, ok := player.FindPreviousEventTime(simTime); ok {
			previousTime, exists = max(previousTime, eventTime), true
		}
	}
	return previousTime, exists
}

// SetComparisonPolicy simulates policy alongside the main run, and seeks to time 0. An empty policy removes the
// comparison.
func (s *Session) SetComparisonPolicy(policy string) error {
	s.Revision++
	if policy == "" {
		s.Comparison = nil
		return nil
	}
	scenario, err := buildComparisonScenario(s.Scenario(), policy)
	if err != nil {
		return err
	}
	player, err := NewPlayer(scenario)
	if err != nil {
		return err
	}
	player.MaxSegmentWallTime = s.Main.MaxSegmentWallTime
	s.Comparison = player
	s.SeekTo(0, NeverStop)
	return nil
}

// buildComparisonScenario returns a copy of baseScenario that uses policy for the entire run.
func buildComparisonScenario(baseScenario *scenarios.Scenario, policy string) (*scenarios.Scenario, error) {
	configuredPolicy, err := baseScenario.BuildPolicy(policy)
	if err != nil {
		return nil, err
	}
	return baseScenario.WithPolicy(configuredPolicy).WithoutPolicySwitches(), nil
}

// HasJobDiverged reports whether the job whose Index is jobIndex has started in either run by Now, and has a different
// start or end time in the other run.
func (s *Session) HasJobDiverged(jobIndex int) bool {
	if s.Comparison == nil || jobIndex >= len(s.Main.jobs) || jobIndex >= len(s.Comparison.jobs) {
		return false
	}
	mainTimes, comparisonTimes := s.Main.jobs[jobIndex], s.Comparison.jobs[jobIndex]
	if min(mainTimes.Start, comparisonTimes.Start) > s.now {
		return false
	}
	// After s.now, one run may have been simulated further than the other.
	areEndsComparable := min(mainTimes.End, comparisonTimes.End) <= s.now ||
		max(mainTimes.End, comparisonTimes.End) != sim.Never
	return mainTimes.Start != comparisonTimes.Start || areEndsComparable && mainTimes.End != comparisonTimes.End
}
