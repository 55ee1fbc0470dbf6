package timeshare_test

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/policies/cosched"
	"schedlab/scenarios"
	"schedlab/sim"
	"schedlab/sim/timeshare"
)

// oneJobScenario has one job of two processes, which exchange one pair of messages.
const oneJobScenario = `
machine = { model = "timeshare", nodes = 2 }
job = [{ id = "A", nodes = 2, pattern = "butterfly", work = "1ms", skew = 0 }]
`

// In twoJobScenario, B arrives on node 0 while A computes. The latency is long enough that B is running when A's
// message is delivered.
const twoJobScenario = `
machine = { model = "timeshare", nodes = 2, quantum = "1000d", latency = "500us" }
job = [
  { id = "A", nodes = 2, pattern = "butterfly", work = "1ms", skew = 0 },
  { id = "B", submit = "100us", work = "2ms", grain = "100us", skew = 0 },
]`

// formatTimeline simulates scenario, and formats the spans of node 0.
func formatTimeline(t *testing.T, scenario *scenarios.Scenario) string {
	t.Helper()
	_, recorder := simulateScenario(t, scenario, nil)
	var spanTexts []string
	for _, span := range recorder.spans {
		label := span.Label
		if span.Job != nil {
			label = span.Job.ID + " " + span.Activity.String()
		}
		if span.Lanes.Contains(0) {
			spanTexts = append(spanTexts, fmt.Sprintf("%d-%d %s", span.From, span.To, label))
		}
	}
	return strings.Join(spanTexts, ", ")
}

func TestNodeTimelines(t *testing.T) {
	const timelineUntilSend = "0-20 switch, 20-1020 A running, 1020-1025 A overhead, "
	const timelineUntilInterrupt = timelineUntilSend + "1025-1225 A spinning, 1225-1245 switch, 1245-1525 B running, " +
		"1525-1535 interrupt, "
	const timelineWithPreemption = timelineUntilInterrupt +
		"1535-1555 switch, 1555-1560 A overhead, 1560-1580 switch, " +
		"1580-3300 B running"
	for _, testCase := range []struct{ name, scenarioText, settings, expected string }{{
		name: "spin timeout exceeds the latency", scenarioText: oneJobScenario,
		expected: timelineUntilSend + "1025-1075 A spinning, 1075-1080 A overhead",
	}, {
		name: "wake-up on an idle node costs an interrupt and no switch", scenarioText: oneJobScenario,
		settings: "policy=sb:spin=10us",
		expected: timelineUntilSend + "1025-1035 A spinning, 1075-1085 interrupt, 1085-1090 A overhead",
	}, {
		name: "message delivered exactly at the spin timeout is received", scenarioText: oneJobScenario,
		settings: "policy=sb:spin=50us",
		expected: timelineUntilSend + "1025-1075 A spinning, 1075-1080 A overhead",
	}, {
		name: "local spins although another process is ready", scenarioText: twoJobScenario,
		settings: "policy=local",
		expected: timelineUntilSend +
			"1025-1525 A spinning, 1525-1530 A overhead, 1530-1550 switch, 1550-3550 B running",
	}, {
		name: "wake-up preempts", scenarioText: twoJobScenario, settings: "policy=sb", expected: timelineWithPreemption,
	}, {
		name: "boost=preempt preempts", scenarioText: twoJobScenario,
		settings: "policy=cosched:wait=yield,arrival=interrupt machine.boost=preempt", expected: timelineWithPreemption,
	}, {
		name: "boost=front does not preempt", scenarioText: twoJobScenario,
		settings: "policy=cosched:wait=yield,arrival=interrupt",
		expected: timelineUntilInterrupt + "1535-3255 B running, 3255-3275 switch, 3275-3280 A overhead",
	}, {
		name: "tick preempts a spinning process but not a computing one", scenarioText: twoJobScenario,
		settings: "policy=pb:period=1us",
		expected: timelineUntilSend + "1025-1045 switch, 1045-3045 B running, 3045-3065 switch, 3065-3070 A overhead",
	}, {
		name: "I/O completion preempts", scenarioText: twoJobScenario,
		settings: "job.0.pattern=none job.0.io=300us job.0.grain=500us",
		expected: "0-20 switch, 20-520 A running, 520-540 switch, 540-820 B running, 820-840 switch, " +
			"840-1340 A running, 1340-1360 switch, 1360-3080 B running",
	}, {
		name: "gang switches rows each quantum, and immediately when a row empties", scenarioText: twoJobScenario,
		settings: "policy=gang job.0.pattern=none machine.quantum=600us",
		expected: "0-20 switch, 20-700 A running, 700-720 switch, 720-1300 B running, 1300-1320 switch, " +
			"1320-1640 A running, 1640-1660 switch, 1660-3080 B running",
	}} {
		scenario := testkit.ParseScenario(t, testCase.scenarioText, strings.Fields(testCase.settings)...)
		if actual := formatTimeline(t, scenario); actual != testCase.expected {
			t.Errorf("%s:\nactual   %s\nexpected %s", testCase.name, actual, testCase.expected)
		}
	}
}

func TestSpinningGeneratesNoEvents(t *testing.T) {
	// One step for the start, and one for the end of each of the switch, compute, send, spin and receive.
	const expectedStepCount = 6
	for _, policy := range []string{"local", "dcs", "pb:period=1us", "cosched:wait=yield", "gang"} {
		stepCount := 0
		scenario := testkit.ParseScenario(t, oneJobScenario,
			"policy="+policy, "machine.latency=900ms", "machine.quantum=1ms")
		simulateScenario(t, scenario, func(*scenarios.Run, *spanRecorder) { stepCount++ })
		if stepCount != expectedStepCount {
			t.Errorf("%s took %d steps, expected %d", policy, stepCount, expectedStepCount)
		}
	}
}

func TestRunWithoutSinkDoesNotAllocatePerMessage(t *testing.T) {
	measureAllocatedBytes := func(workDuration string) uint64 {
		scenario := testkit.ParseScenario(t, oneJobScenario,
			"machine.nodes=16", "job.0.nodes=16", "job.0.pattern=all", "job.0.grain=1ms", "job.0.work="+workDuration)
		var statsBefore, statsAfter runtime.MemStats
		runtime.ReadMemStats(&statsBefore)
		testkit.MeasureMetric(t, scenario, "makespan")
		runtime.ReadMemStats(&statsAfter)
		return statsAfter.TotalAlloc - statsBefore.TotalAlloc
	}
	shortRunBytes, longRunBytes := measureAllocatedBytes("10ms"), measureAllocatedBytes("1s")
	if longRunBytes > shortRunBytes+50_000 {
		t.Errorf("2,400 messages allocated %d bytes, and 240,000 allocated %d", shortRunBytes, longRunBytes)
	}
}

// A stubPolicy is a cosched.Scheme whose Hooks and Pass can be replaced.
type stubPolicy struct {
	cosched.Scheme
	getHooks func() timeshare.Hooks
	runPass  func(*timeshare.Pass)
}

func (p *stubPolicy) Hooks() timeshare.Hooks {
	if p.getHooks != nil {
		return p.getHooks()
	}
	return p.Scheme.Hooks()
}

func (p *stubPolicy) Pass(pass *timeshare.Pass) {
	if p.runPass != nil {
		p.runPass(pass)
	} else {
		p.Scheme.Pass(pass)
	}
}

// runStubPolicy simulates scenario under policy, named "stub", and returns the first error.
func runStubPolicy(t *testing.T, scenario *scenarios.Scenario, policy *stubPolicy) error {
	t.Helper()
	run, err := scenario.StartRun(nil)
	testkit.RequireNoError(t, err)
	if err := run.Machine.SetPolicy("stub", policy); err != nil {
		return err
	}
	return run.RunUntil(t.Context(), sim.Never)
}

func assertPolicyError(t *testing.T, err error, expectedTexts ...string) {
	t.Helper()
	if _, ok := errors.AsType[*sim.PolicyError](err); !ok {
		t.Fatalf("error is %v, expected a *sim.PolicyError", err)
	}
	for _, expected := range expectedTexts {
		if !strings.Contains(err.Error(), expected) {
			t.Errorf("error is %q, expected one that contains %q", err, expected)
		}
	}
}

func TestInvalidDecisionsStopTheRun(t *testing.T) {
	scenario := testkit.ParseScenario(t,
		oneJobScenario+`generate = [{ count = 1, nodes = 2, work = 1 }]`, "machine.mpl=1")
	for expected, runPass := range map[string]func(*timeshare.Pass){
		"requires nodes=2, within machine.nodes=2": func(pass *timeshare.Pass) {
			pass.StartHead(sim.NewNodeRange(1, 3), nil)
		},
		"already at machine.mpl=1": func(pass *timeshare.Pass) {
			pass.StartHead(sim.NewNodeRange(0, 2), nil)
			pass.StartHead(sim.NewNodeRange(0, 2), nil)
		},
		"it is not running": func(pass *timeshare.Pass) { pass.SetRunnable(pass.Head(), false) },
		"not in the future": func(pass *timeshare.Pass) { pass.ScheduleWakeup(pass.Now()) },
	} {
		assertPolicyError(t, runStubPolicy(t, scenario, &stubPolicy{runPass: runPass}), expected)
	}
}

func TestScheduleWakeupUsesEarliestRequest(t *testing.T) {
	var passTimes []sim.Time
	policy := &stubPolicy{runPass: func(pass *timeshare.Pass) {
		passTimes = append(passTimes, pass.Now())
		if pass.IsFirstPass() {
			for _, wakeTime := range []sim.Time{300, 100, 200, sim.Never} {
				pass.ScheduleWakeup(wakeTime)
			}
		}
	}}
	testkit.RequireNoError(t, runStubPolicy(t, testkit.ParseScenario(t, oneJobScenario), policy))
	if expected := []sim.Time{0, 100}; !slices.Equal(passTimes, expected) {
		t.Errorf("passes ran at %v, expected %v", passTimes, expected)
	}
}

func TestPanicInEachCallbackBecomesPolicyError(t *testing.T) {
	getPanickingTickHooks := func() timeshare.Hooks {
		notification := cosched.NewPeriodicNotification(sim.Microsecond)
		notification.SelectOnTick = func(timeshare.RunQueue) int { panic("in tick") }
		return timeshare.Hooks{Wait: cosched.NewSpinWait(), Notification: notification}
	}
	for _, testCase := range []struct {
		policy                     *stubPolicy
		expectedTime, expectedText string
	}{{
		policy:       &stubPolicy{getHooks: func() timeshare.Hooks { panic("in hooks") }},
		expectedTime: "0:00", expectedText: "in hooks",
	}, {
		policy:       &stubPolicy{runPass: func(*timeshare.Pass) { panic("in pass") }},
		expectedTime: "0:00", expectedText: "in pass",
	}, {
		policy:       &stubPolicy{getHooks: getPanickingTickHooks},
		expectedTime: "1.025ms", expectedText: "in tick",
	}} {
		err := runStubPolicy(t, testkit.ParseScenario(t, twoJobScenario), testCase.policy)
		assertPolicyError(t, err, "policy stub, at "+testCase.expectedTime, testCase.expectedText)
	}
}
