package coflow_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/sim"
)

// The reference model uses float64 seconds, a bandwidth of 1, and no index or cache.
const (
	portCount = 4
	epsilon   = 1e-9
)

type referenceFlow struct {
	links               [2]int
	remainingSize, rate float64
}

type referenceCoflow struct {
	flows                         []*referenceFlow
	submitTime, sentSize, endTime float64
}

type linkValues [2 * portCount]float64

func (free *linkValues) addRate(flow *referenceFlow, rate float64) {
	flow.rate += rate
	free[flow.links[0]] -= rate
	free[flow.links[1]] -= rate
}

// computeBottleneck returns the coflow's minimum transfer time at freeRates, or +Inf if it uses a saturated link.
func (c *referenceCoflow) computeBottleneck(freeRates linkValues) float64 {
	var linkLoads linkValues
	bottleneck := 0.0
	for _, flow := range c.flows {
		for _, linkIndex := range flow.links {
			if freeRates[linkIndex] < epsilon {
				return math.Inf(1)
			}
			linkLoads[linkIndex] += flow.remainingSize
			bottleneck = max(bottleneck, linkLoads[linkIndex]/freeRates[linkIndex])
		}
	}
	return bottleneck
}

func (c *referenceCoflow) computeThreshold() float64 {
	threshold := 2.0
	for c.sentSize >= threshold-epsilon {
		threshold *= 10
	}
	return threshold
}

// fillMaxMin increases the rates of all unblocked flows equally until each flow has a saturated link.
func fillMaxMin(flows []*referenceFlow, freeRates *linkValues) {
	isBlocked := func(flow *referenceFlow) bool {
		return min(freeRates[flow.links[0]], freeRates[flow.links[1]]) < epsilon
	}
	for flows = slices.DeleteFunc(slices.Clone(flows), isBlocked); len(flows) > 0; {
		var flowCounts linkValues
		increment := math.Inf(1)
		for _, flow := range flows {
			for _, linkIndex := range flow.links {
				flowCounts[linkIndex]++
				increment = min(increment, freeRates[linkIndex]/flowCounts[linkIndex])
			}
		}
		for _, flow := range flows {
			freeRates.addRate(flow, increment)
		}
		flows = slices.DeleteFunc(flows, isBlocked)
	}
}

func setReferenceRates(policy string, activeCoflows []*referenceCoflow) {
	freeRates := linkValues(slices.Repeat([]float64{1}, 2*portCount))
	slices.SortStableFunc(activeCoflows, func(a, b *referenceCoflow) int {
		switch policy {
		case "varys":
			return cmp.Compare(a.computeBottleneck(freeRates), b.computeBottleneck(freeRates))
		case "aalo:threshold=2":
			return cmp.Compare(a.computeThreshold(), b.computeThreshold())
		}
		return 0
	})
	var flows []*referenceFlow
	for _, coflow := range activeCoflows {
		flows = append(flows, coflow.flows...)
	}
	switch policy {
	case "fair":
		fillMaxMin(flows, &freeRates)
	case "aalo:threshold=2":
		for _, coflow := range activeCoflows {
			fillMaxMin(coflow.flows, &freeRates)
		}
	default:
		for _, coflow := range activeCoflows {
			bottleneck := coflow.computeBottleneck(freeRates)
			for _, flow := range coflow.flows {
				freeRates.addRate(flow, flow.remainingSize/bottleneck)
			}
		}
		for _, flow := range flows {
			if rate := min(freeRates[flow.links[0]], freeRates[flow.links[1]]); rate > epsilon {
				freeRates.addRate(flow, rate)
			}
		}
	}
}

func simulateReference(policy string, coflows []*referenceCoflow) {
	for now := 0.0; ; {
		var activeCoflows []*referenceCoflow
		interval := math.Inf(1)
		for _, coflow := range coflows {
			if coflow.submitTime > now+epsilon {
				interval = min(interval, coflow.submitTime-now)
			} else if len(coflow.flows) > 0 {
				activeCoflows = append(activeCoflows, coflow)
			}
		}
		setReferenceRates(policy, activeCoflows)
		for _, coflow := range activeCoflows {
			totalRate := 0.0
			for _, flow := range coflow.flows {
				totalRate += flow.rate
				interval = min(interval, flow.remainingSize/flow.rate)
			}
			if policy == "aalo:threshold=2" {
				interval = min(interval, (coflow.computeThreshold()-coflow.sentSize)/totalRate)
			}
		}
		if math.IsInf(interval, 1) {
			return
		}
		now += interval
		for _, coflow := range activeCoflows {
			coflow.endTime = now
			coflow.flows = slices.DeleteFunc(coflow.flows, func(flow *referenceFlow) bool {
				coflow.sentSize += flow.rate * interval
				flow.remainingSize -= flow.rate * interval
				flow.rate = 0
				return flow.remainingSize < epsilon
			})
		}
	}
}

func generateWorkload(seed uint64) (scenarioText string, coflows []*referenceCoflow) {
	rng := sim.NewRandStream(seed, "coflows")
	var scenarioBuilder strings.Builder
	fmt.Fprintf(&scenarioBuilder, "machine = { model = 'network', nodes = %d, bandwidth = 1 }\n", portCount)
	submitTime := 0.0
	for range 6 {
		submitTime += float64(rng.IntN(3))
		coflow := &referenceCoflow{submitTime: submitTime}
		fmt.Fprintf(&scenarioBuilder, "[[job]]\nsubmit = %v\nflows = [", submitTime)
		for range 1 + rng.IntN(4) {
			source, destination := rng.IntN(portCount), rng.IntN(portCount)
			flow := &referenceFlow{links: [2]int{source, portCount + destination}, remainingSize: 5 * rng.Float()}
			coflow.flows = append(coflow.flows, flow)
			fmt.Fprintf(&scenarioBuilder, "[%d, %d, %v],", source, destination, flow.remainingSize)
		}
		scenarioBuilder.WriteString("]\n")
		coflows = append(coflows, coflow)
	}
	return scenarioBuilder.String(), coflows
}

func TestEndTimesMatchReferenceModel(t *testing.T) {
	for _, policy := range []string{"fair", "fifo", "varys", "aalo:threshold=2"} {
		for seed := range uint64(200) {
			scenarioText, coflows := generateWorkload(seed)
			simulateReference(policy, coflows)
			var outcomes sim.Outcomes
			_, err := testkit.ParseScenario(t, scenarioText, "policy="+policy).Simulate(t.Context(), sim.Never,
				&outcomes)
			testkit.RequireNoError(t, err)
			for i, outcome := range outcomes {
				if math.Abs(outcome.End.Seconds()-coflows[i].endTime) > 1e-3 {
					t.Errorf("%s, seed %d: job %d ends at %v, expected %v", policy, seed, i+1, outcome.End,
						coflows[i].endTime)
				}
				if outcome.End-outcome.Job.Submit < outcome.Job.Runtime-10*sim.Microsecond {
					t.Errorf("%s, seed %d: job %d ends before its bottleneck", policy, seed, i+1)
				}
			}
		}
	}
}
