package binding

import (
	"cmp"
	"errors"
	"fmt"

	"go.starlark.net/starlark"

	"schedlab/internal/sandbox"
	"schedlab/sim"
	"schedlab/sim/cpu"
	"schedlab/sim/runqueue"
)

var cpuSchedulerType = newObjectType("s", []attribute[*cpuScheduler]{
	{
		name: "now", valueType: "seconds", volatility: Live, help: "the simulation time",
		getValue: func(s *cpuScheduler) starlark.Value { return sandbox.ConvertToSeconds(s.pass.Now()) },
	},
	{
		name: "nodes", valueType: "int", volatility: Live, help: "the number of CPUs",
		getValue: func(s *cpuScheduler) starlark.Value { return starlark.MakeInt(s.pass.CPUCount()) },
	},
	{
		name: "free", valueType: "int", volatility: Live, help: "the idle CPUs, after this pass's decisions so far",
		getValue: func(s *cpuScheduler) starlark.Value { return starlark.MakeInt(s.pass.CountIdleCPUs()) },
	},
	{
		name: "queue", valueType: "list of jobs", volatility: OnDemand,
		help:     "the ready processes at the start of the pass, in the order in which they became ready",
		getValue: func(s *cpuScheduler) starlark.Value { return s.queue.getOrBuildList() },
	},
	{
		name: "running", valueType: "list of jobs", volatility: OnDemand,
		help:     "the running processes at the start of the pass, by CPU",
		getValue: func(s *cpuScheduler) starlark.Value { return s.runningList },
	},
	declareMemory[*cpuScheduler](),
},
	method[*cpuScheduler]{
		name: "start", params: []string{"job", "time_slice=None"},
		help:   "dispatches it on an idle CPU, for `time_slice` or else to the end of its burst",
		invoke: (*cpuScheduler).invokeStart,
	},
	method[*cpuScheduler]{
		name: "preempt", params: []string{"job"}, help: "returns a running process to the ready queue",
		invoke: (*cpuScheduler).invokePreempt,
	},
	method[*cpuScheduler]{
		name: "explain", params: []string{"job", "text"},
		help:   "sets the reason of a start or a preemption that follows in this pass",
		invoke: (*cpuScheduler).invokeExplain,
	},
	declareWake(func(s *cpuScheduler) (*schedulerBase, sim.Time) { return &s.schedulerBase, s.pass.Now() }),
	declareRandom(func(s *cpuScheduler) *sim.Rand { return &s.state.stream }),
)

// A cpuScheduler is the value of s on the CPU machine.
type cpuScheduler struct {
	schedulerBase
	policy      *cpuQueue
	pass        cpu.Pass
	queue       queueView
	runningList *starlark.List
	reasonByID  map[runqueue.ID]sim.Reason
	// snapshotByID caches the last snapshot of each process, so that an unchanged process is the same Object.
	snapshotByID []*processValue
}

func newCPUScheduler(function Function) *cpuScheduler {
	scheduler := &cpuScheduler{reasonByID: map[runqueue.ID]sim.Reason{}}
	methods := cpuSchedulerType.bindMethods(scheduler, func() error { return nil })
	scheduler.initializeBase(function, methods, func(content sim.Words) { scheduler.pass.LogNote(content) })
	scheduler.queue = newQueueView(
		func() starlark.Value { return scheduler.snapshotProcess(scheduler.policy.readNextReady()) })
	return scheduler
}

func (s *cpuScheduler) Attr(name string) (starlark.Value, error) {
	if builtin := s.findMethod(name); builtin != nil {
		return builtin, nil
	}
	return cpuSchedulerType.getAttribute(s, name)
}

func (s *cpuScheduler) AttrNames() []string           { return cpuSchedulerType.listNames(s) }
func (s *cpuScheduler) ViewQueue() starlark.Indexable { return s.queue.getSequence() }

func (s *cpuScheduler) VisitAttributes(volatility Volatility, visitAttribute func(string, starlark.Value)) {
	cpuSchedulerType.visitAttributes(s, volatility, visitAttribute)
}

func (s *cpuScheduler) snapshotProcess(processID runqueue.ID) *processValue {
	for int(processID) >= len(s.snapshotByID) {
		s.snapshotByID = append(s.snapshotByID, nil)
	}
	processEntry := &s.policy.entryByID[processID]
	snapshot := processValue{s.pass.GetProcess(processID), processEntry.burst, processEntry.readySince}
	if cachedSnapshot := s.snapshotByID[processID]; cachedSnapshot == nil || *cachedSnapshot != snapshot {
		s.snapshotByID[processID] = new(snapshot)
	}
	return s.snapshotByID[processID]
}

func (s *cpuScheduler) runPass(policy *cpuQueue, pass cpu.Pass) error {
	s.policy, s.pass = policy, pass
	policy.readCount = 0
	s.queue.resetView(len(policy.readyIDs))
	clear(s.reasonByID)
	var runningProcesses []starlark.Value
	for _, processID := range pass.ListRunning() {
		runningProcesses = append(runningProcesses, s.snapshotProcess(processID))
	}
	s.runningList = starlark.NewList(runningProcesses)
	s.beginPass(policy.state)
	if s.function.Name() == rankSignature.Name {
		return s.dispatchByRank(runningProcesses)
	}
	_, err := s.function.Call(starlark.Tuple{s})
	return err
}

// dispatchByRank dispatches the processes with the lowest ranks, and preempts only for a strictly lower rank.
func (s *cpuScheduler) dispatchByRank(runningProcesses []starlark.Value) error {
	compareSequences := func(a, b *processValue) int {
		return cmp.Compare(a.Attributes.Sequence, b.Attributes.Sequence)
	}
	candidates, err := sortByRank(s.function, s.pass.Now(), "queue", s.queue.readAllJobs(), compareSequences)
	if err != nil {
		return err
	}
	victims, err := sortByRank(s.function, s.pass.Now(), "running", runningProcesses, compareSequences)
	if err != nil {
		return err
	}
	for _, candidate := range candidates {
		if s.pass.CountIdleCPUs() == 0 {
			if len(victims) == 0 {
				return nil
			}
			victim := victims[len(victims)-1]
			victims = victims[:len(victims)-1]
			if comparison, err := compareRanks(candidate.rank, victim.rank); comparison >= 0 || err != nil {
				return err
			}
			if err := s.preemptProcess(victim.job); err != nil {
				return err
			}
		}
		if err := s.startProcess(candidate.job, sim.Never); err != nil {
			return err
		}
	}
	return nil
}

func (s *cpuScheduler) startProcess(process *processValue, timeSlice sim.Time) error {
	processID := process.Attributes.ID
	if state := s.pass.GetProcess(processID).State; state != cpu.Ready {
		return fmt.Errorf("job %s cannot start: it is %s", process.Job.ID, state)
	}
	if s.pass.CountIdleCPUs() == 0 {
		return fmt.Errorf("job %s cannot start: no CPU is idle", process.Job.ID)
	}
	s.policy.selectedID, s.policy.entryByID[processID].remainingSlice = processID, timeSlice
	return s.pass.StartNext(s.reasonByID[processID])
}

func (s *cpuScheduler) preemptProcess(process *processValue) error {
	if process.State != cpu.Running {
		return fmt.Errorf("preempt: job %s is not in s.running", process.Job.ID)
	}
	const defaultText = "preempted by the script"
	processID := process.Attributes.ID
	cause := s.reasonByID[processID]
	if cause == nil {
		cause = sim.Words{Code: CodeScriptReason, Summary: defaultText, Text: defaultText}
	}
	return s.pass.Preempt(processID, cause)
}

func convertToProcess(methodName string, arg starlark.Value) (*processValue, error) {
	if process, isProcess := arg.(*processValue); isProcess {
		return process, nil
	}
	return nil, fmt.Errorf("%s: expected a job of s.queue or s.running, not %s", methodName, arg.Type())
}

func (s *cpuScheduler) invokeStart(args []starlark.Value) (starlark.Value, error) {
	process, err := convertToProcess("start", args[0])
	if err != nil {
		return nil, err
	}
	timeSlice := sim.Never
	if args[1] != nil {
		if timeSlice, err = sandbox.ConvertToTime(args[1]); err != nil {
			return nil, fmt.Errorf("start: time_slice: %w", err)
		}
	}
	if timeSlice <= 0 {
		return nil, errors.New("start: time_slice must be positive")
	}
	return starlark.None, s.startProcess(process, timeSlice)
}

func (s *cpuScheduler) invokePreempt(args []starlark.Value) (starlark.Value, error) {
	process, err := convertToProcess("preempt", args[0])
	if err != nil {
		return nil, err
	}
	return starlark.None, s.preemptProcess(process)
}

func (s *cpuScheduler) invokeExplain(args []starlark.Value) (starlark.Value, error) {
	process, err := convertToProcess("explain", args[0])
	if err != nil {
		return nil, err
	}
	s.reasonByID[process.Attributes.ID], err = convertToReason(args[1])
	return starlark.None, err
}
