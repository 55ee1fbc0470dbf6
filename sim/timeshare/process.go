package timeshare

import (
	"math"

	"schedlab/sim"
)

// A processPhase is the current step of a process. Phases up to phaseAwaitMessage are runnable.
type processPhase uint8

const (
	phaseCompute processPhase = iota
	phaseSend
	phaseReceive
	phaseAwaitMessage // The next step is a receive, whose message may or may not have been delivered.
	phaseSleep        // Blocked until the awaited message is delivered.
	phaseIO
	phaseDone
)

// A process is one rank of a running job.
type process struct {
	job          *runningJob
	rank, nodeID int
	phase        processPhase
	roundIndex   int64
	// stepIndex is the index of the current send or receive in the round, and peerRank is the other rank of that step.
	stepIndex, peerRank int
	// mailboxIndex is the index in job.unreadCounts of the awaited message.
	mailboxIndex int
	// remainingTime is the remaining CPU time of the phase. In phaseAwaitMessage it is the remaining spin time.
	remainingTime sim.Time
	ioEndTime     sim.Time
	rng           sim.Rand
	// bypassCount is the number of times a background process was scheduled ahead of this process since it last ran.
	bypassCount int
	queueEntry  queueEntry

	cpuTime                  [cpuStateCount]sim.Time
	sentCount, receivedCount int
}

// isRunnable reports whether the process is on its node's processor or in its run queue.
func (p *process) isRunnable() bool { return p.phase <= phaseAwaitMessage && !p.job.isSuspended }

// isAwaitingMessage reports whether the next step of the process is a receive.
func (p *process) isAwaitingMessage() bool {
	return p.phase == phaseAwaitMessage || p.phase == phaseSleep
}

// hasAwaitedMessage reports whether the awaited message is in the mailbox. It requires isAwaitingMessage.
func (p *process) hasAwaitedMessage() bool { return p.job.unreadCounts[p.mailboxIndex] > 0 }

// isStalled reports whether the process cannot progress until a message is delivered.
func (p *process) isStalled() bool { return p.isAwaitingMessage() && !p.hasAwaitedMessage() }

// cpuState returns the state of a processor that runs this process.
func (p *process) cpuState() CPUState {
	switch p.phase {
	case phaseCompute:
		return CPUCompute
	case phaseAwaitMessage:
		return CPUSpin
	default:
		return CPUMessage
	}
}

// beginRound samples the compute time of round roundIndex, and enters phaseCompute.
func (p *process) beginRound() {
	job := p.job
	computeTime := job.Granularity
	if !job.Background {
		computeTime = min(computeTime, job.Job.spec.Runtime-sim.Time(p.roundIndex)*job.Granularity)
	}
	skewTime := sim.Time(math.Round(float64(computeTime) * job.Skew * 2 * (p.rng.Float() - 0.5)))
	p.phase = phaseCompute
	p.stepIndex = -1
	p.remainingTime = max(computeTime+skewTime, sim.Microsecond)
}

// finishPhase advances process, whose remainingTime has reached 0, to its next phase.
func (c *cluster) finishPhase(process *process) {
	switch {
	case process.phase == phaseSend:
		c.sendMessage(process)
	case process.phase == phaseCompute && process.job.IOTime > 0:
		process.phase = phaseIO
		process.ioEndTime = c.core.Now() + process.job.IOTime
		return
	}
	c.advanceStep(process)
}

// advanceStep moves process to its next send or receive, to its next round, or to phaseDone.
func (c *cluster) advanceStep(process *process) {
	job := process.job
	for process.stepIndex++; process.stepIndex < 2*job.channelCount; process.stepIndex++ {
		peerRank, isSend, isValid := job.Pattern.resolveStep(len(job.processes), process.rank, process.stepIndex)
		if !isValid {
			continue
		}
		process.peerRank = peerRank
		if isSend {
			process.phase = phaseSend
			process.remainingTime = c.costs.MessageTime
		} else {
			process.phase = phaseAwaitMessage
			process.remainingTime = c.hooks.Wait.SpinTimeout
			process.mailboxIndex = job.findMailboxIndex(process.rank, peerRank)
		}
		return
	}
	process.roundIndex++
	if job.Background || sim.Time(process.roundIndex)*job.Granularity < job.Job.spec.Runtime {
		process.beginRound()
		return
	}
	process.phase = phaseDone
	job.unfinishedCount--
	if job.unfinishedCount == 0 {
		c.finishedJobs = append(c.finishedJobs, job)
	}
}
