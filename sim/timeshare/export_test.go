package timeshare

import "schedlab/sim"

// A JobChannel identifies the messages from one rank of Job to another.
type JobChannel struct {
	Job *sim.Job
	Channel
}

// NodeActivity returns the activity of the node nodeID until the next step.
func (m *Machine) NodeActivity(nodeID int) sim.Activity {
	return activityByState[m.cluster.nodes[nodeID].state]
}

// VisitInFlightMessages calls visitChannel for each in-flight message.
func (m *Machine) VisitInFlightMessages(visitChannel func(channel JobChannel, deliveryTime sim.Time)) {
	for _, message := range m.cluster.network.inFlightMessages() {
		channel := Channel{Sender: message.senderRank, Receiver: message.receiver.rank}
		visitChannel(JobChannel{Job: &message.receiver.job.Job.spec, Channel: channel}, message.deliveryTime)
	}
}

// VisitReceivingProcesses calls visitChannel for each process in phaseReceive. receivedCount includes the current
// receive.
func (m *Machine) VisitReceivingProcesses(visitChannel func(channel JobChannel, receivedCount int)) {
	for job, runningJob := range m.jobs.runningJobs {
		for i := range runningJob.processes {
			if process := &runningJob.processes[i]; process.phase == phaseReceive {
				visitChannel(JobChannel{Job: &job.spec,
					Channel: Channel{Sender: process.peerRank, Receiver: process.rank}}, process.receivedCount)
			}
		}
	}
}
