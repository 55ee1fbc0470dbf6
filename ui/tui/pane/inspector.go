package pane

import (
	"fmt"
	"slices"
	"strings"

	"schedlab/sim"
	"schedlab/sim/view"
	"schedlab/ui/tui/canvas"
	"schedlab/ui/tui/frame"
	"schedlab/ui/tui/widget"
)

// An Inspector explains the selected job or process. Without a selection, it explains a waiting job or the scenario.
type Inspector struct {
	widget.ScrollOffset
	// subject is the selection to which ScrollOffset applies.
	subject inspectorSubject
}

// An inspectorSubject identifies a selection. lane is the lane of a process or a node, or -1 for the whole job.
type inspectorSubject struct{ selectionRevision, lane int }

// FormatTitle implements Pane.
func (*Inspector) FormatTitle(currentFrame *frame.Frame) string {
	selection := &currentFrame.Selection
	switch state := currentFrame.MainRun().SelectedOutcome.State; {
	case selection.Node != nil:
		layout := &currentFrame.MainRun().Layout
		title := widget.Capitalize(layout.Unit) + " " + layout.FormatLane(selection.Node.Lane)
		return strings.TrimSuffix(title+" · "+selection.Node.State.Note, " · ")
	case selection.DefaultJob != nil:
		return "Why " + selection.DefaultJob.Job.ID + " waits"
	case selection.JobID == "":
		return "About"
	case currentFrame.Narration.HidesDecisions:
		return "Job " + selection.JobID
	case selection.Process != nil:
		return fmt.Sprintf("Job %s on %s %d", selection.JobID, currentFrame.MainRun().Layout.Unit,
			selection.ProcessLane)
	case state == sim.Waiting:
		return "Why " + selection.JobID + " waits"
	case state == sim.Future:
		return "Job " + selection.JobID + ": not submitted yet"
	default:
		return "Job " + selection.JobID + ": " + state.String()
	}
}

// NeedsFullHeight reports whether the content for currentFrame requires the full height below the charts.
func (*Inspector) NeedsFullHeight(currentFrame *frame.Frame) bool {
	details := currentFrame.Selection.Details
	hasLongDetails := details != nil && (len(details.Widgets) > 0 || len(details.Properties) > 4)
	return hasLongDetails || currentFrame.HasComparison() && currentFrame.Selection.JobID != ""
}

// Draw implements Pane.
func (p *Inspector) Draw(ctx *widget.Context, area canvas.Area) int {
	currentFrame := ctx.Frame
	subject := inspectorSubject{selectionRevision: currentFrame.Selection.Revision, lane: -1}
	if currentFrame.Selection.Process != nil {
		subject.lane = currentFrame.Selection.ProcessLane
	} else if currentFrame.Selection.Node != nil {
		subject.lane = currentFrame.Selection.Node.Lane
	}
	if subject != p.subject {
		*p = Inspector{subject: subject}
	}
	ctx.Query.JobEventCount = max(ctx.Query.JobEventCount, area.H+int(p.ScrollOffset)+eventMargin)
	return p.DrawScrolled(ctx, area, func(layout *widget.FlowLayout) {
		switch {
		case currentFrame.Selection.Node != nil:
			drawNodeDetails(layout, currentFrame)
		case currentFrame.Selection.Process != nil:
			drawProcessDetails(layout, currentFrame.Selection.Process)
		case currentFrame.Selection.JobID != "":
			drawJobDetails(layout, currentFrame)
		default:
			drawOverview(layout, currentFrame)
		}
	})
}

func drawProcessDetails(layout *widget.FlowLayout, process *frame.Details) {
	layout.AddText(process.Reason, layout.Theme.Text)
	layout.AddSpacer()
	layout.AddWidgets(process.Widgets)
	layout.AddSpacer()
	layout.AddProperties(process.Properties)
}

func drawOverview(layout *widget.FlowLayout, currentFrame *frame.Frame) {
	switch defaultJob := currentFrame.Selection.DefaultJob; {
	case defaultJob != nil:
		layout.AddText(defaultJob.Reason, layout.Theme.Text)
		layout.AddSpacer()
		layout.AddProperties(omitUninformativeSize(currentFrame, defaultJob.Properties))
	case currentFrame.Filter.Text != "" && currentFrame.Queue.Matching.WaitingCount == 0:
		layout.AddText("No waiting job matches "+currentFrame.Filter.Text+".", layout.Theme.Text)
	case currentFrame.Narration.HidesDecisions: // The description of a lesson may contain the answer.
	case currentFrame.Scenario.About != "":
		layout.AddText(currentFrame.Scenario.About, layout.Theme.Text)
	case currentFrame.Queue.Total.WaitingCount == 0:
		layout.AddText("No job is waiting.", layout.Theme.Text)
	}
	layout.AddSpacer()
	if layout.Y < layout.Area.H {
		layout.AddText("↑ ↓ or a click selects a job.", layout.Theme.Faint)
	}
}

// omitUninformativeSize returns properties without a size of 1, if the job tables of currentFrame have no size column.
func omitUninformativeSize(currentFrame *frame.Frame, properties []view.Property) []view.Property {
	return slices.DeleteFunc(slices.Clone(properties), func(property view.Property) bool {
		return property == view.Property{Name: "size", Value: "1"} &&
			!slices.Contains(currentFrame.Filter.Keys, property.Name)
	})
}

func drawJobDetails(layout *widget.FlowLayout, currentFrame *frame.Frame) {
	colorTheme, clock := layout.Theme, currentFrame.Clock()
	selection, outcome := &currentFrame.Selection, currentFrame.MainRun().SelectedOutcome
	if outcome.Job == nil {
		layout.AddText("Its submit time is "+clock.Format(selection.SubmitTime)+". Press e to go there.",
			colorTheme.Text)
		return
	}
	drawReasons(layout, currentFrame)
	properties := omitUninformativeSize(currentFrame, view.ListJobProperties(outcome.Job, clock))
	if outcome.Start != sim.Never || outcome.InterruptionCount > 0 {
		wait := outcome.ComputeWaitAt(currentFrame.Now)
		properties = append(properties, view.Property{Name: "waited", Value: clock.FormatDuration(wait)})
	}
	if selection.Details != nil {
		properties = append(properties, selection.Details.Properties...)
	}
	layout.AddSpacer()
	layout.AddProperties(properties)
	if selection.HasProcesses {
		layout.AddText("J and K select one of its processes.", colorTheme.Faint)
	}
	if selection.Details != nil && len(selection.Details.Widgets) > 0 {
		layout.AddWidgets(selection.Details.Widgets)
		return
	}
	layout.AddSpacer()
	remainingRowCount := max(layout.Area.H-layout.Y, 0)
	for _, event := range selection.Events[max(len(selection.Events)-remainingRowCount, 0):] {
		layout.Area.DrawText(0, layout.Y, clock.Format(event.At)+"  "+event.Text, colorTheme.Faint)
		layout.Y++
	}
}

// drawReasons explains the selected job in each run. In a short pane, both outcomes precede the main run's reason.
func drawReasons(layout *widget.FlowLayout, currentFrame *frame.Frame) {
	const minInterleavedHeight, outcomeWidth = 8, 20
	isShort := layout.Area.H < minInterleavedHeight
	for _, run := range currentFrame.Runs {
		outcomeText := describeOutcome(run.SelectedOutcome, currentFrame.Clock())
		policy := shortenPolicy(currentFrame, run.Policy, layout.Area.W-outcomeWidth)
		if currentFrame.HasComparison() && isShort {
			layout.AddText(policy+": "+strings.TrimPrefix(outcomeText, "is "), layout.Theme.Accent)
		} else if currentFrame.HasComparison() {
			layout.AddText("Under "+policy+" it "+outcomeText+":", layout.Theme.Accent)
			layout.AddText(run.SelectedReason, layout.Theme.Text)
		}
	}
	if isShort || !currentFrame.HasComparison() {
		layout.AddText(currentFrame.MainRun().SelectedReason, layout.Theme.Text)
	}
	if comparison := &currentFrame.Runs[len(currentFrame.Runs)-1]; isShort && currentFrame.HasComparison() {
		layout.AddText("Under "+comparison.Policy+": "+comparison.SelectedReason, layout.Theme.Faint)
	}
}

func describeOutcome(outcome sim.Outcome, clock sim.Clock) string {
	if outcome.Start == sim.Never || outcome.Job == nil || outcome.State == sim.Waiting {
		return "is " + outcome.State.String()
	}
	return "started at " + clock.Format(outcome.Start)
}
