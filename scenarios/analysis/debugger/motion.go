package debugger

// A MotionKind is the unit by which a Motion moves.
type MotionKind uint8

// The motion kinds. StepInto to StepDecision continue at other simulation times; the others are limited to the current
// time.
const (
	// StepInto moves by one statement at any depth.
	StepInto MotionKind = iota
	// StepOver skips the statements of called functions, unless they have a breakpoint.
	StepOver
	// StepOut moves to the caller or, in the entry point, to its return or its first statement.
	StepOut
	StepDecision
	// SkipDecisions moves by up to skippedDecisionCount decisions.
	SkipDecisions
	RunToHit
	// RunToBoundary moves to the last or the first stop.
	RunToBoundary
)

const skippedDecisionCount = 10

// A Motion is a move of the debugger.
type Motion struct {
	Kind       MotionKind
	IsBackward bool
}

// A Selector selects the first or the last stop that satisfies a predicate.
type Selector struct {
	isMatch     func(Stop) bool
	selectsLast bool
	// endIndex, if positive, is a Stop.Index from which isMatch is false.
	endIndex int
}

// The selectors that are independent of the current position.
var (
	FirstStop   = Selector{isMatch: func(Stop) bool { return true }}
	FailureStop = Selector{isMatch: func(stop Stop) bool { return stop.Kind == AtFailure }}
)

// SelectHit selects the first breakpoint hit or, if selectsLast is set, the last.
func SelectHit(selectsLast bool) Selector {
	return Selector{isMatch: func(stop Stop) bool { return stop.IsHit }, selectsLast: selectsLast}
}

// SelectIndex selects the stop at stopIndex, or the last stop if there are fewer stops.
func SelectIndex(stopIndex int) Selector {
	return Selector{isMatch: func(stop Stop) bool { return stop.Index <= stopIndex }, selectsLast: true}
}

// buildSelector returns the selector of the target of m among the stops at the time of originStop.
func (m Motion) buildSelector(originStop Stop) Selector {
	isTarget := func(stop Stop) bool {
		if m.IsBackward && stop.Index >= originStop.Index || !m.IsBackward && stop.Index <= originStop.Index {
			return false
		}
		return m.matchesStop(originStop, stop)
	}
	selectsFarthest := m.Kind == SkipDecisions || m.Kind == RunToBoundary
	selector := Selector{isMatch: isTarget, selectsLast: m.IsBackward != selectsFarthest}
	if m.IsBackward {
		selector.endIndex = max(originStop.Index, 1)
	}
	return selector
}

// buildMatcherForOtherTimes returns the predicate for stops at other times, or nil if m is limited to the time of
// originStop.
func (m Motion) buildMatcherForOtherTimes(originStop Stop) func(Stop) bool {
	if m.Kind > StepDecision {
		return nil
	}
	originStop.Depth = 1
	return func(stop Stop) bool { return m.matchesStop(originStop, stop) }
}

func (m Motion) matchesStop(originStop, stop Stop) bool {
	isLine := stop.Kind != AtDecision
	switch {
	case m.Kind == RunToHit:
		return stop.IsHit
	case m.Kind == RunToBoundary || stop.Kind == AtFailure && m.Kind != SkipDecisions:
		return true
	case m.Kind == StepDecision:
		return !isLine
	case m.Kind == SkipDecisions:
		offset := stop.DecisionCount - originStop.DecisionCount
		return !isLine && max(offset, -offset) <= skippedDecisionCount
	case m.Kind == StepInto || stop.IsHit:
		return isLine
	case m.Kind == StepOver:
		return isLine && stop.Depth <= max(originStop.Depth, 1)
	case originStop.Depth > 1:
		return isLine && stop.Depth < originStop.Depth
	case m.IsBackward:
		return stop.IsEntry
	}
	return stop.Kind == AtReturn
}
