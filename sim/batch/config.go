package batch

import (
	"cmp"
	"sort"

	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/batch/reason"
	"schedlab/sim/batch/site"
	"schedlab/sim/resource"
)

// MaxNodeTypes is the maximum number of node types. Each uses one bit of a QueueMask.
const MaxNodeTypes = 64

// Config describes a machine.
type Config struct {
	Nodes int
	// Types, if not empty, are numbered consecutively in this order. Their node counts sum to Nodes.
	Types []NodeType
	// QueuePerType creates a separate queue partition for each node type, like Slurm's partitions.
	QueuePerType bool
	Periods      []Period
	// Startup is the startup time of a job, by its node count.
	Startup DurationBySize
	// Unit is the name of a node in text, such as "CPU". The default is "node".
	Unit string
	// Site is the Slurm configuration, or nil.
	Site *site.Site
	// NodeSpecs is nil, or has the resources and the name of each of at most MaxTrackedNodes nodes.
	NodeSpecs []resource.NodeSpec
	// PreemptCost is the restart overhead of a checkpointed job, before its work continues.
	PreemptCost sim.Time

	// siteQueues contains the queue partition of each element of Site.Partitions. It is set by New.
	siteQueues []uint8
}

// A NodeType is a named group of identical nodes.
type NodeType struct {
	Name  string
	Nodes int
}

func (c *Config) getUnit() string { return cmp.Or(c.Unit, "node") }

// labelCount returns nodeCount with the unit and the name of nodeType, which may be profile.AnyType.
func (c *Config) labelCount(nodeCount, nodeType int) reason.NodeCount {
	labelledCount := reason.NodeCount{Count: nodeCount, Unit: c.getUnit()}
	if nodeType != profile.AnyType && len(c.Types) > 0 {
		labelledCount.NodeType = c.Types[nodeType].Name
	}
	return labelledCount
}

func (c *Config) labelNodes(nodes sim.NodeSet) reason.NodeList {
	return reason.NodeList{Nodes: nodes, Unit: c.getUnit()}
}

func (c *Config) labelShortage(shortage profile.Shortage) reason.Shortage {
	return reason.Shortage{
		Required:       c.labelCount(shortage.Required, shortage.NodeType),
		AvailableCount: shortage.Available,
	}
}

// listBands returns the node range of each type. A machine without types has one unnamed band.
func (c *Config) listBands() []sim.Band {
	if len(c.Types) == 0 {
		return []sim.Band{{Lanes: sim.Range{Hi: int32(c.Nodes)}}}
	}
	var bands []sim.Band
	var lanes sim.Range
	for _, nodeType := range c.Types {
		lanes = sim.Range{Lo: lanes.Hi, Hi: lanes.Hi + int32(nodeType.Nodes)}
		bands = append(bands, sim.Band{Name: nodeType.Name, Lanes: lanes})
	}
	return bands
}

// A DurationBySize maps a node count to a duration by linear interpolation. Its points are sorted by node count.
type DurationBySize []DurationPoint

// A DurationPoint is the duration at one node count.
type DurationPoint struct {
	Nodes int
	Time  sim.Time
}

// Interpolate returns the duration at nodeCount, which is clamped to the range of the points.
// It returns 0 if there are no points.
func (d DurationBySize) Interpolate(nodeCount int) sim.Time {
	if len(d) == 0 {
		return 0
	}
	i := sort.Search(len(d)-1, func(i int) bool { return d[i].Nodes >= nodeCount })
	if i == 0 || d[i].Nodes <= nodeCount {
		return d[i].Time
	}
	lowerPoint, upperPoint := d[i-1], d[i]
	rangeSeconds := (upperPoint.Time - lowerPoint.Time).Seconds()
	return lowerPoint.Time + sim.Seconds(
		rangeSeconds*float64(nodeCount-lowerPoint.Nodes)/float64(upperPoint.Nodes-lowerPoint.Nodes))
}
