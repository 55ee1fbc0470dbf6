package fairshare

import (
	"cmp"
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/resource"
)

// A usage is the resources allocated to running jobs. An exclusive node counts as the same fraction of every resource.
type usage struct {
	amount    resource.Vector
	nodeCount int
}

type user struct {
	name   string
	rank   int
	weight float64
	usage  usage
	// share is the dominant share or the sum of the shares, and weightedShare is share divided by weight.
	share, weightedShare float64
	// jobs is ordered by arrival. findOldestJob discards the jobs that are no longer pending.
	jobs      sim.EventQueue[*batch.Job]
	isWaiting bool
}

// findOldestJob returns the user's first pending job, or nil.
func (u *user) findOldestJob(pass *batch.Pass) *batch.Job {
	for u.jobs.Len() > 0 {
		if job := u.jobs.Peek(); pass.IsWaiting(job) {
			return job
		}
		u.jobs.Pop()
	}
	return nil
}

// A ledger stores the usage and the pending jobs of each user.
type ledger struct {
	policy     *DRF
	capacity   usage
	userByName map[string]*user
	// waitingUsers includes every user with a pending job.
	waitingUsers []*user
	// usageByJob maps the index of each running job to its usage.
	usageByJob map[int]usage
}

func newLedger(pass *batch.Pass, policy *DRF) *ledger {
	usageLedger := &ledger{
		policy:     policy,
		capacity:   usage{amount: pass.Placer().Config().SumCapacity(), nodeCount: pass.NodeCount()},
		userByName: map[string]*user{},
		usageByJob: map[int]usage{},
	}
	jobs := slices.Collect(pass.Queue())
	for allocation := range pass.Allocations() {
		jobs = append(jobs, allocation.Job)
	}
	slices.SortFunc(jobs, func(a, b *batch.Job) int { return a.Index() - b.Index() })
	for _, job := range jobs {
		usageLedger.addJob(pass, job)
	}
	for allocation := range pass.Allocations() {
		usageLedger.chargeJob(allocation.Job, allocation.Size())
	}
	return usageLedger
}

func (l *ledger) applyEvents(pass *batch.Pass) {
	events := pass.Events()
	for _, allocation := range events.StartedAllocations() {
		l.chargeJob(allocation.Job, allocation.Size())
	}
	for _, departure := range events.Departures() {
		if jobUsage, isRunning := l.usageByJob[departure.Job.Index()]; isRunning && departure.Allocation != nil {
			delete(l.usageByJob, departure.Job.Index())
			l.addUsage(l.getUser(departure.Job.User()), jobUsage, -1)
		}
	}
	for _, job := range events.ArrivedJobs() {
		l.addJob(pass, job)
	}
}

func (l *ledger) getUser(userName string) *user {
	if l.userByName[userName] == nil {
		weight := cmp.Or(l.policy.weightByUser[userName], 1)
		l.userByName[userName] = &user{name: userName, rank: l.policy.getRank(userName), weight: weight}
	}
	return l.userByName[userName]
}

// addJob registers the user of job, and queues job if it is pending.
func (l *ledger) addJob(pass *batch.Pass, job *batch.Job) {
	owner := l.getUser(job.User())
	if !pass.IsWaiting(job) {
		return
	}
	owner.jobs.Add(sim.Time(job.Index()), job)
	if !owner.isWaiting {
		owner.isWaiting = true
		l.waitingUsers = append(l.waitingUsers, owner)
	}
}

// chargeJob adds a job that runs on nodeCount nodes to the usage of its user, unless it is already included.
func (l *ledger) chargeJob(job *batch.Job, nodeCount int) {
	if _, isCharged := l.usageByJob[job.Index()]; isCharged {
		return
	}
	jobUsage := usage{nodeCount: nodeCount}
	if request := job.Resources(); request.IsShared {
		jobUsage = usage{amount: request.PerTask.Scale(job.TaskCount())}
	}
	l.usageByJob[job.Index()] = jobUsage
	l.addUsage(l.getUser(job.User()), jobUsage, 1)
}

// addUsage adds jobUsage to the usage of owner if sign is 1, and subtracts it if sign is -1.
func (l *ledger) addUsage(owner *user, jobUsage usage, sign int) {
	owner.usage.amount = owner.usage.amount.Add(jobUsage.amount.Scale(sign))
	owner.usage.nodeCount += sign * jobUsage.nodeCount
	owner.share = l.computeNodeShare(owner)
	if !l.capacity.amount.IsZero() {
		owner.share = 0
	}
	for _, kind := range resource.Kinds {
		if share := l.computeResourceShare(owner, kind); l.policy.sumsShares {
			owner.share += share
		} else {
			owner.share = max(owner.share, share)
		}
	}
	owner.weightedShare = owner.share / owner.weight
}

func (l *ledger) computeNodeShare(owner *user) float64 {
	return float64(owner.usage.nodeCount) / float64(l.capacity.nodeCount)
}

// computeResourceShare returns the fraction of kind that is allocated to owner, or 0 if the machine's capacity is 0.
func (l *ledger) computeResourceShare(owner *user, kind resource.Kind) float64 {
	capacity := l.capacity.amount.GetAmount(kind)
	if capacity == 0 {
		return 0
	}
	return float64(owner.usage.amount.GetAmount(kind))/float64(capacity) + l.computeNodeShare(owner)
}

// describeShare returns the share of owner, and its dominant resource.
func (l *ledger) describeShare(owner *user) Share {
	share := Share{User: owner.name, Value: owner.share, Weight: owner.weight, IsSum: l.policy.sumsShares}
	for _, kind := range resource.Kinds {
		if !share.IsSum && owner.share > 0 && l.computeResourceShare(owner, kind) == owner.share {
			share.Resource = kind.String()
			break
		}
	}
	return share
}
