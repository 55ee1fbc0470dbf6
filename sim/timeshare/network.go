package timeshare

import (
	"slices"

	"schedlab/sim"
)

// A message is a send that has completed and has not been delivered yet.
type message struct {
	deliveryTime sim.Time
	receiver     *process
	senderRank   int
}

// isAwaited reports whether the receiver is stalled on a message from this sender.
func (m message) isAwaited() bool {
	return m.receiver.peerRank == m.senderRank && m.receiver.isStalled()
}

// A network is a FIFO queue of in-flight messages.
type network struct {
	messages []message
	// headIndex is the index of the first undelivered message.
	headIndex int
}

// Clone returns a copy whose messages point to the processes of jobs, a clone of the job table.
func (n *network) Clone(jobs *jobTable) network {
	messages := slices.Clone(n.inFlightMessages())
	for i := range messages {
		messages[i].receiver = jobs.mapProcess(messages[i].receiver)
	}
	return network{messages: messages}
}

func (n *network) inFlightMessages() []message { return n.messages[n.headIndex:] }

func (n *network) getNextDeliveryTime() sim.Time {
	if n.headIndex == len(n.messages) {
		return sim.Never
	}
	return n.messages[n.headIndex].deliveryTime
}

func (n *network) pushMessage(newMessage message) {
	if len(n.messages) == cap(n.messages) && 2*n.headIndex >= len(n.messages) {
		n.discardDeliveredMessages()
	}
	if lastIndex := len(n.messages) - 1; lastIndex >= 0 {
		// Preserve FIFO order even if SetCosts has reduced the latency.
		newMessage.deliveryTime = max(newMessage.deliveryTime, n.messages[lastIndex].deliveryTime)
	}
	n.messages = append(n.messages, newMessage)
}

func (n *network) popMessage() message {
	n.headIndex++
	return n.messages[n.headIndex-1]
}

func (n *network) discardDeliveredMessages() {
	n.messages = slices.Delete(n.messages, 0, n.headIndex)
	n.headIndex = 0
}

// dropJobMessages removes the in-flight messages of job, which ends before its processes finish.
func (n *network) dropJobMessages(job *runningJob) {
	n.discardDeliveredMessages()
	n.messages = slices.DeleteFunc(n.messages,
		func(queuedMessage message) bool { return queuedMessage.receiver.job == job })
}

func (c *cluster) sendMessage(sender *process) {
	sender.sentCount++
	c.network.pushMessage(message{
		deliveryTime: c.core.Now() + c.costs.Latency,
		receiver:     &sender.job.processes[sender.peerRank],
		senderRank:   sender.rank,
	})
}

// deliverMessage adds message to the receiver's mailbox, and wakes or boosts the receiver according to the hooks.
func (c *cluster) deliverMessage(message message) {
	receiver, isAwaited := message.receiver, message.isAwaited()
	node := &c.nodes[receiver.nodeID]
	receiver.job.unreadCounts[receiver.job.findMailboxIndex(receiver.rank, message.senderRank)]++
	switch {
	case isAwaited && receiver.phase == phaseSleep:
		c.markDirty(node)
		node.pendingInterruptTime += c.costs.InterruptTime
		receiver.phase = phaseAwaitMessage
		c.wakeProcess(node, receiver)
	case c.hooks.Notification.UsesInterrupts && receiver != node.runningProcess:
		c.markDirty(node)
		node.pendingInterruptTime += c.costs.InterruptTime
		c.boostProcess(node, receiver)
	case isAwaited:
		c.markDirty(node)
	}
}
