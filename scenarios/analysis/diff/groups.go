package diff

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"schedlab/sim"
)

// A JobChange compares one job's times in the two runs.
type JobChange struct {
	Job   *sim.Job
	Waits [2]sim.Time
	// Delay is the job's end time in the second run minus its end time in the first.
	Delay sim.Time
	// StartDelay is the job's first start time in the second run minus its first start time in the first run.
	StartDelay sim.Time
}

// A Group aggregates the changes of a set of jobs. Times are in seconds.
type Group struct {
	Name     string `json:"name"`
	JobCount int    `json:"jobs"`
	// ImprovedCount and RegressedCount count the jobs whose Delay is negative and positive.
	ImprovedCount  int        `json:"gain"`
	RegressedCount int        `json:"lose"`
	MeanWaits      [2]float64 `json:"mean_wait"`
	MeanDelay      float64    `json:"mean_response_change"`
	// MatchingStartCount counts the jobs whose StartDelay is within StartTolerance.
	MatchingStartCount int `json:"starts_within_a_minute"`
}

func summarizeChanges(groupName string, changes []JobChange) Group {
	group := Group{Name: groupName, JobCount: len(changes)}
	var totalWaits [2]float64
	var totalDelay float64
	for _, change := range changes {
		if change.Delay < 0 {
			group.ImprovedCount++
		} else if change.Delay > 0 {
			group.RegressedCount++
		}
		if change.hasMatchingStart() {
			group.MatchingStartCount++
		}
		totalWaits[0] += change.Waits[0].Seconds()
		totalWaits[1] += change.Waits[1].Seconds()
		totalDelay += change.Delay.Seconds()
	}
	jobCount := float64(group.JobCount)
	group.MeanWaits = [2]float64{sim.DivideOrZero(totalWaits[0], jobCount), sim.DivideOrZero(totalWaits[1], jobCount)}
	group.MeanDelay = sim.DivideOrZero(totalDelay, jobCount)
	return group
}

// groupChanges returns one Group for each value of getKey, in ascending key order.
func groupChanges[K cmp.Ordered](changes []JobChange, getKey func(*sim.Job) K, formatKey func(K) string) []Group {
	changesByKey := map[K][]JobChange{}
	for _, change := range changes {
		key := getKey(change.Job)
		changesByKey[key] = append(changesByKey[key], change)
	}
	groups := []Group{}
	for _, key := range slices.Sorted(maps.Keys(changesByKey)) {
		groups = append(groups, summarizeChanges(formatKey(key), changesByKey[key]))
	}
	return groups
}

// SummarizeAll returns the Group of all jobs in Changes.
func (d *Diff) SummarizeAll() Group { return summarizeChanges("all", d.Changes) }

// GroupBySize groups the jobs by node count: 1, 2, 3-4, 5-8 and so on.
func (d *Diff) GroupBySize() []Group {
	getSizeClass := func(job *sim.Job) sim.SizeClass { return sim.ClassifySize(job.Nodes) }
	return groupChanges(d.Changes, getSizeClass, sim.SizeClass.String)
}

// GroupByUser groups the jobs by user, in descending order of absolute total delay.
func (d *Diff) GroupByUser() []Group {
	getUser := func(job *sim.Job) string { return job.User }
	return sortByImpact(groupChanges(d.Changes, getUser, func(user string) string { return user }))
}

// GroupByRequest groups the jobs that share nodes by their request, in descending order of absolute total delay.
func (d *Diff) GroupByRequest() []Group {
	var changes []JobChange
	for _, change := range d.Changes {
		if amounts, _ := change.Job.GetResourceRequest(); amounts != nil {
			changes = append(changes, change)
		}
	}
	return sortByImpact(groupChanges(changes, (*sim.Job).FormatSize, func(size string) string { return size }))
}

func sortByImpact(groups []Group) []Group {
	computeImpact := func(group Group) float64 { return math.Abs(group.MeanDelay) * float64(group.JobCount) }
	slices.SortStableFunc(groups, func(a, b Group) int { return cmp.Compare(computeImpact(b), computeImpact(a)) })
	return groups
}

// FindExtremes returns the changes with the most negative and the most positive Delay. Each is nil if no Delay has
// that sign.
func (d *Diff) FindExtremes() (mostImproved, mostRegressed *JobChange) {
	var minDelay, maxDelay sim.Time
	for i, change := range d.Changes {
		if change.Delay < minDelay {
			minDelay, mostImproved = change.Delay, &d.Changes[i]
		} else if change.Delay > maxDelay {
			maxDelay, mostRegressed = change.Delay, &d.Changes[i]
		}
	}
	return mostImproved, mostRegressed
}
