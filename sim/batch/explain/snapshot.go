// Package explain builds the display data of the batch machine from a dry run of its policy.
package explain

import (
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/view"
)

// maxTimeMarkers is the maximum number of period markers in a time range. A range that exceeds it has no markers.
const maxTimeMarkers = 200

// BuildSnapshot returns the state and plan of machine, with the details of the job selectedID. It does not modify the
// run.
func BuildSnapshot(machine *batch.Machine, selectedID string) view.Snapshot {
	dryRun := machine.RunDryPass(selectedID)
	annotations := dryRun.Annotations()
	snapshot := view.Snapshot{
		Plan:    dryRun.ListPlanSpans(),
		Waiting: dryRun.ListWaitingJobs(),
		Running: dryRun.ListRunningJobs(),
		Bands:   annotations.Bands,
		Status:  annotations.Status,
		Panes:   annotations.Panes,
	}
	snapshot.QueueLength = machine.Totals().CountActive() - len(snapshot.Running)
	snapshot.ListAllJobs = func() (waitingRows, runningRows []view.JobRow) {
		return dryRun.ListAllWaitingJobs(), dryRun.ListRunningJobs()
	}
	snapshot.JobAttributes = listJobAttributes(machine.Config().Site)
	inspector := &nodeInspector{dryRun: dryRun, config: machine.Config(), layout: machine.Layout(),
		now: machine.Now(), plan: snapshot.Plan}
	if len(inspector.layout.Resources) > 0 {
		snapshot.BuildNodeView = inspector.buildNodeView
	}
	switch {
	case annotations.AreWindowsDisabled:
	case len(inspector.layout.Resources) > 0 && dryRun.HasNodeState():
		var spans []sim.Span
		snapshot.Windows, spans = inspector.buildWindows()
		snapshot.Plan = append(snapshot.Plan, spans...)
	default:
		snapshot.Windows = dryRun.ListWindows()
		for _, pool := range dryRun.ListPoolWindows() {
			snapshot.Plan = append(snapshot.Plan, buildWindowSpans(machine, pool, snapshot.Windows)...)
		}
	}
	if config, clock := machine.Config(), machine.Clock; len(config.Periods) > 0 {
		snapshot.ListTimeMarkers = func(startTime, endTime sim.Time) []view.TimeMarker {
			return listPeriodMarkers(&config, clock, startTime, endTime)
		}
	}
	if dryRun.Selected != nil {
		snapshot.Selected = buildJobDetails(machine, dryRun.Selected, annotations)
	}
	return snapshot
}

// buildWindowSpans assigns the backfill windows of pool to its idle nodes, with the longest window on the
// highest-numbered nodes. Each span is labelled with the element of typeWindows that has its node type and duration.
func buildWindowSpans(machine *batch.Machine, pool batch.PoolWindows, typeWindows []view.BackfillWindow) []sim.Span {
	var spans []sim.Span
	for i, window := range pool.Windows {
		_, lanes := pool.IdleNodes.Split(pool.IdleNodes.Len() - window.Nodes)
		if i+1 < len(pool.Windows) {
			lanes, _ = lanes.Split(window.Nodes - pool.Windows[i+1].Nodes)
		}
		span := sim.Span{Lanes: lanes, From: machine.Now(), To: min(machine.Now()+window.Duration, sim.Never),
			Activity: sim.Window}
		for _, typeWindow := range typeWindows {
			if typeWindow.NodeType == window.NodeType && typeWindow.Duration == window.Duration {
				span.Label = typeWindow.Format(machine.Layout().Unit)
			}
		}
		spans = append(spans, span)
	}
	return spans
}

// listPeriodMarkers returns a marker for each period boundary between startTime and endTime.
func listPeriodMarkers(config *batch.Config, clock sim.Clock, startTime, endTime sim.Time) []view.TimeMarker {
	var markers []view.TimeMarker
	boundaryTime := config.FindPeriodBoundary(clock, startTime)
	for boundaryTime < endTime {
		if len(markers) == maxTimeMarkers {
			return nil
		}
		label := "no cap"
		if period := config.FindPeriod(clock, boundaryTime); period != nil {
			label = period.Name
		}
		markers = append(markers, view.TimeMarker{At: boundaryTime, Label: label})
		boundaryTime = config.FindPeriodBoundary(clock, boundaryTime)
	}
	return markers
}
