package sim

// A Sink receives the history of a run. A machine emits each span when it closes, and each event when it occurs.
// The emitted values are immutable, so a sink may retain them.
type Sink interface {
	RecordSpan(Span)
	RecordEvent(Event)
}

// MultiSink forwards spans and events to each of its sinks.
type MultiSink []Sink

// RecordSpan implements Sink.
func (sinks MultiSink) RecordSpan(span Span) {
	for _, sink := range sinks {
		sink.RecordSpan(span)
	}
}

// RecordEvent implements Sink.
func (sinks MultiSink) RecordEvent(event Event) {
	for _, sink := range sinks {
		sink.RecordEvent(event)
	}
}

// EventFunc adapts a function to a Sink that ignores spans.
type EventFunc func(Event)

// RecordSpan implements Sink.
func (EventFunc) RecordSpan(Span) {}

// RecordEvent implements Sink.
func (f EventFunc) RecordEvent(event Event) { f(event) }
