package explain

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/tasks"
	"schedlab/sim/view"
)

// maxListedItems is the maximum number of tasks, load samples or reservations in a list of the job details.
const maxListedItems = tasks.MaxRetainedSamples

func (e *explainer) buildJobDetails(job tasks.JobView, queuePosition int) *view.JobDetails {
	jobDetails := &view.JobDetails{
		Job:        job.Job(),
		State:      job.State(),
		Reason:     e.explainJob(job, queuePosition),
		Properties: listProperties(job),
		Widgets:    []view.Widget{e.buildTaskTable(job)},
	}
	if policyReason := e.explainByPolicy(job); policyReason != nil &&
		policyReason.Words(sim.Clock{}) != jobDetails.Reason.Words(sim.Clock{}) {
		jobDetails.Widgets = slices.Insert(jobDetails.Widgets, 0,
			view.Widget(view.Text(policyReason.Words(sim.Clock{}).FormatSentence())))
	}
	if loadSamples := job.LastSamples(); len(loadSamples) > 0 {
		jobDetails.Widgets = append(jobDetails.Widgets, formatList("Probed loads", loadSamples, formatSample))
	}
	if reservations := job.ListReservations(e.scanDepth); len(reservations) > 0 {
		slices.SortStableFunc(reservations, e.compareProgress)
		jobDetails.Widgets = append(jobDetails.Widgets, formatList("Reservations", reservations, e.formatReservation))
	}
	return jobDetails
}

func listProperties(job tasks.JobView) []view.Property {
	meanEstimate := job.Detail().ComputeMeanEstimate(job.Job().Seed)
	properties := []view.Property{{Name: "estimate", Value: meanEstimate.FormatApproximate()}}
	if job.Detail().TaskCount > 1 {
		progress := getProgress(job)
		progressText := fmt.Sprintf("%d of %d", progress.FinishedCount, progress.RequiredCount)
		properties = append(properties, view.Property{Name: "done", Value: progressText})
	}
	if schedulerName := job.Detail().Scheduler; schedulerName != "" {
		properties = append(properties, view.Property{Name: "scheduler", Value: schedulerName})
	}
	if job.IsLong() {
		properties = append(properties, view.Property{Name: "classed", Value: "long"})
	}
	return properties
}

// formatList returns title followed by at most maxListedItems items, and an ellipsis if the list may be truncated.
func formatList[T any](title string, items []T, formatItem func(T) string) view.Text {
	var itemTexts []string
	for _, item := range items[:min(len(items), maxListedItems)] {
		itemTexts = append(itemTexts, formatItem(item))
	}
	if len(items) >= maxListedItems {
		itemTexts = append(itemTexts, "…")
	}
	return view.Text(title + ": " + strings.Join(itemTexts, ", "))
}

func formatSample(sample tasks.LoadSample) string {
	return fmt.Sprintf("w%d: %d", sample.Worker, sample.Load)
}

func (e *explainer) formatReservation(reservation tasks.EntryView) string {
	return fmt.Sprintf("w%d %s", reservation.Worker(), e.formatEntryState(reservation))
}

// buildTaskTable returns a table with a row for each copy of the unfinished tasks of job, furthest from completion
// first, and then a row for each unfinished task without a copy.
func (e *explainer) buildTaskTable(job tasks.JobView) view.Table {
	var leadingCopies []tasks.EntryView
	var unassignedTasks []int
	for task := range job.Detail().TaskCount {
		if entry, ok := e.findLeadingCopy(job, int32(task)); ok {
			leadingCopies = append(leadingCopies, entry)
		} else if job.GetTaskStage(int32(task)) != tasks.TaskDone && len(unassignedTasks) < maxListedItems {
			unassignedTasks = append(unassignedTasks, task)
		}
	}
	slices.SortStableFunc(leadingCopies, func(a, b tasks.EntryView) int { return e.compareProgress(b, a) })

	table := view.Table{Header: []string{"task", "worker", "time", "state"}}
	for _, leadingCopy := range leadingCopies[:min(len(leadingCopies), maxListedItems)] {
		for _, entry := range slices.Backward(slices.Collect(job.IterateCopies(leadingCopy.Task()))) {
			table.Rows = append(table.Rows, e.formatCopyRow(entry))
		}
	}
	for _, task := range unassignedTasks {
		table.Rows = append(table.Rows, formatUnassignedRow(job, task))
	}
	return table
}

func (e *explainer) formatCopyRow(entry tasks.EntryView) []string {
	taskLabel := strconv.Itoa(int(entry.Task()))
	if entry.CopyIndex() > 0 {
		taskLabel += " copy"
	}
	runtime := entry.ComputeRuntime().FormatApproximate()
	stateText := e.formatEntryState(entry)
	if locality := entry.ComputeLocality(); locality != tasks.Local {
		stateText += ", " + locality.String()
	}
	return []string{taskLabel, strconv.Itoa(int(entry.Worker())), runtime, stateText}
}

func formatUnassignedRow(job tasks.JobView, task int) []string {
	stateText := "not placed"
	if workers := job.ListInputWorkers(int32(task)); len(workers) > 0 {
		formatWorker := func(worker int32) string { return "w" + strconv.Itoa(int(worker)) }
		stateText = string(formatList("input", workers, formatWorker))
	}
	for _, predecessor := range job.Detail().Graph.Predecessors(task) {
		if job.GetTaskStage(int32(predecessor)) != tasks.TaskDone {
			stateText = "needs " + strconv.Itoa(predecessor)
			break
		}
	}
	runtime := job.Detail().SampleRuntime(job.Job().Seed, task, 0)
	return []string{strconv.Itoa(task), "", runtime.FormatApproximate(), stateText}
}

func (e *explainer) formatEntryState(entry tasks.EntryView) string {
	switch state := entry.State(); {
	case state.IsExecuting():
		return entry.ComputeRemainingTime().FormatApproximate() + " left"
	case state == tasks.ReservationRequesting:
		return "requesting"
	case !state.IsQueued():
		return "in flight"
	}
	stateText := "queued"
	if queueIndex := e.findQueueIndex(entry); queueIndex >= 0 {
		stateText = format.FormatOrdinal(queueIndex+1) + " in queue"
	}
	if isPreempted(entry) {
		return "preempted, " + stateText
	}
	return stateText
}

// isPreempted reports whether the queued entry is a task that has partially executed.
func isPreempted(entry tasks.EntryView) bool {
	return entry.State().IsTask() && entry.ComputeRemainingTime() < entry.ComputeRuntime()
}
