package binding

import (
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"schedlab/sim/batch"
	"schedlab/sim/resource"
)

// A nodeSource provides the current state of one node.
type nodeSource interface {
	getIndex() int
	getName() string
	getCapacity() resource.Vector
	getFreeAmounts() resource.Vector
	listJobs() []starlark.Value
}

// The name and the capacity of a node are Live, because one instance of a script may serve different machines.
var nodeType = newObjectType("node", []attribute[nodeSource]{
	{
		name: "index", valueType: "int", help: "its index, from 0",
		getValue: func(node nodeSource) starlark.Value { return starlark.MakeInt(node.getIndex()) },
	},
	{
		name: "name", valueType: "string", volatility: Live, help: "its name",
		getValue: func(node nodeSource) starlark.Value { return starlark.String(node.getName()) },
	},
	{
		name: "cpus", valueType: "number", volatility: Live, help: "its CPUs",
		getValue: func(node nodeSource) starlark.Value { return convertThousandths(node.getCapacity().CPUs) },
	},
	{
		name: "memory", valueType: "MiB", volatility: Live, help: "its memory",
		getValue: func(node nodeSource) starlark.Value { return starlark.MakeInt64(node.getCapacity().Memory) },
	},
	{
		name: "gpus", valueType: "number", volatility: Live, help: "its GPUs",
		getValue: func(node nodeSource) starlark.Value { return convertThousandths(node.getCapacity().GPUs) },
	},
	{
		name: "free_cpus", valueType: "number", volatility: Live,
		help:     "its free CPUs, after this pass's decisions so far",
		getValue: func(node nodeSource) starlark.Value { return convertThousandths(node.getFreeAmounts().CPUs) },
	},
	{
		name: "free_memory", valueType: "MiB", volatility: Live, help: "its free memory",
		getValue: func(node nodeSource) starlark.Value { return starlark.MakeInt64(node.getFreeAmounts().Memory) },
	},
	{
		name: "free_gpus", valueType: "number", volatility: Live, help: "its free GPUs",
		getValue: func(node nodeSource) starlark.Value { return convertThousandths(node.getFreeAmounts().GPUs) },
	},
	{
		name: "jobs", valueType: "list of jobs", volatility: OnDemand, help: "the running jobs that have a task on it",
		getValue: func(node nodeSource) starlark.Value { return starlark.NewList(node.listJobs()) },
	},
})

// convertThousandths converts amount, in thousandths of a CPU or GPU, to an int if it has no fractional part, and
// otherwise to a float.
func convertThousandths(amount int64) starlark.Value {
	if amount%resource.Unit == 0 {
		return starlark.MakeInt64(amount / resource.Unit)
	}
	return starlark.Float(float64(amount) / resource.Unit)
}

// A nodeValue is a node as a Starlark value. Nodes are ordered by index.
type nodeValue struct{ source nodeSource }

func (n nodeValue) String() string        { return "<node " + n.source.getName() + ">" }
func (nodeValue) Type() string            { return "node" }
func (nodeValue) Freeze()                 {}
func (nodeValue) Truth() starlark.Bool    { return true }
func (n nodeValue) Hash() (uint32, error) { return uint32(n.source.getIndex()), nil }
func (n nodeValue) Attr(name string) (starlark.Value, error) {
	return nodeType.getAttribute(n.source, name)
}

func (n nodeValue) CompareSameType(op syntax.Token, operand starlark.Value, depth int) (bool, error) {
	return compareIndexes(op, n.source.getIndex(), operand.(nodeValue).source.getIndex(), depth)
}

func (n nodeValue) AttrNames() []string { return nodeType.listNames(n.source) }

func (n nodeValue) VisitAttributes(volatility Volatility, visitAttribute func(string, starlark.Value)) {
	nodeType.visitAttributes(n.source, volatility, visitAttribute)
}

// A passNode is an element of s.node_list. It reads the current pass of its scheduler.
type passNode struct {
	scheduler *batchScheduler
	index     int
}

func (n passNode) getNode() batch.Node             { return n.scheduler.pass.Placer().Node(n.index) }
func (n passNode) getIndex() int                   { return n.index }
func (n passNode) getName() string                 { return n.getNode().Name() }
func (n passNode) getCapacity() resource.Vector    { return n.getNode().Capacity() }
func (n passNode) getFreeAmounts() resource.Vector { return n.getNode().Free() }

func (n passNode) listJobs() []starlark.Value {
	return n.scheduler.convertAllocations(n.getNode().Allocations())
}
