package network

import (
	"math"
	"slices"

	"schedlab/sim"
	"schedlab/sim/network/reason"
)

// halfMicrosecond is the largest error, in seconds, of rounding an event's time to sim.Time.
const halfMicrosecond = 0.5e-6

// A Coflow is a policy's view of an active job.
type Coflow struct {
	job *sim.Job
	// flows contains the unfinished flows in input order, and links contains their loads in order of link index.
	flows []flowState
	links []LinkLoad

	sentMegabytes float64
	// wakeMegabytes is the value of sentMegabytes at which the policy has requested a pass.
	wakeMegabytes float64
	// rate is the sum of the flows' rates.
	rate float64

	// startTime is sim.Never until the coflow first has a positive rate. stateChangeTime is the time of the last change
	// of isSending.
	startTime, stateChangeTime, preemptedTime sim.Time
	isSending                                 bool
	diagnosis                                 reason.Allocation
}

type flowState struct {
	egressLink, ingressLink  int32
	remainingMegabytes, rate float64
}

// A LinkLoad is a coflow's remaining size and rate on one link.
type LinkLoad struct {
	Link                     int32
	RemainingMegabytes, Rate float64
}

func newCoflow(job *sim.Job, flows []Flow, portCount int, megabytesByLink []float64) *Coflow {
	coflow := &Coflow{job: job, startTime: sim.Never, stateChangeTime: job.Submit,
		flows: make([]flowState, 0, len(flows))}
	for _, flow := range flows {
		if flow.Megabytes == 0 {
			continue
		}
		newFlow := flowState{
			egressLink: flow.Source, ingressLink: flow.Destination + int32(portCount),
			remainingMegabytes: flow.Megabytes,
		}
		coflow.flows = append(coflow.flows, newFlow)
		for _, linkIndex := range [...]int32{newFlow.egressLink, newFlow.ingressLink} {
			if megabytesByLink[linkIndex] == 0 {
				coflow.links = append(coflow.links, LinkLoad{Link: linkIndex})
			}
			megabytesByLink[linkIndex] += flow.Megabytes
		}
	}
	slices.SortFunc(coflow.links, func(a, b LinkLoad) int { return int(a.Link - b.Link) })
	coflow.collectLinkLoads(megabytesByLink)
	return coflow
}

// ID returns the job's id.
func (c *Coflow) ID() string { return c.job.ID }

// SentMegabytes returns the total size that the coflow's flows have sent.
func (c *Coflow) SentMegabytes() float64 { return c.sentMegabytes }

// Clone returns an independent copy.
func (c *Coflow) Clone() *Coflow {
	coflowCopy := *c
	coflowCopy.flows = slices.Clone(c.flows)
	coflowCopy.links = slices.Clone(c.links)
	return &coflowCopy
}

// collectLinkLoads moves the remaining megabytes of each link from megabytesByLink to c.links, and zeroes
// megabytesByLink. It removes the links with no remaining data, and resets the rates.
func (c *Coflow) collectLinkLoads(megabytesByLink []float64) {
	loads := c.links[:0]
	for _, load := range c.links {
		if megabytes := megabytesByLink[load.Link]; megabytes > 0 {
			loads = append(loads, LinkLoad{Link: load.Link, RemainingMegabytes: megabytes})
			megabytesByLink[load.Link] = 0
		}
	}
	c.links = loads
}

// transmitData applies the rates for elapsedSeconds, removes the finished flows, and resets the rates. It returns the
// megabytes sent.
func (c *Coflow) transmitData(elapsedSeconds float64, megabytesByLink []float64) float64 {
	if c.rate == 0 {
		return 0
	}
	sentMegabytes := 0.0
	flows, unfinishedCount := c.flows, 0
	for i := range flows {
		flow := flows[i]
		if flow.remainingMegabytes <= flow.rate*(elapsedSeconds+halfMicrosecond) {
			sentMegabytes += flow.remainingMegabytes
			continue
		}
		sentMegabytes += flow.rate * elapsedSeconds
		flow.remainingMegabytes -= flow.rate * elapsedSeconds
		flow.rate = 0
		megabytesByLink[flow.egressLink] += flow.remainingMegabytes
		megabytesByLink[flow.ingressLink] += flow.remainingMegabytes
		flows[unfinishedCount] = flow
		unfinishedCount++
	}
	c.flows = flows[:unfinishedCount]
	c.collectLinkLoads(megabytesByLink)
	c.sentMegabytes += sentMegabytes
	if c.sentMegabytes+c.rate*halfMicrosecond >= c.wakeMegabytes {
		c.sentMegabytes = max(c.sentMegabytes, c.wakeMegabytes)
	}
	c.rate = 0
	return sentMegabytes
}

// predictEvents returns firstSeconds, the time until the first flow ends or sentMegabytes reaches wakeMegabytes, and
// lastSeconds, the time until the last flow ends. Either may be +Inf.
func (c *Coflow) predictEvents() (firstSeconds, lastSeconds float64) {
	if c.rate == 0 {
		return math.Inf(1), math.Inf(1)
	}
	firstSeconds = (c.wakeMegabytes - c.sentMegabytes) / c.rate
	for i := range c.flows {
		flowSeconds := c.flows[i].remainingMegabytes / c.flows[i].rate
		if flowSeconds < firstSeconds {
			firstSeconds = flowSeconds
		}
		if flowSeconds > lastSeconds {
			lastSeconds = flowSeconds
		}
	}
	return firstSeconds, lastSeconds
}

// listSpans returns the coflow's spans during [startTime, endTime), with one span for each distinct rate.
func (c *Coflow) listSpans(startTime, endTime sim.Time, bandwidth float64) []sim.Span {
	if c.rate == 0 || endTime <= startTime {
		return nil
	}
	var spans []sim.Span
	spanIndexByAmount := map[int64]int{}
	for _, load := range c.links {
		amount := int64(math.Round(load.Rate / bandwidth * amountPerLink))
		if amount == 0 {
			continue
		}
		spanIndex, hasSpan := spanIndexByAmount[amount]
		if !hasSpan {
			spanIndex = len(spans)
			spanIndexByAmount[amount] = spanIndex
			span := sim.Span{Job: c.job, From: startTime, To: endTime, Activity: sim.Work,
				Amounts: &sim.Amounts{amount}}
			spans = append(spans, span)
		}
		spans[spanIndex].Lanes = append(spans[spanIndex].Lanes, sim.Range{Lo: load.Link, Hi: load.Link + 1})
	}
	for i := range spans {
		spans[i].Lanes = sim.MergeRanges(spans[i].Lanes)
	}
	return spans
}
