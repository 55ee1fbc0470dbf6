package replay

import (
	"slices"

	"schedlab/sim"
)

// An EventSearch is the resumable state of a search for the nearest event that satisfies Match.
type EventSearch struct {
	// From is the exclusive bound at which the search continues. ContinueSearch advances it.
	From       sim.Time
	IsBackward bool
	Match      func(sim.Event) bool
	// Result is nil until an event matches.
	Result *sim.Event
}

// ContinueSearch advances search one segment at a time. It returns true when an event matches or no events remain, and
// false if shouldStop interrupts the search.
func (p *Player) ContinueSearch(search *EventSearch, shouldStop StopFunc) bool {
	searchSegment := p.searchForward
	if search.IsBackward {
		searchSegment = p.searchBackward
	}
	for !shouldStop() {
		if searchSegment(search) {
			return true
		}
	}
	return false
}

// searchBackward scans the segment before search.From, and reports whether the search is complete.
func (p *Player) searchBackward(search *EventSearch) bool {
	historySegment := p.findSegment(search.From - 1)
	events, _ := p.loadEventLog(historySegment).splitEvents(search.From - 1)
	for _, event := range slices.Backward(events) {
		if search.Match(event) {
			search.Result = new(event)
			return true
		}
	}
	search.From = historySegment.startTime + 1
	return historySegment.startTime < 0
}

// searchForward scans the segment after search.From, and reports whether the search is complete. At the end of the
// history it simulates the next event time.
func (p *Player) searchForward(search *EventSearch) bool {
	historySegment := p.findSegment(search.From + 1)
	_, events := p.loadEventLog(historySegment).splitEvents(search.From)
	if eventIndex := slices.IndexFunc(events, search.Match); eventIndex >= 0 {
		search.Result = new(events[eventIndex])
		return true
	}
	search.From = max(search.From, min(historySegment.endTime, p.LastEventTime()))
	if historySegment == p.getOpenSegment() {
		if p.IsFinished() {
			return true
		}
		p.SimulateAhead(p.furthestRun.NextEventTime(), NeverStop)
	}
	return false
}
