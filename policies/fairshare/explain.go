package fairshare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/format"
	"schedlab/sim/resource"
	"schedlab/sim/view"
)

// The reason codes of the package.
const (
	CodeLeastShare sim.ReasonCode = "least-share"
	CodeUserQueue  sim.ReasonCode = "user-queue"
)

// A Share is the fraction of the machine that is allocated to a user.
type Share struct {
	User          string
	Value, Weight float64
	// Resource is the dominant resource. It is empty if IsSum is set, or if Value is 0.
	Resource string
	IsSum    bool
}

func formatUser(userName string) string { return cmp.Or(userName, "(no user)") }

func getShareName(isSum bool) string {
	if isSum {
		return "sum of shares"
	}
	return "dominant share"
}

func (s Share) String() string {
	shareText := format.FormatPercent(s.Value)
	if s.Resource != "" {
		shareText += " of " + s.Resource
	}
	if s.Weight != 1 {
		shareText += " ÷ " + format.FormatNumber(s.Weight) + " shares"
	}
	return shareText
}

// Fields implements sim.StructuredReason.
func (s Share) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		sim.NewTextField("user", s.User), sim.NewFloatField("share", s.Value), sim.NewFloatField("shares", s.Weight),
	}
}

// LeastShare is the reason for a start. Share is the user's share before the start.
type LeastShare struct{ Share }

// Words implements sim.Reason.
func (r LeastShare) Words(sim.Clock) sim.Words {
	textSuffix := fmt.Sprintf(" because, of the users whose next job fitted, %s had the least %s: %v",
		formatUser(r.User), getShareName(r.IsSum), r.Share)
	return sim.NewVerbWords(CodeLeastShare, "least share, "+format.FormatPercent(r.Value), "started", textSuffix)
}

// UserQueue is the pending reason of a job that is queued after an older job of the same user.
type UserQueue struct {
	Share
	OldestJobID string
}

// Words implements sim.Reason.
func (r UserQueue) Words(sim.Clock) sim.Words {
	return sim.Words{
		Code: CodeUserQueue, Summary: "behind " + r.OldestJobID,
		Text: fmt.Sprintf("a user's jobs start in order of arrival, and %s does not fit; the %s of %s is %v",
			r.OldestJobID, getShareName(r.IsSum), formatUser(r.User), r.Share),
	}
}

// Fields implements sim.StructuredReason.
func (r UserQueue) Fields() sim.ReasonFields {
	return append(r.Share.Fields(), sim.NewTextField("oldest_job", r.OldestJobID))
}

// explainPass reports the pending reasons and the users' shares. The machine explains each user's oldest job.
func (d *DRF) explainPass(pass *batch.Pass) {
	const maxExplainedJobs = 20_000
	explainer, explainedCount := pass.Explainer(), 0
	explainer.DisableWindows()
	for job := range pass.Queue() {
		isSelected := job.ID() == explainer.SelectedID()
		explainedCount++
		if explainedCount > maxExplainedJobs && !isSelected {
			continue
		}
		owner := d.ledger.getUser(job.User())
		share := d.ledger.describeShare(owner)
		if oldestJob := owner.findOldestJob(pass); oldestJob.Index() != job.Index() {
			explainer.SetReason(job, UserQueue{Share: share, OldestJobID: oldestJob.ID()})
		}
		if isSelected {
			explainer.AddDetails([]view.Property{{Name: getShareName(d.sumsShares), Value: share.String()}})
		}
	}
	explainer.AddPane(view.Pane{
		Title:   "Users' shares",
		Widgets: []view.Widget{d.history.buildPlot(pass.Now(), getShareName(d.sumsShares)), d.ledger.buildTable()},
	})
}

// buildTable returns a table of the users with the largest shares, with their share of each resource.
func (l *ledger) buildTable() view.Table {
	users := slices.SortedFunc(maps.Values(l.userByName), func(a, b *user) int {
		return cmp.Or(cmp.Compare(b.share, a.share), a.rank-b.rank)
	})
	kinds := slices.DeleteFunc(slices.Clone(resource.Kinds[:]), func(kind resource.Kind) bool {
		return l.capacity.amount.GetAmount(kind) == 0
	})
	table := view.Table{Header: []string{"user", getShareName(l.policy.sumsShares)}}
	for _, kind := range kinds {
		table.Header = append(table.Header, kind.String())
	}
	table.Header = append(table.Header, "shares")
	for _, listedUser := range users[:min(len(users), maxShownUsers)] {
		row := []string{formatUser(listedUser.name), format.FormatPercent(listedUser.share)}
		for _, kind := range kinds {
			row = append(row, format.FormatPercent(l.computeResourceShare(listedUser, kind)))
		}
		table.Rows = append(table.Rows, append(row, format.FormatNumber(listedUser.weight)))
	}
	return table
}
