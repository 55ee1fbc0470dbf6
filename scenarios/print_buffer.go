package scenarios

import (
	"slices"

	"schedlab/sim"
	"schedlab/sim/format"
)

// printBufferEndSize is the number of lines that a PrintBuffer retains in head, and in tail.
const printBufferEndSize = 50

// A PrintBuffer is a sim.Sink that retains the first and the last lines that a policy prints.
type PrintBuffer struct {
	head, tail   []sim.Event
	droppedCount int
}

// RecordSpan implements sim.Sink.
func (*PrintBuffer) RecordSpan(sim.Span) {}

// RecordEvent implements sim.Sink.
func (b *PrintBuffer) RecordEvent(event sim.Event) {
	if reason, _ := event.Reason.(sim.Words); reason.Code != sim.CodePrint {
		return
	}
	switch {
	case len(b.head) < printBufferEndSize:
		b.head = append(b.head, event)
	case len(b.tail) < printBufferEndSize:
		b.tail = append(b.tail, event)
	default:
		b.tail = append(b.tail[1:], event)
		b.droppedCount++
	}
}

// FormatLines returns the retained lines with their times, and the count of the dropped lines between them.
func (b *PrintBuffer) FormatLines(clock sim.Clock) []string {
	var lines []string
	for i, event := range slices.Concat(b.head, b.tail) {
		if i == printBufferEndSize && b.droppedCount > 0 {
			lines = append(lines, "… and "+format.FormatCount(b.droppedCount, "more line")+", before these:")
		}
		lines = append(lines, "print at "+clock.Format(event.At)+": "+event.Format(clock))
	}
	return lines
}
