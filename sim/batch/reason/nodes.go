package reason

import (
	"schedlab/sim"
	"schedlab/sim/format"
)

// A NodeCount is a number of nodes, with the machine's display unit.
type NodeCount struct {
	Count int
	// Unit is the machine's name for a node, such as "node" or "CPU".
	Unit string
	// NodeType is empty if nodes of every type are counted.
	NodeType string
}

// String returns "3 nodes" or "3 gpu".
func (n NodeCount) String() string {
	if n.NodeType == "" {
		return format.FormatCount(n.Count, n.Unit)
	}
	return format.GroupThousands(n.Count) + " " + n.NodeType
}

// formatWithVerb returns "1 node is" or "3 nodes are".
func (n NodeCount) formatWithVerb() string { return n.String() + " " + format.PluralizeVerb(n.Count) }

// listFields returns Count as the field fieldName, and NodeType if it is not empty.
func (n NodeCount) listFields(fieldName string) sim.ReasonFields {
	fields := sim.ReasonFields{sim.NewIntField(fieldName, n.Count)}
	if n.NodeType != "" {
		fields = append(fields, sim.NewTextField("node_type", n.NodeType))
	}
	return fields
}

// A NodeList is a set of specific nodes, with the machine's display unit.
type NodeList struct {
	Nodes sim.NodeSet
	Unit  string
}

// String returns "node 3" or "nodes 0-3,8".
func (n NodeList) String() string {
	if n.Nodes.Len() == 1 {
		return n.Unit + " " + n.Nodes.String()
	}
	return n.Unit + "s " + n.Nodes.String()
}

// A Shortage compares the nodes that a job requires with the available nodes of the same type.
type Shortage struct {
	Required       NodeCount
	AvailableCount int
}

// Available returns AvailableCount with the unit and the node type of Required.
func (s Shortage) Available() NodeCount {
	availableNodes := s.Required
	availableNodes.Count = s.AvailableCount
	return availableNodes
}

// formatAvailableCount returns "1 is" or "3 are".
func (s Shortage) formatAvailableCount() string {
	return format.GroupThousands(s.AvailableCount) + " " + format.PluralizeVerb(s.AvailableCount)
}

// formatSpareNodes formats the nodes that remain at the time of a conflict: "and only 1 node is spare".
func (s Shortage) formatSpareNodes() string {
	if s.AvailableCount == 0 {
		return "and none is spare"
	}
	return "and only " + s.Available().formatWithVerb() + " spare"
}

// listFields returns required_nodes, node_type, and AvailableCount under the field name availableName.
func (s Shortage) listFields(availableName string) sim.ReasonFields {
	return append(s.Required.listFields("required_nodes"), sim.NewIntField(availableName, s.AvailableCount))
}

// Availability compares a job's request with the free nodes. Policies embed it in their reasons. For a request by node
// type, it counts the first type that has a shortage, or else the first requested type.
type Availability struct {
	Shortage
	// Conflict is the advance reservation that prevents the job from starting, or nil.
	Conflict *LockConflict
}

// A LockConflict is an advance reservation that overlaps the time limit of a job that would start now.
type LockConflict struct {
	LockID string
	// IsActive is true if the advance reservation occupies LockedNodes now.
	IsActive    bool
	LockedNodes NodeCount
	// At is the end of an active advance reservation, or else the time of the conflict.
	At    sim.Time
	Clock sim.Clock
}

// FormatFreeCount returns "3 nodes" or "3 gpu".
func (a Availability) FormatFreeCount() string { return a.Available().String() }

// String returns "it needs 4 nodes, and 3 nodes are free", followed by the conflict if there is one.
func (a Availability) String() string {
	explanation := "it needs " + a.Required.String() + ", and " + a.Available().formatWithVerb() + " free"
	conflict := a.Conflict
	switch {
	case conflict == nil:
		return explanation
	case conflict.IsActive:
		return explanation + "; lock " + conflict.LockID + " has " + conflict.LockedNodes.String() +
			" until " + conflict.Clock.Format(conflict.At)
	}
	return explanation + "; with its limit it would overlap lock " + conflict.LockID +
		" at " + conflict.Clock.Format(conflict.At)
}

// Fields returns required_nodes and free_nodes, and the values of the conflict if there is one.
func (a Availability) Fields() sim.ReasonFields {
	fields := a.listFields("free_nodes")
	conflict := a.Conflict
	if conflict == nil {
		return fields
	}
	fields = append(fields, sim.NewTextField("lock", conflict.LockID))
	if conflict.IsActive {
		return append(fields,
			sim.NewIntField("locked_nodes", conflict.LockedNodes.Count), sim.NewTimeField("lock_end", conflict.At))
	}
	return append(fields, sim.NewTimeField("lock_start", conflict.At))
}
