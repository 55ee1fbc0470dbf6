package pane

import (
	"slices"

	"schedlab/ui/tui/canvas"
	"schedlab/ui/tui/frame"
	"schedlab/ui/tui/widget"
)

// Utilization charts the fraction of busy lanes and the queue length, over the Gantt chart's time span up to now.
type Utilization struct{}

// FormatTitle implements Pane.
func (Utilization) FormatTitle(*frame.Frame) string { return "Utilization · queued" }

// Scroll implements Pane. The charts always fit.
func (Utilization) Scroll(int) {}

// Draw implements Pane.
func (Utilization) Draw(ctx *widget.Context, area canvas.Area) int {
	const labelWidth, minQueueScale = 13, 4
	run, load := ctx.Frame.MainRun(), ctx.Frame.RecentLoad
	chartArea, labelArea := area.SplitLeft(area.W - labelWidth)
	ctx.Query.RecentLoadColumns = chartArea.W
	upperArea, lowerArea := chartArea.SplitTop((area.H + 1) / 2)
	queueScale := slices.Max(append([]float64{minQueueScale}, load.QueuedJobs...))
	widget.DrawColumnChart(upperArea, load.BusyLanes, float64(run.Layout.Capacity()), ctx.Theme.Accent)
	widget.DrawColumnChart(lowerArea, load.QueuedJobs, queueScale, ctx.Theme.Warning)
	if !ctx.Frame.Narration.HidesDecisions {
		busyLabel := formatUtilization(run.Occupancy.ComputeAllocatedLanes()/float64(run.Layout.Capacity())) + " busy"
		queueLabel := widget.FormatCompactCount(run.Occupancy.QueuedCount) + " queued"
		labelArea.DrawTextRight(labelWidth, upperArea.H-1, busyLabel, ctx.Theme.Accent)
		labelArea.DrawTextRight(labelWidth, area.H-1, queueLabel, ctx.Theme.Warning)
	}
	return 0
}
