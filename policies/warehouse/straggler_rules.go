package warehouse

import (
	"cmp"
	"slices"

	"schedlab/sim"
	"schedlab/sim/tasks"
)

// tolerance prevents rounding errors from affecting a comparison of equal progress values.
const tolerance = 1e-9

// A detector is the copyRule of the presets that copy a task when its progress marks it as a straggler.
type detector struct {
	// testTasks appends to testResults the result of the preset's test for each of the running tasks of job.
	testTasks func(
		testResults []testResult, job *speculativeJob, runningTasks []runningTask, hasWaitingTasks bool,
	) []testResult
	// copiesLongestFirst orders the stragglers by descending remaining time instead of by launch order.
	copiesLongestFirst bool
	// precedesNewTasks is true if copies have priority over waiting tasks.
	precedesNewTasks bool
	// maxCopyFraction, if positive, limits the copies to that fraction of the slots, and excludes the slow workers.
	maxCopyFraction float64

	// stragglers were detected in the heartbeat interval that ends at validUntil, and have not been copied since.
	stragglers []testResult
	validUntil sim.Time
}

// A testResult is the result of a straggler test.
type testResult struct {
	runningTask
	isStraggler bool
	test        stragglerTest
	// value is the measurement that the test compares with threshold.
	value, threshold float64
}

func (d *detector) Clone() copyRule {
	detectorCopy := *d
	detectorCopy.stragglers = slices.Clone(d.stragglers)
	return &detectorCopy
}

func (*detector) onJobChange(*speculator, tasks.JobHandle) {}

// runPass starts new tasks immediately, and assigns copies to idle slots at each heartbeat.
func (d *detector) runPass(ctx tasks.PolicyContext, policy *speculator) {
	now := ctx.Now()
	if d.precedesNewTasks && !policy.queue.isEmpty() {
		if now >= d.validUntil {
			d.detectStragglers(ctx, policy, true)
		}
		d.copyStragglers(ctx, policy)
	}
	policy.launchWaitingTasks(ctx)
	if policy.slots.totalFreeCount > 0 && d.hasCopyBudget(policy) && policy.heartbeat.consumeTick(now) {
		d.detectStragglers(ctx, policy, false)
		d.copyStragglers(ctx, policy)
		d.validUntil = 0
	}
	if policy.slots.totalFreeCount > 0 && d.hasCopyBudget(policy) {
		ctx.ScheduleWakeup(policy.heartbeat.computeNextTick(now))
	}
}

func (d *detector) computeCopyLimit(policy *speculator) int {
	return max(int(d.maxCopyFraction*float64(policy.slots.totalCount)+tolerance), 1)
}

func (d *detector) hasCopyBudget(policy *speculator) bool {
	return d.maxCopyFraction == 0 || policy.counts.extraCopyCount < d.computeCopyLimit(policy)
}

func (d *detector) detectStragglers(ctx tasks.PolicyContext, policy *speculator, hasWaitingTasks bool) {
	d.stragglers = d.stragglers[:0]
	d.validUntil = policy.heartbeat.computeNextTick(ctx.Now())
	var runningTasks []runningTask
	var testResults []testResult
	policy.dropEndedJobs()
	for _, job := range policy.startedJobs {
		jobState := policy.jobs.findJob(job)
		if jobState.slotCount == 0 {
			continue
		}
		jobState.finishedRuntimes.sortValues()
		runningTasks = policy.listRunningTasks(ctx, job, runningTasks)
		testResults = d.testTasks(testResults[:0], jobState, runningTasks, hasWaitingTasks)
		for _, taskResult := range testResults {
			if taskResult.isStraggler {
				d.stragglers = append(d.stragglers, taskResult)
			}
		}
	}
	if d.copiesLongestFirst {
		slices.SortStableFunc(d.stragglers, func(a, b testResult) int {
			return compareRemainingTimeDescending(a.runningTask, b.runningTask)
		})
	}
}

func (d *detector) copyStragglers(ctx tasks.PolicyContext, policy *speculator) {
	var acceptsWorker func(int32) bool
	if d.maxCopyFraction > 0 && len(d.stragglers) > 0 {
		acceptsWorker = newSlowWorkerFilter(ctx, policy)
	}
	for len(d.stragglers) > 0 && policy.slots.totalFreeCount > 0 && d.hasCopyBudget(policy) {
		straggler := d.stragglers[0]
		d.stragglers = d.stragglers[1:]
		if ctx.CountCopies(straggler.TaskHandle) != straggler.copyCount {
			continue
		}
		if worker, ok := policy.sendCopy(ctx, straggler.TaskHandle, acceptsWorker); ok && ctx.IsLogging() {
			ctx.EmitNote(straggler.Job, stragglerReason{testResult: straggler, isCopied: true, copyWorker: worker})
		}
	}
}

// newSlowWorkerFilter returns a function that rejects the workers whose total progress, finished and running, is
// below the 25th percentile.
func newSlowWorkerFilter(ctx tasks.PolicyContext, policy *speculator) func(int32) bool {
	progressByWorker := make([]float64, ctx.WorkerCount())
	for worker, finishedCount := range policy.finishedCountByWorker {
		progressByWorker[worker] = float64(finishedCount)
	}
	for task, worker := range ctx.IterateCopies() {
		policy.reportBuffer = ctx.ListProgressReports(task, policy.reportBuffer)
		for _, report := range policy.reportBuffer {
			if report.Worker == worker {
				progressByWorker[worker] += report.ComputeProgress()
			}
		}
	}
	percentile := slices.Sorted(slices.Values(progressByWorker))[len(progressByWorker)/4]
	return func(worker int32) bool { return progressByWorker[worker] >= percentile-tolerance }
}

// explainJob returns the test result of the running task with the longest remaining time.
func (d *detector) explainJob(ctx tasks.PolicyContext, policy *speculator, job tasks.JobHandle) sim.Reason {
	jobState := policy.jobs.findJob(job)
	if len(jobState.waitingTasks) > 0 {
		return nil
	}
	testResults := d.testTasks(nil, jobState, policy.listRunningTasks(ctx, job, nil), !policy.queue.isEmpty())
	if len(testResults) == 0 {
		return nil
	}
	pendingReason := stragglerReason{freeCount: policy.slots.totalFreeCount}
	pendingReason.testResult = slices.MinFunc(testResults, func(a, b testResult) int {
		return compareRemainingTimeDescending(a.runningTask, b.runningTask)
	})
	if !d.hasCopyBudget(policy) {
		pendingReason.reachedCopyLimit = d.computeCopyLimit(policy)
	}
	return pendingReason
}

// testEligibility returns a negative result if task has a copy, or has run for less than minAge.
func testEligibility(task runningTask, minAge sim.Time) (taskResult testResult, isEligible bool) {
	if task.copyCount > 1 {
		return testResult{runningTask: task, test: testCopyCount, value: float64(task.copyCount), threshold: 1}, false
	}
	taskResult = testResult{runningTask: task, test: testAge, value: task.report.ElapsedTime.Seconds(),
		threshold: minAge.Seconds()}
	return taskResult, task.report.ElapsedTime >= max(minAge, sim.Microsecond)
}

// newHadoopRule copies a task whose progress is more than 0.2 below the mean of its job.
func newHadoopRule(minAge sim.Time) *detector {
	const progressGap = 0.2
	testTasks := func(testResults []testResult, job *speculativeJob, runningTasks []runningTask, _ bool) []testResult {
		progressSum := float64(job.taskCount - job.unfinishedCount)
		for _, task := range runningTasks {
			progressSum += task.report.ComputeProgress()
		}
		for _, task := range runningTasks {
			taskResult, isEligible := testEligibility(task, minAge)
			if isEligible {
				taskResult.test = testProgress
				taskResult.value = task.report.ComputeProgress()
				taskResult.threshold = progressSum/float64(job.taskCount) - progressGap
				taskResult.isStraggler = taskResult.value < taskResult.threshold-tolerance
			}
			testResults = append(testResults, taskResult)
		}
		return testResults
	}
	return &detector{testTasks: testTasks}
}

// newLATERule returns the rule that copies a task whose progress rate is below the 25th percentile of its job's started
// tasks. A rate is the inverse of a projected runtime, so the rule compares runtimes.
func newLATERule(minAge sim.Time, maxCopyFraction float64) *detector {
	testTasks := func(testResults []testResult, job *speculativeJob, runningTasks []runningTask, _ bool) []testResult {
		percentile := sim.Never
		for _, task := range runningTasks {
			taskResult, isEligible := testEligibility(task, minAge)
			if isEligible {
				if percentile == sim.Never {
					percentile = findSlowQuartileRuntime(&job.finishedRuntimes, runningTasks)
				}
				runtime := task.report.ElapsedTime + task.report.RemainingTime
				taskResult.test = testRate
				taskResult.value, taskResult.threshold = runtime.Seconds(), percentile.Seconds()
				taskResult.isStraggler = runtime > percentile
			}
			testResults = append(testResults, taskResult)
		}
		return testResults
	}
	return &detector{testTasks: testTasks, copiesLongestFirst: true, maxCopyFraction: maxCopyFraction}
}

// findSlowQuartileRuntime returns the runtime with index n/4, in descending order, among the n finished and projected
// runtimes.
func findSlowQuartileRuntime(finishedRuntimes *runtimeSamples, runningTasks []runningTask) sim.Time {
	sortedValues := finishedRuntimes.values[:finishedRuntimes.sortedCount]
	otherValues := slices.Clone(finishedRuntimes.values[finishedRuntimes.sortedCount:])
	for _, task := range runningTasks {
		if task.report.ElapsedTime > 0 {
			otherValues = append(otherValues, task.report.ElapsedTime+task.report.RemainingTime)
		}
	}
	// The result is in otherValues, or in a range of sortedValues that is no longer than otherValues.
	rank := (len(sortedValues) + len(otherValues)) / 4
	skippedCount := max(rank-len(otherValues), 0)
	firstIndex := max(len(sortedValues)-rank-1, 0)
	candidates := append(otherValues, sortedValues[firstIndex:len(sortedValues)-skippedCount]...)
	slices.SortFunc(candidates, func(a, b sim.Time) int { return cmp.Compare(b, a) })
	return candidates[rank-skippedCount]
}

// newMantriRule copies a task if a new copy, whose runtime is sampled from the job's finished tasks, is likely to save
// slot time or, when no task waits, is expected to save 3 heartbeats.
func newMantriRule(heartbeatInterval sim.Time) *detector {
	const minProbability, minSavedHeartbeats = 0.25, 3
	testTasks := func(
		testResults []testResult, job *speculativeJob, runningTasks []runningTask, hasWaitingTasks bool,
	) []testResult {
		sampleCount := float64(len(job.finishedRuntimes.values))
		for _, task := range runningTasks {
			taskResult := testResult{runningTask: task, test: testSampleCount}
			switch remainingTime, copyCount := task.report.RemainingTime, sim.Time(task.copyCount); {
			case sampleCount == 0:
			case hasWaitingTasks:
				// t_left > t_new × (c+1)/c is equivalent to t_new < t_left − ⌊t_left/(c+1)⌋ for integers.
				taskResult.test = testProbability
				taskResult.value = float64(
					job.finishedRuntimes.countBelow(remainingTime-remainingTime/(copyCount+1))) / sampleCount
				taskResult.threshold = minProbability
			default:
				taskResult.test = testSaving
				taskResult.value = (float64(remainingTime) - job.finishedRuntimes.sum/sampleCount) / float64(sim.Second)
				taskResult.threshold = (minSavedHeartbeats * heartbeatInterval).Seconds()
			}
			taskResult.isStraggler = taskResult.value > taskResult.threshold+tolerance
			testResults = append(testResults, taskResult)
		}
		return testResults
	}
	return &detector{testTasks: testTasks, copiesLongestFirst: true, precedesNewTasks: true}
}
