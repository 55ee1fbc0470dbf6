package cpu_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/sim"
)

// A tickProcess is a process of the reference model, which advances one time unit at a time.
type tickProcess struct {
	submitTime, priority             int
	bursts                           []int
	sequence, readySince             int
	frozenKey                        float64
	usedSliceTime, wakeTime, endTime int
}

type tickPolicy struct {
	isPreemptive           bool
	quantum, agingInterval int
	computeKey             func(process *tickProcess, waitTime int) float64
}

func getZeroKey(*tickProcess, int) float64                { return 0 }
func getRemainingKey(process *tickProcess, _ int) float64 { return float64(process.bursts[0]) }
func getPriorityKey(process *tickProcess, _ int) float64  { return float64(process.priority) }

var tickPolicies = map[string]tickPolicy{
	"fcfs":         {computeKey: getZeroKey},
	"rr:quantum=3": {computeKey: getZeroKey, quantum: 3},
	"sjf":          {computeKey: getRemainingKey},
	"srtf":         {computeKey: getRemainingKey, isPreemptive: true},
	"hrrn": {computeKey: func(process *tickProcess, waitTime int) float64 {
		return -float64(waitTime+process.bursts[0]) / float64(process.bursts[0])
	}},
	"priority:preemptive=true,quantum=2": {computeKey: getPriorityKey, isPreemptive: true, quantum: 2},
	"priority:preemptive=true,aging=3": {
		computeKey: func(process *tickProcess, waitTime int) float64 {
			return float64(max(0, process.priority-waitTime/3))
		},
		isPreemptive: true, agingInterval: 3,
	},
}

type tickCPU struct {
	process, loadedProcess *tickProcess
	remainingSwitchTime    int
}

type tickMachine struct {
	tickPolicy
	cpus                             []tickCPU
	readyProcesses, blockedProcesses []*tickProcess
	now, sequence, switchCost        int
}

func (m *tickMachine) enqueueProcess(process *tickProcess) {
	m.sequence++
	process.sequence, process.readySince = m.sequence, m.now
	m.readyProcesses = append(m.readyProcesses, process)
}

func (m *tickMachine) getReadyKey(process *tickProcess) float64 {
	return m.computeKey(process, m.now-process.readySince)
}

func (m *tickMachine) getRunningKey(process *tickProcess) float64 {
	if m.agingInterval > 0 {
		return process.frozenKey
	}
	return m.computeKey(process, 0)
}

func (m *tickMachine) sortReadyQueue() {
	slices.SortFunc(m.readyProcesses, func(a, b *tickProcess) int {
		return cmp.Or(cmp.Compare(m.getReadyKey(a), m.getReadyKey(b)), a.sequence-b.sequence)
	})
}

func (m *tickMachine) dispatchHeadProcess(cpu *tickCPU) {
	process := m.readyProcesses[0]
	m.readyProcesses = m.readyProcesses[1:]
	process.frozenKey, process.usedSliceTime = m.getReadyKey(process), 0
	if cpu.loadedProcess != nil && cpu.loadedProcess != process {
		cpu.remainingSwitchTime = m.switchCost
	}
	cpu.process, cpu.loadedProcess = process, process
}

func (m *tickMachine) preemptLowestRankedProcess() bool {
	var victimCPU *tickCPU
	for i := range m.cpus {
		cpu := &m.cpus[i]
		if cpu.process != nil && cpu.remainingSwitchTime == 0 && (victimCPU == nil || cmp.Or(
			cmp.Compare(m.getRunningKey(cpu.process), m.getRunningKey(victimCPU.process)),
			cpu.process.sequence-victimCPU.process.sequence) > 0) {
			victimCPU = cpu
		}
	}
	m.sortReadyQueue()
	if victimCPU == nil || len(m.readyProcesses) == 0 ||
		m.getReadyKey(m.readyProcesses[0]) >= m.getRunningKey(victimCPU.process) {
		return false
	}
	victim := victimCPU.process
	m.dispatchHeadProcess(victimCPU)
	victim.readySince = m.now
	m.readyProcesses = append(m.readyProcesses, victim)
	return true
}

// releaseCPUs deschedules the processes whose burst or quantum has ended, and returns the processes with an expired
// quantum.
func (m *tickMachine) releaseCPUs() (expiredProcesses []*tickProcess) {
	for i := range m.cpus {
		switch process := m.cpus[i].process; {
		case process == nil:
			continue
		case process.bursts[0] == 0 && len(process.bursts) == 1:
			process.endTime = m.now
		case process.bursts[0] == 0:
			process.wakeTime, process.bursts = m.now+process.bursts[1], process.bursts[2:]
			m.blockedProcesses = append(m.blockedProcesses, process)
		case m.quantum > 0 && process.usedSliceTime == m.quantum:
			expiredProcesses = append(expiredProcesses, process)
		default:
			continue
		}
		m.cpus[i].process = nil
	}
	return expiredProcesses
}

func (m *tickMachine) simulateTick(processes []*tickProcess) {
	expiredProcesses := m.releaseCPUs()
	for _, process := range processes {
		if process.submitTime == m.now {
			m.enqueueProcess(process)
		}
	}
	m.blockedProcesses = slices.DeleteFunc(m.blockedProcesses, func(process *tickProcess) bool {
		if process.wakeTime == m.now {
			m.enqueueProcess(process)
		}
		return process.wakeTime == m.now
	})
	for _, process := range expiredProcesses {
		m.enqueueProcess(process)
	}
	m.sortReadyQueue()
	for i := range m.cpus {
		if m.cpus[i].process == nil && len(m.readyProcesses) > 0 {
			m.dispatchHeadProcess(&m.cpus[i])
		}
	}
	for hasPreempted := m.isPreemptive; hasPreempted; {
		hasPreempted = m.preemptLowestRankedProcess()
	}
	for i := range m.cpus {
		if cpu := &m.cpus[i]; cpu.remainingSwitchTime > 0 {
			cpu.remainingSwitchTime--
		} else if cpu.process != nil {
			cpu.process.bursts[0]--
			cpu.process.usedSliceTime++
		}
	}
	m.now++
}

func generateProcesses(rng *sim.Rand) (jobsText string, processes []*tickProcess) {
	submitTime := 0
	for range 6 {
		submitTime += rng.IntN(4)
		process := &tickProcess{submitTime: submitTime, priority: rng.IntN(4)}
		for range 1 + 2*rng.IntN(3) {
			process.bursts = append(process.bursts, 1+rng.IntN(6))
		}
		jobsText += fmt.Sprintf("[[job]]\nsubmit = %d\npriority = %d\nbursts = %s\n",
			process.submitTime, process.priority, strings.ReplaceAll(fmt.Sprint(process.bursts), " ", ","))
		processes = append(processes, process)
	}
	return jobsText, processes
}

func TestKeyedPoliciesMatchTickByTickModel(t *testing.T) {
	const tickCount = 1500
	for policyName, policy := range tickPolicies {
		for seed := range uint64(150) {
			rng := sim.NewRandStream(seed, "processes")
			model := tickMachine{tickPolicy: policy, cpus: make([]tickCPU, 1+rng.IntN(2)),
				switchCost: rng.IntN(2)}
			jobsText, processes := generateProcesses(&rng)
			scenarioText := fmt.Sprintf("machine = { model = 'cpu', cpus = %d, context_switch = %d }\n%s",
				len(model.cpus), model.switchCost, jobsText)
			for range tickCount {
				model.simulateTick(processes)
			}
			var outcomes sim.Outcomes
			scenario := testkit.ParseScenario(t, scenarioText, "policy="+policyName)
			_, err := scenario.Simulate(t.Context(), tickCount*sim.Second, &outcomes)
			testkit.RequireNoError(t, err)
			for i, outcome := range outcomes {
				if expected := sim.Time(processes[i].endTime) * sim.Second; outcome.End != expected {
					t.Fatalf("%s, seed %d: job %d ends at %v, expected %v:\n%s", policyName, seed, i+1, outcome.End,
						expected, scenarioText)
				}
			}
		}
	}
}

func TestProportionalPoliciesDivideCPUByShare(t *testing.T) {
	const scenarioText = `machine.model = "cpu"
job = [{ runtime = 7530, tickets = 1024, nice = 0 }, { runtime = 1e6, tickets = 335, nice = 5 }]`
	for _, policy := range []string{"lottery", "stride", "cfs", "eevdf"} {
		var outcomes sim.Outcomes
		_, err := testkit.ParseScenario(t, scenarioText, "policy="+policy).Simulate(t.Context(), 20_000*sim.Second,
			&outcomes)
		testkit.RequireNoError(t, err)
		// The first process has 1024/1359 of the CPU, so it ends near 10,000.
		if endSeconds := outcomes[0].End.Seconds(); endSeconds < 9750 || endSeconds > 10_250 {
			t.Errorf("%s: the first process ends at %v, expected 10000 within 2.5%%", policy, endSeconds)
		}
	}
}
