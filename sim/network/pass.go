package network

import (
	"errors"
	"math"

	"schedlab/sim"
	"schedlab/sim/network/reason"
)

// A Policy sets the rates of the flows.
type Policy interface {
	sim.Policy
	// Pass is called at each arrival, flow end, requested threshold and command. All rates start at 0.
	Pass(pass *Pass)
}

// An Oracle is a Policy that may read the sizes of flows, through ComputeBottleneck and AllocateProportional.
type Oracle interface {
	Policy
	// ReadsFlowSizes is a marker method.
	ReadsFlowSizes()
}

var errNotOracle = errors.New("it reads flow sizes, but does not implement network.Oracle")

// fullLinkFraction is the fraction of a link's bandwidth below which free capacity is rounding error.
const fullLinkFraction = 1e-9

// A Pass divides the capacity of the links among the coflows. Each Allocate method adds to the flows' rates from the
// remaining free capacity, so no link can be oversubscribed.
type Pass struct {
	config   Config
	coflows  []*Coflow
	isOracle bool
	err      error

	// These slices are indexed by link. Only the elements for the links of coflows are valid.
	freeRate []float64
	// addedRate contains the rates of the current allocation, until commitRates zeroes it.
	addedRate []float64
	// lastRecipient is the coflow that most recently received a rate on the link.
	lastRecipient []*Coflow

	maxMinSolver maxMinSolver
}

func newPass(config Config) *Pass {
	linkCount := config.LinkCount()
	return &Pass{
		config: config, freeRate: make([]float64, linkCount), addedRate: make([]float64, linkCount),
		lastRecipient: make([]*Coflow, linkCount),
	}
}

func (p *Pass) resetAllocations(coflows []*Coflow, policy Policy) {
	p.coflows = append(p.coflows[:0], coflows...)
	_, p.isOracle = policy.(Oracle)
	for _, coflow := range coflows {
		coflow.wakeMegabytes = math.Inf(1)
		coflow.diagnosis = reason.Allocation{}
		for _, load := range coflow.links {
			p.freeRate[load.Link] = p.config.Bandwidth
			p.lastRecipient[load.Link] = nil
		}
	}
}

// Coflows returns the active coflows in arrival order. The policy may sort the slice.
func (p *Pass) Coflows() []*Coflow { return p.coflows }

// SetRanking records ranking, the policy's ordering criterion for coflow, as part of the coflow's reason.
func (p *Pass) SetRanking(coflow *Coflow, ranking sim.StructuredReason) {
	coflow.diagnosis.Ranking = ranking
}

// WakeAfterSending requests a pass when coflow has sent a total of megabytes. The smallest request applies.
func (p *Pass) WakeAfterSending(coflow *Coflow, megabytes float64) {
	if megabytes > coflow.sentMegabytes {
		coflow.wakeMegabytes = min(coflow.wakeMegabytes, megabytes)
	}
}

func (p *Pass) requireOracle() {
	if !p.isOracle {
		p.err = errNotOracle
	}
}

// ComputeBottleneck returns the transfer time of the remaining bytes of coflow on an idle fabric.
func (p *Pass) ComputeBottleneck(coflow *Coflow) sim.Time {
	p.requireOracle()
	maxMegabytes := 0.0
	for _, load := range coflow.links {
		maxMegabytes = max(maxMegabytes, load.RemainingMegabytes)
	}
	return sim.Seconds(maxMegabytes / p.config.Bandwidth)
}

// AllocateProportional assigns each flow of coflow a rate proportional to its remaining bytes, so that all flows end
// simultaneously, as early as the free capacity allows. It allocates nothing if any link of coflow is saturated.
func (p *Pass) AllocateProportional(coflow *Coflow) {
	p.requireOracle()
	transferSeconds := 0.0
	for _, load := range coflow.links {
		if p.freeRate[load.Link] == 0 {
			return
		}
		transferSeconds = max(transferSeconds, load.RemainingMegabytes/p.freeRate[load.Link])
	}
	fractionPerSecond := 1 / transferSeconds
	for i := range coflow.flows {
		coflow.flows[i].rate += coflow.flows[i].remainingMegabytes * fractionPerSecond
	}
	for _, load := range coflow.links {
		p.consumeCapacity(load.Link, load.RemainingMegabytes*fractionPerSecond)
	}
	p.commitRates(coflow)
}

// AllocateGreedy assigns each flow of coflow, in input order, the minimum of the free capacities of its two links.
func (p *Pass) AllocateGreedy(coflow *Coflow) {
	egressCount, ingressCount := p.countFreeLinks(coflow)
	freeRate := p.freeRate
	for i := 0; i < len(coflow.flows) && egressCount > 0 && ingressCount > 0; i++ {
		flow := &coflow.flows[i]
		if freeRate[flow.ingressLink] == 0 || freeRate[flow.egressLink] == 0 {
			continue
		}
		rate := min(freeRate[flow.egressLink], freeRate[flow.ingressLink])
		flow.rate += rate
		if p.consumeCapacity(flow.egressLink, rate) {
			egressCount--
		}
		if p.consumeCapacity(flow.ingressLink, rate) {
			ingressCount--
		}
	}
	p.commitRates(coflow)
}

// AllocateMaxMin divides the free capacity among all flows of coflows by max-min fairness.
func (p *Pass) AllocateMaxMin(coflows ...*Coflow) {
	p.maxMinSolver.computeFairShares(coflows, p.freeRate)
	for _, coflow := range coflows {
		for i := range coflow.flows {
			flow := &coflow.flows[i]
			rate := p.maxMinSolver.getRate(flow)
			flow.rate += rate
			p.addedRate[flow.egressLink] += rate
			p.addedRate[flow.ingressLink] += rate
		}
		for _, load := range coflow.links {
			rate := p.addedRate[load.Link]
			p.addedRate[load.Link] = 0
			p.consumeCapacity(load.Link, rate)
		}
		p.commitRates(coflow)
	}
}

func (p *Pass) countFreeLinks(coflow *Coflow) (egressCount, ingressCount int) {
	for _, load := range coflow.links {
		switch {
		case p.freeRate[load.Link] == 0:
		case int(load.Link) < p.config.PortCount:
			egressCount++
		default:
			ingressCount++
		}
	}
	return egressCount, ingressCount
}

// consumeCapacity subtracts rate from the free capacity of linkIndex, and reports whether the link is now saturated.
func (p *Pass) consumeCapacity(linkIndex int32, rate float64) bool {
	p.addedRate[linkIndex] += rate
	p.freeRate[linkIndex] -= rate
	if p.freeRate[linkIndex] < p.config.Bandwidth*fullLinkFraction {
		p.freeRate[linkIndex] = 0
	}
	return p.freeRate[linkIndex] == 0
}

// commitRates attributes the capacity consumed since the last call to coflow.
func (p *Pass) commitRates(coflow *Coflow) {
	for i := range coflow.links {
		load := &coflow.links[i]
		if rate := p.addedRate[load.Link]; rate > 0 {
			load.Rate += rate
			coflow.rate += rate / 2 // Each flow is counted on two links.
			p.lastRecipient[load.Link] = coflow
			p.addedRate[load.Link] = 0
		}
	}
}

// diagnoseCoflow adds the slowest link of coflow to its reason. It is called after the policy's pass.
func (p *Pass) diagnoseCoflow(coflow *Coflow) {
	slowestLoad, slowestSeconds := coflow.links[0], -1.0
	for _, load := range coflow.links {
		// A link with rate 0 is the bottleneck only if it is saturated. Otherwise the bottleneck is the opposite link
		// of its flows.
		if load.Rate == 0 && p.freeRate[load.Link] > 0 {
			continue
		}
		if transferSeconds := load.RemainingMegabytes / load.Rate; transferSeconds > slowestSeconds {
			slowestLoad, slowestSeconds = load, transferSeconds
		}
	}
	diagnosis := &coflow.diagnosis
	diagnosis.Rate = coflow.rate
	diagnosis.Link = reason.Link{
		Port: int(slowestLoad.Link) % p.config.PortCount, IsIngress: int(slowestLoad.Link) >= p.config.PortCount,
		Rate: slowestLoad.Rate, Bandwidth: p.config.Bandwidth, IsFull: p.freeRate[slowestLoad.Link] == 0,
	}
	if recipient := p.lastRecipient[slowestLoad.Link]; recipient != nil && recipient != coflow {
		diagnosis.Link.OtherJobID = recipient.ID()
	}
}
