package cosched_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/policies/cosched"
	"schedlab/sim/timeshare"
	"schedlab/sim/timeshare/explain"
)

var (
	_ explain.PaneProvider          = (*cosched.Gang)(nil)
	_ timeshare.SuspensionExplainer = (*cosched.Gang)(nil)
	_ timeshare.SuspensionExplainer = (*cosched.Dedicated)(nil)
)

// An experiment is a workload on 16 nodes. A policy's slowdown is its makespan divided by the makespan under dedicated.
type experiment struct {
	t                *testing.T
	scenarioText     string
	settings         []string
	baselineMakespan float64
}

func newExperiment(t *testing.T, jobs []string, settings ...string) *experiment {
	scenarioText := "machine = { model = 'timeshare', nodes = 16 }\njob = [{" + strings.Join(jobs, "}, {") + "}]"
	workloadExperiment := &experiment{t: t, scenarioText: scenarioText, settings: settings}
	workloadExperiment.baselineMakespan = workloadExperiment.measureMakespan("dedicated")
	return workloadExperiment
}

func (e *experiment) measureMakespan(policy string) float64 {
	scenario := testkit.ParseScenario(e.t, e.scenarioText, append([]string{"policy=" + policy}, e.settings...)...)
	return testkit.MeasureMetric(e.t, scenario, "makespan")
}

// assertSlowdownBetween checks that the slowdown of policy is in (lowerBound, upperBound), and returns it.
func (e *experiment) assertSlowdownBetween(lowerBound, upperBound float64, policy string) float64 {
	e.t.Helper()
	slowdown := e.measureMakespan(policy) / e.baselineMakespan
	if slowdown <= lowerBound || slowdown >= upperBound {
		e.t.Errorf("%s with %v: slowdown is %.2f, expected between %.2f and %.2f",
			policy, e.settings, slowdown, lowerBound, upperBound)
	}
	return slowdown
}

func (e *experiment) assertSlowdownBelow(upperBound float64, policy string) float64 {
	e.t.Helper()
	return e.assertSlowdownBetween(0, upperBound, policy)
}

func (e *experiment) assertSlowdownAbove(lowerBound float64, policy string) float64 {
	e.t.Helper()
	return e.assertSlowdownBetween(lowerBound, math.Inf(1), policy)
}

func formatJob(nodeCount int, pattern, granularity, computeTime string) string {
	return fmt.Sprintf("nodes = %d, pattern = %q, grain = %q, work = %q", nodeCount, pattern, granularity, computeTime)
}

func buildMixedJobs(nodeCount int) []string {
	return []string{
		formatJob(nodeCount, "tree", "100ms", "1s"),
		formatJob(nodeCount, "ring", "5ms", "1s"),
		formatJob(nodeCount, "butterfly", "2ms", "1s"),
		formatJob(nodeCount, "all", "1ms", "1s"),
	}
}

func buildFourIdenticalJobs(pattern, granularity, computeTime string) []string {
	return slices.Repeat([]string{formatJob(16, pattern, granularity, computeTime)}, 4)
}

func TestCoschedulingRemovesSlowdownOfLocalScheduling(t *testing.T) {
	t.Parallel()
	for _, preset := range []string{"linux", "solaris"} {
		mixedWorkload := newExperiment(t, buildMixedJobs(16), "machine.os="+preset)
		mixedWorkload.assertSlowdownAbove(5, "local")
		mixedWorkload.assertSlowdownBetween(1.6, 5, "pb")
		mixedWorkload.assertSlowdownBelow(1.5, "pb:period=1ms")
		mixedWorkload.assertSlowdownBelow(1.25, "sb")
		mixedWorkload.assertSlowdownBelow(1.25, "gang")
		for _, arrival := range []string{"none", "interrupt", "periodic"} {
			mixedWorkload.assertSlowdownBelow(1.25, "cosched:wait=yield,arrival="+arrival)
		}
	}
}

func TestDynamicCoschedulingRequiresPreemptiveBoost(t *testing.T) {
	t.Parallel()
	newExperiment(t, buildMixedJobs(16)).assertSlowdownAbove(4, "dcs")
	newExperiment(t, buildMixedJobs(16), "machine.os=solaris").assertSlowdownBelow(1.4, "dcs")
	newExperiment(t, buildMixedJobs(16), "machine.boost=preempt").assertSlowdownBelow(1.4, "dcs")
}

func TestSpinBlockIsFastestAtEveryMultiprogrammingLevelAndPlacement(t *testing.T) {
	t.Parallel()
	for _, multiprogrammingLevel := range []string{"2", "4", "8"} {
		fullSizeWorkload := newExperiment(t, slices.Repeat(buildMixedJobs(16), 2), "machine.mpl="+multiprogrammingLevel)
		fullSizeWorkload.assertSlowdownBelow(1.2, "sb")
		fullSizeWorkload.assertSlowdownAbove(1.8, "pb")
		fullSizeWorkload.assertSlowdownAbove(1.8, "dcs")
	}
	halfSizeWorkload := newExperiment(t, slices.Repeat(buildMixedJobs(8), 2))
	for _, placement := range []string{":placement=spread", ":placement=pack", ":placement=random"} {
		spinBlockSlowdown := halfSizeWorkload.assertSlowdownBelow(1.6, "sb"+placement)
		periodicBoostSlowdown := halfSizeWorkload.assertSlowdownAbove(spinBlockSlowdown, "pb"+placement)
		halfSizeWorkload.assertSlowdownAbove(periodicBoostSlowdown, "dcs"+placement)
	}
}

func TestOnlySpinBlockToleratesFineGranularity(t *testing.T) {
	t.Parallel()
	coarseGrained := newExperiment(t, buildFourIdenticalJobs("butterfly", "100ms", "1s"))
	mediumGrained := newExperiment(t, buildFourIdenticalJobs("butterfly", "10ms", "1s"))
	fineGrained := newExperiment(t, buildFourIdenticalJobs("butterfly", "1ms", "1s"))
	for _, workload := range []*experiment{coarseGrained, mediumGrained, fineGrained} {
		workload.assertSlowdownBelow(1.3, "sb")
	}
	for _, policy := range []string{"pb", "dcs"} {
		coarseGrained.assertSlowdownBelow(2, policy)
		fineGrained.assertSlowdownAbove(6, policy)
	}
}

func TestOnlySpinBlockToleratesCPUBoundAndIOBoundJobs(t *testing.T) {
	t.Parallel()
	jobs := append(buildMixedJobs(16), `nodes = 16, grain = "1ms", background = true`)
	cpuBoundWorkload := newExperiment(t, jobs, "machine.mpl=5")
	ioBoundWorkload := newExperiment(t, jobs, "machine.mpl=5", "job.4.io=10ms")
	cpuBoundWorkload.assertSlowdownBelow(2, "sb")
	ioBoundWorkload.assertSlowdownBelow(1.4, "sb")
	for _, policy := range []string{"pb", "dcs"} {
		cpuBoundWorkload.assertSlowdownAbove(6, policy)
		ioBoundWorkload.assertSlowdownAbove(2, policy)
	}
}

func TestPeriodicBoostOutperformsSpinBlockAtHighWakeupCost(t *testing.T) {
	t.Parallel()
	const periodicBoost = "pb:period=1ms"
	jobs := buildFourIdenticalJobs("ring", "200us", "200ms")
	linuxExperiment, solarisExperiment := newExperiment(t, jobs), newExperiment(t, jobs, "machine.os=solaris")
	lowWakeupCost := newExperiment(t, jobs, "machine.os=solaris", "machine.switch=20us", "machine.interrupt=10us")
	solarisExperiment.assertSlowdownAbove(solarisExperiment.assertSlowdownBetween(1.2, 1.35, periodicBoost), "sb")
	linuxExperiment.assertSlowdownAbove(linuxExperiment.assertSlowdownBetween(1.2, 1.35, "sb"), periodicBoost)
	lowWakeupCost.assertSlowdownAbove(lowWakeupCost.assertSlowdownBelow(1.2, "sb"), periodicBoost)
}
