package network

import (
	"fmt"
	"iter"
	"slices"
	"sync"

	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/network/reason"
)

// Machine implements sim.Machine for the network model.
type Machine struct {
	sim.Core
	config    Config
	getLayout func() sim.Layout
	policy    Policy
	// coflows contains the active coflows in arrival order, in their state at passTime.
	coflows                []*Coflow
	passTime, nextPassTime sim.Time
	occupancy              sim.Occupancy
	// bottleneckSum is the sum of the bottlenecks of the measuredCount measured jobs, in seconds.
	bottleneckSum float64
	measuredCount int
	// pass contains reusable buffers. It is nil until the first pass of the machine or of a clone.
	pass *Pass
}

var _ sim.Machine = (*Machine)(nil)

// New returns a machine without a policy. SetPolicy must be called before the first Step.
func New(config Config, setup sim.Setup) *Machine {
	return &Machine{
		Core: sim.NewCore(setup), config: config, getLayout: sync.OnceValue(config.buildLayout),
		nextPassTime: sim.Never,
	}
}

// Clone implements sim.Machine.
func (m *Machine) Clone() sim.Machine {
	machineCopy := *m
	machineCopy.Core = m.CloneCore()
	machineCopy.pass = nil
	if m.policy != nil {
		machineCopy.policy = m.policy.Clone().(Policy)
	}
	machineCopy.coflows = make([]*Coflow, len(m.coflows))
	for i, coflow := range m.coflows {
		machineCopy.coflows[i] = coflow.Clone()
	}
	return &machineCopy
}

func (m *Machine) countFlows() int {
	flowCount := 0
	for _, coflow := range m.coflows {
		flowCount += len(coflow.flows)
	}
	return flowCount
}

// EstimateCloneSize implements sim.Machine.
func (m *Machine) EstimateCloneSize() int { return 4*len(m.coflows) + m.countFlows()/3 }

// NextEventTime implements sim.Machine.
func (m *Machine) NextEventTime() sim.Time { return min(m.nextPassTime, m.NextArrivalTime()) }

// Step implements sim.Machine.
func (m *Machine) Step() error {
	if err := m.BeginStep(m.NextEventTime()); err != nil {
		return err
	}
	m.transmitUntilNow()
	return m.admitAndRunPass()
}

// Submit implements sim.Machine.
func (m *Machine) Submit(job sim.Job) error {
	m.InjectJob(job)
	m.transmitUntilNow()
	return m.admitAndRunPass()
}

// Cancel implements sim.Machine.
func (m *Machine) Cancel(jobID string) error {
	hasID := func(coflow *Coflow) bool { return coflow.ID() == jobID }
	if !slices.ContainsFunc(m.coflows, hasID) {
		return sim.RejectInactiveJob(jobID)
	}
	m.transmitUntilNow()
	if coflowIndex := slices.IndexFunc(m.coflows, hasID); coflowIndex >= 0 {
		m.EndJob(m.coflows[coflowIndex].job, sim.CancelledByCommand)
		m.coflows = slices.Delete(m.coflows, coflowIndex, coflowIndex+1)
	}
	return m.admitAndRunPass()
}

// SetPolicy implements sim.Machine.
func (m *Machine) SetPolicy(policyName string, policy sim.Policy) error {
	networkPolicy, err := sim.AssertPolicyType[Policy](policy, policyName, "network")
	if err != nil {
		return err
	}
	m.policy = networkPolicy
	m.SetPolicyName(policyName)
	if len(m.coflows) == 0 {
		return nil
	}
	m.transmitUntilNow()
	return m.admitAndRunPass()
}

// transmitUntilNow applies the rates of the last pass, and ends the coflows whose flows have all finished.
func (m *Machine) transmitUntilNow() {
	if m.pass == nil {
		m.pass = newPass(m.config)
	}
	if m.Sink() != nil {
		for span := range m.ListOpenSpans() {
			m.EmitSpan(span)
		}
	}
	elapsedSeconds := (m.Now() - m.passTime).Seconds()
	m.coflows = slices.DeleteFunc(m.coflows, func(coflow *Coflow) bool {
		if megabytes := coflow.transmitData(elapsedSeconds, m.pass.addedRate); megabytes > 0 {
			m.RecordUsage(m.buildUsage(coflow, megabytes))
		}
		if len(coflow.flows) == 0 {
			m.completeCoflow(coflow)
		}
		return len(coflow.flows) == 0
	})
	m.passTime = m.Now()
}

// buildUsage returns the link time in which coflow has sent megabytes since the last pass.
func (m *Machine) buildUsage(coflow *Coflow, megabytes float64) sim.Usage {
	return sim.Usage{Job: coflow.job, From: m.passTime, To: m.Now(), UnitSeconds: 2 * megabytes / m.config.Bandwidth}
}

func (m *Machine) completeCoflow(coflow *Coflow) {
	job := coflow.job
	if job.Submit >= m.Warmup {
		m.bottleneckSum += job.Runtime.Seconds()
		m.measuredCount++
	}
	m.EndJob(job, sim.Termination{
		State: sim.Completed, Start: coflow.startTime, PreemptedTime: coflow.preemptedTime,
		Reason: reason.Completed{CompletionTime: m.Now() - job.Submit, Bottleneck: job.Runtime},
	})
}

func (m *Machine) admitAndRunPass() error {
	flowCount := m.countFlows()
	for m.NextArrivalTime() <= m.Now() {
		job := new(sim.Job)
		if err := m.PopArrival(job); err != nil {
			return err
		}
		detail, ok := job.Detail.(*Detail)
		if !ok {
			return fmt.Errorf("job %s has no flows", job.ID)
		}
		flowCount += detail.CountFlows()
		if flowCount > MaxActiveFlows {
			return fmt.Errorf("at %s, more than %s flows are active; reduce the load or the flow count",
				m.Clock.Format(m.Now()), format.GroupThousands(MaxActiveFlows))
		}
		m.admitJob(job, detail)
	}
	return m.runPass()
}

func (m *Machine) admitJob(job *sim.Job, detail *Detail) {
	portCount := m.config.PortCount
	if requiredCount := detail.CountRequiredPorts(); requiredCount > portCount {
		rejectionReason := reason.NeverFits{RequiredPortCount: requiredCount, MachinePortCount: portCount}
		m.EndJob(job, sim.Termination{State: sim.Rejected, Reason: rejectionReason})
		return
	}
	coflow := newCoflow(job, detail.ListFlows(job.Seed, portCount), portCount, m.pass.addedRate)
	if len(coflow.flows) > 0 {
		m.coflows = append(m.coflows, coflow)
		return
	}
	coflow.startTime = m.Now()
	m.EmitEvent(sim.Event{Kind: sim.Started, Job: job})
	m.completeCoflow(coflow)
}

// runPass calls the policy, and derives the coflows' states and the time of the next pass from the new rates.
func (m *Machine) runPass() (err error) {
	defer m.RecoverPolicyPanic(&err)
	pass := m.pass
	pass.resetAllocations(m.coflows, m.policy)
	m.policy.Pass(pass)
	if pass.err != nil {
		return m.WrapPolicyError(pass.err)
	}
	m.nextPassTime = sim.Never
	m.occupancy = sim.Occupancy{}
	for _, coflow := range m.coflows {
		pass.diagnoseCoflow(coflow)
		m.updateCoflowState(coflow)
		if !coflow.isSending {
			m.occupancy.QueuedCount++
			continue
		}
		firstSeconds, lastSeconds := coflow.predictEvents()
		m.nextPassTime = min(m.nextPassTime, m.computeEventTime(firstSeconds).RoundUp(m.config.Tick),
			m.computeEventTime(lastSeconds))
		for _, load := range coflow.links {
			if pass.lastRecipient[load.Link] == coflow {
				m.occupancy.BusyCount++
				m.occupancy.Unallocated += pass.freeRate[load.Link] / m.config.Bandwidth
			}
		}
	}
	return nil
}

// computeEventTime returns the time delaySeconds after now. The delay is at least one microsecond, so that the run
// advances.
func (m *Machine) computeEventTime(delaySeconds float64) sim.Time {
	return m.Now() + max(sim.Seconds(delaySeconds), sim.Microsecond)
}

// updateCoflowState emits a start, preemption or resume event if the rate of coflow changed between zero and positive.
func (m *Machine) updateCoflowState(coflow *Coflow) {
	if coflow.isSending == (coflow.rate > 0) {
		return
	}
	event := sim.Event{Job: coflow.job}
	switch {
	case coflow.isSending:
		event.Kind = sim.Preempted
	case coflow.startTime == sim.Never:
		event.Kind = sim.Started
		coflow.startTime = m.Now()
	default:
		event.Kind = sim.Resumed
		coflow.preemptedTime += m.Now() - coflow.stateChangeTime
	}
	coflow.isSending = !coflow.isSending
	coflow.stateChangeTime = m.Now()
	if m.Sink() != nil {
		event.Reason = coflow.diagnosis
		if coflow.isSending {
			event.Lanes = coflow.listLanes()
		}
		m.EmitEvent(event)
	}
}

// Layout implements sim.Machine.
func (m *Machine) Layout() sim.Layout { return m.getLayout() }

// Occupancy implements sim.Machine. A coflow without a rate counts as queued.
func (m *Machine) Occupancy() sim.Occupancy { return m.occupancy }

// ListOpenSpans implements sim.Machine.
func (m *Machine) ListOpenSpans() iter.Seq[sim.Span] {
	return func(yield func(sim.Span) bool) {
		for _, coflow := range m.coflows {
			for _, span := range coflow.listSpans(m.passTime, m.Now(), m.config.Bandwidth) {
				if !yield(span) {
					return
				}
			}
		}
	}
}

// Metrics implements sim.Machine. mean_bottleneck is a lower bound on mean_response.
func (m *Machine) Metrics() sim.Metrics {
	var openUsage []sim.Usage
	for _, coflow := range m.coflows {
		if coflow.isSending {
			openUsage = append(openUsage, m.buildUsage(coflow, coflow.computePendingMegabytes(m.Now()-m.passTime)))
		}
	}
	return append(m.ComputeCommonMetrics(m.config.LinkCount(), openUsage...), sim.Metric{
		Name: "mean_bottleneck", Value: sim.DivideOrZero(m.bottleneckSum, float64(m.measuredCount)),
		Unit: sim.Duration, Direction: sim.Neutral,
	})
}
