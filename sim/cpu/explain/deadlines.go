package explain

import (
	"maps"
	"slices"
	"strings"

	"schedlab/sim"
	"schedlab/sim/cpu"
	"schedlab/sim/view"
)

// listDeadlineMarkers returns a marker for each distinct deadline between startTime and endTime, among activeProcesses
// and the ended processes of records. The missed deadlines are first, so that their labels take precedence.
func listDeadlineMarkers(
	records []cpu.ProcessRecord, activeProcesses *cpu.ProcessList, clock sim.Clock, now, startTime, endTime sim.Time,
) []view.TimeMarker {
	missedIDsByTime, dueIDsByTime := map[sim.Time][]string{}, map[sim.Time][]string{}
	addDeadline := func(job *sim.Job, isMissed bool) {
		switch deadline := job.Submit + getRelativeDeadline(job); {
		case deadline == job.Submit || deadline < startTime || deadline >= endTime:
		case isMissed:
			missedIDsByTime[deadline] = append(missedIDsByTime[deadline], job.ID)
		default:
			dueIDsByTime[deadline] = append(dueIDsByTime[deadline], job.ID)
		}
	}
	for _, record := range records {
		if record.State.IsFinal() {
			addDeadline(record.Job, record.IsLate)
		}
	}
	for _, job := range activeProcesses.IterateJobs() {
		addDeadline(job, job.Submit+getRelativeDeadline(job) <= now)
	}
	var markers []view.TimeMarker
	addMarkers := func(idsByTime map[sim.Time][]string, suffix string) {
		for _, deadline := range slices.Sorted(maps.Keys(idsByTime)) {
			label := clock.Format(deadline) + " " + strings.Join(idsByTime[deadline], ",") + suffix
			markers = append(markers, view.TimeMarker{At: deadline, Label: label})
		}
	}
	addMarkers(missedIDsByTime, " missed")
	addMarkers(dueIDsByTime, " due")
	return markers
}
