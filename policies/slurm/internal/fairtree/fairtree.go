// Package fairtree stores the account tree with its decayed usage, and ranks its users by Slurm's Fair Tree algorithm.
package fairtree

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch/site"
)

// Usage is the state of one association.
type Usage struct {
	// Raw is the decayed usage in billing-seconds at the last update, including the usage of the descendants.
	Raw float64
	// rank is the number of users that do not precede this user in the last ranking.
	rank int
	// rate is the billing of the running jobs. correction adjusts the next charge for jobs that ran part of a period.
	rate, correction float64
}

type identity struct{ account, user string }

// topology is the part of a Tree that changes only when an association is added. Clones share it until then.
type topology struct {
	// Associations begins with the root.
	Associations []site.Association
	// nodes holds compact copies of the fields that each ranking reads.
	nodes []node
	// children omits the accounts with Fairshare=parent, which are replaced by their children.
	children        [][]int
	indexByIdentity map[identity]int
	// defaultByUser maps each user to the association with the user's default account.
	defaultByUser map[string]int
	userCount     int
}

type node struct {
	// scoringParentIndex is the association that has this node among its children.
	parentIndex, scoringParentIndex int32
	// childShares is the sum of the shares of the children that have their own shares.
	shares, childShares         float64
	isAccount, usesParentShares bool
}

// A Tree is the associations with their usage.
type Tree struct {
	*topology
	// ownsTopology is true if no other Tree refers to the topology.
	ownsTopology bool
	Usage        []Usage
	// chargedUntil is the time of the last update.
	chargedUntil sim.Time
	// areAccountsSummed is true if the Raw usage of each account is current.
	areAccountsSummed bool
	// rootOrder is the children of the root in their last ranking. Few of them move between rankings.
	rootOrder []sibling
}

// New returns a tree of associations, or a tree with only the root if associations is empty.
func New(associations []site.Association) Tree {
	tree := Tree{
		topology: &topology{indexByIdentity: map[identity]int{}, defaultByUser: map[string]int{}}, ownsTopology: true,
	}
	if len(associations) == 0 {
		associations = []site.Association{{Account: site.RootName, Parent: -1, Shares: 1}}
	}
	for _, association := range associations {
		tree.addAssociation(association)
	}
	return tree
}

// Clone returns an independent copy.
func (t *Tree) Clone() Tree {
	treeCopy := Tree{topology: t.topology, Usage: slices.Clone(t.Usage), chargedUntil: t.chargedUntil}
	if t.ownsTopology { // A clone is never modified here, so several goroutines may clone one checkpoint.
		t.ownsTopology = false
	}
	return treeCopy
}

func (t *Tree) addAssociation(association site.Association) int {
	if !t.ownsTopology {
		t.topology = &topology{
			slices.Clone(t.Associations), slices.Clone(t.nodes), slices.Clone(t.children),
			maps.Clone(t.indexByIdentity), maps.Clone(t.defaultByUser), t.userCount,
		}
		for i := range t.children {
			t.children[i] = slices.Clip(t.children[i])
		}
		t.ownsTopology = true
	}
	associationIndex, isUser := len(t.Associations), association.User != ""
	t.Associations, t.children = append(t.Associations, association), append(t.children, nil)
	t.nodes = append(t.nodes, node{
		parentIndex: int32(association.Parent), shares: float64(association.Shares), isAccount: !isUser,
		usesParentShares: association.UsesParentShares,
	})
	t.Usage = append(t.Usage, Usage{})
	t.indexByIdentity[identity{association.Account, association.User}] = associationIndex
	if _, hasDefault := t.defaultByUser[association.User]; isUser && (!hasDefault || association.IsDefault) {
		t.defaultByUser[association.User] = associationIndex
	}
	if isUser {
		t.userCount++
	}
	if parentIndex := association.Parent; parentIndex >= 0 && (isUser || !association.UsesParentShares) {
		for parentIndex > 0 && t.Associations[parentIndex].UsesParentShares {
			parentIndex = t.Associations[parentIndex].Parent
		}
		t.children[parentIndex] = append(t.children[parentIndex], associationIndex)
		t.nodes[associationIndex].scoringParentIndex = int32(parentIndex)
		if !association.UsesParentShares {
			t.nodes[parentIndex].childShares += float64(association.Shares)
		}
	}
	return associationIndex
}

// FindUser returns the association of user in account or, if account is empty, in the user's default account.
func (t *Tree) FindUser(account, user string) (associationIndex int, isFound bool) {
	if account == "" {
		associationIndex, isFound = t.defaultByUser[user]
		return associationIndex, isFound && !t.Associations[associationIndex].IsImplicit
	}
	associationIndex, isFound = t.indexByIdentity[identity{account, user}]
	return associationIndex, isFound
}

// EnsureUser returns the association of user in account, or in the root account. It adds missing associations with 1
// share.
func (t *Tree) EnsureUser(account, user string) (associationIndex int, isAdded bool) {
	account = cmp.Or(account, site.RootName)
	if associationIndex, isFound := t.indexByIdentity[identity{account, user}]; isFound {
		return associationIndex, false
	}
	parentIndex, isFound := t.indexByIdentity[identity{account: account}]
	if !isFound {
		parentIndex = t.addAssociation(t.buildChild(0, account, ""))
	}
	return t.addAssociation(t.buildChild(parentIndex, account, user)), true
}

func (t *Tree) buildChild(parentIndex int, account, user string) site.Association {
	return site.Association{
		Account: account, User: user, Parent: parentIndex, Shares: 1, IsImplicit: true,
		DefaultQOS: t.Associations[parentIndex].DefaultQOS, AllowedQOS: t.Associations[parentIndex].AllowedQOS,
	}
}

// BeginCharge starts to charge billing to the association associationIndex, from startTime.
func (t *Tree) BeginCharge(associationIndex int, billing float64, startTime sim.Time) {
	t.Usage[associationIndex].rate += billing
	t.Usage[associationIndex].correction -= float64(billing * max(startTime-t.chargedUntil, 0).Seconds())
}

// EndCharge reverts BeginCharge, and retains the charge up to endTime.
func (t *Tree) EndCharge(associationIndex int, billing float64, endTime sim.Time) {
	t.BeginCharge(associationIndex, -billing, endTime)
}

// UpdateUsage applies the decay and the charges of each period that has ended by now.
func (t *Tree) UpdateUsage(now, period, halfLife sim.Time) {
	// minUsage exceeds the rounding error of fractional charges that sum to 0.
	const minUsage = 1e-7
	periodCount := float64((now - t.chargedUntil) / period)
	if periodCount == 0 {
		return
	}
	t.chargedUntil, t.areAccountsSummed = now/period*period, false
	decay, laterDecay, laterPeriods := 1.0, 1.0, periodCount-1
	if halfLife > 0 {
		decay = math.Pow(max(1-0.693/halfLife.Seconds(), 0), period.Seconds())
		laterDecay = math.Pow(decay, periodCount-1)
	}
	if decay < 1 {
		laterPeriods = (1 - laterDecay) / (1 - decay)
	}
	for i := range t.Usage {
		usage := &t.Usage[i]
		if t.nodes[i].isAccount {
			continue
		}
		charge := float64(usage.rate * period.Seconds())
		// The conversions prevent fused multiply-add, whose rounding differs between processors.
		usage.Raw = float64((float64(usage.Raw*decay)+charge+usage.correction)*laterDecay) +
			float64(charge*laterPeriods)
		usage.correction = 0
		if usage.Raw < minUsage {
			usage.Raw = 0
		}
	}
}

// ListDepthFirst returns at most maxCount associations in the order of sshare, with their depths.
func (t *Tree) ListDepthFirst(maxCount int) (indexes, depths []int) {
	var visitAssociation func(associationIndex, depth int)
	visitAssociation = func(associationIndex, depth int) {
		if len(indexes) < maxCount {
			indexes, depths = append(indexes, associationIndex), append(depths, depth)
			for _, childIndex := range t.children[associationIndex] {
				visitAssociation(childIndex, depth+1)
			}
		}
	}
	visitAssociation(0, 0)
	return indexes, depths
}
