package trace

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"schedlab/internal/suggest"
	"schedlab/scenarios/config"
	"schedlab/scenarios/trace/record"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/format"
)

// partitionMode specifies how multiple partitions are mapped to one machine.
type partitionMode int

const (
	partitionModeUnset partitionMode = iota
	partitionsAsPool
	partitionsAsTypes
	// partitionsAsSiteOrPool is partitionsAsPool unless a site is declared or can be inferred.
	partitionsAsSiteOrPool
)

func parsePartitionMode(value config.Value) (partitionMode, error) {
	enumIndex, err := config.NewEnumParser("value", "pool", "types", "auto")(value)
	return []partitionMode{partitionsAsPool, partitionsAsTypes, partitionsAsSiteOrPool}[max(enumIndex, 0)], err
}

type partitionSummary struct {
	id       uint16
	name     string
	jobCount int
}

// summarizePartitions returns the partitions that have jobs, in descending order of job count.
func (l *Log) summarizePartitions() []partitionSummary {
	if len(l.PartitionNames) == 0 {
		return nil
	}
	summaries := make([]partitionSummary, len(l.PartitionNames)+1)
	for i, name := range l.PartitionNames {
		summaries[i+1] = partitionSummary{id: uint16(i + 1), name: name}
	}
	for i := range l.Rows {
		summaries[l.Rows[i].PartitionID].jobCount++
	}
	summaries = slices.DeleteFunc(summaries[1:], func(summary partitionSummary) bool { return summary.jobCount == 0 })
	slices.SortStableFunc(summaries, func(a, b partitionSummary) int { return b.jobCount - a.jobCount })
	return summaries
}

// selectPartitions applies trace.partition. If that is unset, a log with multiple partitions requires trace.partitions.
func (t *transformer) selectPartitions() error {
	const maxListedPartitions = 12
	if t.partitionFilter.Kind != config.Missing {
		return t.partitionFilter.Position.WrapError("trace: partition", t.applyPartitionFilter())
	}
	partitions := t.log.summarizePartitions()
	switch {
	case len(partitions) < 2 || t.partitionMode != partitionModeUnset || t.siteMode != siteUnused:
		return nil
	case t.log.Format == SWF:
		// SWF specifies one size for the entire machine, and published studies simulate SWF logs as one pool.
		t.log.AddNotice("the log's %d partitions run as one pool; [trace] partition = %q keeps one",
			len(partitions), partitions[0].name)
		return nil
	}
	var labels []string
	for _, partition := range partitions[:min(len(partitions), maxListedPartitions)] {
		labels = append(labels, fmt.Sprintf("%s (%s)", partition.name, format.FormatCount(partition.jobCount, "job")))
	}
	return fmt.Errorf("the log has %d partitions: %s. To run them as they are, pass --slurm-conf, or omit --nodes "+
		"and %s\nOr choose how to run them:\n"+
		"  --set trace.partition=%s: that one alone\n"+
		"  --set trace.partitions=pool: all of them, on one pool of equal nodes\n"+
		"  --set trace.partitions=types: each as the node type of its name",
		len(partitions), strings.Join(labels, ", "), exportHint, partitions[0].name)
}

// applyPartitionFilter omits the jobs whose partition is not listed in partitionFilter.
func (t *transformer) applyPartitionFilter() error {
	log := t.log
	if len(log.PartitionNames) == 0 {
		return errors.New("the log contains no partition names")
	}
	isSelected := make([]bool, len(log.PartitionNames)+1)
	for _, nameValue := range t.partitionFilter.ListItems() {
		partitionIndex, err := suggest.MatchName("partition", nameValue.Text, log.PartitionNames)
		if err != nil {
			return err
		}
		isSelected[partitionIndex+1] = true
	}
	originalRowCount := len(log.Rows)
	log.Rows = slices.DeleteFunc(t.detachRows(), func(row record.Row) bool {
		if !isSelected[row.PartitionID] {
			log.Omissions = append(log.Omissions, record.Omission{Submit: row.Submit, PartitionID: row.PartitionID})
		}
		return !isSelected[row.PartitionID]
	})
	for i := range log.Omissions {
		if !isSelected[log.Omissions[i].PartitionID] {
			log.Omissions[i].Cause = "in another partition"
		}
	}
	if len(log.Rows) == 0 {
		return errors.New("no job ran in the selected partitions")
	}
	if len(log.Rows) < originalRowCount {
		log.NodeCount = 0 // the size in the header includes all partitions
	}
	return nil
}

// formatNodeTypeName converts partitionName to a node type name that is valid in a request such as "4gpu".
func formatNodeTypeName(partitionName string) string {
	typeName := strings.ReplaceAll(partitionName, " ", "_")
	if typeName[0] >= '0' && typeName[0] <= '9' {
		return "p" + typeName
	}
	return typeName
}

// mapPartitionsToTypes sets each job's request to the node type named after its partition.
func (t *transformer) mapPartitionsToTypes() error {
	log, partitions := t.log, t.log.summarizePartitions()
	if len(partitions) == 0 {
		return errors.New(`partitions = "types", but the log contains no partition names`)
	}
	if t.ElasticFraction > 0 {
		return errors.New(`elastic conflicts with partitions = "types": a job that requests a type cannot be elastic`)
	}
	if !log.Machine.Has("type") {
		if err := t.declareNodeTypes(partitions); err != nil {
			return err
		}
	}
	if !log.Machine.Has("queue_per_type") {
		log.Machine = log.Machine.With("queue_per_type", config.Value{Kind: config.Literal, Text: "true"})
	}
	nodeTypes := log.Machine.Get("type").ListItems()
	typeIndexByPartition := make([]int, len(log.PartitionNames)+1)
	log.partitionSizes = make([]int, len(log.PartitionNames)+1)
	for _, partition := range partitions {
		typeName := formatNodeTypeName(partition.name)
		typeIndex := slices.IndexFunc(nodeTypes, func(nodeType config.Value) bool {
			return strings.EqualFold(nodeType.Table.Get("name").Text, typeName)
		})
		if typeIndex < 0 {
			return log.Machine.Get("type").Position.Errorf(
				"no [[machine.type]] has the name %q, for the %s of that partition",
				typeName, format.FormatCount(partition.jobCount, "job"))
		}
		typeIndexByPartition[partition.id] = typeIndex
		// An invalid size is reported later, by the machine parser.
		log.partitionSizes[partition.id], _ = nodeTypes[typeIndex].Table.Get("nodes").ParseInt(1, sim.MaxNodes)
	}
	t.setTypedRequests(typeIndexByPartition, len(nodeTypes))
	return nil
}

// declareNodeTypes adds a [[machine.type]] for each of partitions, sized by its peak usage.
func (t *transformer) declareNodeTypes(partitions []partitionSummary) error {
	log := t.log
	if nodesValue := log.Machine.Get("nodes"); nodesValue.Kind != config.Missing {
		return nodesValue.Position.Errorf(
			`partitions = "types" requires a size for each type, not a total: omit nodes to ` +
				`infer the sizes from the log, or --set 'machine.type=[{name="cpu",nodes=96},{name="gpu",nodes=8}]'`)
	}
	if len(partitions) > batch.MaxNodeTypes {
		return fmt.Errorf(`partitions = "types" supports at most %d partitions, and the log has %s`,
			batch.MaxNodeTypes, format.GroupThousands(len(partitions)))
	}
	var nodeTypes []config.Table
	var labels []string
	for _, partition := range partitions {
		typeName := formatNodeTypeName(partition.name)
		requiredSize := t.computeRequiredSize(newPartitionFilter(partition.id))
		nodeTypes = append(nodeTypes, config.Table{
			{Key: "name", Value: config.NewString(typeName)},
			{Key: "nodes", Value: config.NewString(strconv.Itoa(requiredSize))},
		})
		labels = append(labels, typeName+" "+log.formatSize(requiredSize))
	}
	log.Machine = log.Machine.With("type", config.NewTableList(nodeTypes))
	log.AddNotice("each type's size is its peak usage in the log: %s; [[machine.type]] sets others",
		strings.Join(labels, ", "))
	return nil
}

// setTypedRequests sets the request of each job with a partition to the node type in typeIndexByPartition. Equal
// requests share one Detail.
func (t *transformer) setTypedRequests(typeIndexByPartition []int, typeCount int) {
	type request struct {
		partitionID uint16
		nodeCount   int32
	}
	log, rows := t.log, t.detachRows()
	detailByRequest := map[request]*batch.Detail{}
	extras := make([]record.Extra, len(rows))
	for i := range rows {
		row := &rows[i]
		extras[i] = log.Extra(row)
		row.ExtraID = uint32(i + 1)
		if row.PartitionID == 0 {
			continue
		}
		requestKey := request{partitionID: row.PartitionID, nodeCount: row.Nodes}
		if detailByRequest[requestKey] == nil {
			countByType := make([]int, typeCount)
			countByType[typeIndexByPartition[row.PartitionID]] = int(row.Nodes)
			requestText := fmt.Sprint(row.Nodes, " ", formatNodeTypeName(log.Partition(row)))
			detailByRequest[requestKey] = &batch.Detail{CountByType: countByType, RequestText: requestText}
		}
		detail := detailByRequest[requestKey]
		if existingDetail, ok := extras[i].Detail.(*batch.Detail); ok {
			mergedDetail := *existingDetail
			mergedDetail.CountByType, mergedDetail.RequestText = detail.CountByType, detail.RequestText
			detail = &mergedDetail
		}
		extras[i].Detail = detail
	}
	log.Extras = extras
}
