package pane

import (
	"schedlab/sim"
	"schedlab/ui/tui/canvas"
	"schedlab/ui/tui/frame"
	"schedlab/ui/tui/theme"
	"schedlab/ui/tui/widget"
)

// eventMargin is the number of events that are queried beyond the visible events, so that scrolling requires no new
// frame.
const eventMargin = 8

// An EventLog lists the most recent events, oldest first.
type EventLog struct {
	host Host
	// skippedCount is the number of newest events that are scrolled out of view.
	skippedCount int
	// isFiltered restricts the log to the selected job, if a job is selected.
	isFiltered bool
}

// NewEventLog returns a log of all jobs that is scrolled to the newest event.
func NewEventLog(host Host) *EventLog { return &EventLog{host: host} }

// ToggleFilter switches between the events of all jobs and the events of the selected job.
func (l *EventLog) ToggleFilter() { l.isFiltered = !l.isFiltered }

func (l *EventLog) showsSelectedJob(currentFrame *frame.Frame) bool {
	return l.isFiltered && currentFrame.Selection.JobID != ""
}

// FormatTitle implements Pane.
func (l *EventLog) FormatTitle(currentFrame *frame.Frame) string {
	if l.showsSelectedJob(currentFrame) {
		return "Events of " + currentFrame.Selection.JobID
	} else if currentFrame.Filter.Text != "" {
		return "Events · filtered"
	}
	return "Events"
}

// Scroll implements Pane.
func (l *EventLog) Scroll(rowCount int) { l.skippedCount = max(l.skippedCount-rowCount, 0) }

// Draw implements Pane.
func (l *EventLog) Draw(ctx *widget.Context, area canvas.Area) int {
	currentFrame, clock := ctx.Frame, ctx.Frame.Clock()
	requiredCount := area.H + l.skippedCount
	events, queriedCount := currentFrame.Events, currentFrame.Query.EventCount
	if l.showsSelectedJob(currentFrame) {
		events, queriedCount = currentFrame.Selection.Events, currentFrame.Query.JobEventCount
		ctx.Query.JobEventCount = max(ctx.Query.JobEventCount, requiredCount+eventMargin)
	} else {
		ctx.Query.EventCount = requiredCount + eventMargin
	}
	if len(events) == 0 && queriedCount > 0 && currentFrame.Filter.Text != "" && !currentFrame.Filter.IsIncomplete &&
		!l.showsSelectedJob(currentFrame) {
		ctx.NewFlowLayout(area, 0).AddText("No event so far matches "+currentFrame.Filter.Text+".", ctx.Theme.Faint)
	}
	skippedCount := max(min(l.skippedCount, len(events)-area.H), 0)
	if queriedCount >= requiredCount && !currentFrame.Filter.IsIncomplete {
		l.skippedCount = skippedCount
	}
	events = events[max(len(events)-skippedCount-area.H, 0) : len(events)-skippedCount]
	timeWidth := 0
	for _, event := range events {
		timeWidth = max(timeWidth, canvas.MeasureWidth(clock.Format(event.At)))
	}
	for y, event := range events {
		line, timeStyle := area.Sub(0, y, area.W, 1), ctx.Theme.Faint
		if event.At == currentFrame.Now {
			timeStyle = ctx.Theme.Accent
		}
		line.DrawTextRight(timeWidth, 0, clock.Format(event.At), timeStyle)
		x := timeWidth + 2
		if event.Job != nil {
			x = line.DrawText(x, 0, event.Job.ID+" ", ctx.Theme.Text.WithBold())
			ctx.Mouse.AddClickTarget(line, func() { l.host.SelectJob(event.Job, nil) })
		}
		line.DrawText(x, 0, event.Text, selectEventStyle(ctx.Theme, event))
	}
	return skippedCount
}

func selectEventStyle(colorTheme *theme.Theme, event frame.Event) canvas.Style {
	switch kind := event.Kind; {
	case kind == sim.Backfilled:
		return colorTheme.Success
	case kind == sim.Notice, kind == sim.Requeued, kind == sim.Preempted,
		kind == sim.Ended && event.State != sim.Completed:
		return colorTheme.Warning
	case kind == sim.Submitted || kind == sim.Ended:
		return colorTheme.Faint
	}
	return colorTheme.Text
}
