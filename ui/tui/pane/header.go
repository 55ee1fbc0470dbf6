package pane

import (
	"math"
	"strconv"

	"github.com/charmbracelet/x/ansi"

	"schedlab/scenarios/command"
	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/ui/chart"
	"schedlab/ui/tui/canvas"
	"schedlab/ui/tui/widget"
)

type styledText struct {
	text  string
	style canvas.Style
}

// DrawHeader draws the title and the state of the run in the first row of area, and the seek bar in the second.
// Before the first session, it draws only the title.
func DrawHeader(ctx *widget.Context, area canvas.Area, host Host) {
	const gap, requiredFieldCount = 3, 2
	title := ""
	if ctx.Frame.Scenario != nil {
		title = ctx.Frame.Scenario.Title
	}
	var fields []styledText
	if ctx.Frame.HasSession() {
		fields = listHeaderFields(ctx, area.W)
		drawSeekBar(ctx, area.Sub(1, 1, area.W-2, 1), host)
	}
	minTitleWidth := min(canvas.MeasureWidth(title)+2, area.W/3)
	fieldsWidth := 0
	for i, field := range fields {
		width := canvas.MeasureWidth(field.text) + gap
		if i >= requiredFieldCount && minTitleWidth+fieldsWidth+width > area.W {
			fields = fields[:i]
			break
		}
		fieldsWidth += width
	}
	titleArea, fieldsArea := area.SplitLeft(area.W - fieldsWidth)
	x := 1
	if titleArea.W > canvas.MeasureWidth(title)+12 {
		x = titleArea.DrawText(x, 0, "schedlab · ", ctx.Theme.Faint)
	}
	titleArea.DrawText(x, 0, title, ctx.Theme.Text.WithBold())
	x = gap - 1
	for _, field := range fields {
		x = fieldsArea.DrawText(x, 0, field.text, field.style) + gap
	}
}

// listHeaderFields returns the fields in descending order of importance.
func listHeaderFields(ctx *widget.Context, screenWidth int) []styledText {
	currentFrame, colorTheme := ctx.Frame, ctx.Theme
	run := currentFrame.MainRun()
	policy := ansi.Truncate(format.SanitizeText(run.Policy), screenWidth/4, "…")
	fields := []styledText{{policy, colorTheme.Accent.WithBold()}, formatPlaybackState(ctx)}
	if currentFrame.Status.HasReloadFailed {
		fields = append(fields, styledText{"✗ not reloaded", colorTheme.Error})
	}
	if currentFrame.Status.MachineStatus != "" {
		fields = append(fields, styledText{currentFrame.Status.MachineStatus, colorTheme.Warning})
	}
	fields = append(fields, styledText{"speed " + formatSpeed(currentFrame.Status.Speed), colorTheme.Faint})
	if !currentFrame.HasComparison() && !currentFrame.Narration.HidesDecisions {
		fields = append(fields,
			styledText{"mean wait " + formatMean(currentFrame.Clock(), run, run.Totals.MeanWait), colorTheme.Text},
			styledText{"utilization " + formatUtilization(run.Utilization), colorTheme.Text})
	}
	return fields
}

func formatPlaybackState(ctx *widget.Context) styledText {
	now := ctx.Frame.Clock().Format(ctx.Frame.Now)
	switch status := ctx.Frame.Status; {
	case status.Err != nil:
		return styledText{"✗ stopped at " + now, ctx.Theme.Error.WithBold()}
	case status.IsPlaying:
		return styledText{"▶ playing " + now, ctx.Theme.Success.WithBold()}
	case status.IsAtEnd:
		return styledText{"■ ended " + now, ctx.Theme.Text.WithBold()}
	}
	return styledText{"‖ paused at " + now, ctx.Theme.Warning.WithBold()}
}

// formatSpeed formats simulated seconds per wall-clock second as a factor: "0.005×", "3,600×".
func formatSpeed(speed float64) string {
	if speed >= 100 {
		return format.GroupThousands(int(math.Round(speed))) + "×"
	}
	return strconv.FormatFloat(speed, 'f', -1, 64) + "×"
}

// formatUtilization formats fraction as an integer percentage.
func formatUtilization(fraction float64) string {
	return strconv.FormatFloat(100*fraction, 'f', 0, 64) + "%"
}

// drawSeekBar draws the position of the current time in the run, with markers for interactive commands and questions.
func drawSeekBar(ctx *widget.Context, area canvas.Area, host Host) {
	const maxMarkedEvents = 2000
	currentFrame, colorTheme := ctx.Frame, ctx.Theme
	startTime, endTime := min(currentFrame.Extent.Start, currentFrame.Now), currentFrame.Extent.End
	label := " " + currentFrame.Clock().Format(endTime)
	if !currentFrame.Extent.IsFinal {
		label = " ≈" + currentFrame.Clock().FormatDuration(endTime)
	}
	bar, _ := area.SplitLeft(area.DrawTextRight(area.W, 0, label, colorTheme.Faint))
	computeColumn := func(markerTime sim.Time) int {
		return int(float64(markerTime-startTime) / float64(endTime-startTime) * float64(bar.W-1))
	}
	bar.Fill("┄", colorTheme.Border)
	bar.Sub(0, 0, computeColumn(currentFrame.Extent.SimulatedUntil)+1, 1).Fill("─", colorTheme.Border)
	bar.Sub(0, 0, computeColumn(currentFrame.Now), 1).Fill("━", colorTheme.Accent)
	events := currentFrame.Scenario.Events
	for _, event := range events[:min(len(events), maxMarkedEvents)] {
		if event.IsInteractive {
			bar.SetCell(computeColumn(event.At), 0, "◆", colorTheme.Warning)
		} else if event.Spec.Has(command.HidesDecisions) {
			bar.SetCell(computeColumn(event.At), 0, "?", colorTheme.Warning)
		}
	}
	bar.SetCell(computeColumn(currentFrame.Now), 0, "●", colorTheme.Accent)
	seekToColumn := func(x int) {
		if x >= bar.W-1 {
			host.SeekTo(sim.Never)
			return
		}
		targetTime := startTime + sim.Time(float64(max(x, 0))/float64(bar.W-1)*float64(endTime-startTime))
		resolution := chart.RoundUpDuration((endTime - startTime) / sim.Time(8*bar.W))
		host.SeekTo(max(targetTime-targetTime%resolution, startTime))
	}
	ctx.Mouse.AddTarget(bar, widget.MouseHandler{
		OnClick: func(x, _ int) { seekToColumn(x) },
		OnDrag:  func(x, _, _ int) { seekToColumn(x) },
	})
}
