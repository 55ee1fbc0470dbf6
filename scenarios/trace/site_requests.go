package trace

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"schedlab/policies/slurm/conf"
	"schedlab/policies/slurm/sbatch"
	"schedlab/scenarios/machines"
	"schedlab/scenarios/trace/record"
	"schedlab/scenarios/trace/sacct"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/batch/site"
	"schedlab/sim/format"
	"schedlab/sim/resource"
)

// A submissionKey contains all inputs that determine the result of submitting a derived request.
type submissionKey struct {
	shape              site.Shape
	partitionID, qosID uint16
	user, account      string
	nodeCount          int32
	limit              sim.Time
}

// A jobSubmitter applies the requests of a log's rows to a site.
type jobSubmitter struct {
	*transformer
	adapter   machines.SubmissionAdapter
	site      *site.Site
	hostIndex *conf.HostIndex
	// isLinear is true if every job is allocated entire nodes.
	isLinear bool
	// jobByKey caches submissions, so that equal requests share one site.Request.
	jobByKey map[submissionKey]sim.Job
}

// submitJobs sets the size, the default time limit and the Detail of each row.
func (t *transformer) submitJobs(model *machines.Model, placements *placementTable) error {
	log, rows := t.log, t.detachRows()
	adapter, isSupported := model.Adapter.(machines.SubmissionAdapter)
	if !isSupported {
		return fmt.Errorf("the %s machine cannot run Slurm's requests", model.Name)
	}
	submitter := jobSubmitter{
		transformer: t, adapter: adapter, site: cmp.Or(model.Site, &site.Site{}), jobByKey: map[submissionKey]sim.Job{},
	}
	submitter.hostIndex = conf.NewHostIndex(submitter.site.Nodes)
	hasResources := submitter.site.Nodes != nil || log.Machine.Has("cpus") || log.Machine.Has("file")
	submitter.isLinear = !hasResources || submitter.site.ResolveSettings().Select.Type == site.SelectLinear
	nodeByHost, unplacedCount := placements.mapHostsToNodes(submitter.site.Nodes), 0
	log.Extras = slices.Clone(log.Extras)
	for i := range rows {
		row := &rows[i]
		shares := placements.buildShares(i, nodeByHost, submitter.site.Nodes)
		if shares == nil && placements.jobsByKind[resource.CPU][i].Nodes != nil {
			unplacedCount++
		}
		job, err := submitter.submitRow(row, shares)
		if err != nil {
			return t.wrapRowError(row, err)
		}
		detail := new(*job.Detail.(*batch.Detail)) //nolint:forcetypeassert // ApplySubmission sets it
		detail.Recorded = batch.RecordedRun{Shares: shares, Suspensions: log.listSuspensions(row)}
		// The next run of a requeued job is a separate row.
		stateName := sacct.GetStateName(log.Extra(row).StateID)
		detail.NoRequeue = detail.NoRequeue ||
			slices.Contains([]string{"PREEMPTED", "REQUEUED", "NODE_FAIL"}, stateName)
		log.Extras[row.ExtraID-1].Detail = detail
		row.Limit, row.Nodes = job.Limit, int32(job.Nodes)
		if log.Format == Squeue && row.Limit > 0 {
			row.Runtime = min(row.Runtime, max(row.Limit, sim.Second-row.Start))
		}
	}
	if unplacedCount > 0 && submitter.site.Nodes != nil {
		log.AddNotice("the log has %s on nodes that are not in slurm.conf, or that are too small there; "+
			"they are placed on others", format.FormatCount(unplacedCount, "job"))
	}
	return nil
}

func (s *jobSubmitter) submitRow(row *record.Row, shares []resource.Share) (sim.Job, error) {
	log := s.log
	run := cmp.Or(log.SlurmRun(row), &record.SlurmRun{})
	job := sim.Job{User: log.User(row), Nodes: int(row.Nodes), Limit: row.Limit}
	if run.Options != nil {
		return job, s.applyOptions(&job, run.Options)
	}
	allocation := log.getAllocation(row)
	if allocation.CPUs == 0 && !s.isLinear {
		return job, errors.New("the site shares nodes, but the log does not record the job's CPUs; " + exportHint)
	}
	cacheKey := submissionKey{
		shape:       s.deriveShape(run.Requested, allocation, shares),
		partitionID: row.PartitionID, qosID: log.Extra(row).QOSID,
		user: job.User, account: run.Account, nodeCount: row.Nodes, limit: row.Limit,
	}
	if cachedJob, isCached := s.jobByKey[cacheKey]; isCached {
		return cachedJob, nil
	}
	request := site.Request{Shape: cacheKey.shape, Account: format.SanitizeText(run.Account)}
	if cacheKey.partitionID > 0 && len(s.site.Partitions) > 0 {
		request.Partitions = strings.Split(log.Partition(row), ",")
	}
	if cacheKey.qosID > 0 {
		request.QOS = log.QOSNames[cacheKey.qosID-1]
	}
	err := s.adapter.ApplySubmission(&job, request)
	s.jobByKey[cacheKey] = job
	return job, err
}

// applyOptions submits job with the complete request in options.
func (s *jobSubmitter) applyOptions(job *sim.Job, options *sbatch.Options) (err error) {
	request := options.Request
	if len(s.site.Partitions) == 0 {
		request.Partitions = nil
	}
	if s.site.Nodes == nil {
		request.Constraint = nil
	}
	if s.site.Nodes != nil && options.RequiredHosts != "" {
		if request.RequiredNodes, err = s.hostIndex.Resolve(options.RequiredHosts); err != nil {
			return fmt.Errorf("required_nodes: %w", err)
		}
		if request.RequiredNodes.Len() < request.MinNodes {
			request.RequiredNodes = nil
		}
	}
	if s.site.Nodes != nil && options.ExcludedHosts != "" {
		if request.ExcludedNodes, err = s.hostIndex.Resolve(options.ExcludedHosts); err != nil {
			return fmt.Errorf("excluded_nodes: %w", err)
		}
	}
	job.Detail = &batch.Detail{NoRequeue: options.NoRequeue}
	return s.adapter.ApplySubmission(job, request)
}

// deriveShape returns a site.Shape that reproduces the totals in requestedTRES and allocation. sacct does not record
// the task layout. The zero Shape requests entire nodes.
func (s *jobSubmitter) deriveShape(requestedTRES, allocation record.TRES, shares []resource.Share) site.Shape {
	nodeCount := int(allocation.Nodes)
	if s.isLinear {
		if allocation.GPUs == 0 || s.site.Nodes == nil {
			return site.Shape{}
		}
		return site.Shape{
			MinNodes: nodeCount, MaxNodes: nodeCount, TotalGPUs: int(allocation.GPUs), GPUType: requestedTRES.GPUType,
		}
	}
	shape := site.Shape{MinNodes: nodeCount, MaxNodes: nodeCount, GPUType: requestedTRES.GPUType}
	cpuCount, gpuCount := int(allocation.CPUs), int(allocation.GPUs)
	if requestedTRES.CPUs > 0 && requestedTRES.CPUs < allocation.CPUs {
		shape.IsExclusive = s.occupiesAllCPUs(shares)
		if shape.IsExclusive || cpuCount == nodeCount {
			cpuCount = int(requestedTRES.CPUs)
		}
	}
	// If more nodes were allocated than requested, the job did not specify an exact node count.
	isFlexible := requestedTRES.Nodes > 0 && requestedTRES.Nodes < allocation.Nodes
	isEven := func(resourceKind resource.Kind, totalAmount int) bool {
		isDifferent := func(share resource.Share) bool {
			return share.Amount.GetAmount(resourceKind) != shares[0].Amount.GetAmount(resourceKind)
		}
		return !isFlexible && totalAmount%nodeCount == 0 && !slices.ContainsFunc(shares, isDifferent)
	}
	if isFlexible {
		shape.MinNodes, shape.MaxNodes = int(requestedTRES.Nodes), 0
	}
	switch {
	case isEven(resource.CPU, cpuCount):
		shape.TasksPerNode, shape.CPUsPerTask = 1, cpuCount/nodeCount
	case cpuCount >= nodeCount || gpuCount == 0:
		shape.Tasks = max(cpuCount, nodeCount)
	}
	if isEven(resource.GPU, gpuCount) {
		shape.GPUsPerNode = gpuCount / nodeCount
	} else {
		shape.TotalGPUs = gpuCount
	}
	isPerNode := shape.TasksPerNode > 0 || shape.IsExclusive ||
		isFlexible && allocation.MemoryMiB*requestedTRES.Nodes == requestedTRES.MemoryMiB*allocation.Nodes
	switch {
	case allocation.MemoryMiB == 0:
	case isPerNode:
		shape.Memory = site.Memory{MiB: max(allocation.MemoryMiB/allocation.Nodes, 1), Scope: site.MemoryPerNode}
	default:
		shape.Memory = site.Memory{MiB: max(allocation.MemoryMiB/allocation.CPUs, 1), Scope: site.MemoryPerCPU}
	}
	return shape
}

func (s *jobSubmitter) occupiesAllCPUs(shares []resource.Share) bool {
	return shares != nil && !slices.ContainsFunc(shares, func(share resource.Share) bool {
		return share.Amount.CPUs < int64(s.site.Nodes[share.Node].CPUs)*resource.Unit
	})
}
