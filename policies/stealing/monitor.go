package stealing

import (
	"slices"

	"schedlab/sim"
)

// A monitor is the state of steal-monitored: the counting process on controller 0, and each controller's polled view.
type monitor struct {
	countInterval sim.Time
	pollInterval  sim.Time
	// activityCount is the number of releases and unparked acquisitions. While it is 0, monitoring stops at pauseTime.
	activityCount int
	pauseTime     sim.Time
	// epoch counts resumptions. Timers and messages of an earlier epoch are discarded.
	epoch uint32
	// roundCounts collects the replies of the counting round that began at roundStart.
	roundCounts       []int32
	roundStart        sim.Time
	pendingReplyCount int
	// publishedCounts is the value stored on server 0.
	publishedCounts *freeNodeCounts
	// views has one element per controller. It is nil under the other strategies.
	views []partitionView
}

func newMonitor(config *clusterConfig) monitor {
	if config.strategy != strategyMonitored {
		return monitor{}
	}
	return monitor{
		countInterval: config.monitorInterval,
		pollInterval:  config.pollInterval,
		views:         make([]partitionView, config.partitionCount),
	}
}

func (m *monitor) Clone() monitor {
	monitorCopy := *m
	monitorCopy.roundCounts = slices.Clone(m.roundCounts)
	monitorCopy.views = slices.Clone(m.views)
	for i := range monitorCopy.views {
		monitorCopy.views[i].updates = slices.Clone(m.views[i].updates)
	}
	return monitorCopy
}

func (m *monitor) isPaused(now sim.Time) bool { return m.activityCount == 0 && now >= m.pauseTime }

func (m *monitor) isEpochActive(epoch uint32, now sim.Time) bool {
	return epoch == m.epoch && !m.isPaused(now)
}

func (m *monitor) adjustActivityCount(countDelta int, messageNetwork *network, nodeStore *store) {
	if m.isPaused(messageNetwork.now) {
		m.beginEpoch(messageNetwork, nodeStore)
	}
	m.activityCount += countDelta
	m.pauseTime = messageNetwork.now + m.countInterval + m.pollInterval
}

// beginEpoch resumes monitoring with exact views. The store has been unchanged for countInterval + pollInterval, so
// polling would have converged to the exact counts.
func (m *monitor) beginEpoch(messageNetwork *network, nodeStore *store) {
	m.epoch++
	m.publishedCounts = nodeStore.countFreeNodes(messageNetwork.now)
	m.scheduleRound(messageNetwork)
	for i := range m.views {
		m.refreshView(int32(i), m.publishedCounts, messageNetwork)
	}
}

func (m *monitor) scheduleRound(messageNetwork *network) {
	timer := event{kind: monitorTimerExpired, message: message{operation: opCountFree, epoch: m.epoch}}
	messageNetwork.events.Add(messageNetwork.sampleWakeupTime(m.countInterval), timer)
}

// refreshView replaces the view of controllerIndex with counts, and schedules its next poll.
func (m *monitor) refreshView(controllerIndex int32, counts *freeNodeCounts, messageNetwork *network) {
	controllerView := &m.views[controllerIndex]
	controllerView.polledCounts, controllerView.updates = counts, controllerView.updates[:0]
	request := message{operation: opReadCounts, route: route{controllerIndex: controllerIndex}, epoch: m.epoch}
	messageNetwork.events.Add(messageNetwork.sampleWakeupTime(m.pollInterval),
		event{kind: pollTimerExpired, message: request})
}

// requestCounts begins a counting round, with one request to each partition.
func (m *monitor) requestCounts(messageNetwork *network) {
	partitionCount := len(m.views)
	m.roundCounts = make([]int32, partitionCount)
	m.roundStart = messageNetwork.now
	m.pendingReplyCount = partitionCount
	for recordIndex := range int32(partitionCount) {
		messageNetwork.sendRequest(message{operation: opCountFree, route: route{recordIndex: recordIndex},
			epoch: m.epoch})
	}
}

// handleReply processes a reply to the counting process or to a poll.
func (m *monitor) handleReply(reply message, messageNetwork *network) {
	switch reply.operation {
	case opCountFree:
		m.roundCounts[reply.recordIndex] = reply.freeCount
		m.pendingReplyCount--
		if m.pendingReplyCount == 0 {
			counts := &freeNodeCounts{byPartition: m.roundCounts, timestamp: m.roundStart}
			messageNetwork.sendRequest(message{operation: opPublishCounts, epoch: m.epoch, counts: counts})
			m.roundCounts = nil
		}
	case opPublishCounts:
		m.scheduleRound(messageNetwork)
	default:
		m.refreshView(reply.controllerIndex, reply.counts, messageNetwork)
	}
}
