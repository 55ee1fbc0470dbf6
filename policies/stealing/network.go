package stealing

import "schedlab/sim"

type eventKind uint8

const (
	intakeFinished eventKind = iota
	retryTimerExpired
	launchFinished
	monitorTimerExpired
	pollTimerExpired
	requestArrived
	requestServed
	replyArrived
)

// An event is a timer expiry, or one stage in the delivery of a message.
type event struct {
	kind          eventKind
	message       message
	acquisitionID acquisitionID
}

// An operation is the type of a request to a store server.
type operation uint8

const (
	opLookup operation = iota
	opCompareAndSwap
	// The remaining operations are used for monitoring.
	opCountFree
	opPublishCounts
	opReadCounts
)

// A route is a controller and the record that it accesses. Record i is stored on the server of controller i.
type route struct{ controllerIndex, recordIndex int32 }

// A message is a request from a controller to a store server, or the reply to it.
type message struct {
	operation operation
	// isCommitted is set in the reply to a successful compare-and-swap.
	isCommitted bool
	route
	recordHeader
	// epoch and counts are used only by monitoring.
	epoch  uint32
	counts *freeNodeCounts
}

func (m message) isMonitoring() bool { return m.operation >= opCountFree }

// A network delivers the protocol's messages and timers in order of simulated time.
type network struct {
	latency sim.Time
	now     sim.Time
	events  sim.EventQueue[event]
	rng     sim.Rand
	// messageCount is the number of messages between different controllers.
	messageCount int
}

func (n *network) Clone() network {
	networkCopy := *n
	networkCopy.events = n.events.Clone()
	return networkCopy
}

func (n *network) sendRequest(request message) { n.transmitMessage(requestArrived, request) }

func (n *network) sendReply(reply message) { n.transmitMessage(replyArrived, reply) }

func (n *network) transmitMessage(kind eventKind, outgoingMessage message) {
	arrivalTime := n.now
	if outgoingMessage.controllerIndex != outgoingMessage.recordIndex {
		arrivalTime += n.latency
		n.messageCount++
	}
	n.events.Add(arrivalTime, event{kind: kind, message: outgoingMessage})
}

// sampleWakeupTime returns now plus 0.5 to 1.5 times delay. The jitter desynchronizes the retries of competing jobs.
func (n *network) sampleWakeupTime(delay sim.Time) sim.Time {
	return n.now + max(sim.Time(float64(delay)*(0.5+n.rng.Float())), sim.Microsecond)
}
