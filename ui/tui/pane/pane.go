// Package pane contains the permanent components of the workbench: the header, the Gantt charts and the panes below
// them. Each component owns its view state, draws from a frame, and reports user input to a Host.
package pane

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/ui/tui/canvas"
	"schedlab/ui/tui/frame"
	"schedlab/ui/tui/widget"
)

// A Host executes the mouse actions of the panes.
type Host interface {
	// SelectJob selects job. If job is already selected and lane is not nil, it selects the process on lane.
	SelectJob(job *sim.Job, lane *int)
	// SelectNode selects the shared node at lane.
	SelectNode(lane int)
	// SeekTo pauses at the given simulation time. sim.Never denotes the end of the run.
	SeekTo(at sim.Time)
	FocusChart()
	SortQueue(sort frame.Sort)
	// PanChart moves the viewport by a fraction of its time span, and by laneCount lanes.
	PanChart(spanFraction float64, laneCount int)
	// ZoomTime and ZoomLanes multiply the visible range by factor, with the screen position of anchor fixed.
	ZoomTime(factor float64, anchor sim.Time)
	ZoomLanes(factor float64, anchor int)
}

// A Pane is the scrollable content of a titled box. Its frames always have a session.
type Pane interface {
	FormatTitle(currentFrame *frame.Frame) string
	// Draw draws the content in area, and returns the number of rows below it.
	Draw(ctx *widget.Context, area canvas.Area) int
	// Scroll moves the content by rowCount rows. A positive rowCount scrolls down.
	Scroll(rowCount int)
}

// shortenPolicy fits policy, which may have parameters, into maxWidth cells. It retains the part that distinguishes the
// runs of currentFrame: the name or, if their names are equal, the parameters that they do not share.
func shortenPolicy(currentFrame *frame.Frame, policy string, maxWidth int) string {
	if canvas.MeasureWidth(policy) > maxWidth && !strings.Contains(policy, " ") {
		name, parameters := splitPolicy(policy)
		mainName, mainParameters := splitPolicy(currentFrame.MainRun().Policy)
		comparisonName, comparisonParameters := splitPolicy(currentFrame.Runs[len(currentFrame.Runs)-1].Policy)
		distinctText := strings.Join(slices.DeleteFunc(parameters, func(parameter string) bool {
			return slices.Contains(mainParameters, parameter) && slices.Contains(comparisonParameters, parameter)
		}), ",")
		switch namedText := name + ":…" + distinctText; {
		case mainName != comparisonName:
			policy = name
		case canvas.MeasureWidth(namedText) <= maxWidth || distinctText == "":
			policy = namedText
		default:
			policy = distinctText
		}
	}
	return ansi.Truncate(format.SanitizeText(policy), maxWidth, "…")
}

// splitPolicy returns the name of policy, and its parameters as "key=value".
func splitPolicy(policy string) (name string, parameters []string) {
	name, parameterText, _ := strings.Cut(policy, ":")
	return name, strings.Split(parameterText, ",")
}

// formatMean returns a dash until the metrics of run include a job.
func formatMean(clock sim.Clock, run *frame.Run, mean sim.Time) string {
	if run.Totals.MeasuredJobsChecksum == 0 {
		return "–"
	}
	return clock.FormatDuration(mean)
}
