package slurm

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"schedlab/policies/slurm/internal/fairtree"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/batch/site"
)

// priorityState implements Slurm's priority plugin.
type priorityState struct {
	cluster  *cluster
	settings *site.PrioritySettings
	tree     fairtree.Tree
	// maxJobPriority is the highest Job.Priority so far. It normalizes the QOS factor on a site without QOS.
	maxJobPriority float64
	// updateTime is the last multiple of PriorityCalcPeriod at which the priorities were computed.
	updateTime sim.Time
	// isRankStale is set if the tree has changed since its users were ranked.
	isRankStale bool
	// isOrderStale is set if a new user or a new maxJobPriority has changed the factors of the queued jobs.
	isOrderStale bool
}

func newPriorityState(siteCluster *cluster) priorityState {
	return priorityState{
		cluster: siteCluster, settings: &siteCluster.settings.Priority,
		tree: fairtree.New(siteCluster.site.Associations), isRankStale: true,
	}
}

func (s *priorityState) Clone() priorityState {
	stateCopy := *s
	stateCopy.tree = s.tree.Clone()
	return stateCopy
}

func (s *priorityState) hasWeight(factor site.Factor) bool {
	return !s.settings.IsBasic && s.settings.Weights[factor] > 0
}

// changesOverTime reports whether a periodic update can change a priority.
func (s *priorityState) changesOverTime() bool {
	return s.hasWeight(site.FactorAge) || s.hasWeight(site.FactorFairShare)
}

func (s *priorityState) getPeriod() sim.Time { return max(s.settings.CalcPeriod, sim.Second) }

// resolveAssociation returns the association index and the QOS index of job. It adds the association if the site does
// not declare it.
func (s *priorityState) resolveAssociation(job *batch.Job, request *site.Request) (associationIndex, qosIndex int) {
	if job.Priority() > s.maxJobPriority {
		s.maxJobPriority = job.Priority()
		s.isOrderStale = s.isOrderStale || s.hasWeight(site.FactorQOS) && len(s.cluster.site.QOS) == 0
	}
	if len(s.tree.Associations) == 1 && len(s.cluster.site.QOS) == 0 && !s.hasWeight(site.FactorFairShare) {
		return 0, -1 // Nothing depends on the association.
	}
	user := cmp.Or(job.User(), site.RootName)
	associationIndex, isFound := s.tree.FindUser(request.Account, user)
	if !isFound {
		var isAdded bool
		if associationIndex, isAdded = s.tree.EnsureUser(request.Account, user); isAdded {
			s.isRankStale, s.isOrderStale = true, s.isOrderStale || s.hasWeight(site.FactorFairShare)
		}
	}
	return associationIndex, s.cluster.findQOS(request, &s.tree.Associations[associationIndex])
}

// findQOS returns the index of the QOS of a job of association, or -1.
func (c *cluster) findQOS(request *site.Request, association *site.Association) int {
	qosName := cmp.Or(request.QOS, association.DefaultQOS)
	if qosName == "" && len(association.AllowedQOS) == 1 {
		qosName = association.AllowedQOS[0]
	}
	return c.site.FindQOS(strings.ToLower(cmp.Or(qosName, site.DefaultQOSName)))
}

// priorityTerms contains each factor of a job, multiplied by its weight.
type priorityTerms struct {
	byFactor [site.FactorCount]float64
	tres     float64
}

func (s *priorityState) ensureRanks() {
	if s.isRankStale {
		s.tree.RankUsers()
		s.isRankStale = false
	}
}

func (s *priorityState) computeTerms(record *jobRecord, simTime sim.Time) (terms priorityTerms) {
	for factor := range site.FactorCount {
		if weight := s.settings.Weights[factor]; weight > 0 {
			// The conversion prevents fused multiply-add, whose rounding differs between processors.
			terms.byFactor[factor] = float64(weight * s.computeFactor(factor, record, simTime))
		}
	}
	for resourceType, weight := range s.settings.TRESWeights {
		if weight > 0 {
			fraction := sim.DivideOrZero(float64(record.tres[resourceType]),
				float64(record.partition.totalTRES[resourceType]))
			terms.tres += float64(weight * fraction)
		}
	}
	return terms
}

func (s *priorityState) computeFactor(factor site.Factor, record *jobRecord, simTime sim.Time) float64 {
	siteCluster := s.cluster
	switch factor {
	case site.FactorAge:
		if age := max(simTime-record.eligibleTime, 0); age < s.settings.MaxAge {
			return float64(age) / float64(s.settings.MaxAge)
		}
		return 1
	case site.FactorAssociation:
		return sim.DivideOrZero(
			float64(s.tree.Associations[record.associationIndex].Priority), float64(siteCluster.maxAssociationPriority))
	case site.FactorFairShare:
		s.ensureRanks()
		return s.tree.ComputeFactor(record.associationIndex)
	case site.FactorJobSize:
		nodeFraction := float64(record.MinNodes) / float64(siteCluster.config.Nodes)
		sizeFactor := min((nodeFraction+float64(record.CountCPUs())/float64(siteCluster.totalCPUs))/2, 1)
		if s.settings.FavorsSmall {
			return 1 - sizeFactor
		}
		return sizeFactor
	case site.FactorPartition:
		return sim.DivideOrZero(float64(record.partition.JobFactor), float64(siteCluster.maxJobFactor))
	default:
		if len(siteCluster.site.QOS) == 0 {
			return sim.DivideOrZero(record.job.Priority(), s.maxJobPriority)
		}
		if record.qosIndex < 0 {
			return 0
		}
		return sim.DivideOrZero(float64(siteCluster.site.QOS[record.qosIndex].Priority),
			float64(siteCluster.maxQOSPriority))
	}
}

// computePriority returns the priority of record at simTime. Under priority/basic, it depends only on nice.
func (s *priorityState) computePriority(record *jobRecord, simTime sim.Time) int64 {
	if fixedPriority := record.request.FixedPriority; fixedPriority > 0 {
		return fixedPriority
	}
	if s.settings.IsBasic {
		return -int64(record.request.Nice)
	}
	terms := s.computeTerms(record, simTime)
	prioritySum := terms.tres - float64(record.request.Nice)
	for _, term := range terms.byFactor {
		prioritySum += term
	}
	return int64(min(max(prioritySum, 1), math.MaxUint32))
}

// advancePeriod applies the periodic updates up to now, and reports whether it has recomputed the priorities. Call it
// before applying the events at now, because the updates use the state before those events.
func (c *controller) advancePeriod(now sim.Time) bool {
	priorities := &c.priority
	period := priorities.getPeriod()
	if now < priorities.updateTime+period || !priorities.changesOverTime() && len(priorities.tree.Associations) == 1 {
		return false
	}
	priorities.updateTime = now / period * period
	priorities.tree.UpdateUsage(now, period, priorities.settings.HalfLife)
	priorities.isRankStale = true
	if priorities.changesOverTime() {
		c.recomputePriorities()
	}
	return priorities.changesOverTime()
}

func (c *controller) recomputePriorities() {
	for i := range c.queue.entries {
		queueEntry := &c.queue.entries[i]
		queueEntry.priority = c.priority.computePriority(queueEntry.jobRecord, c.priority.updateTime)
	}
	slices.SortStableFunc(c.queue.entries, c.compareEntries)
	c.priority.isOrderStale = false
}

// findNextOrderChange returns the next periodic update if it can reorder the queue, and otherwise sim.Never.
func (c *controller) findNextOrderChange() sim.Time {
	priorities := &c.priority
	isAging := func(queueEntry entry) bool {
		return queueEntry.eligibleTime+priorities.settings.MaxAge > priorities.updateTime
	}
	if len(c.queue.entries) > 1 && (priorities.hasWeight(site.FactorFairShare) && c.runningJobs.Len() > 0 ||
		priorities.hasWeight(site.FactorAge) && slices.ContainsFunc(c.queue.entries, isAging)) {
		return priorities.updateTime + priorities.getPeriod()
	}
	return sim.Never
}
