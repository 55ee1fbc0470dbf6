package binding

import (
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"schedlab/internal/sandbox"
	"schedlab/sim"
	"schedlab/sim/cpu"
)

var processType = newObjectType("job", []attribute[*processValue]{
	{
		name: "id", valueType: "string", help: "its id",
		getValue: func(process *processValue) starlark.Value { return starlark.String(process.Job.ID) },
	},
	{
		name: "user", valueType: "string", help: "the user who submitted it",
		getValue: func(process *processValue) starlark.Value { return starlark.String(process.Job.User) },
	},
	declareProcessTime("submit", "its arrival time",
		func(process *processValue) sim.Time { return process.Job.Submit }),
	declareProcessTime("burst", "the length of its current CPU burst",
		func(process *processValue) sim.Time { return process.burst }),
	declareProcessTime("remaining", "the CPU time that remains of that burst",
		func(process *processValue) sim.Time { return process.Attributes.RemainingBurst }),
	declareProcessTime("ready_since", "the time at which it last became ready",
		func(process *processValue) sim.Time { return process.readySince }),
	declareProcessTime("time_run", "the CPU time that it has used in all bursts",
		func(process *processValue) sim.Time { return process.CPUTime }),
	declareProcessTime("deadline", "its absolute deadline, or infinity",
		func(process *processValue) sim.Time { return process.Attributes.Deadline }),
	{
		name: "priority", valueType: "number", help: "a lower value is more urgent",
		getValue: func(process *processValue) starlark.Value { return convertPriority(process.Attributes.Priority) },
	},
	{
		name: "nice", valueType: "int", help: "its nice value",
		getValue: func(process *processValue) starlark.Value { return starlark.MakeInt(int(process.Attributes.Nice)) },
	},
	{
		name: "tickets", valueType: "int", help: "its lottery tickets",
		getValue: func(process *processValue) starlark.Value {
			return starlark.MakeInt(int(process.Attributes.Tickets))
		},
	},
})

func declareProcessTime(name, help string, getTime func(*processValue) sim.Time) attribute[*processValue] {
	return attribute[*processValue]{
		name: name, valueType: "seconds", help: help,
		getValue: func(process *processValue) starlark.Value { return sandbox.ConvertToSeconds(getTime(process)) },
	}
}

// A processValue is an immutable snapshot of a process as a Starlark value.
type processValue struct {
	cpu.ProcessView
	burst, readySince sim.Time
}

func (*processValue) Type() string            { return "job" }
func (*processValue) Freeze()                 {}
func (*processValue) Truth() starlark.Bool    { return true }
func (p *processValue) String() string        { return "<job " + p.Job.ID + ">" }
func (p *processValue) Hash() (uint32, error) { return uint32(p.Job.Index), nil }

func (p *processValue) CompareSameType(op syntax.Token, operand starlark.Value, depth int) (bool, error) {
	return compareIndexes(op, p.Job.Index, operand.(*processValue).Job.Index, depth)
}

func (p *processValue) Attr(name string) (starlark.Value, error) {
	return processType.getAttribute(p, name)
}
func (p *processValue) AttrNames() []string { return processType.listNames(p) }

func (p *processValue) VisitAttributes(volatility Volatility, visitAttribute func(string, starlark.Value)) {
	processType.visitAttributes(p, volatility, visitAttribute)
}
