package tasks

import (
	"slices"

	"schedlab/internal/container"
	"schedlab/sim"
)

// A message is in flight between the scheduler and a worker.
type message struct {
	arrivalTime sim.Time
	// payload is the task index in a taskReadyReport. In a departureReport, it is the runtime estimate of a long task,
	// or noEstimate.
	payload int64
	// subjectID is an entry id, a record id, a probe id or a worker, depending on kind.
	subjectID int32
	kind      messageKind
}

type messageKind uint8

const (
	entryDispatch        messageKind = iota // an entry is sent to its worker
	slotRequest                             // a reservation that occupies a slot requests a task
	slotReply                               // the scheduler grants or denies a task
	reservationRejection                    // a worker returns a reservation

	taskReadyReport // the last predecessor of a task has finished; subjectID is a record id
	probeRequest    // subjectID is a probe id
	probeReply      // subjectID is a probe id
	departureReport // an entry was removed from a worker; subjectID is the worker
)

// refersToEntry reports whether the subjectID of this kind is an entry id.
func (k messageKind) refersToEntry() bool { return k <= reservationRejection }

// isPolicyIndependent reports whether a message of this kind is still delivered after a change of policy.
func (k messageKind) isPolicyIndependent() bool { return k.refersToEntry() || k == taskReadyReport }

// A probe is one round of load queries for a job. One message in each direction represents all of its queries.
type probe struct {
	job     JobHandle
	tasks   []int32
	samples []LoadSample
	// workerCount is the number of workers queried.
	workerCount int
	// leastLoadedCount is positive if the probe queries all workers. It is the number of samples to return.
	leastLoadedCount int
}

func (p *probe) isUsed() bool { return p.job != JobHandle{} }

func (p *probe) unshareSlices() { p.tasks, p.samples = slices.Clone(p.tasks), slices.Clone(p.samples) }

// A network stores the messages and probes in flight. All messages have the same delay, so they arrive in FIFO order.
type network struct {
	messageDelay sim.Time
	messages     container.PagedQueue[message]
	probes       slab[probe]
	// messageCount is the value of the messages metric. It includes messages that are modelled as instantaneous.
	messageCount int
}

func (n *network) Clone() network {
	networkCopy := *n
	networkCopy.messages = n.messages.Clone()
	networkCopy.probes = n.probes.Clone()
	return networkCopy
}

func (n *network) sendMessage(message message, now sim.Time) {
	message.arrivalTime = now + n.messageDelay
	n.messages.PushBack(message)
	n.messageCount++
}

// getNextDeliveryTime returns the arrival time of the first message, or sim.Never if no message is in flight.
func (n *network) getNextDeliveryTime() sim.Time {
	if n.messages.Len() == 0 {
		return sim.Never
	}
	return n.messages.GetElement(0).arrivalTime
}

// sendProbe sends a probe to workerCount workers and returns its id. The caller then sets the probe's targets.
func (n *network) sendProbe(job JobHandle, tasks []int32, workerCount int, now sim.Time) int32 {
	probeID := n.probes.allocateID()
	newProbe := n.probes.getByID(probeID)
	*newProbe = probe{
		job:         job,
		tasks:       append(newProbe.tasks[:0], tasks...),
		samples:     newProbe.samples[:0],
		workerCount: workerCount,
	}
	n.sendMessage(message{kind: probeRequest, subjectID: probeID}, now)
	n.messageCount += 2 * (workerCount - 1)
	return probeID
}

func (n *network) releaseProbe(probeID int32) {
	n.probes.getByID(probeID).job = JobHandle{}
	n.probes.releaseID(probeID)
}

// dropPolicyMessages discards the probes and the departure reports in flight.
func (n *network) dropPolicyMessages() {
	for range n.messages.Len() {
		message := n.messages.PopFront()
		if message.kind.isPolicyIndependent() {
			n.messages.PushBack(message)
		}
	}
	n.probes = newSlab((*probe).unshareSlices)
}
