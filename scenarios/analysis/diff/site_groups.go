package diff

import (
	"slices"

	"schedlab/sim"
)

// StartTolerance is the maximum absolute StartDelay that is counted in Group.MatchingStartCount.
const StartTolerance = sim.Minute

// A siteDetail is the sim.Detail of a job that may be submitted to a partition, under an account.
type siteDetail interface {
	GetPartitionAndAccount() (partition, account string)
}

func getPartitionAndAccount(job *sim.Job) (partition, account string) {
	if detail, ok := job.Detail.(siteDetail); ok {
		return detail.GetPartitionAndAccount()
	}
	return "", ""
}

// groupByName groups the jobs by getName, in descending order of absolute total delay. It returns nil if no job has
// a name.
func (d *Diff) groupByName(getName func(*sim.Job) string) []Group {
	if !slices.ContainsFunc(d.Changes, func(change JobChange) bool { return getName(change.Job) != "" }) {
		return nil
	}
	return sortByImpact(groupChanges(d.Changes, getName, func(groupName string) string { return groupName }))
}

// GroupByAccount groups the jobs by account. It returns nil if no job has an account.
func (d *Diff) GroupByAccount() []Group {
	return d.groupByName(func(job *sim.Job) string {
		_, account := getPartitionAndAccount(job)
		return account
	})
}

// GroupByPartition groups the jobs by requested partition, or by the partition recorded in the trace. It returns nil if
// no job has a partition.
func (d *Diff) GroupByPartition() []Group {
	partitionByID := map[string]string{}
	if log := d.Runs[0].Scenario.Trace; log != nil && len(log.PartitionNames) > 0 {
		for i := range log.Rows {
			partitionByID[log.ID(&log.Rows[i])] = log.Partition(&log.Rows[i])
		}
	}
	return d.groupByName(func(job *sim.Job) string {
		if partition, _ := getPartitionAndAccount(job); partition != "" {
			return partition
		}
		return partitionByID[job.ID]
	})
}

// FindFirstStartMismatch returns the first job, in arrival order, whose start times differ by more than StartTolerance,
// or nil.
func (d *Diff) FindFirstStartMismatch() *JobChange {
	changeIndex := slices.IndexFunc(d.Changes, func(change JobChange) bool { return !change.hasMatchingStart() })
	if changeIndex < 0 {
		return nil
	}
	return &d.Changes[changeIndex]
}

func (c JobChange) hasMatchingStart() bool { return max(c.StartDelay, -c.StartDelay) <= StartTolerance }
