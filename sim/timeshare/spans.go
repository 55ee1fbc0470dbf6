package timeshare

import (
	"iter"

	"schedlab/sim"
)

// An openSpan is the span that a node has begun and not yet emitted. It lasts while job and state are unchanged.
// It is tracked even without a sink, so that a clone emits the same spans as its original.
type openSpan struct {
	job       *sim.Job
	state     CPUState
	startTime sim.Time
}

var (
	activityByState = [cpuStateCount]sim.Activity{
		CPUIdle: sim.Idle, CPUCompute: sim.Work, CPUSpin: sim.Spin,
		CPUMessage: sim.Overhead, CPUSwitch: sim.Overhead, CPUInterrupt: sim.Overhead,
	}
	// spanLabelByState labels the spans that have no job.
	spanLabelByState = [cpuStateCount]string{CPUSwitch: "switch", CPUInterrupt: "interrupt"}
)

// updateOpenSpan closes the open span of node and begins a new span, if the job or the state of node has changed.
func (c *cluster) updateOpenSpan(node *node) {
	var job *sim.Job
	if process := node.getChargedProcess(); process != nil {
		job = &process.job.Job.spec
	}
	if node.openSpan.state != node.state || node.openSpan.job != job {
		c.closeSpan(node, false)
		node.openSpan = openSpan{job: job, state: node.state, startTime: c.core.Now()}
	}
}

func (c *cluster) closeSpan(node *node, isInterrupted bool) {
	if c.core.Sink() != nil && node.openSpan.state != CPUIdle {
		span := c.buildSpan(node)
		span.Interrupted = isInterrupted
		c.core.EmitSpan(span)
	}
	node.openSpan = openSpan{}
}

// buildSpan returns the open span of node, ending at the current time.
func (c *cluster) buildSpan(node *node) sim.Span {
	return sim.Span{
		Job:      node.openSpan.job,
		Lanes:    c.laneRanges[node.id : node.id+1 : node.id+1],
		From:     node.openSpan.startTime,
		To:       c.core.Now(),
		Label:    spanLabelByState[node.openSpan.state],
		Activity: activityByState[node.openSpan.state],
	}
}

// ListOpenSpans implements sim.Machine.
func (m *Machine) ListOpenSpans() iter.Seq[sim.Span] {
	return func(yield func(sim.Span) bool) {
		for i := range m.cluster.nodes {
			node := &m.cluster.nodes[i]
			if node.openSpan.state != CPUIdle && node.openSpan.startTime < m.Now() &&
				!yield(m.cluster.buildSpan(node)) {
				return
			}
		}
	}
}
