package conf

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"schedlab/sim"
	"schedlab/sim/batch/site"
	"schedlab/sim/resource"
)

// The limits of one node.
const (
	maxNodeCPUs = 65_533
	maxNodeGPUs = resource.MaxDevices
)

// A nodeDeclaration contains the attributes of a NodeName line.
type nodeDeclaration struct {
	site.Node
	boardCount, socketCount, socketsPerBoard, coresPerSocket int
	// reservedCores is CoreSpecCount, and reservedMemoryMiB is MemSpecLimit.
	reservedCores     int
	reservedMemoryMiB int64
}

// buildNode derives the CPU count from the topology if CPUs is unset, and subtracts the specialized resources.
func (d *nodeDeclaration) buildNode() (site.Node, error) {
	node := d.Node
	node.ThreadsPerCore = cmp.Or(node.ThreadsPerCore, 1)
	socketCount := cmp.Or(d.socketCount, cmp.Or(d.boardCount, 1)*cmp.Or(d.socketsPerBoard, 1))
	coreCount := socketCount * cmp.Or(d.coresPerSocket, 1)
	node.CPUs = cmp.Or(node.CPUs, coreCount*node.ThreadsPerCore)
	if node.CPUs == coreCount || node.CPUs%node.ThreadsPerCore != 0 {
		node.ThreadsPerCore = 1 // Slurm then schedules each core as one CPU.
	}
	node.CPUs -= d.reservedCores * node.ThreadsPerCore
	node.MemoryMiB -= d.reservedMemoryMiB
	if node.CPUs < 1 || node.CPUs > maxNodeCPUs || node.MemoryMiB < 1 {
		return node, fmt.Errorf("a node must have 1 to %d usable CPUs and some memory, not %d CPUs and %d MiB",
			maxNodeCPUs, node.CPUs, node.MemoryMiB)
	}
	return node, nil
}

var nodeKeys = func() keyTable[nodeDeclaration] {
	type node = nodeDeclaration
	parseSize := newIntParser(1, maxNodeCPUs)
	return keyTable[node]{
		bindKey("CPUs Procs", parseSize, func(n *node) *int { return &n.CPUs }),
		bindKey("Boards", newIntParser(1, 1000), func(n *node) *int { return &n.boardCount }),
		bindKey("Sockets", parseSize, func(n *node) *int { return &n.socketCount }),
		bindKey("SocketsPerBoard", parseSize, func(n *node) *int { return &n.socketsPerBoard }),
		bindKey("CoresPerSocket", parseSize, func(n *node) *int { return &n.coresPerSocket }),
		bindKey("ThreadsPerCore", newIntParser(1, 1000), func(n *node) *int { return &n.ThreadsPerCore }),
		bindKey("CoreSpecCount", newIntParser(0, maxNodeCPUs), func(n *node) *int { return &n.reservedCores }),
		bindKey("RealMemory", ParseMemory, func(n *node) *int64 { return &n.MemoryMiB }),
		bindKey("MemSpecLimit", ParseMemory, func(n *node) *int64 { return &n.reservedMemoryMiB }),
		bindKey("Weight", parseCount, func(n *node) *int { return &n.Weight }),
		bindKey("Features Feature", parseFeatures, func(n *node) *[]string { return &n.Features }),
		bindKey("State", parseNodeState, func(n *node) *bool { return &n.IsUnavailable }),
		{[]string{"Gres"}, setNodeGRES},
		declareUnmodelledKey[node]("CpuSpecList RestrictedCoresPerGPU"),
	}
}()

func parseFeatures(valueText string) ([]string, error) { return splitList(valueText), nil }

func parseNodeState(valueText string) (isUnavailable bool, err error) {
	return containsFold([]string{"DOWN", "DRAIN", "FAIL", "FAILING", "FUTURE"}, valueText), nil
}

// ParseGRES parses gresText, of the form NAME[:TYPE][:COUNT]. The count defaults to 1, and is parsed only for GPUs.
func ParseGRES(gresText string) (gresName, gresType string, gpuCount int, err error) {
	gresText, _, _ = strings.Cut(gresText, "(") // Socket affinity, as in gpu:4(S:0-1).
	segments := strings.Split(strings.Replace(gresText, ":no_consume", "", 1), ":")
	gresName, gpuCount = strings.ToLower(segments[0]), 1
	if gresName != "gpu" {
		return gresName, "", 0, nil
	}
	if lastSegment := segments[len(segments)-1]; len(segments) == 3 || len(segments) == 2 &&
		strings.Trim(lastSegment, "0123456789") == "" {
		gpuCount, err = ParseInt(lastSegment, 0, math.MaxInt32)
		segments = segments[:len(segments)-1]
	}
	switch {
	case len(segments) > 2:
		err = fmt.Errorf("%.40q is not gpu[:TYPE][:COUNT]", gresText)
	case len(segments) == 2:
		gresType = strings.ToLower(segments[1])
	}
	return gresName, gresType, gpuCount, err
}

func setNodeGRES(node *nodeDeclaration, valueText string) error {
	var unmodelledItems []string
	node.GPUs, node.GPUType = 0, ""
	for _, gresText := range splitList(valueText) {
		gresName, gresType, gpuCount, err := ParseGRES(gresText)
		switch {
		case err != nil:
			return err
		case gresName != "gpu" || node.GPUs > 0 && gresType != node.GPUType: // A node has GPUs of one type.
			unmodelledItems = append(unmodelledItems, gresText)
		case node.GPUs+gpuCount > maxNodeGPUs:
			return fmt.Errorf("more than %d GPUs on one node", maxNodeGPUs)
		default:
			node.GPUs, node.GPUType = node.GPUs+gpuCount, gresType
		}
	}
	return reportUnmodelled(unmodelledItems...)
}

// A partitionDeclaration contains the attributes of a PartitionName line.
type partitionDeclaration struct {
	site.Partition
	hostList string
}

var partitionKeys = func() keyTable[partitionDeclaration] {
	type partition = partitionDeclaration
	parsePriority := newIntParser(0, 65_533)
	selectMemory := func(p *partition) *site.Memory { return &p.DefaultMemory }
	return keyTable[partition]{
		bindKey("Nodes", parseText, func(p *partition) *string { return &p.hostList }),
		bindKey("Default", parseBool, func(p *partition) *bool { return &p.IsDefault }),
		bindKey("State", parsePartitionState, func(p *partition) *bool { return &p.IsDown }),
		bindKey("PriorityTier", parsePriority, func(p *partition) *int { return &p.Tier }),
		bindKey("PriorityJobFactor", parsePriority, func(p *partition) *int { return &p.JobFactor }),
		{[]string{"Priority"}, func(p *partition, valueText string) (err error) {
			p.Tier, err = parsePriority(valueText)
			p.JobFactor = p.Tier
			return err
		}},
		bindKey("MaxTime", ParseTimeLimit, func(p *partition) *sim.Time { return &p.MaxTime }),
		bindKey("DefaultTime", ParseTimeLimit, func(p *partition) *sim.Time { return &p.DefaultTime }),
		bindKey("MinNodes", parseCount, func(p *partition) *int { return &p.MinNodes }),
		bindKey("MaxNodes", parseCount, func(p *partition) *int { return &p.MaxNodes }),
		bindKey("DefMemPerCPU", newMemoryParser(site.MemoryPerCPU), selectMemory),
		bindKey("DefMemPerNode", newMemoryParser(site.MemoryPerNode), selectMemory),
		bindKey("DefMemPerGPU", newMemoryParser(site.MemoryPerGPU), selectMemory),
		bindKey("DefCpuPerGPU", newIntParser(0, maxNodeCPUs), func(p *partition) *int { return &p.DefaultCPUsPerGPU }),
		bindKey("OverSubscribe Shared", parseOverSubscribe, func(p *partition) *bool { return &p.IsExclusive }),
		bindKey("PreemptMode", parsePreemptMode, func(p *partition) *site.PreemptMode { return &p.PreemptMode }),
		bindKey("GraceTime", parseSeconds, func(p *partition) *sim.Time { return &p.GraceTime }),
		bindKey("QOS", parseName, func(p *partition) *string { return &p.QOS }),
		bindKey("AllowAccounts", parseNames, func(p *partition) *[]string { return &p.AllowAccounts }),
		bindKey("DenyAccounts", parseNames, func(p *partition) *[]string { return &p.DenyAccounts }),
		bindKey("AllowQos", parseNames, func(p *partition) *[]string { return &p.AllowQOS }),
		bindKey("DenyQos", parseNames, func(p *partition) *[]string { return &p.DenyQOS }),
		bindKey("TRESBillingWeights", parseTRESWeights,
			func(p *partition) *site.TRESWeights { return &p.BillingWeights }),
		declareUnmodelledKey[partition]("MaxCPUsPerNode MaxCPUsPerSocket MaxMemPerCPU MaxMemPerNode OverTimeLimit "+
			"ExclusiveUser ExclusiveTopo LLN ReqResv RootOnly AllowGroups Alternate SelectTypeParameters Topology",
			"0", "no", "all"),
	}
}()

// parseName parses the name of an account or a QOS, which Slurm stores in lower case.
func parseName(valueText string) (string, error) { return strings.ToLower(valueText), nil }

func parsePartitionState(valueText string) (isDown bool, err error) {
	stateIndex, err := matchPlugin(valueText, "up", "drain", "down", "inactive")
	return stateIndex > 0, err
}

func parseOverSubscribe(valueText string) (isExclusive bool, err error) {
	switch mode, _, _ := strings.Cut(strings.ToUpper(valueText), ":"); {
	case mode == "NO" || mode == "EXCLUSIVE" || strings.HasSuffix(valueText, ":1"):
		return mode == "EXCLUSIVE", nil
	case mode == "YES" || mode == "FORCE":
		return false, reportUnmodelled(valueText)
	}
	return false, errors.New("expected NO, YES, FORCE or EXCLUSIVE")
}
