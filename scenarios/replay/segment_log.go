package replay

import (
	"sort"

	"schedlab/sim"
)

// A segmentLog is a sim.Sink that stores the spans, events and occupancy samples of one segment.
type segmentLog struct {
	startTime sim.Time
	spans     []sim.Span
	events    []sim.Event
	samples   []occupancySample
}

// A logSize contains the lengths of a segmentLog's slices, for preallocating a similar log.
type logSize struct{ spanCount, eventCount, sampleCount int }

// addHeadroom returns s increased by one eighth.
func (s logSize) addHeadroom() logSize {
	return logSize{spanCount: s.spanCount * 9 / 8, eventCount: s.eventCount * 9 / 8, sampleCount: s.sampleCount * 9 / 8}
}

func newSegmentLog(startTime sim.Time, capacity logSize) *segmentLog {
	return &segmentLog{
		startTime: startTime,
		spans:     make([]sim.Span, 0, capacity.spanCount),
		events:    make([]sim.Event, 0, capacity.eventCount),
		samples:   make([]occupancySample, 0, capacity.sampleCount),
	}
}

// RecordSpan stores the part of span after l.startTime. The previous segment contains the earlier part.
func (l *segmentLog) RecordSpan(span sim.Span) {
	span.From = max(span.From, l.startTime)
	if span.To > span.From {
		l.spans = append(l.spans, span)
	}
}

// RecordEvent implements sim.Sink.
func (l *segmentLog) RecordEvent(event sim.Event) { l.events = append(l.events, event) }

func (l *segmentLog) countEntries() int { return len(l.spans) + len(l.events) + len(l.samples) }

// splitEvents returns the events at or before splitTime, and the events after splitTime.
func (l *segmentLog) splitEvents(splitTime sim.Time) (earlierEvents, laterEvents []sim.Event) {
	splitIndex := sort.Search(len(l.events), func(i int) bool { return l.events[i].At > splitTime })
	return l.events[:splitIndex], l.events[splitIndex:]
}

// Load is a number of busy lanes and queued jobs, either as a mean or as an integral over microseconds.
type Load struct{ BusyLanes, QueuedJobs float64 }

// An occupancySample is the occupancy after the events of one time, and its integral from time 0.
type occupancySample struct {
	sampleTime sim.Time
	occupancy  sim.Occupancy
	integral   Load
}

// extrapolateIntegral returns the integral at simTime, assuming that the occupancy is constant since s.sampleTime.
func (s occupancySample) extrapolateIntegral(simTime sim.Time) Load {
	elapsedTime := float64(simTime - s.sampleTime)
	return Load{
		BusyLanes:  s.integral.BusyLanes + elapsedTime*s.occupancy.ComputeAllocatedLanes(),
		QueuedJobs: s.integral.QueuedJobs + elapsedTime*float64(s.occupancy.QueuedCount),
	}
}
