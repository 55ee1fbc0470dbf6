package simtest

import (
	"fmt"
	"slices"

	"schedlab/sim"
	"schedlab/sim/view"
)

func getJobID(job *sim.Job) string {
	if job == nil {
		return ""
	}
	return job.ID
}

func formatSpan(span sim.Span) string {
	return fmt.Sprintf("span from %v to %v: job %q %v, lanes %v, label %q, task %d, interrupted %t",
		span.From, span.To, getJobID(span.Job), span.Activity, span.Lanes, span.Label, span.Task, span.Interrupted)
}

// formatOpenSpans returns the open spans of machine, sorted, because their order is unspecified.
func formatOpenSpans(machine sim.Machine) []string {
	var lines []string
	for span := range machine.ListOpenSpans() {
		lines = append(lines, "open "+formatSpan(span))
	}
	slices.Sort(lines)
	return lines
}

// formatResult returns the totals and the metrics of machine.
func formatResult(machine sim.Machine) []string {
	lines := []string{fmt.Sprintf("totals %+v", machine.Totals())}
	for _, metric := range machine.Metrics() {
		lines = append(lines, fmt.Sprintf("metric %s=%v", metric.Name, metric.Value))
	}
	return lines
}

// formatSnapshot formats the contents of snapshot. It evaluates every lazy reason.
func formatSnapshot(snapshot view.Snapshot) []string {
	lines := []string{fmt.Sprintf("status %q, queue length %d, windows %v",
		snapshot.Status, snapshot.QueueLength, snapshot.Windows)}
	for _, row := range slices.Concat(snapshot.Waiting, snapshot.Running) {
		reasonWords := sim.Clock{}.FormatReason(row.Reason)
		lines = append(lines, fmt.Sprintf("job %q since %v: %+v", row.Job.ID, row.Since, reasonWords))
	}
	for _, span := range snapshot.Plan {
		lines = append(lines, "planned "+formatSpan(span))
	}
	for _, pane := range snapshot.Panes {
		lines = append(lines, fmt.Sprintf("pane %v", pane))
	}
	if jobDetails := snapshot.Selected; jobDetails != nil {
		lines = append(lines, fmt.Sprintf("selected job %q %v: %+v, %v, %v", jobDetails.Job.ID, jobDetails.State,
			sim.Clock{}.FormatReason(jobDetails.Reason), jobDetails.Properties, jobDetails.Widgets))
	}
	return lines
}

// formatState formats all user-observable state of the machine at the current time.
func (r *runner) formatState() []string {
	selectedID := ""
	if jobIDs := r.listActiveJobIDs(); len(jobIDs) > 0 {
		selectedID = jobIDs[r.stepCount%len(jobIDs)]
	}
	machine := r.machine
	clockLine := fmt.Sprintf("time %v, next event %v, occupancy %+v",
		machine.Now(), machine.NextEventTime(), machine.Occupancy())
	return slices.Concat([]string{clockLine}, formatResult(machine), formatOpenSpans(machine),
		formatSnapshot(r.subject.BuildSnapshot(machine, selectedID)))
}

// compareLines returns an error that starts with description and quotes the first difference, or nil.
func compareLines(description string, actual, expected []string) error {
	getLine := func(lines []string, lineIndex int) string {
		if lineIndex < len(lines) {
			return lines[lineIndex]
		}
		return "(no more lines)"
	}
	for lineIndex := range max(len(actual), len(expected)) {
		if actualLine, expectedLine := getLine(actual, lineIndex),
			getLine(expected, lineIndex); actualLine != expectedLine {
			return fmt.Errorf("%s:\nactual   %s\nexpected %s", description, actualLine, expectedLine)
		}
	}
	return nil
}

// compareRuns compares the histories and the results of two completed runs.
func compareRuns(description string, actual, expected *runner) error {
	return compareLines(description,
		slices.Concat(actual.history, formatResult(actual.machine)),
		slices.Concat(expected.history, formatResult(expected.machine)))
}
