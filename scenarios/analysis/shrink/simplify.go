package shrink

import (
	"math"
	"slices"

	"schedlab/scenarios/config"
)

const (
	// maxMergeJobs is the maximum job count at which mergeJobs tries every pair.
	maxMergeJobs = 40
	// maxIterations terminates the rare cycle in which roundQuantities and closeGaps revert each other's changes.
	maxIterations = 20
)

var (
	// retainedKeys are never removed from an entry, even at their default values, so that the result is readable.
	retainedKeys  = []string{"id", "submit", "nodes", "runtime", "limit", "at", "do"}
	timestampKeys = []string{"submit", "at"}
	durationKeys  = []string{"runtime", "limit"}
	timeKeys      = slices.Concat(timestampKeys, durationKeys)
)

// A simplifier is the second stage of the search, which edits entries. The condition is always true for bestCandidate.
type simplifier struct {
	*search
	bestCandidate candidate
	hasImproved   bool
}

// simplifyCandidate applies all transformations to initialCandidate until none succeeds, because each may enable the
// others.
func (s *search) simplifyCandidate(initialCandidate candidate) candidate {
	stage := &simplifier{search: s, bestCandidate: initialCandidate, hasImproved: true}
	for iteration := 0; stage.hasImproved && iteration < maxIterations && s.canContinue(); iteration++ {
		stage.hasImproved = false
		stage.removeEntries()
		stage.removeKeys()
		stage.closeGaps()
		stage.scaleTimes()
		stage.mergeJobs()
		stage.roundQuantities()
	}
	return stage.bestCandidate
}

// tryCandidate consumes the budget for trial, and then calls acceptIfValid.
func (s *simplifier) tryCandidate(trial candidate) bool {
	return s.consumeBudget(entryCost*len(trial.jobs)) && s.acceptIfValid(trial)
}

// acceptIfValid replaces bestCandidate with trial if the condition is true for trial. It rejects a trial that fails to
// load, for example because of a limit of 0, or that lacks a job referenced by the condition.
func (s *simplifier) acceptIfValid(trial candidate) bool {
	scenario, err := s.scenario.WithDocument(trial.buildDocument().ConvertToValue())
	if err != nil {
		return false
	}
	for _, id := range s.condition.JobIDs() {
		if _, exists := scenario.FindJob(id); !exists {
			return false
		}
	}
	if !s.isConditionTrue(scenario) {
		return false
	}
	s.bestCandidate = trial
	s.hasImproved = true
	return true
}

func (s *simplifier) removeEntries() {
	consumeBudget := func(int) bool {
		return s.consumeBudget(entryCost * (len(s.bestCandidate.jobs) + len(s.bestCandidate.events)))
	}
	removeChunks(s.bestCandidate.events, consumeBudget, func(remainingEntries, _ []config.Table) bool {
		return s.acceptIfValid(s.bestCandidate.withEvents(remainingEntries))
	})
	removeChunks(s.bestCandidate.jobs, consumeBudget, func(remainingEntries, _ []config.Table) bool {
		return len(remainingEntries) > 0 && s.acceptIfValid(s.bestCandidate.withJobs(remainingEntries))
	})
}

// removeKeys tries to remove each optional key of the settings, the machine and the jobs. A key of the first job is
// first tried on all entries at once.
func (s *simplifier) removeKeys() {
	for _, key := range []string{"class", "warmup", "seed"} {
		if s.bestCandidate.settings.Has(key) {
			s.tryCandidate(s.bestCandidate.withSettings(s.bestCandidate.settings.Without(key)))
		}
	}
	for _, key := range []string{"period", "epoch", "preempt_cost", "gpu_model", "gpus", "memory"} {
		if machineValue := s.bestCandidate.settings.Get("machine"); machineValue.Table.Has(key) {
			machineValue.Table = machineValue.Table.Without(key)
			s.tryCandidate(s.bestCandidate.withSettings(s.bestCandidate.settings.With("machine", machineValue)))
		}
	}
	for i := 0; i < len(s.bestCandidate.jobs) && s.canContinue(); i++ {
		for _, field := range s.bestCandidate.jobs[i].Without(retainedKeys...) {
			removeKey := func(entryTable config.Table) config.Table { return entryTable.Without(field.Key) }
			if i == 0 && s.tryCandidate(s.bestCandidate.mapEntries(removeKey)) {
				continue
			}
			s.tryCandidate(s.bestCandidate.withJobs(replaceEntry(s.bestCandidate.jobs, i,
				removeKey(s.bestCandidate.jobs[i]))))
		}
	}
}

// closeGaps tries to remove each interval between consecutive timestamps or, if that fails, to shorten it to one
// second.
func (s *simplifier) closeGaps() {
	timestamps := append(s.bestCandidate.listQuantities(timestampKeys), 0)
	slices.Sort(timestamps)
	timestamps = slices.Compact(timestamps)
	for i := len(timestamps) - 1; i > 0 && s.canContinue(); i-- {
		startTime, endTime := timestamps[i-1], timestamps[i]
		isRemoved := s.tryRemoveInterval(startTime, endTime)
		if !isRemoved && startTime+1 < endTime {
			s.tryRemoveInterval(startTime+1, endTime)
		}
	}
}

// tryRemoveInterval subtracts endTime-startTime from the timestamps at or after endTime, and from the durations of
// earlier jobs whose submit time plus runtime exceeds endTime.
func (s *simplifier) tryRemoveInterval(startTime, endTime float64) bool {
	subtractInterval := func(seconds float64) float64 { return seconds - (endTime - startTime) }
	return s.tryCandidate(s.bestCandidate.mapEntries(func(entryTable config.Table) config.Table {
		timestamp, isJob := readQuantity(entryTable, "submit")
		if !isJob {
			timestamp, _ = readQuantity(entryTable, "at")
		}
		if timestamp >= endTime {
			return mapQuantities(entryTable, subtractInterval, timestampKeys...)
		}
		if runtime, _ := readQuantity(entryTable, "runtime"); timestamp+runtime > endTime {
			return mapQuantities(entryTable, subtractInterval, durationKeys...)
		}
		return entryTable
	}))
}

// scaleTimes tries to divide all times by a common divisor, which preserves behaviour that depends on their order.
func (s *simplifier) scaleTimes() {
	for _, divisor := range []float64{1000, 100, 60, 10, 2} {
		if slices.Max(append(s.bestCandidate.listQuantities(timeKeys), 0)) < 5*divisor {
			continue
		}
		divideTime := func(seconds float64) float64 { return math.Ceil(seconds / divisor) }
		s.tryCandidate(s.bestCandidate.mapEntries(func(entryTable config.Table) config.Table {
			return mapQuantities(entryTable, divideTime, timeKeys...)
		}))
	}
}

// mergeJobs calls mergeJob for each job, last first. It eliminates jobs whose only effect is to occupy nodes.
func (s *simplifier) mergeJobs() {
	if len(s.bestCandidate.jobs) > maxMergeJobs {
		return
	}
	for jobIndex := len(s.bestCandidate.jobs) - 1; jobIndex >= 0; jobIndex-- {
		s.mergeJob(jobIndex)
	}
}

// mergeJob tries to remove the job at jobIndex by adding its size, or its runtime, to another job.
func (s *simplifier) mergeJob(jobIndex int) {
	sourceJob := s.bestCandidate.jobs[jobIndex]
	remainingJobs := slices.Delete(slices.Clone(s.bestCandidate.jobs), jobIndex, jobIndex+1)
	for targetIndex, targetJob := range remainingJobs {
		for _, keys := range [][]string{{"nodes"}, {"tasks"}, {"cpus"}, {"memory"}, {"gpus"}, durationKeys} {
			increment, ok := readQuantity(sourceJob, keys[0])
			if !ok || !targetJob.Has(keys[0]) {
				continue
			}
			mergedJob := mapQuantities(targetJob, func(quantity float64) float64 { return quantity + increment },
				keys...)
			if s.tryCandidate(s.bestCandidate.withJobs(replaceEntry(remainingJobs, targetIndex, mergedJob))) {
				return
			}
		}
	}
	if len(remainingJobs) == 0 {
		return
	}
	// The job's only effect may be to delay other jobs until later arrivals. Shift those arrivals earlier by its
	// runtime.
	submitTime, _ := readQuantity(sourceJob, "submit")
	runtime, _ := readQuantity(sourceJob, "runtime")
	shiftTimestamp := func(seconds float64) float64 { return max(seconds-runtime, min(seconds, submitTime)) }
	s.tryCandidate(s.bestCandidate.withJobs(remainingJobs).mapEntries(func(entryTable config.Table) config.Table {
		return mapQuantities(entryTable, shiftTimestamp, timestampKeys...)
	}))
}

func (s *simplifier) roundQuantities() {
	for i := 0; i < len(s.bestCandidate.jobs) && s.canContinue(); i++ {
		s.roundEntry(s.bestCandidate.jobs[i], func(job config.Table) candidate {
			return s.bestCandidate.withJobs(replaceEntry(s.bestCandidate.jobs, i, job))
		})
	}
	for i := 0; i < len(s.bestCandidate.events) && s.canContinue(); i++ {
		s.roundEntry(s.bestCandidate.events[i], func(event config.Table) candidate {
			return s.bestCandidate.withEvents(replaceEntry(s.bestCandidate.events, i, event))
		})
	}
}

// roundEntry replaces each numeric value of entryTable with the simplest value for which the condition remains true.
// buildTrial returns the candidate that contains a modified entry.
func (s *simplifier) roundEntry(entryTable config.Table, buildTrial func(config.Table) candidate) {
	for _, field := range entryTable {
		quantity, _ := readQuantity(entryTable, field.Key)
		for _, replacement := range listRoundedCandidates(quantity) {
			roundedEntry := mapQuantities(entryTable, func(float64) float64 { return replacement }, field.Key)
			if isDegenerateJob(roundedEntry) && !isDegenerateJob(entryTable) {
				continue
			}
			if s.tryCandidate(buildTrial(roundedEntry)) {
				entryTable = roundedEntry
				break
			}
		}
	}
}

// isDegenerateJob reports whether the runtime of job is 0 or exceeds its limit. Rounding must not introduce such jobs,
// because they complicate the result.
func isDegenerateJob(job config.Table) bool {
	runtime, hasRuntime := readQuantity(job, "runtime")
	limit, hasLimit := readQuantity(job, "limit")
	return hasRuntime && (runtime == 0 || hasLimit && runtime > limit)
}
