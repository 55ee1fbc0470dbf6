package training

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/format"
	"schedlab/sim/view"
)

// An order ranks the active jobs. It is immutable, and stores its state in their entries.
type order interface {
	// sortEntries updates the keys before the pass's decisions. entries is in the last pass's order, arrivals last.
	sortEntries(pass *batch.Pass, entries []*entry, sizeUnit string)
	// finishPass is called after the decisions.
	finishPass(pass *batch.Pass, entries []*entry)
	// describeEntry returns the values that determine the rank of jobEntry.
	describeEntry(jobEntry *entry, now sim.Time, sizeUnit string) Rank
	// buildPanes returns the panes of a dry run.
	buildPanes(entries []*entry, now sim.Time, sizeUnit string) []view.Pane
}

// sortStably sorts entries by key. It runs in linear time if few entries are out of order, as is typical between
// passes.
func sortStably(entries []*entry) {
	const maxInsertions = 64
	insertionCount := 0
	for i := 1; i < len(entries); i++ {
		movedEntry := entries[i]
		if entries[i-1].key <= movedEntry.key {
			continue
		}
		insertionCount++
		if insertionCount > maxInsertions {
			slices.SortStableFunc(entries, func(a, b *entry) int { return cmp.Compare(a.key, b.key) })
			return
		}
		targetIndex := sort.Search(i, func(j int) bool { return entries[j].key > movedEntry.key })
		copy(entries[targetIndex+1:], entries[targetIndex:i])
		entries[targetIndex] = movedEntry
	}
}

// A remainingOrder sorts by remaining time limit, which it may multiply by the job's size.
type remainingOrder struct{ isWeightedBySize bool }

func (o remainingOrder) sortEntries(pass *batch.Pass, entries []*entry, _ string) {
	now := pass.Now()
	for _, jobEntry := range entries {
		jobEntry.key = float64(jobEntry.computeRemainingTime(now))
		if o.isWeightedBySize {
			jobEntry.key *= jobEntry.size
		}
	}
	sortStably(entries)
}

func (remainingOrder) finishPass(*batch.Pass, []*entry) {}

func (o remainingOrder) describeEntry(jobEntry *entry, now sim.Time, sizeUnit string) Rank {
	rank := Rank{RemainingTime: jobEntry.computeRemainingTime(now)}
	if o.isWeightedBySize && rank.RemainingTime < sim.MaxSimulationTime {
		rank.Service, rank.SizeUnit = rank.RemainingTime.Seconds()*jobEntry.size, sizeUnit
	}
	return rank
}

func (remainingOrder) buildPanes([]*entry, sim.Time, string) []view.Pane { return nil }

// An attainedOrder is discretized two-dimensional least attained service. The key of an entry is its queue index.
type attainedOrder struct {
	// thresholds contains the GPU-seconds at which a job is demoted from each queue except the last.
	thresholds []float64
}

// computeTimeToDemotion returns the microseconds that jobEntry must run to reach the threshold of its queue.
func (o attainedOrder) computeTimeToDemotion(jobEntry *entry, now sim.Time) float64 {
	if int(jobEntry.key) == len(o.thresholds) || jobEntry.size == 0 {
		return math.Inf(1)
	}
	attainedService := float64(float64(jobEntry.computeAttainedTime(now)) * jobEntry.size)
	return (float64(o.thresholds[int(jobEntry.key)]*float64(sim.Second)) - attainedService) / jobEntry.size
}

func (o attainedOrder) sortEntries(pass *batch.Pass, entries []*entry, sizeUnit string) {
	now := pass.Now()
	var demotedEntries []*entry
	retainedCount := 0
	for _, jobEntry := range entries {
		if jobEntry.isRunning && jobEntry.minDemotionTime <= float64(now) && jobEntry.demotionTime != now &&
			o.computeTimeToDemotion(jobEntry, now) <= 0 {
			demotedEntries = append(demotedEntries, jobEntry)
		} else {
			entries[retainedCount] = jobEntry
			retainedCount++
		}
	}
	slices.SortFunc(demotedEntries, func(a, b *entry) int { return cmp.Compare(a.job.Index(), b.job.Index()) })
	for i, jobEntry := range demotedEntries {
		jobEntry.key++
		jobEntry.demotionTime, jobEntry.minDemotionTime = now, 0
		entries[retainedCount+i] = jobEntry
		if pass.Explainer().IsObserved() {
			pass.Explainer().LogNote(jobEntry.job, Demoted{o.describeEntry(jobEntry, now, sizeUnit)})
		}
	}
	sortStably(entries)
}

// finishPass moves each queue's running jobs ahead of its waiting jobs, and requests a pass at the next demotion.
func (o attainedOrder) finishPass(pass *batch.Pass, entries []*entry) {
	now, minDelay := pass.Now(), math.Inf(1)
	targetIndex := 0
	for i, jobEntry := range entries {
		if jobEntry.key != entries[targetIndex].key {
			targetIndex = i
		}
		if jobEntry.isRunning {
			if jobEntry.minDemotionTime < float64(now)+minDelay {
				// The attained time grows no faster than the clock, and the margin exceeds the rounding errors.
				delay := o.computeTimeToDemotion(jobEntry, now)
				minDelay, jobEntry.minDemotionTime = min(minDelay, delay), float64(now)+delay-float64(sim.Second)
			}
			if targetIndex < i {
				copy(entries[targetIndex+1:], entries[targetIndex:i])
				entries[targetIndex] = jobEntry
			}
			targetIndex++
		}
	}
	if minDelay < float64(sim.MaxSimulationTime-now-sim.Second) {
		pass.ScheduleWakeup(now + max(sim.Time(math.Ceil(minDelay)), 1).RoundUp(sim.Second))
	}
}

func (o attainedOrder) describeEntry(jobEntry *entry, now sim.Time, sizeUnit string) Rank {
	return Rank{Queue: int(jobEntry.key) + 1, Service: jobEntry.computeAttainedTime(now).Seconds() * jobEntry.size,
		SizeUnit: sizeUnit}
}

// buildPanes returns a table of the queues, with the service that each job has attained.
func (o attainedOrder) buildPanes(entries []*entry, now sim.Time, sizeUnit string) []view.Pane {
	const maxRowsPerQueue = 20
	table := view.Table{Header: []string{"queue", "job", "state", sizeUnit + "-s", sizeUnit + "s"}}
	for queueIndex := range len(o.thresholds) + 1 {
		label := "Q" + format.GroupThousands(queueIndex+1)
		if queueIndex < len(o.thresholds) {
			label += " < " + format.FormatNumber(o.thresholds[queueIndex])
		}
		jobCount := sort.Search(len(entries), func(i int) bool { return int(entries[i].key) > queueIndex })
		for _, jobEntry := range entries[:min(jobCount, maxRowsPerQueue)] {
			state, service := sim.Waiting, o.describeEntry(jobEntry, now, sizeUnit).Service
			if jobEntry.isRunning {
				state = sim.Running
			}
			table.Rows = append(table.Rows,
				[]string{label, jobEntry.job.ID(), state.String(), format.FormatNumber(service),
					format.FormatNumber(jobEntry.size)})
			label = ""
		}
		if jobCount == 0 {
			table.Rows = append(table.Rows, []string{label, "", "empty", "", ""})
		} else if jobCount > maxRowsPerQueue {
			omittedText := format.GroupThousands(jobCount-maxRowsPerQueue) + " more"
			table.Rows = append(table.Rows, []string{"", "…", omittedText, "", ""})
		}
		entries = entries[jobCount:]
	}
	return []view.Pane{{Title: "Queues by attained service", Widgets: []view.Widget{table}}}
}
