// Package coflow implements the policies of the network machine. Each policy orders the coflows, and applies one or two
// of the rate allocations of network.Pass.
package coflow

import (
	"cmp"
	"math"
	"slices"

	"schedlab/policies/spec"
	"schedlab/sim"
	"schedlab/sim/network"
)

// Specs declares the policies.
func Specs() []spec.Spec {
	return []spec.Spec{
		{
			Name: "fair", Model: "network", Summary: "max-min fairness over all flows, whatever their coflow",
			New: func(*spec.Args) (sim.Policy, error) { return fairPolicy{}, nil },
		},
		{
			Name: "fifo", Model: "network", IsOracle: true,
			Summary: "serves coflows in arrival order, at rates that end a coflow's flows together",
			New:     func(*spec.Args) (sim.Policy, error) { return sequentialPolicy{}, nil },
		},
		{
			Name: "varys", Model: "network", IsOracle: true, Source: "Chowdhury, Zhong and Stoica 2014",
			Summary: "serves the coflow with the smallest remaining bottleneck first",
			New:     func(*spec.Args) (sim.Policy, error) { return sequentialPolicy{sortsByBottleneck: true}, nil },
		},
		{
			Name: "aalo", Model: "network", Source: "Chowdhury and Stoica 2015",
			Summary: "non-clairvoyant: a coflow is demoted to a lower queue as its bytes sent increase",
			Params: []spec.Param{{
				Name: "threshold", Default: "10",
				Help: "the megabytes sent at which a coflow leaves the first queue; each later queue has 10 times more",
			}},
			New: func(args *spec.Args) (sim.Policy, error) {
				return aaloPolicy{firstThreshold: args.Float("threshold", 1e-6, network.MaxMegabytes)}, nil
			},
		},
	}
}

type fairPolicy struct{}

func (f fairPolicy) Clone() sim.Policy { return f }

func (fairPolicy) Pass(pass *network.Pass) { pass.AllocateMaxMin(pass.Coflows()...) }

// sequentialPolicy implements the rate allocation of Varys, in arrival order or by smallest bottleneck.
type sequentialPolicy struct{ sortsByBottleneck bool }

func (s sequentialPolicy) Clone() sim.Policy { return s }

func (sequentialPolicy) ReadsFlowSizes() {}

func (s sequentialPolicy) Pass(pass *network.Pass) {
	type rankedCoflow struct {
		*network.Coflow
		bottleneck sim.Time
	}
	rankedCoflows := make([]rankedCoflow, len(pass.Coflows()))
	for i, coflow := range pass.Coflows() {
		rankedCoflows[i] = rankedCoflow{coflow, pass.ComputeBottleneck(coflow)}
	}
	if s.sortsByBottleneck {
		slices.SortStableFunc(rankedCoflows,
			func(a, b rankedCoflow) int { return cmp.Compare(a.bottleneck, b.bottleneck) })
	}
	for i, coflow := range rankedCoflows {
		coflowRank := rank{position: i + 1, coflowCount: len(rankedCoflows)}
		if s.sortsByBottleneck {
			pass.SetRanking(coflow.Coflow, bottleneckRanking{coflowRank, coflow.bottleneck})
		} else {
			pass.SetRanking(coflow.Coflow, coflowRank)
		}
		pass.AllocateProportional(coflow.Coflow)
	}
	// The second loop makes the policy work-conserving.
	for _, coflow := range rankedCoflows {
		pass.AllocateGreedy(coflow.Coflow)
	}
}

const (
	aaloQueueCount      = 10
	aaloThresholdFactor = 10
)

type aaloPolicy struct{ firstThreshold float64 }

func (a aaloPolicy) Clone() sim.Policy { return a }

// findQueue returns the queue index of coflow, and the threshold in megabytes sent at which coflow is demoted.
func (a aaloPolicy) findQueue(coflow *network.Coflow) (queueIndex int, threshold float64) {
	for threshold = a.firstThreshold; queueIndex < aaloQueueCount-1; threshold *= aaloThresholdFactor {
		if coflow.SentMegabytes() < threshold {
			return queueIndex, threshold
		}
		queueIndex++
	}
	return queueIndex, math.Inf(1)
}

func (a aaloPolicy) Pass(pass *network.Pass) {
	coflows := pass.Coflows()
	slices.SortStableFunc(coflows, func(coflowA, coflowB *network.Coflow) int {
		queueIndexA, _ := a.findQueue(coflowA)
		queueIndexB, _ := a.findQueue(coflowB)
		return queueIndexA - queueIndexB
	})
	for i, coflow := range coflows {
		queueIndex, threshold := a.findQueue(coflow)
		pass.SetRanking(coflow, queueRanking{
			rank: rank{position: i + 1, coflowCount: len(coflows)}, queueNumber: queueIndex + 1, threshold: threshold,
		})
		pass.WakeAfterSending(coflow, threshold)
		pass.AllocateMaxMin(coflow)
	}
}
