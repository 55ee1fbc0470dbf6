// Package fairshare implements fair division of several resources among users (Ghodsi et al. 2011).
package fairshare

import (
	"cmp"
	"maps"
	"slices"
	"sort"

	"schedlab/policies/spec"
	"schedlab/sim"
	"schedlab/sim/batch"
)

// Specs declares the package's policies.
func Specs() []spec.Spec {
	return []spec.Spec{{
		Name: "drf", Model: "batch", Source: "Ghodsi et al. 2011",
		Summary: "dominant resource fairness: starts the next job of the user with the least dominant share",
		Params: []spec.Param{{
			Name: "share", Default: "dominant", Choices: []string{"dominant", "sum"},
			Help: "a user's share: the greatest over the resources, or their sum, which is asset fairness",
		}},
		New: func(args *spec.Args) (sim.Policy, error) {
			return &DRF{sumsShares: args.Choice("share") == 1, weightByUser: args.SharesByUser}, nil
		},
	}}
}

// DRF is weighted dominant resource fairness, without preemption.
type DRF struct {
	sumsShares   bool
	weightByUser map[string]float64
	// rankByUser numbers the users in order of their first job.
	rankByUser map[string]int
	history    shareHistory
	// ledger is derived from the machine's state, so a clone omits it and rebuilds it in its first pass.
	ledger *ledger
}

// Clone implements sim.Policy.
func (d *DRF) Clone() sim.Policy {
	policyCopy := *d
	policyCopy.rankByUser = maps.Clone(d.rankByUser)
	policyCopy.history = d.history.Clone()
	policyCopy.ledger = nil
	return &policyCopy
}

// getRank returns the rank of userName, and registers the user if it is new.
func (d *DRF) getRank(userName string) int {
	if d.rankByUser == nil {
		d.rankByUser = map[string]int{}
	}
	if _, isKnown := d.rankByUser[userName]; !isKnown {
		d.rankByUser[userName] = len(d.rankByUser)
		d.history.addUser(userName)
	}
	return d.rankByUser[userName]
}

// Pass implements batch.Policy.
func (d *DRF) Pass(pass *batch.Pass) error {
	if d.ledger == nil || len(pass.Events().ResizedAllocations()) > 0 {
		d.ledger = newLedger(pass, d)
	} else {
		d.ledger.applyEvents(pass)
	}
	// A start only reduces free resources, so a user whose oldest job does not fit is skipped for the rest of the pass.
	for candidateUsers := d.ledger.sortWaitingUsers(pass); len(candidateUsers) > 0; {
		nextUser := candidateUsers[0]
		job := nextUser.findOldestJob(pass)
		if job == nil || !pass.Fits(job) {
			candidateUsers = candidateUsers[1:]
			continue
		}
		var startReason sim.Reason
		if pass.Explainer().IsObserved() {
			startReason = LeastShare{d.ledger.describeShare(nextUser)}
		}
		pass.StartBecause(job, startReason)
		d.ledger.chargeJob(job, job.Nodes())
		precedingCount := sort.Search(len(candidateUsers)-1, func(i int) bool {
			return compareUsers(nextUser, candidateUsers[i+1]) < 0
		})
		copy(candidateUsers, candidateUsers[1:precedingCount+1])
		candidateUsers[precedingCount] = nextUser
	}
	d.history.recordShares(pass.Now(), d.ledger)
	if pass.Explainer().IsDryRun() {
		d.explainPass(pass)
	}
	return nil
}

// compareUsers orders users by weighted share, and then by their first job. Shares that differ only by rounding tie.
func compareUsers(a, b *user) int {
	const tolerance = 1 + 1e-13
	if a.weightedShare > tolerance*b.weightedShare || b.weightedShare > tolerance*a.weightedShare {
		return cmp.Compare(a.weightedShare, b.weightedShare)
	}
	return a.rank - b.rank
}

// sortWaitingUsers returns the users that have a pending job, in the order of compareUsers.
func (l *ledger) sortWaitingUsers(pass *batch.Pass) []*user {
	l.waitingUsers = slices.DeleteFunc(l.waitingUsers, func(waitingUser *user) bool {
		waitingUser.isWaiting = waitingUser.findOldestJob(pass) != nil
		return !waitingUser.isWaiting
	})
	slices.SortFunc(l.waitingUsers, compareUsers)
	return l.waitingUsers
}
