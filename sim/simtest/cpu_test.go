package simtest_test

import (
	"schedlab/sim"
	"schedlab/sim/runqueue"
)

var cpuFixture = modelFixture{
	scenarioText: `
machine = { model = "cpu", cpus = 2, context_switch = 0.25, io = "fifo" }
class.compute = { deadline = "uniform(5,40)" }
class.interactive = { io_every = 2, io_time = 1.5 }
[[generate]]
count = 30
load = 1.2
class = "choice(compute,interactive)"
runtime = "exp(6)"
priority = "uniform(1,5)"
nice = "uniform(0,5)"
tickets = "uniform(10,200)"`,
	policyVariants: []string{
		"priority:preemptive=true,aging=2,quantum=3", "mlfq:boost=10,io_front=true,reset_on_io=true",
		"../../examples/policies/round_robin.star", "../../examples/policies/mlfq.star",
	},
	isRuntimeHiddenWhileRunning: true,
	newPanickingPolicy: func(panicValue string) sim.Policy {
		return panickingQueue{panicValue: panicValue}
	},
}

type panickingQueue struct {
	runqueue.Queue
	panicValue string
}

func (q panickingQueue) Clone() sim.Policy             { return q }
func (panickingQueue) Traits() runqueue.Traits         { return runqueue.Traits{} }
func (panickingQueue) AdvanceTo(sim.Time)              {}
func (panickingQueue) NextTimerTime(sim.Time) sim.Time { return sim.Never }

func (q panickingQueue) Enqueue(*runqueue.Process, runqueue.Cause, sim.Time) { panic(q.panicValue) }
