package warehouse

import (
	"cmp"
	"slices"

	"schedlab/sim"
	"schedlab/sim/tasks"
	"schedlab/sim/tasks/reason"
)

// A speculator is a central queue that fills free slots in index order. Its copyRule determines when a slot is assigned
// a copy of a running task instead of a new task.
type speculator struct {
	policyBase
	rule      copyRule
	heartbeat heartbeat
	jobs      jobMap[speculativeJob]
	// queue contains the jobs that have a waiting task, in arrival order.
	queue jobQueue
	// startedJobs contains the jobs that have launched a task, in launch order. It may contain jobs that have ended.
	startedJobs []tasks.JobHandle
	counts      copyCounts
	// finishedCountByWorker counts the tasks that each worker has finished.
	finishedCountByWorker []int32
	reportBuffer          []tasks.ProgressReport
}

type copyCounts struct {
	activeJobCount, unfinishedTaskCount int
	// extraCopyCount is the number of copies beyond the first of each task, and copiedTaskCount the number of those
	// tasks.
	extraCopyCount, copiedTaskCount int
}

// A copyRule is one preset of the speculator.
type copyRule interface {
	// runPass fills the free slots.
	runPass(ctx tasks.PolicyContext, s *speculator)
	// explainJob implements tasks.JobExplainer.
	explainJob(ctx tasks.PolicyContext, s *speculator, job tasks.JobHandle) sim.Reason
	// onJobChange is called when a job has arrived, when one of its copies has ended, and when the job has ended.
	onJobChange(s *speculator, job tasks.JobHandle)
	Clone() copyRule
}

type speculativeJob struct {
	arrivalIndex, taskCount, unfinishedCount int
	// slotCount is the number of slots that the job's copies occupy.
	slotCount    int
	hasStarted   bool
	waitingTasks []int32
	// launchedTasks is in launch order. It may contain tasks that have finished.
	launchedTasks    []int32
	finishedRuntimes runtimeSamples
}

func (j speculativeJob) Clone() speculativeJob {
	j.waitingTasks = slices.Clone(j.waitingTasks)
	j.launchedTasks = slices.Clone(j.launchedTasks)
	j.finishedRuntimes.values = slices.Clone(j.finishedRuntimes.values)
	return j
}

// runtimeSamples contains the runtimes of a job's finished tasks.
type runtimeSamples struct {
	// The first sortedCount values are sorted.
	values      []sim.Time
	sortedCount int
	sum         float64
}

func (r *runtimeSamples) addValue(runtime sim.Time) {
	r.values = append(r.values, runtime)
	r.sum += float64(runtime)
}

// sortValues merges the unsorted suffix of values into the sorted prefix.
func (r *runtimeSamples) sortValues() {
	newValues := slices.Clone(r.values[r.sortedCount:])
	slices.Sort(newValues)
	for oldCount, newCount := r.sortedCount, len(newValues); newCount > 0; {
		if oldCount > 0 && r.values[oldCount-1] > newValues[newCount-1] {
			r.values[oldCount+newCount-1] = r.values[oldCount-1]
			oldCount--
		} else {
			r.values[oldCount+newCount-1] = newValues[newCount-1]
			newCount--
		}
	}
	r.sortedCount = len(r.values)
}

// countBelow returns the number of values that are less than limit.
func (r *runtimeSamples) countBelow(limit sim.Time) int {
	belowCount, _ := slices.BinarySearch(r.values[:r.sortedCount], limit)
	for _, runtime := range r.values[r.sortedCount:] {
		if runtime < limit {
			belowCount++
		}
	}
	return belowCount
}

// A runningTask is the state of a launched task. report describes the copy with the least remaining time, and is zero
// if no copy has made progress.
type runningTask struct {
	tasks.TaskHandle
	copyCount int
	report    tasks.ProgressReport
}

func compareRemainingTimeDescending(a, b runningTask) int {
	return cmp.Compare(b.report.RemainingTime, a.report.RemainingTime)
}

// Clone implements sim.Policy.
func (s *speculator) Clone() sim.Policy {
	policyCopy := *s
	policyCopy.slots = s.slots.Clone()
	policyCopy.rule = s.rule.Clone()
	policyCopy.jobs = s.jobs.Clone()
	policyCopy.queue = s.queue.Clone()
	policyCopy.startedJobs = slices.Clone(s.startedJobs)
	policyCopy.finishedCountByWorker = slices.Clone(s.finishedCountByWorker)
	policyCopy.reportBuffer = nil
	return &policyCopy
}

// OnAttach implements tasks.Observer.
func (s *speculator) OnAttach(ctx tasks.PolicyContext) {
	s.finishedCountByWorker = make([]int32, ctx.WorkerCount())
	copyCountByTask := map[tasks.TaskHandle]int{}
	s.attachSlots(ctx, func(task tasks.TaskHandle) {
		copyCountByTask[task]++
		s.recordCopy(ctx, task, copyCountByTask[task])
	})
}

// OnJobArrival implements tasks.Observer.
func (s *speculator) OnJobArrival(ctx tasks.PolicyContext, job tasks.JobHandle) {
	jobInfo := ctx.GetJobInfo(job)
	s.jobs.addJob(job, speculativeJob{
		arrivalIndex: ctx.GetArrivalIndex(job), taskCount: jobInfo.TaskCount, unfinishedCount: jobInfo.UnfinishedCount,
	})
	s.counts.activeJobCount++
	s.counts.unfinishedTaskCount += jobInfo.UnfinishedCount
	s.rule.onJobChange(s, job)
}

// OnCopyEnd implements tasks.Observer. All copies of a task end together.
func (s *speculator) OnCopyEnd(copyEnd tasks.CopyEnd) {
	s.slots.changeFreeCount(copyEnd.Worker, +1)
	jobState := s.jobs.findJob(copyEnd.Task.Job)
	jobState.slotCount--
	if copyEnd.IsOriginal && copyEnd.CopyCount > 1 {
		s.counts.extraCopyCount -= copyEnd.CopyCount - 1
		s.counts.copiedTaskCount--
	}
	if copyEnd.IsFinished {
		s.finishedCountByWorker[copyEnd.Worker]++
		s.counts.unfinishedTaskCount--
		jobState.unfinishedCount--
		jobState.finishedRuntimes.addValue(copyEnd.UsedTime)
	}
	s.rule.onJobChange(s, copyEnd.Task.Job)
}

// OnJobEnd implements tasks.Observer.
func (s *speculator) OnJobEnd(job tasks.JobHandle) {
	s.counts.activeJobCount--
	s.counts.unfinishedTaskCount -= s.jobs.findJob(job).unfinishedCount
	s.jobs.removeJob(job)
	s.queue.removeJob(job)
	s.rule.onJobChange(s, job)
	if len(s.startedJobs) > 2*s.counts.activeJobCount {
		s.dropEndedJobs()
	}
}

// dropEndedJobs removes the jobs that have ended from startedJobs.
func (s *speculator) dropEndedJobs() {
	s.startedJobs = slices.DeleteFunc(s.startedJobs,
		func(job tasks.JobHandle) bool { return s.jobs.findJob(job) == nil })
}

// OnTasksReady implements tasks.Policy.
func (s *speculator) OnTasksReady(_ tasks.PolicyContext, job tasks.JobHandle, readyTasks []int32) {
	jobState := s.jobs.findJob(job)
	jobState.waitingTasks = append(jobState.waitingTasks, readyTasks...)
	s.queue.setJobKey(job, sim.Time(jobState.arrivalIndex))
}

// RunPass implements tasks.Policy.
func (s *speculator) RunPass(ctx tasks.PolicyContext) {
	if s.slots.totalFreeCount > 0 {
		s.rule.runPass(ctx, s)
	}
}

// ComputeRank implements tasks.Policy.
func (s *speculator) ComputeRank(ctx tasks.PolicyContext, task tasks.TaskHandle) sim.Time {
	return sim.Time(ctx.GetArrivalIndex(task.Job))
}

// ExplainJob implements tasks.JobExplainer.
func (s *speculator) ExplainJob(ctx tasks.PolicyContext, job tasks.JobHandle) sim.Reason {
	return s.rule.explainJob(ctx, s, job)
}

// recordCopy accounts for a new copy of task, which then has copyCount copies.
func (s *speculator) recordCopy(ctx tasks.PolicyContext, task tasks.TaskHandle, copyCount int) {
	jobState := s.jobs.findJob(task.Job)
	jobState.slotCount++
	if copyCount > 1 {
		s.counts.extraCopyCount++
		if copyCount == 2 {
			s.counts.copiedTaskCount++
		}
		return
	}
	if len(jobState.launchedTasks) > 2*jobState.slotCount {
		jobState.launchedTasks = slices.DeleteFunc(jobState.launchedTasks, func(taskIndex int32) bool {
			return ctx.CountCopies(tasks.TaskHandle{Job: task.Job, Index: taskIndex}) == 0
		})
	}
	jobState.launchedTasks = append(jobState.launchedTasks, task.Index)
	if !jobState.hasStarted {
		jobState.hasStarted = true
		s.startedJobs = append(s.startedJobs, task.Job)
	}
}

// sendCopy sends a copy of task to the first free worker that has no copy and satisfies acceptsWorker, which may be
// nil.
func (s *speculator) sendCopy(
	ctx tasks.PolicyContext, task tasks.TaskHandle, acceptsWorker func(int32) bool,
) (worker int32, ok bool) {
	copyCount, placement := ctx.CountCopies(task), reason.FreeSlot
	if copyCount > 0 {
		placement = reason.Speculative
	}
	if copyCount == tasks.MaxCopies {
		return 0, false
	}
	for worker := range s.slots.iterateFreeWorkers() {
		if !ctx.HasCopyOnWorker(task, worker) && (acceptsWorker == nil || acceptsWorker(worker)) {
			s.recordCopy(ctx, task, copyCount+1)
			s.sendTask(ctx, task, worker, placement)
			return worker, true
		}
	}
	return 0, false
}

// launchTask starts the first waiting task of job. It requires a free slot.
func (s *speculator) launchTask(ctx tasks.PolicyContext, job tasks.JobHandle) tasks.TaskHandle {
	jobState := s.jobs.findJob(job)
	task := tasks.TaskHandle{Job: job, Index: jobState.waitingTasks[0]}
	jobState.waitingTasks = jobState.waitingTasks[1:]
	if len(jobState.waitingTasks) == 0 {
		s.queue.removeJob(job)
	}
	s.sendCopy(ctx, task, nil)
	return task
}

// launchWaitingTasks fills the free slots with new tasks, in arrival order.
func (s *speculator) launchWaitingTasks(ctx tasks.PolicyContext) {
	for s.slots.totalFreeCount > 0 {
		job, ok := s.queue.peekJob()
		if !ok {
			return
		}
		s.launchTask(ctx, job)
	}
}

// listRunningTasks returns the launched tasks of job that have not finished, in launch order. It reuses the capacity
// of buffer.
func (s *speculator) listRunningTasks(
	ctx tasks.PolicyContext, job tasks.JobHandle, buffer []runningTask,
) []runningTask {
	runningTasks := buffer[:0]
	for _, taskIndex := range s.jobs.findJob(job).launchedTasks {
		task := runningTask{Job: job, Index: taskIndex}
		task.copyCount = ctx.CountCopies(task.TaskHandle)
		if task.copyCount == 0 {
			continue
		}
		s.reportBuffer = ctx.ListProgressReports(task.TaskHandle, s.reportBuffer)
		for i, report := range s.reportBuffer {
			if i == 0 || report.RemainingTime < task.report.RemainingTime {
				task.report = report
			}
		}
		runningTasks = append(runningTasks, task)
	}
	return runningTasks
}
