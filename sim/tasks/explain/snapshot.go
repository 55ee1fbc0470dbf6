// Package explain builds the display data of the tasks machine: each job's reason, the panes, the job details and the
// planned spans. It reads the machine only through its Inspector.
package explain

import (
	"cmp"
	"slices"

	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/tasks"
	"schedlab/sim/tasks/reason"
	"schedlab/sim/view"
)

const (
	// maxRowCount is the maximum length of a snapshot's Waiting list, and of its Running list.
	maxRowCount = 500
	// runningTaskBudget is the total number of tasks that are inspected for the reasons of the Running list.
	runningTaskBudget = 10_000

	// rowScanDepth is the scanDepth for a table row, and selectedScanDepth is the scanDepth for the selected job.
	rowScanDepth, selectedScanDepth = 16, 1000
)

// An explainer derives reasons and widgets from the state of a machine.
type explainer struct {
	tasks.Inspector
	config                         tasks.Config
	rules                          tasks.Rules
	now                            sim.Time
	idleWorkerCount, busySlotCount int
	// scanDepth bounds each scan of a queue, or of a job's waiting tasks and reservations.
	scanDepth int
	// policyErr is the first panic of the policy in a call for this snapshot.
	policyErr error
}

// BuildSnapshot returns the state and plan of m, with the details of the job selectedID. It does not modify m.
func BuildSnapshot(m *tasks.Machine, selectedID string) view.Snapshot {
	e := &explainer{
		Inspector:     m.Inspector(),
		config:        m.Config(),
		rules:         m.Rules(),
		now:           m.Now(),
		busySlotCount: m.Occupancy().BusyCount,
		scanDepth:     rowScanDepth,
	}
	workerCountByLoad := e.countWorkersByLoad()
	e.idleWorkerCount = workerCountByLoad[0]
	waitingJobs, rankErr := e.rankWaitingJobs(maxRowCount)
	snapshot := view.Snapshot{
		Plan:        e.buildPlan(),
		Bands:       e.buildPartitionBands(m),
		Waiting:     e.buildWaitingRows(waitingJobs),
		Running:     e.buildRunningRows(maxRowCount),
		ListAllJobs: e.listAllJobs,
		QueueLength: e.WaitingJobCount(),
		Status:      format.FormatCount(e.idleWorkerCount, "worker") + " idle",
		Panes:       []view.Pane{e.buildLoadPane(workerCountByLoad)},
	}
	if m.Rules().HasSchedulers {
		snapshot.Panes = slices.Insert(snapshot.Panes, 0, buildSchedulerPane(m.SchedulerStats(), m.Warmup))
	}
	if localityCounts := m.LocalityCounts(); localityCounts.Total() > 0 {
		snapshot.Panes = slices.Insert(snapshot.Panes, 0, buildLocalityPane(localityCounts, e.config.RackCount > 0))
	}
	if m.Stats().ResponseCount() >= minTailResponseCount {
		snapshot.Panes = append(snapshot.Panes, buildTailPane(m.Stats()))
	}
	if job, ok := e.FindJob(selectedID); ok {
		e.scanDepth = selectedScanDepth
		snapshot.Selected = e.buildJobDetails(job, e.getQueuePosition(slices.Index(waitingJobs, job)))
	}
	if err := cmp.Or(rankErr, e.policyErr); err != nil {
		snapshot.Status = format.SanitizeText(err.Error())
	}
	return snapshot
}

// A lazyReason explains a waiting job when it is formatted. It is valid until the machine's next step.
type lazyReason struct {
	explainer *explainer
	job       tasks.JobView
}

// Words implements sim.Reason.
func (r *lazyReason) Words(clock sim.Clock) sim.Words {
	return clock.FormatReason(r.explainer.explainJob(r.job, 0))
}

// listAllJobs implements view.Snapshot.ListAllJobs. The snapshot's Status already reports an error in ranking.
func (e *explainer) listAllJobs() (waiting, running []view.JobRow) {
	e.scanDepth = rowScanDepth
	waitingJobs, _ := e.rankWaitingJobs(sim.MaxActiveJobs)
	waiting, reasons := make([]view.JobRow, len(waitingJobs)), make([]lazyReason, len(waitingJobs))
	for i, job := range waitingJobs {
		reasons[i] = lazyReason{explainer: e, job: job}
		waiting[i] = view.JobRow{Job: job.Job(), Since: job.StateTime(), Reason: &reasons[i]}
	}
	return waiting, e.buildRunningRows(sim.MaxActiveJobs)
}

// rankWaitingJobs returns the first maxJobCount waiting jobs, sorted by the policy's rank. If the policy fails to rank
// a job, that job has rank 0 and firstErr is set.
func (e *explainer) rankWaitingJobs(maxJobCount int) (jobs []tasks.JobView, firstErr error) {
	type rankedJob struct {
		job  tasks.JobView
		rank sim.Time
	}
	var rankedJobs []rankedJob
	for job := range e.IterateWaitingJobs() {
		rank, err := job.ComputeRank()
		firstErr = cmp.Or(firstErr, err)
		rankedJobs = append(rankedJobs, rankedJob{job, rank})
		if len(rankedJobs) == maxJobCount {
			break
		}
	}
	slices.SortStableFunc(rankedJobs, func(left, right rankedJob) int { return cmp.Compare(left.rank, right.rank) })
	for _, ranked := range rankedJobs {
		jobs = append(jobs, ranked.job)
	}
	return jobs, firstErr
}

// getQueuePosition converts an index of the Waiting list to a one-based position. It returns 0, for unknown,
// if rowIndex is -1 or the list is truncated.
func (e *explainer) getQueuePosition(rowIndex int) int {
	if e.WaitingJobCount() > maxRowCount {
		return 0
	}
	return rowIndex + 1
}

func (e *explainer) buildWaitingRows(jobs []tasks.JobView) []view.JobRow {
	rows := make([]view.JobRow, len(jobs))
	for i, job := range jobs {
		rows[i] = view.JobRow{Job: job.Job(), Since: job.StateTime(), Reason: e.explainJob(job, e.getQueuePosition(i))}
	}
	return rows
}

func (e *explainer) buildRunningRows(maxJobCount int) (rows []view.JobRow) {
	taskBudget := runningTaskBudget
	for job := range e.IterateRunningJobs() {
		row := view.JobRow{Job: job.Job(), Since: job.StateTime()}
		taskBudget -= job.Detail().TaskCount
		if taskBudget >= 0 {
			row.Reason = e.explainJob(job, 0)
		} else {
			row.Reason = getProgress(job)
		}
		rows = append(rows, row)
		if len(rows) == maxJobCount {
			break
		}
	}
	return rows
}

func getProgress(job tasks.JobView) reason.Progress {
	requiredCount := job.Detail().RequiredCount
	return reason.Progress{FinishedCount: requiredCount - job.RemainingTaskCount(), RequiredCount: requiredCount}
}
