package machines

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"schedlab/scenarios/config"
	"schedlab/sim"
	"schedlab/sim/batch"
)

var batchMachineKeys = slices.Concat(
	batchSiteKeys,
	declareResourceKeys(func(a *batchAdapter) *nodeResources { return &a.nodeParams.defaults }),
	config.Keys[batchAdapter]{
		config.BindKey(config.KeyInfo{Name: nodeFileKey, Type: "file name",
			Help: "a CSV file with the name and the resources of each node"},
			readNodeFile, func(a *batchAdapter) *[]nodeResources { return &a.nodeParams.fileNodes }),
		config.BindKey(config.KeyInfo{
			Name: "preempt_cost", Type: "duration",
			Help: "the time that a checkpointed job runs before its work continues; default 0",
		}, config.Value.ParseDuration, func(a *batchAdapter) *sim.Time { return &a.config.PreemptCost }),
	},
)

var batchSiteKeys = config.Keys[batchAdapter]{
	config.BindKey(config.KeyInfo{Name: "nodes", Type: "integer", Help: "the node count; required"},
		config.NewIntParser(1, sim.MaxNodes), func(a *batchAdapter) *int { return &a.config.Nodes }),
	config.BindKey(config.KeyInfo{Name: "type", Type: "list of tables",
		Help: "a list of node types, each with name, nodes and its resources"},
		readNodeTypes, func(a *batchAdapter) *[]nodeTypeEntry { return &a.nodeParams.types }),
	config.BindKey(config.KeyInfo{
		Name: "queue_per_type", Type: "boolean",
		Help: "whether each node type has a separate queue, like a Slurm partition; default false",
	}, config.Value.ParseBool, func(a *batchAdapter) *bool { return &a.config.QueuePerType }),
	config.BindKey(config.KeyInfo{Name: "epoch", Type: "date",
		Help: "the date of time 0; times are then shown as dates"},
		readEpoch, func(a *batchAdapter) *time.Time { return &a.clock.Epoch }),
	config.BindKey(config.KeyInfo{
		Name: "period", Type: "list of tables",
		Help: "a list of periods, each with name, days, from, until and max_limit",
	}, readPeriods, func(a *batchAdapter) *[]batch.Period { return &a.config.Periods }),
	config.BindKey(config.KeyInfo{Name: "startup", Type: "duration or table",
		Help: "the startup time of a job: one duration, or a table by size; default 0"},
		readStartup, func(a *batchAdapter) *batch.DurationBySize { return &a.config.Startup }),
	config.BindKey(config.KeyInfo{Name: "unit", Type: "text",
		Help: `the display name of a node, such as "CPU"; default node`},
		readLabel, func(a *batchAdapter) *string { return &a.config.Unit }),
}

// deriveNodeCount sets the node count to the sum over the node types, if there are any.
func (a *batchAdapter) deriveNodeCount() error {
	if len(a.nodeParams.types) == 0 {
		return nil
	}
	nodeCount := 0
	for _, nodeType := range a.nodeParams.types {
		a.config.Types = append(a.config.Types, nodeType.NodeType)
		nodeCount += nodeType.Nodes
	}
	if nodeCount > sim.MaxNodes || a.config.Nodes != 0 && a.config.Nodes != nodeCount {
		return fmt.Errorf("the node types sum to %d nodes, not %d", nodeCount, cmp.Or(a.config.Nodes, sim.MaxNodes))
	}
	a.config.Nodes = nodeCount
	return nil
}

var nodeTypeKeys = append(config.Keys[nodeTypeEntry]{
	config.BindKey(config.KeyInfo{Name: "name"}, readID, func(t *nodeTypeEntry) *string { return &t.Name }),
	config.BindKey(config.KeyInfo{Name: "nodes"},
		config.NewIntParser(1, sim.MaxNodes), func(t *nodeTypeEntry) *int { return &t.Nodes }),
}, declareResourceKeys(func(t *nodeTypeEntry) *nodeResources { return &t.resources })...)

func readNodeTypes(rawValue config.Value) ([]nodeTypeEntry, error) {
	if len(rawValue.ListItems()) > batch.MaxNodeTypes {
		return nil, fmt.Errorf("more than %d types", batch.MaxNodeTypes)
	}
	isDeclared := map[string]bool{}
	return rawValue.ParseItems(func(typeValue config.Value) (nodeTypeEntry, error) {
		var nodeType nodeTypeEntry
		if err := nodeTypeKeys.ReadValue(&nodeType, "", typeValue); err != nil {
			return nodeType, err
		}
		typeName := nodeType.Name
		switch {
		case typeName == "" || nodeType.Nodes == 0:
			return nodeType, typeValue.Position.Errorf("name and nodes are required for each type")
		case strings.ContainsAny(typeName[:1], "0123456789") || strings.Contains(typeName, " "):
			return nodeType, typeValue.Position.Errorf(
				"name %q must not begin with a digit or contain a space: a request like 72T8W would be ambiguous",
				typeName)
		case isDeclared[strings.ToLower(typeName)]:
			return nodeType, typeValue.Position.Errorf("%q is declared twice", typeName)
		}
		isDeclared[strings.ToLower(typeName)] = true
		return nodeType, nil
	})
}

func readEpoch(rawValue config.Value) (time.Time, error) {
	date, ok := sim.ParseDate(rawValue.Text)
	if !ok || date.IsZero() {
		return date, fmt.Errorf("%q is not a date like 1996-09-23T00:00:00", rawValue.Text)
	}
	return date, nil
}

func readStartup(rawValue config.Value) (batch.DurationBySize, error) {
	if rawValue.Kind == config.Nested {
		return readDurationBySize(rawValue, config.Value.ParseDuration)
	}
	duration, err := rawValue.ParseDuration()
	return batch.DurationBySize{{Nodes: 1, Time: duration}}, err
}

// readDurationBySize parses rawValue as a table from node count to duration, using readDuration, and sorts the points
// by node count.
func readDurationBySize(
	rawValue config.Value, readDuration func(config.Value) (sim.Time, error),
) (batch.DurationBySize, error) {
	if rawValue.Kind != config.Nested || len(rawValue.Table) == 0 {
		return nil, errors.New("expected a non-empty table from size to duration, like { 2 = 120, 4 = 68 }")
	}
	var points batch.DurationBySize
	for _, field := range rawValue.Table {
		nodeCount, err := config.NewString(field.Key).ParseInt(1, sim.MaxNodes)
		if err != nil {
			return nil, fmt.Errorf("the size %w", err)
		}
		duration, err := readDuration(field.Value)
		if err != nil {
			return nil, fmt.Errorf("the duration at size %d: %w", nodeCount, err)
		}
		points = append(points, batch.DurationPoint{Nodes: nodeCount, Time: duration})
	}
	slices.SortFunc(points, func(a, b batch.DurationPoint) int { return a.Nodes - b.Nodes })
	for i := 1; i < len(points); i++ {
		if points[i].Nodes == points[i-1].Nodes {
			return nil, fmt.Errorf("size %d is specified twice", points[i].Nodes)
		}
	}
	return points, nil
}
