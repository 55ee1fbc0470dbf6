// Package cpu implements the CPU scheduling disciplines of operating systems courses. Each implements runqueue.Queue.
package cpu

import (
	"fmt"
	"strconv"
	"strings"

	"schedlab/policies/spec"
	"schedlab/sim"
	"schedlab/sim/runqueue"
)

const maxLevels = 256

var tieParam = spec.Param{
	Name: "tie", Default: "arrival-first", Choices: []string{"arrival-first", "expired-first"},
	Help: "which is enqueued first when a process arrives as another's quantum ends",
}

func newQuantumParam(defaultValue string) spec.Param {
	return spec.Param{Name: "quantum", Default: defaultValue, Help: "the length of a time slice"}
}

// Specs declares the policies.
func Specs() []spec.Spec {
	specs := []spec.Spec{
		{Name: "fcfs", Summary: "first come, first served", New: newKeyedConstructor(arrivalOrder, false)},
		{
			Name: "sjf", Summary: "shortest job first: the shortest next CPU burst runs to its end", IsOracle: true,
			New: newKeyedConstructor(remainingOrder, false),
		},
		{
			Name: "srtf", Summary: "shortest remaining time first: sjf with preemption", IsOracle: true,
			New: newKeyedConstructor(remainingOrder, true),
		},
		{
			Name: "hrrn", Summary: "highest response ratio next: (wait + burst) ÷ burst", IsOracle: true,
			New: func(*spec.Args) (sim.Policy, error) {
				return &agingQueue{
					traits: runqueue.Traits{IsOracle: true}, quantum: sim.Never, readyTree: newAgingTree(),
				}, nil
			},
		},
		{
			Name: "rr", Summary: "round robin: each process runs for at most one quantum, and then rejoins the queue",
			Params: []spec.Param{newQuantumParam("4"), tieParam}, New: newRoundRobin,
		},
		{
			Name: "priority", Summary: "the lowest priority number runs first", New: newPriorityQueue,
			Params: []spec.Param{
				{Name: "preemptive", Default: "false", Help: "whether a more urgent process preempts"},
				{Name: "quantum", Default: "none", Help: "a time slice, which rotates equal priorities"},
				{Name: "aging", Default: "none", Help: "the time in the ready queue that lowers the number by 1"},
				tieParam,
			},
		},
		{
			Name: "mlfq", Summary: "multilevel feedback queue: a process that uses its allotment is demoted one level",
			Source: "Arpaci-Dusseau and Arpaci-Dusseau, OSTEP", New: newMLFQ,
			Params: []spec.Param{
				{Name: "quanta", Default: "2/4/8", Help: "the quantum of each level, from the top"},
				{Name: "allotments", Default: "1", Help: "the quanta that a process gets at each level, or at all"},
				{Name: "boost", Default: "none", Help: "the interval at which every process moves to the top level"},
				{Name: "reset_on_io", Default: "false", Help: "whether I/O renews the quantum and the allotment"},
				{Name: "io_front", Default: "false", Help: "whether a process returns from I/O to its level's head"},
			},
		},
		{
			Name: "lottery", Summary: "each quantum goes to a random process, in proportion to its tickets",
			Source: "Waldspurger and Weihl 1994", DependsOnSeed: true, Params: []spec.Param{newQuantumParam("1")},
			New: func(args *spec.Args) (sim.Policy, error) {
				rng := sim.NewRandStream(args.Seed, "lottery")
				return &lottery{quantum: readTimeSlice(args, "quantum"), rng: rng}, nil
			},
		},
		{
			Name: "stride", Summary: "deterministic shares: the least pass runs, and gains 10000 ÷ its tickets",
			Source: "Waldspurger and Weihl 1995", Params: []spec.Param{newQuantumParam("1")},
			New: func(args *spec.Args) (sim.Policy, error) {
				return &stride{quantum: readTimeSlice(args, "quantum")}, nil
			},
		},
		{
			Name: "cfs", Summary: "the least virtual runtime runs, for its share of the latency", New: newCFS,
			Source: "Linux 2.6.23, simplified",
			Params: []spec.Param{
				{Name: "latency", Default: "24", Help: "the period in which every runnable process runs once"},
				{Name: "min_granularity", Default: "3", Help: "the minimum of that period for each process"},
				{Name: "wakeup_granularity", Default: "1", Help: "the lead in virtual runtime that preempts"},
			},
		},
		{
			Name: "eevdf", Summary: "the eligible process with the earliest virtual deadline runs",
			Source: "Stoica and Abdel-Wahab 1995; Linux 6.6, simplified",
			Params: []spec.Param{{Name: "time_slice", Default: "3", Help: "the default time_slice of a process"}},
			New: func(args *spec.Args) (sim.Policy, error) {
				return &eevdf{timeSlice: readTimeSlice(args, "time_slice")}, nil
			},
		},
		{
			Name: "rm", Summary: "rate-monotonic: the shortest period runs, with preemption",
			Source: "Liu and Layland 1973", New: newKeyedConstructor(periodOrder, true),
		},
		{
			Name: "edf", Summary: "earliest deadline first, with preemption",
			Source: "Liu and Layland 1973", New: newKeyedConstructor(deadlineOrder, true),
		},
	}
	for i := range specs {
		specs[i].Model = "cpu"
	}
	return specs
}

// Prototypes of keyedQueue, one for each sort key.
var (
	arrivalOrder   = keyedQueue{computeKey: func(*runqueue.Process) float64 { return 0 }}
	remainingOrder = keyedQueue{
		computeKey: func(process *runqueue.Process) float64 { return float64(process.RemainingBurst) },
		keyFormat:  newTimeKey("remaining", 0), traits: runqueue.Traits{IsOracle: true},
	}
	priorityOrder = keyedQueue{
		computeKey: func(process *runqueue.Process) float64 { return process.Priority },
		keyFormat:  runqueue.Key{Label: "priority"},
	}
	periodOrder = keyedQueue{
		computeKey: func(process *runqueue.Process) float64 { return float64(process.Period) },
		keyFormat:  newTimeKey("period", 0),
	}
	deadlineOrder = keyedQueue{
		computeKey: func(process *runqueue.Process) float64 { return float64(process.Deadline) },
		keyFormat:  newTimeKey("deadline", 0),
	}
)

func newKeyedConstructor(queue keyedQueue, isPreemptive bool) func(*spec.Args) (sim.Policy, error) {
	queue.quantum = sim.Never
	queue.traits.IsPreemptive = isPreemptive
	return func(*spec.Args) (sim.Policy, error) { return new(queue), nil }
}

func readTimeSlice(args *spec.Args, paramName string) sim.Time {
	return args.Time(paramName, sim.Microsecond)
}

// readOptionalTimeSlice returns the value of the parameter paramName, or absentValue if the value is "none".
func readOptionalTimeSlice(args *spec.Args, paramName string, absentValue sim.Time) sim.Time {
	if args.HasValue(paramName, "none") {
		return absentValue
	}
	return readTimeSlice(args, paramName)
}

func newRoundRobin(args *spec.Args) (sim.Policy, error) {
	queue := arrivalOrder
	queue.quantum = readTimeSlice(args, "quantum")
	queue.traits.EnqueuesExpiredFirst = args.Choice("tie") == 1
	return &queue, nil
}

func newPriorityQueue(args *spec.Args) (sim.Policy, error) {
	queue := priorityOrder
	queue.quantum = readOptionalTimeSlice(args, "quantum", sim.Never)
	queue.traits = runqueue.Traits{IsPreemptive: args.Bool("preemptive"), EnqueuesExpiredFirst: args.Choice("tie") == 1}
	if agingInterval := readOptionalTimeSlice(args, "aging", 0); agingInterval > 0 {
		return &agingQueue{
			traits: queue.traits, quantum: queue.quantum, agingInterval: agingInterval, readyTree: newAgingTree(),
		}, nil
	}
	return &queue, nil
}

func newCFS(args *spec.Args) (sim.Policy, error) {
	return &cfs{
		latency: readTimeSlice(args, "latency"), minGranularity: args.Time("min_granularity", 0),
		wakeupGranularity: args.Time("wakeup_granularity", 0),
	}, nil
}

func newMLFQ(args *spec.Args) (sim.Policy, error) {
	queue := &mlfq{resetsOnIO: args.Bool("reset_on_io"), enqueuesWokenAtHead: args.Bool("io_front")}
	// OSTEP's simulator uses 0 to disable the boost.
	if args.Text("boost") != "0" {
		queue.boostInterval = readOptionalTimeSlice(args, "boost", 0)
	}
	quanta, allotments := strings.Split(args.Text("quanta"), "/"), strings.Split(args.Text("allotments"), "/")
	if len(quanta) > maxLevels {
		return nil, fmt.Errorf("quanta: %d levels exceed the maximum of %d", len(quanta), maxLevels)
	}
	if len(allotments) != 1 && len(allotments) != len(quanta) {
		return nil, fmt.Errorf("quanta has %d levels, and allotments has %d; give one allotment, or one for each level",
			len(quanta), len(allotments))
	}
	for i, quantumText := range quanta {
		quantum, err := sim.ParseTime(quantumText)
		if err != nil || quantum == 0 {
			return nil, fmt.Errorf("quanta: %q is not a time above 0 (example: quanta=10/20/40)", quantumText)
		}
		allotmentText := allotments[i%len(allotments)]
		allotment, err := strconv.Atoi(strings.TrimSpace(allotmentText))
		if err != nil || allotment < 1 {
			return nil, fmt.Errorf("allotments: %q is not an integer above 0 (example: allotments=2/2/1)",
				allotmentText)
		}
		level := mlfqLevel{quantum: quantum, allotment: allotment, headID: noProcess, tailID: noProcess}
		queue.levels = append(queue.levels, level)
	}
	return queue, nil
}
