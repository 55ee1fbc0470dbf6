package timeshare

import (
	"slices"

	"schedlab/sim"
	"schedlab/sim/timeshare/reason"
)

// An Inspector is a read-only view of a Machine, for package explain. It and its results are valid until the machine's
// next step or command. It exposes actual runtimes, so it is never passed to a policy.
type Inspector struct {
	machine *Machine
	// deliveryDelays maps each stalled process to the time until its awaited message, if in flight, is delivered.
	deliveryDelays map[*process]sim.Time
}

// NewInspector returns an Inspector for the current state of machine.
func NewInspector(machine *Machine) *Inspector {
	inspector := &Inspector{machine: machine, deliveryDelays: map[*process]sim.Time{}}
	for _, message := range machine.cluster.network.inFlightMessages() {
		if message.isAwaited() && inspector.deliveryDelays[message.receiver] == 0 {
			inspector.deliveryDelays[message.receiver] = message.deliveryTime - machine.Now()
		}
	}
	return inspector
}

// Policy returns the machine's current policy.
func (in *Inspector) Policy() Policy { return in.machine.host.policy }

// CountNodesInState returns the number of nodes whose processor is in state.
func (in *Inspector) CountNodesInState(state CPUState) int {
	return in.machine.cluster.accounting.nodeCountByState[state]
}

// MeasureRecentUsage returns the CPU time of all nodes since startTime, the time of the last command that changed the
// policy or the costs, or 0.
func (in *Inspector) MeasureRecentUsage() (usage CPUUsage, startTime sim.Time) {
	window := &in.machine.window
	endTime := max(in.machine.findMeasurementEnd(), window.reconfigurationTime)
	usage = in.machine.cluster.measureUsage(window.firstArrivalTime, endTime)
	for state := range usage {
		usage[state] -= window.usageAtReconfiguration[state]
	}
	return usage, window.reconfigurationTime
}

// NodeInfo is the scheduling state of one node.
type NodeInfo struct {
	State CPUState
	// RunningJob is the job of the running process, or nil.
	RunningJob *sim.Job
	RunQueue   []QueuedProcess
}

// A QueuedProcess is an entry of a node's run queue.
type QueuedProcess struct {
	Job *sim.Job
	// IsStalled reports that the process awaits a message that has not been delivered.
	IsStalled bool
}

// InspectNode returns the state of the node nodeID.
func (in *Inspector) InspectNode(nodeID int) NodeInfo {
	node := &in.machine.cluster.nodes[nodeID]
	nodeInfo := NodeInfo{State: node.state}
	if node.runningProcess != nil {
		nodeInfo.RunningJob = &node.runningProcess.job.Job.spec
	}
	for _, process := range node.runQueue {
		nodeInfo.RunQueue = append(nodeInfo.RunQueue,
			QueuedProcess{Job: &process.job.Job.spec, IsStalled: process.isStalled()})
	}
	return nodeInfo
}

// InspectWaitingJob returns the job at queueIndex in the wait queue, and its pending reason. The head's reason is from
// the last pass, which is up to date because a pass follows every change of occupancy.
func (in *Inspector) InspectWaitingJob(queueIndex int) (*sim.Job, sim.Reason) {
	waitingJobs := in.machine.jobs.waitingJobs
	if queueIndex == 0 {
		return &waitingJobs[0].spec, in.machine.host.headReason
	}
	return &waitingJobs[queueIndex].spec, reason.Behind{HeadID: waitingJobs[0].ID(), AheadCount: queueIndex}
}

// FindWaitingJobIndex returns the index of the job jobID in the wait queue, or -1.
func (in *Inspector) FindWaitingJobIndex(jobID string) int {
	return in.machine.jobs.findWaitingIndex(jobID)
}

// ListRunningJobs returns one ProcessGroup for each running job, in arrival order.
func (in *Inspector) ListRunningJobs() []ProcessGroup {
	var groups []ProcessGroup
	for _, job := range in.machine.jobs.listRunningJobs() {
		groups = append(groups, ProcessGroup{inspector: in, job: job, processes: job.processes})
	}
	return groups
}

func (in *Inspector) inspectStatus(process *process) reason.ProcessStatus {
	node := &in.machine.cluster.nodes[process.nodeID]
	status := reason.ProcessStatus{Rank: process.rank, NodeID: process.nodeID}
	switch {
	case process == node.runningProcess:
		status.State = processStateByCPUState[node.state]
	case process.isRunnable():
		status.State = reason.Queued
		status.QueuePosition = 1 + slices.Index(node.runQueue, process)
	case process.phase == phaseDone:
		status.State = reason.Done
	case process.phase == phaseIO:
		status.State = reason.BlockedOnIO
	case process.job.isSuspended:
		status.State = reason.Suspended
	default:
		status.State = reason.Sleeping
	}
	return status
}

// processStateByCPUState maps a node's CPUState to the state of its running process.
var processStateByCPUState = [cpuStateCount]reason.ProcessState{
	CPUCompute: reason.Computing, CPUSpin: reason.Spinning, CPUMessage: reason.Messaging,
	CPUSwitch: reason.Switching, CPUInterrupt: reason.Interrupted,
}

// A ProcessGroup is a read-only view of all processes of a running job, or of a single process.
type ProcessGroup struct {
	inspector *Inspector
	job       *runningJob
	processes []process
}

// Job returns the job that the processes belong to.
func (g ProcessGroup) Job() *sim.Job { return &g.job.Job.spec }

// Nodes returns the nodes of the whole job.
func (g ProcessGroup) Nodes() sim.NodeSet { return g.job.Nodes }

// StartTime returns the job's start time.
func (g ProcessGroup) StartTime() sim.Time { return g.job.startTime }

// SelectRank returns the group that contains only the job's process with the given rank.
func (g ProcessGroup) SelectRank(rank int) ProcessGroup {
	g.processes = g.job.processes[rank : rank+1]
	return g
}

// Progress summarizes the work of a ProcessGroup.
type Progress struct {
	// Round is the one-based round number of the slowest process. A finished process reports its last round.
	Round                    int
	SentCount, ReceivedCount int
	// ComputeFraction and SpinFraction are fractions of the time since the job started.
	ComputeFraction, SpinFraction float64
}

// MeasureProgress returns the progress of the group up to the current time.
func (g ProcessGroup) MeasureProgress() Progress {
	usage := g.inspector.machine.cluster.measureProcesses(g.processes)
	progress := Progress{
		ComputeFraction: usage.computeFraction(CPUCompute),
		SpinFraction:    usage.computeFraction(CPUSpin),
	}
	for i := range g.processes {
		process := &g.processes[i]
		roundNumber := int(process.roundIndex)
		if process.phase != phaseDone {
			roundNumber++
		}
		if i == 0 || roundNumber < progress.Round {
			progress.Round = roundNumber
		}
		progress.SentCount += process.sentCount
		progress.ReceivedCount += process.receivedCount
	}
	return progress
}

// DiagnoseState returns the reason of the group: the policy's reason if the job is suspended, and otherwise the
// status of the representative process (see reason.Running.IsMoreSignificantThan).
func (g ProcessGroup) DiagnoseState() sim.Reason {
	if explainer, ok := g.inspector.Policy().(SuspensionExplainer); ok && g.job.isSuspended {
		suspensionReason, err := g.explainSuspension(explainer)
		if err != nil {
			return sim.Words{Code: reason.CodeSuspended, Summary: reason.Suspended.String(), Text: err.Error()}
		}
		return suspensionReason
	}
	var representative reason.Running
	var countByState [reason.ProcessStateCount]int
	for i := range g.processes {
		process := &g.processes[i]
		candidate := reason.Running{Process: g.inspector.inspectStatus(process)}
		countByState[candidate.Process.State]++
		if candidate.Process.State.IsWaitingForMessage() {
			candidate.Sender = g.inspector.inspectStatus(&g.job.processes[process.peerRank])
			candidate.DeliveryDelay = g.inspector.deliveryDelays[process]
		}
		if i == 0 || candidate.IsMoreSignificantThan(representative) {
			representative = candidate
		}
	}
	representative.SameStateCount = countByState[representative.Process.State]
	representative.ProcessCount = len(g.processes)
	return representative
}

func (g ProcessGroup) explainSuspension(explainer SuspensionExplainer) (_ sim.Reason, err error) {
	defer g.inspector.machine.RecoverPolicyPanic(&err)
	return explainer.ExplainSuspension(g.job.Job), nil
}

// ProcessInfo is the state of one process and its mailbox.
type ProcessInfo struct {
	reason.ProcessStatus
	// AwaitedRank is the sender of the awaited message, or -1 if the next step is not a receive.
	AwaitedRank int
	// HasAwaitedMessage reports that the awaited message has been delivered.
	HasAwaitedMessage bool
	// DeliveryDelay is the time until the awaited message is delivered, or 0 if it is not in flight.
	DeliveryDelay sim.Time
	// UnreadCount is the number of delivered, unread messages from all senders.
	UnreadCount int
}

// InspectProcess returns the state of the job's process with the given rank.
func (g ProcessGroup) InspectProcess(rank int) ProcessInfo {
	process := &g.job.processes[rank]
	processInfo := ProcessInfo{ProcessStatus: g.inspector.inspectStatus(process), AwaitedRank: -1}
	if process.isAwaitingMessage() {
		processInfo.AwaitedRank = process.peerRank
		processInfo.HasAwaitedMessage = process.hasAwaitedMessage()
		processInfo.DeliveryDelay = g.inspector.deliveryDelays[process]
	}
	for _, unreadCount := range g.job.unreadCounts[rank*g.job.channelCount:][:g.job.channelCount] {
		processInfo.UnreadCount += int(unreadCount)
	}
	return processInfo
}

// A Channel is an ordered pair of ranks of one job.
type Channel struct{ Sender, Receiver int }

// CountUnreadMessages returns the number of delivered, unread messages on channel, whose ranks must be peers.
func (g ProcessGroup) CountUnreadMessages(channel Channel) int {
	return int(g.job.unreadCounts[g.job.findMailboxIndex(channel.Receiver, channel.Sender)])
}

// ListDeliveryDelays returns the time until delivery of each in-flight message to or from rank, by channel.
func (g ProcessGroup) ListDeliveryDelays(rank int) map[Channel][]sim.Time {
	machine := g.inspector.machine
	delaysByChannel := map[Channel][]sim.Time{}
	for _, message := range machine.cluster.network.inFlightMessages() {
		channel := Channel{Sender: message.senderRank, Receiver: message.receiver.rank}
		if message.receiver.job == g.job && (channel.Sender == rank || channel.Receiver == rank) {
			delaysByChannel[channel] = append(delaysByChannel[channel], message.deliveryTime-machine.Now())
		}
	}
	return delaysByChannel
}
