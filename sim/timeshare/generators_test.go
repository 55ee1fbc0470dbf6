package timeshare_test

import (
	"fmt"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/scenarios"
	"schedlab/sim"
	"schedlab/sim/timeshare"
)

// maxSwitchTime is the longest generated context switch, in microseconds.
const maxSwitchTime = 4

// A scenarioGenerator generates small scenarios in which time slices, ticks and deliveries often coincide.
type scenarioGenerator struct{ sim.Rand }

func (g *scenarioGenerator) sampleOption(options ...string) string {
	return options[g.IntN(len(options))]
}

func (g *scenarioGenerator) generateDuration(minMicroseconds, maxMicroseconds int) string {
	return fmt.Sprintf("%dus", minMicroseconds+g.IntN(maxMicroseconds-minMicroseconds+1))
}

func (g *scenarioGenerator) generatePolicy() string {
	spinOption, periodOption := ",spin="+g.generateDuration(0, 12), ",period="+g.generateDuration(1, 40)
	coschedulingSpec := fmt.Sprintf("cosched:wait=%s,arrival=%s,",
		g.sampleOption("spin", "block"+spinOption, "yield"+spinOption),
		g.sampleOption("none", "interrupt", "periodic"+periodOption))
	return g.sampleOption(coschedulingSpec, coschedulingSpec, coschedulingSpec, "gang:", "dedicated:") +
		"placement=" + g.sampleOption("spread", "pack", "random")
}

// generateJob returns the space-separated keys of a job with at most maxNodes nodes.
func (g *scenarioGenerator) generateJob(maxNodes int, skew string) string {
	isBackground, minIOTime := g.IntN(5) == 0, 1
	if isBackground {
		// A background job whose I/O is no longer than a context switch starves the other jobs, which stops the run.
		minIOTime = maxSwitchTime + 1
	}
	return fmt.Sprintf(`nodes=%d work="%s" grain="%s" io="%s" pattern="%s" skew=%s background=%t`,
		1+g.IntN(maxNodes), g.generateDuration(1, 200), g.generateDuration(10, 60),
		g.sampleOption("0", "0", g.generateDuration(minIOTime, 50)), g.sampleOption(timeshare.PatternNames...),
		skew, isBackground)
}

// generateScenario returns a scenario with policy, submit and cancel commands. Its message cost and its latency are
// at least minMessageTime microseconds.
func (g *scenarioGenerator) generateScenario(minMessageTime int, skew string) string {
	var scenarioText strings.Builder
	nodeCount, jobCount := 1+g.IntN(7), 1+g.IntN(6)
	fmt.Fprintf(&scenarioText,
		"policy = %q\nseed = %d\n[machine]\nmodel = 'timeshare'\nnodes = %d\nmpl = %d\nboost = %q\n",
		g.generatePolicy(), g.IntN(1000), nodeCount, 1+g.IntN(4), g.sampleOption("front", "preempt"))
	fmt.Fprintf(&scenarioText, "quantum = %q\nswitch = %q\ninterrupt = %q\nlatency = %q\nmessage = %q\n",
		g.generateDuration(5, 100), g.generateDuration(0, maxSwitchTime), g.generateDuration(0, 3),
		g.generateDuration(minMessageTime, 8), g.generateDuration(minMessageTime, 3))
	if g.IntN(3) == 0 {
		fmt.Fprintf(&scenarioText, "scheduler = %q\n", g.sampleOption(
			"rr:quantum=20us", "mlfq:quanta=5us/20us/60us,boost=150us", "mlfq:quanta=9us/30us,io_front=true",
			"lottery:quantum=15us", "stride:quantum=15us", "eevdf:time_slice=15us",
			"cfs:latency=60us,min_granularity=10us,wakeup_granularity=5us"))
	}
	for range jobCount {
		fmt.Fprintf(&scenarioText, "[[job]]\nsubmit = %q\n%s\n",
			g.sampleOption("0", g.generateDuration(0, 400)),
			strings.ReplaceAll(g.generateJob(nodeCount, skew), " ", "\n"))
	}
	for range g.IntN(6) {
		command := g.sampleOption("policy "+g.generatePolicy(), "policy "+g.generatePolicy(),
			"submit "+g.generateJob(nodeCount, skew), fmt.Sprint("cancel ", 1+g.IntN(jobCount)))
		fmt.Fprintf(&scenarioText, "[[event]]\nat = %q\ndo = %q\n", g.generateDuration(0, 700), command)
	}
	return scenarioText.String()
}

// forEachRandomScenario runs checkProperty as a subtest on 400 results of generateScenario(minMessageTime, skew).
func forEachRandomScenario(
	t *testing.T, minMessageTime int, skew string,
	checkProperty func(*testing.T, *scenarioGenerator, *scenarios.Scenario),
) {
	t.Parallel()
	for seed := range uint64(400) {
		generator := &scenarioGenerator{sim.NewRandStream(seed, t.Name())}
		scenarioText := generator.generateScenario(minMessageTime, skew)
		hasPassed := t.Run(fmt.Sprint(seed), func(t *testing.T) {
			checkProperty(t, generator, testkit.ParseScenario(t, scenarioText))
		})
		if !hasPassed {
			t.Fatalf("failing scenario:\n%s", scenarioText)
		}
	}
}
