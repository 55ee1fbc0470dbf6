package cpu_test

import (
	"fmt"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/sim"
)

func BenchmarkStream(b *testing.B) {
	for _, policy := range []string{"rr:quantum=1", "mlfq:quanta=1/1/1", "cfs:latency=1,min_granularity=1"} {
		b.Run(policy[:2], func(b *testing.B) {
			const scenarioPath = "../../bench/scenarios/cpu-stream.toml"
			scenario := testkit.OpenScenario(b, scenarioPath, "policy="+policy, "generate.0.count=200000")
			for b.Loop() {
				_, err := scenario.Simulate(b.Context(), sim.Never, nil)
				testkit.RequireNoError(b, err)
			}
		})
	}
}

// BenchmarkReadyQueue measures one million scheduling decisions for each ready queue length.
func BenchmarkReadyQueue(b *testing.B) {
	const decisionCount = 1_000_000
	policies := []string{
		"rr:quantum=1", "mlfq:quanta=1/1/1", "cfs:latency=1,min_granularity=1", "eevdf:time_slice=1",
		"lottery:quantum=1",
		"stride:quantum=1",
	}
	for _, policy := range policies {
		for _, readyCount := range []int{100, 1000, 10_000, 100_000} {
			policyName, _, _ := strings.Cut(policy, ":")
			b.Run(fmt.Sprintf("%s/%d", policyName, readyCount), func(b *testing.B) {
				scenario := testkit.OpenScenario(b, "testdata/ready.toml", "policy="+policy,
					fmt.Sprint("generate.0.count=", readyCount),
					fmt.Sprint("generate.0.runtime=", decisionCount/readyCount))
				for b.Loop() {
					_, err := scenario.Simulate(b.Context(), sim.Never, nil)
					testkit.RequireNoError(b, err)
				}
			})
		}
	}
}
