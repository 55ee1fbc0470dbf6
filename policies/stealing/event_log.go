package stealing

import (
	"fmt"

	"schedlab/sim"
	"schedlab/sim/format"
)

var resetNote sim.Reason = sim.Words{
	Text: "the controllers reset: every acquisition is discarded, and the store is reinitialized",
}

// logStatus logs the state of jobAcquisition between two attempts.
func (c *cluster) logStatus(jobAcquisition *acquisition) {
	if explainer := c.pass.Explainer(); explainer.IsObserved() {
		explainer.LogNote(jobAcquisition.job, c.newAcquisitionReason(jobAcquisition, unknownCapacity))
	}
}

// logAttempt logs the record from which jobAcquisition requests nodes.
func (c *cluster) logAttempt(jobAcquisition *acquisition) {
	if explainer := c.pass.Explainer(); explainer.IsObserved() {
		explainer.LogNote(jobAcquisition.job, attemptNote{c.newAcquisitionReason(jobAcquisition, unknownCapacity)})
	}
}

// logMessage logs a request when it is sent, or a reply when it arrives.
func (c *cluster) logMessage(loop *casLoop, loggedMessage message, direction messageDirection) {
	if explainer := c.pass.Explainer(); explainer.IsObserved() {
		explainer.LogNote(loop.job, messageNote{
			route:         loggedMessage.route,
			freeCount:     loggedMessage.freeCount,
			transferCount: loop.transferCount,
			operation:     loggedMessage.operation,
			direction:     direction,
			isCommitted:   loggedMessage.isCommitted,
			isRelease:     loop.isRelease(),
		})
	}
}

// An attemptNote is the log entry for the beginning of an attempt.
type attemptNote struct{ status *acquisitionReason }

func (n attemptNote) Words(sim.Clock) sim.Words {
	missingText := format.FormatCount(n.status.job.Nodes()-n.status.heldCount, "node")
	return sim.Words{Code: CodeAcquiring, Text: "lacks " + missingText + "; " + n.status.formatCurrentAttempt()}
}

func (n attemptNote) Fields() sim.ReasonFields { return n.status.Fields() }

type messageDirection uint8

const (
	directionRequest messageDirection = iota
	directionReply
)

// A messageNote is the log entry for one message of a casLoop. It is 20 bytes, because an observed run stores many.
type messageNote struct {
	route
	freeCount     int32
	transferCount int32
	operation     operation
	direction     messageDirection
	isCommitted   bool
	isRelease     bool
}

func (n messageNote) Words(sim.Clock) sim.Words {
	if n.direction == directionRequest {
		return n.buildWords(CodeRequest, "→", n.formatRequest())
	}
	freeText := format.GroupThousands(int(n.freeCount)) + " free"
	switch {
	case n.operation == opLookup:
		return n.buildWords(CodeReply, "←", freeText)
	case n.isCommitted:
		return n.buildWords(CodeReply, "←", "swapped; "+freeText)
	}
	return n.buildWords(CodeConflict, "←", "conflict, the record has changed; "+freeText)
}

func (n messageNote) buildWords(code sim.ReasonCode, arrow, body string) sim.Words {
	return sim.Words{Code: code, Text: fmt.Sprintf("c%d %s s%d: %s", n.controllerIndex, arrow, n.recordIndex, body)}
}

func (n messageNote) formatRequest() string {
	transferText := format.GroupThousands(int(n.transferCount))
	switch {
	case n.operation == opLookup && n.isRelease:
		return "lookup, to release " + transferText
	case n.operation == opLookup:
		return "lookup"
	case n.isRelease:
		return "swap, to release " + transferText
	}
	return "swap, to take " + transferText + " of " + format.GroupThousands(int(n.freeCount))
}

func (n messageNote) Fields() sim.ReasonFields {
	fields := sim.ReasonFields{
		sim.NewIntField("controller", int(n.controllerIndex)),
		sim.NewIntField("server", int(n.recordIndex)),
		sim.NewIntField("transferred_nodes", int(n.transferCount)),
	}
	if n.direction == directionReply || n.operation == opCompareAndSwap {
		fields = append(fields, sim.NewIntField("free_nodes", int(n.freeCount)))
	}
	return fields
}
