package slurm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"schedlab/policies/slurm/conf"
	"schedlab/policies/slurm/internal/fairtree"
	"schedlab/policies/slurm/internal/limits"
	"schedlab/policies/slurm/internal/selection"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/batch/site"
	"schedlab/sim/resource"
)

// A Submitter implements Slurm's job submission: it validates a request, and applies the defaults. It also converts the
// request to a resource.Request, for the other policies. It is safe for concurrent use.
type Submitter struct {
	*cluster
	tree     fairtree.Tree
	mutex    sync.Mutex
	selector *selection.Selector
	demands  demandCache
	// footprintByDemand caches the selection on the empty machine.
	footprintByDemand map[*demand]footprint
}

// A footprint approximates a demand by a resource.Request. nodeCount is 0 if the demand does not fit on the idle
// machine.
type footprint struct {
	resources    resource.Request
	nodeCount    int
	allowedNodes sim.NodeSet
}

// NewSubmitter returns the Submitter of a machine.
func NewSubmitter(config batch.Config) *Submitter {
	siteCluster := newCluster(config, new(config.Site.ResolveSettings()))
	return &Submitter{
		cluster: siteCluster, tree: fairtree.New(siteCluster.site.Associations),
		selector:          selection.NewSelector(&siteCluster.inventory),
		footprintByDemand: map[*demand]footprint{},
	}
}

// SubmitJob stores request in detail, and completes job and detail. If request has no Shape, the job's resources are
// unchanged. An unknown name is an error. A request that sbatch would reject sets detail.Rejection.
func (s *Submitter) SubmitJob(job *sim.Job, detail *batch.Detail, request site.Request) error {
	if err := s.resolveNames(&request); err != nil {
		return err
	}
	if err := s.validateShape(&request); err != nil {
		return err
	}
	detail.Submission = &request
	partitions := s.appendPartitions(nil, &request, detail.CountByType, job.Nodes)
	if job.Limit == 0 {
		job.Limit = cmp.Or(partitions[0].DefaultTime, partitions[0].MaxTime)
	}
	shape := jobShape{Shape: request.Shape}
	if request.Shape == (site.Shape{}) {
		shape = convertResources(detail.Resources, job.Nodes)
	}
	filter := nodeFilter{request.Constraint, request.RequiredNodes, request.ExcludedNodes, detail.CountByType}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var acceptedFootprint footprint
	for _, jobPartition := range partitions {
		jobDemand := s.demands.getDemand(s.cluster, &shape, &filter, jobPartition)
		partitionFootprint, rejection := s.getFootprint(jobDemand), s.checkAccess(job, &request, jobDemand)
		switch {
		case rejection != "":
			detail.Rejection = rejection
		case partitionFootprint.nodeCount == 0:
			detail.Rejection = "no nodes of " + cmp.Or(jobPartition.Name, "the machine") + " can hold its request " +
				"(Slurm: Requested node configuration is not available)"
		case acceptedFootprint.nodeCount == 0:
			acceptedFootprint = partitionFootprint
		default:
			acceptedFootprint.allowedNodes = acceptedFootprint.allowedNodes.Union(partitionFootprint.allowedNodes)
		}
	}
	if acceptedFootprint.nodeCount == 0 {
		return nil
	}
	detail.Rejection = ""
	if request.Shape != (site.Shape{}) {
		job.Nodes, detail.Resources = acceptedFootprint.nodeCount, acceptedFootprint.resources
	}
	if acceptedFootprint.allowedNodes.Len() < s.config.Nodes {
		detail.AllowedNodes = acceptedFootprint.allowedNodes
	}
	return nil
}

// resolveNames replaces the names in request by their declared spelling.
func (s *Submitter) resolveNames(request *site.Request) error {
	request.Partitions = slices.Clone(request.Partitions)
	for i, partitionName := range request.Partitions {
		partitionIndex, err := conf.MatchPartition(s.site, partitionName)
		if err != nil {
			return err
		}
		request.Partitions[i] = s.site.Partitions[partitionIndex].Name
	}
	if len(request.Partitions) == 0 && len(s.site.Partitions) > 1 && s.site.FindDefaultPartition() < 0 {
		return errors.New("a partition is required, because none is the default")
	}
	request.QOS, request.Account = strings.ToLower(request.QOS), strings.ToLower(request.Account)
	if request.QOS == "" || request.QOS == site.DefaultQOSName {
		return nil
	}
	_, err := conf.MatchQOS(s.site, request.QOS)
	return err
}

func (s *Submitter) validateShape(request *site.Request) error {
	shape := &request.Shape
	hasGPUs := slices.ContainsFunc(s.partitions,
		func(jobPartition partition) bool { return jobPartition.totalTRES[site.TRESGPU] > 0 })
	switch {
	case !s.hasCPUs && (shape.Tasks > max(shape.MinNodes, 1) && shape.MaxNodes == 0 || shape.CPUsPerTask > 1):
		return errors.New("the machine declares no CPUs: set machine.cpus or machine.slurm_conf")
	case !hasGPUs && s.site.Nodes == nil && shape.GPUsPerNode+shape.TotalGPUs > 0:
		return errors.New("the machine declares no GPUs: set machine.gpus or machine.slurm_conf")
	case request.Array != nil && slices.Max(request.Array.Indexes) >= s.settings.MaxArraySize:
		return fmt.Errorf("the array index %d is not below MaxArraySize=%d",
			slices.Max(request.Array.Indexes), s.settings.MaxArraySize)
	}
	return nil
}

// checkAccess returns Slurm's reason for rejecting the account or the QOS of a job with jobDemand, or "".
func (s *Submitter) checkAccess(job *sim.Job, request *site.Request, jobDemand *demand) string {
	user, jobPartition, enforcement := cmp.Or(job.User, site.RootName), jobDemand.partition, s.settings.Enforce
	associationIndex, isFound := s.tree.FindUser(request.Account, user)
	if !isFound && enforcement.Associations && len(s.site.Associations) > 0 {
		return fmt.Sprintf("user %s has no association with %s (Slurm: Invalid account or account/partition "+
			"combination specified)", user, cmp.Or(request.Account, "any account"))
	}
	association := &s.tree.Associations[associationIndex]
	qosIndex, qosName := s.findQOS(request, association), site.DefaultQOSName
	if qosIndex >= 0 {
		qosName = s.site.QOS[qosIndex].Name
	}
	accounts := []string{request.Account}
	for i := associationIndex; i >= 0; i = s.tree.Associations[i].Parent {
		accounts = append(accounts, s.tree.Associations[i].Account)
	}
	switch {
	case enforcement.QOS && isFound && association.AllowedQOS != nil &&
		!slices.Contains(association.AllowedQOS, qosName):
		return fmt.Sprintf("user %s may not use QOS %s (Slurm: Invalid qos specification)", user, qosName)
	case !isAllowed(accounts, jobPartition.AllowAccounts, jobPartition.DenyAccounts):
		return fmt.Sprintf("partition %s does not allow its account", jobPartition.Name)
	case !isAllowed([]string{qosName}, jobPartition.AllowQOS, jobPartition.DenyQOS):
		return fmt.Sprintf("partition %s does not allow QOS %s", jobPartition.Name, qosName)
	case !enforcement.Limits || qosIndex < 0 || !s.site.QOS[qosIndex].DeniesOnLimit:
		return ""
	}
	rules := s.buildRules(jobPartition, qosIndex, s.tree.Associations, associationIndex)
	if violation, isViolated := new(limits.Ledger).FindViolation(rules, jobDemand.tres, job.Limit); isViolated {
		return fmt.Sprintf("it exceeds %s, and QOS %s has DenyOnLimit (Slurm: %s)",
			violation.FormatKey(), qosName, violation.FormatSlurmReason())
	}
	return ""
}

// isAllowed reports whether any of names is in allowedNames or, if allowedNames is empty, whether none is in
// deniedNames.
func isAllowed(names, allowedNames, deniedNames []string) bool {
	if len(allowedNames) > 0 {
		return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(allowedNames, name) })
	}
	return !slices.ContainsFunc(names, func(name string) bool { return slices.Contains(deniedNames, name) })
}

func (s *Submitter) getFootprint(jobDemand *demand) footprint {
	demandFootprint, isCached := s.footprintByDemand[jobDemand]
	if isCached {
		return demandFootprint
	}
	if grant := s.selector.Select(&s.emptyState, jobDemand.AllowedNodes, &jobDemand.Demand); grant != nil {
		demandFootprint = footprint{s.approximateGrant(jobDemand, grant), grant.Nodes.Len(),
			jobDemand.AllowedNodes.AppendRanges(nil)}
	}
	if len(s.footprintByDemand) >= maxCachedDemands {
		clear(s.footprintByDemand)
	}
	s.footprintByDemand[jobDemand] = demandFootprint
	return demandFootprint
}

// approximateGrant returns the resource.Request that is closest to jobDemand, whose grant on the idle machine is grant.
func (s *Submitter) approximateGrant(jobDemand *demand, grant *selection.Grant) resource.Request {
	if !s.hasCPUs || len(grant.Shares) == 0 {
		return resource.Request{}
	}
	request := resource.Request{IsShared: true}
	hasPerNodeAmounts := jobDemand.IsExclusive || jobDemand.UsesAllMemory || jobDemand.MemoryPerNode > 0 ||
		jobDemand.CountGPUs() > 0
	if !hasPerNodeAmounts && jobDemand.MaxNodes > 1 && jobDemand.Tasks > jobDemand.MinNodes {
		cpuCount := int64(jobDemand.CPUsPerTask)
		request.PerTask = resource.Vector{CPUs: cpuCount * resource.Unit,
			Memory: cpuCount * int64(jobDemand.MemoryPerCPU)}
		request.Tasks, request.HasNodeCount = int32(jobDemand.Tasks), jobDemand.MinNodes == jobDemand.MaxNodes
		return request
	}
	// The per-node request is the mean share, capped at the capacity of every selected node.
	totalTRES, nodeCount := s.sumGrant(grant), int64(len(grant.Shares))
	computeMean := func(resourceType site.TRESType) int32 {
		return int32((totalTRES[resourceType] + nodeCount - 1) / nodeCount)
	}
	request.PerTask = convertToVector(selection.Amounts{
		CPUs: computeMean(site.TRESCPU), GPUs: computeMean(site.TRESGPU), Memory: computeMean(site.TRESMemory),
	})
	for _, share := range grant.Shares {
		request.PerTask = request.PerTask.Min(s.config.NodeSpec(int(share.Node)).Capacity)
	}
	return request
}
