package reason

import (
	"fmt"

	"schedlab/sim"
	"schedlab/sim/format"
)

// Reason codes of a running job, one for each ProcessState.
const (
	CodeSpinning    sim.ReasonCode = "spinning"
	CodeBlocked     sim.ReasonCode = "blocked"
	CodeRunQueue    sim.ReasonCode = "run-queue"
	CodeComputing   sim.ReasonCode = "computing"
	CodeMessaging   sim.ReasonCode = "messaging"
	CodeSwitching   sim.ReasonCode = "switching"
	CodeInterrupted sim.ReasonCode = "interrupted"
	CodeIO          sim.ReasonCode = "io"
	CodeSuspended   sim.ReasonCode = "suspended"
	CodeDone        sim.ReasonCode = "done"
)

// A ProcessState is the scheduling state of a process.
type ProcessState uint8

// Process states, in descending order of significance. A job's reason reports the most significant state of its
// processes.
const (
	Spinning ProcessState = iota
	Sleeping
	Queued
	Computing
	Messaging
	Switching
	Interrupted
	BlockedOnIO
	Suspended
	Done
	// ProcessStateCount is the number of states.
	ProcessStateCount
)

var stateLabels = [ProcessStateCount]struct {
	code sim.ReasonCode
	// summary is the text for a table cell, and predicate is the text after "its processes are".
	summary, predicate string
}{
	Spinning:    {code: CodeSpinning, summary: "spinning", predicate: "spinning"},
	Sleeping:    {code: CodeBlocked, summary: "sleeping", predicate: "sleeping"},
	Queued:      {code: CodeRunQueue, summary: "queued", predicate: "in run queues"},
	Computing:   {code: CodeComputing, summary: "computing", predicate: "computing"},
	Messaging:   {code: CodeMessaging, summary: "messaging", predicate: "sending or receiving"},
	Switching:   {code: CodeSwitching, summary: "switching", predicate: "in a context switch"},
	Interrupted: {code: CodeInterrupted, summary: "interrupted", predicate: "delayed by an interrupt"},
	BlockedOnIO: {code: CodeIO, summary: "I/O", predicate: "blocked on I/O"},
	Suspended:   {code: CodeSuspended, summary: "suspended", predicate: "suspended"},
	Done:        {code: CodeDone, summary: "done", predicate: "done"},
}

func (s ProcessState) String() string { return stateLabels[s].summary }

// IsWaitingForMessage reports whether s is Spinning or Sleeping.
func (s ProcessState) IsWaitingForMessage() bool { return s <= Sleeping }

// A ProcessStatus is the state and location of one process at one simulation time.
type ProcessStatus struct {
	Rank, NodeID int
	State        ProcessState
	// QueuePosition is the position in the node's run queue, from 1. It is 0 unless State is Queued.
	QueuePosition int
}

// FormatSummary returns the status for a table cell, for example "queued 3rd".
func (s ProcessStatus) FormatSummary() string {
	if s.State == Queued {
		return "queued " + format.FormatOrdinal(s.QueuePosition)
	}
	return s.State.String()
}

// formatPredicate returns the text that follows "rank 2 is", for example "3rd in node 5's run queue".
func (s ProcessStatus) formatPredicate() string {
	if s.State == Queued {
		return fmt.Sprintf("%s in node %d's run queue", format.FormatOrdinal(s.QueuePosition), s.NodeID)
	}
	return fmt.Sprintf("%s on node %d", stateLabels[s.State].predicate, s.NodeID)
}

// listFields returns the fields of s, with prefix before each name.
func (s ProcessStatus) listFields(prefix string) sim.ReasonFields {
	fields := sim.ReasonFields{sim.NewIntField(prefix+"rank", s.Rank), sim.NewIntField(prefix+"node", s.NodeID)}
	if s.State == Queued {
		fields = append(fields, sim.NewIntField(prefix+"queue_position", s.QueuePosition))
	}
	return fields
}

// Running is the reason of a running job: the status of a representative process, and of the process it waits for.
type Running struct {
	Process ProcessStatus
	// SameStateCount is the number of the job's ProcessCount processes that are in Process.State.
	SameStateCount, ProcessCount int
	// Sender is the sender of the awaited message. It is set only if Process.State.IsWaitingForMessage.
	Sender ProcessStatus
	// DeliveryDelay is the time until the awaited message is delivered, or 0 if it is not in flight.
	DeliveryDelay sim.Time
}

// IsMoreSignificantThan reports whether r is more significant than otherReason. The lower ProcessState is more
// significant. Among processes that wait for a message, the sender's run queue position ranks them, highest first; next
// is a process whose sender is not waiting, because the wait-for chain ends at that sender.
func (r Running) IsMoreSignificantThan(otherReason Running) bool {
	if r.Process.State != otherReason.Process.State {
		return r.Process.State < otherReason.Process.State
	}
	return r.computeTieBreakScore() > otherReason.computeTieBreakScore()
}

func (r Running) computeTieBreakScore() int {
	switch {
	case !r.Process.State.IsWaitingForMessage():
		return r.Process.QueuePosition
	case r.DeliveryDelay > 0 || r.Sender.State.IsWaitingForMessage():
		return 0
	}
	return 1 + r.Sender.QueuePosition
}

// Words implements sim.Reason.
func (r Running) Words(sim.Clock) sim.Words {
	labels, reasonText := stateLabels[r.Process.State], r.formatProcess()
	switch {
	case r.SameStateCount == 1:
	case r.SameStateCount < r.ProcessCount:
		reasonText += fmt.Sprintf(". %s of its %s processes are %s",
			format.GroupThousands(r.SameStateCount), format.GroupThousands(r.ProcessCount), labels.predicate)
	case r.Process.State <= Queued:
		reasonText += ". All its processes are " + labels.predicate
	default:
		reasonText = "all its processes are " + labels.predicate
	}
	summary := fmt.Sprintf("%d/%d %s", r.SameStateCount, r.ProcessCount, labels.summary)
	return sim.Words{Code: labels.code, Summary: summary, Text: reasonText}
}

func (r Running) formatProcess() string {
	if !r.Process.State.IsWaitingForMessage() {
		return fmt.Sprintf("rank %d is %s", r.Process.Rank, r.Process.formatPredicate())
	}
	activityText := "spinning for"
	if r.Process.State == Sleeping {
		activityText = "sleeping, waiting for"
	}
	senderText := "which is " + r.Sender.formatPredicate()
	if r.DeliveryDelay > 0 {
		senderText = fmt.Sprintf("which has sent it: it arrives in %v", r.DeliveryDelay)
	}
	return fmt.Sprintf("rank %d is %s a message from rank %d, %s", r.Process.Rank, activityText, r.Sender.Rank,
		senderText)
}

// Fields implements sim.StructuredReason.
func (r Running) Fields() sim.ReasonFields {
	fields := append(r.Process.listFields(""),
		sim.NewIntField("processes_in_state", r.SameStateCount), sim.NewIntField("processes", r.ProcessCount))
	if r.Process.State.IsWaitingForMessage() {
		fields = append(fields, r.Sender.listFields("sender_")...)
	}
	if r.DeliveryDelay > 0 {
		fields = append(fields, sim.NewTimeField("delivery_delay", r.DeliveryDelay))
	}
	return fields
}
