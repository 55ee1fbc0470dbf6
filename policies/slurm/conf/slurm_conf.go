package conf

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"schedlab/internal/hostlist"
	"schedlab/policies/spec"
	"schedlab/sim"
	"schedlab/sim/batch/site"
)

// The limits of a site.
const (
	MaxNodes      = hostlist.MaxHosts
	MaxPartitions = 1000
	// maxExpandedHosts is the maximum total size of a file's expanded host lists, which bounds the parsing time.
	maxExpandedHosts = 25 * MaxNodes
)

// A confReader interprets the lines of one slurm.conf.
type confReader struct {
	notes noteList
	// retainedLines contains the fields that the model reads, for recordings.
	retainedLines []string
	// linesByKind contains the declarations, indexed by the lower-case key of their first field.
	linesByKind map[string][]line
	// settingLines contains the last line for each cluster-wide key.
	settingLines []line
}

var declarationKeys = []string{"nodename", "nodeset", "downnodes", "partitionname"}

func newConfReader(env spec.Env, path string) (*confReader, error) {
	fileText, err := env.ReadFile(path)
	if err != nil {
		return nil, err
	}
	lexer := lexer{env: env, rootPath: path}
	if err := lexer.scanFile(path, fileText); err != nil {
		return nil, err
	}
	if len(lexer.lines) == 0 && lexer.fileCount == 0 {
		return nil, fmt.Errorf("%s is not a slurm.conf: it has no Key=Value line", path)
	}
	reader := &confReader{linesByKind: map[string][]line{}}
	for _, confLine := range lexer.lines {
		if declarationKey := strings.ToLower(confLine.fields[0].Key); slices.Contains(declarationKeys, declarationKey) {
			reader.linesByKind[declarationKey] = append(reader.linesByKind[declarationKey], confLine)
			continue
		}
		for _, field := range confLine.fields {
			if affectsScheduling(field.Key) {
				reader.addSettingLine(line{confLine.position, []Field{field}})
			}
		}
	}
	return reader, nil
}

func (r *confReader) addSettingLine(confLine line) {
	name := confLine.fields[0].Key
	lineIndex := slices.IndexFunc(r.settingLines,
		func(settingLine line) bool { return strings.EqualFold(settingLine.fields[0].Key, name) })
	if lineIndex >= 0 {
		r.notes.addSentence(fmt.Sprintf("%s: %s is set again at %s, and Slurm uses only the last value",
			r.settingLines[lineIndex].position, name, confLine.position))
		r.settingLines = slices.Delete(r.settingLines, lineIndex, lineIndex+1)
	}
	r.settingLines = append(r.settingLines, confLine)
}

func (r *confReader) retainFields(fields ...Field) {
	if len(fields) > 0 {
		r.retainedLines = append(r.retainedLines, formatFields(fields))
	}
}

// finishFile reports the notes, and replaces the file in recordings by retainedLines, which omit addresses and paths.
func (r *confReader) finishFile(env spec.Env, path string) {
	if len(r.retainedLines) == 0 {
		r.retainedLines = []string{"SchedulerType=sched/backfill"} // A file without a key is an error.
	}
	env.ReplaceEmbeddedFile(path, "# Only what the slurm policy reads.\n"+strings.Join(r.retainedLines, "\n")+"\n")
	r.notes.reportNotes(env, path)
}

func (r *confReader) applySettings(targetSettings *site.Settings) error {
	for _, confLine := range r.settingLines {
		if field := confLine.fields[0]; strings.EqualFold(field.Key, schedulerParametersKey) {
			options := applySchedulerParameters(targetSettings, field.Value, confLine.position, &r.notes)
			r.retainFields(Field{schedulerParametersKey, strings.Join(options, ",")})
			continue
		}
		fields, err := clusterKeys.applyFields(targetSettings, confLine.fields, &r.notes)
		if err != nil {
			return fmt.Errorf("%s: %w", confLine.position, err)
		}
		r.retainFields(fields...)
	}
	return nil
}

// ReadSettings applies the cluster-wide keys of the slurm.conf at path to targetSettings. It ignores nodes and
// partitions.
func ReadSettings(env spec.Env, path string, targetSettings *site.Settings) error {
	reader, err := newConfReader(env, path)
	if err != nil {
		return err
	}
	if err := reader.applySettings(targetSettings); err != nil {
		return err
	}
	if len(reader.linesByKind["partitionname"]) > 0 {
		reader.notes.addSentence(path + ": conf= reads only the settings; --slurm-conf also reads nodes and partitions")
	}
	reader.finishFile(env, path)
	return nil
}

// ReadSite reads the nodes, the partitions and the settings of the slurm.conf at path.
func ReadSite(env spec.Env, path string) (*site.Site, error) {
	reader, err := newConfReader(env, path)
	if err != nil {
		return nil, err
	}
	parsedSite := &site.Site{Settings: new(site.NewSettings())}
	if err := reader.applySettings(parsedSite.Settings); err != nil {
		return nil, err
	}
	if parsedSite.Nodes, err = reader.readNodes(); err != nil {
		return nil, err
	}
	if len(parsedSite.Nodes) == 0 {
		return nil, fmt.Errorf("%s has no NodeName line; for its settings alone, use the policy slurm:conf=FILE", path)
	}
	hostIndex := NewHostIndex(parsedSite.Nodes)
	if err := reader.readNodeSets(hostIndex); err != nil {
		return nil, err
	}
	if parsedSite.Partitions, err = reader.readPartitions(hostIndex); err != nil {
		return nil, err
	}
	reader.finishFile(env, path)
	return parsedSite, nil
}

// visitDeclarations applies each line with the first key declarationKey to a copy of defaults, and calls
// visitDeclaration with its name and the result. A line with the name DEFAULT updates defaults instead.
func visitDeclarations[T any](
	reader *confReader, declarationKey string, keys keyTable[T], defaults T,
	visitDeclaration func(name string, declaration *T) error,
) error {
	for _, confLine := range reader.linesByKind[declarationKey] {
		declaration, name := defaults, confLine.fields[0].Value
		fields, err := keys.applyFields(&declaration, confLine.fields[1:], &reader.notes)
		switch {
		case err != nil:
		case name == "":
			err = errors.New("the name is empty")
		case strings.EqualFold(name, "DEFAULT"):
			defaults = declaration
		default:
			err = visitDeclaration(name, &declaration)
		}
		if err != nil {
			return fmt.Errorf("%s: %s: %w", confLine.position, confLine.fields[0].Key, err)
		}
		reader.retainFields(append(confLine.fields[:1:1], fields...)...)
	}
	return nil
}

// readNodes returns the nodes in the order of Slurm's node table, which is sorted by name.
func (r *confReader) readNodes() ([]site.Node, error) {
	var nodes []site.Node
	isDeclared := map[string]bool{}
	defaults := nodeDeclaration{Node: site.Node{MemoryMiB: 1, Weight: 1}}
	err := visitDeclarations(r, "nodename", nodeKeys, defaults,
		func(hostList string, declaration *nodeDeclaration) error {
			if strings.Contains(hostList, "=") {
				return errors.New(`a node name contains "="; quote each value separately, not the rest of the line`)
			}
			hostNames, err := hostlist.Expand(hostList)
			if err != nil {
				return err
			}
			if len(nodes)+len(hostNames) > MaxNodes {
				return errors.New("the file exceeds the limit of 200,000 nodes")
			}
			node, err := declaration.buildNode()
			for _, node.Name = range hostNames {
				if isDeclared[node.Name] {
					return fmt.Errorf("node %s is declared twice", node.Name)
				}
				isDeclared[node.Name] = true
				nodes = append(nodes, node)
			}
			return err
		})
	slices.SortFunc(nodes, func(a, b site.Node) int { return hostlist.Compare(a.Name, b.Name) })
	return nodes, err
}

// A nodeSetDeclaration contains the attributes of a NodeSet or DownNodes line.
type nodeSetDeclaration struct {
	hostList, feature string
	isUnavailable     bool
}

var nodeSetKeys = keyTable[nodeSetDeclaration]{
	bindKey("Nodes", parseText, func(declaration *nodeSetDeclaration) *string { return &declaration.hostList }),
	bindKey("Feature", parseText, func(declaration *nodeSetDeclaration) *string { return &declaration.feature }),
	bindKey("State", parseNodeState, func(declaration *nodeSetDeclaration) *bool { return &declaration.isUnavailable }),
}

// readNodeSets adds the NodeSet lines to hosts, and applies the DownNodes lines to its nodes.
func (r *confReader) readNodeSets(hostIndex *HostIndex) error {
	addNodeSet := func(setName string, declaration *nodeSetDeclaration) error {
		nodes, err := hostIndex.resolveWithinLimit(declaration.hostList)
		if declaration.feature != "" {
			hostIndex.expandedCount += len(hostIndex.nodes)
			nodes = nodes.Union(hostIndex.findNodesWithFeature(declaration.feature))
		}
		hostIndex.nodesBySetName[setName] = nodes
		return err
	}
	if err := visitDeclarations(r, "nodeset", nodeSetKeys, nodeSetDeclaration{}, addNodeSet); err != nil {
		return err
	}
	markDown := func(hostList string, declaration *nodeSetDeclaration) error {
		nodes, err := hostIndex.resolveWithinLimit(hostList)
		for nodeIndex := range nodes.All() {
			hostIndex.nodes[nodeIndex].IsUnavailable = declaration.isUnavailable
		}
		return err
	}
	return visitDeclarations(r, "downnodes", nodeSetKeys, nodeSetDeclaration{isUnavailable: true}, markDown)
}

func (r *confReader) readPartitions(hostIndex *HostIndex) ([]site.Partition, error) {
	var partitionSite site.Site
	addPartition := func(name string, declaration *partitionDeclaration) (err error) {
		switch {
		case partitionSite.FindPartition(name) >= 0:
			return fmt.Errorf("partition %.60s is declared twice", name)
		case len(partitionSite.Partitions) == MaxPartitions:
			return errors.New("the file exceeds the limit of 1,000 partitions")
		}
		declaration.Name = name
		declaration.Nodes, err = hostIndex.resolveWithinLimit(declaration.hostList)
		partitionSite.Partitions = append(partitionSite.Partitions, declaration.Partition)
		return err
	}
	defaults := partitionDeclaration{Partition: site.NewPartition("", nil)}
	err := visitDeclarations(r, "partitionname", partitionKeys, defaults, addPartition)
	return partitionSite.Partitions, err
}

// A HostIndex resolves host lists to node indexes.
type HostIndex struct {
	nodes          []site.Node
	indexByName    map[string]int32
	nodesBySetName map[string]sim.NodeSet
	expandedCount  int
}

// NewHostIndex returns an index of the names of nodes.
func NewHostIndex(nodes []site.Node) *HostIndex {
	hostIndex := &HostIndex{
		nodes: nodes, indexByName: make(map[string]int32, len(nodes)),
		nodesBySetName: map[string]sim.NodeSet{"ALL": sim.NewNodeRange(0, len(nodes))},
	}
	for i := range nodes {
		hostIndex.indexByName[nodes[i].Name] = int32(i)
	}
	return hostIndex
}

// Resolve returns the nodes of hostList, which may also name ALL or a NodeSet. It is safe for concurrent use.
func (h *HostIndex) Resolve(hostList string) (sim.NodeSet, error) {
	nodes, _, err := h.resolveNames(hostList)
	return nodes, err
}

// resolveWithinLimit resolves hostList like Resolve. It returns an error if the total over all calls exceeds
// maxExpandedHosts.
func (h *HostIndex) resolveWithinLimit(hostList string) (sim.NodeSet, error) {
	nodes, expandedCount, err := h.resolveNames(hostList)
	h.expandedCount += expandedCount
	if h.expandedCount > maxExpandedHosts {
		return nil, errors.New("the host lists of the file exceed the limit of 5,000,000 hosts in total")
	}
	return nodes, err
}

func (h *HostIndex) resolveNames(hostList string) (nodes sim.NodeSet, expandedCount int, err error) {
	if strings.EqualFold(hostList, "ALL") {
		hostList = "ALL"
	}
	hostNames, err := hostlist.Expand(hostList)
	var ranges []sim.Range
	for _, hostName := range slices.Compact(slices.Sorted(slices.Values(hostNames))) {
		if nodeIndex, isNode := h.indexByName[hostName]; isNode {
			ranges = append(ranges, sim.Range{Lo: nodeIndex, Hi: nodeIndex + 1})
		} else if members, isSet := h.nodesBySetName[hostName]; isSet {
			ranges = append(ranges, members...)
		} else {
			return nil, 0, fmt.Errorf("unknown node %q: no NodeName line declares it", hostName)
		}
	}
	return sim.MergeRanges(ranges), len(hostNames) + len(ranges), err
}

func (h *HostIndex) findNodesWithFeature(feature string) sim.NodeSet {
	var ranges []sim.Range
	for i := range h.nodes {
		if slices.Contains(h.nodes[i].Features, feature) {
			ranges = append(ranges, sim.Range{Lo: int32(i), Hi: int32(i) + 1})
		}
	}
	return sim.MergeRanges(ranges)
}
