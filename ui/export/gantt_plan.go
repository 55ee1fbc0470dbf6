package export

import (
	"slices"
	"strings"

	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/view"
	"schedlab/ui/export/internal/svg"
)

const (
	// labelRowHeight is the height of a line of text above or below a chart.
	labelRowHeight  = 16
	maxQueueRows    = 8
	maxWrappedLines = 3
)

// addPlan records the plan of snapshot, truncated at horizon.
func (g *ganttChart) addPlan(snapshot *view.Snapshot, horizon sim.Time) {
	g.snapshot = snapshot
	if len(snapshot.Bands) > 0 {
		g.layout.Bands = snapshot.Bands
	}
	g.endTime = max(g.endTime, horizon)
	g.options.To = horizon
	for _, span := range snapshot.Plan {
		if span.To > span.From && len(span.Lanes) > 0 {
			g.RecordSpan(span)
		}
	}
}

// drawTimeMarkers draws the line at the current time, and the snapshot's markers, with their labels at labelY.
func (g *ganttChart) drawTimeMarkers(canvas *svg.Canvas, area svg.PlotArea, labelY svg.Px) {
	startTime, endTime := sim.Time(area.XAxis.Min), sim.Time(area.XAxis.Max)
	var nowLabel svg.Rect
	if now := g.run.Now(); now >= startTime && now <= endTime {
		x, label := area.ValueToX(float64(now)), "now "+g.getClock().Format(now)
		halfWidth := svg.MeasureText(label)/2 + 2
		centerX := min(max(x, area.Left+halfWidth), area.Right-halfWidth)
		nowLabel = svg.Rect{Left: centerX - halfWidth, Right: centerX + halfWidth}
		canvas.AddMarkup(`<path d="M%v %vV%v" stroke="%s" stroke-width="2"/>`,
			x, area.Top-4, area.Bottom, svg.ForegroundColor)
		canvas.DrawText(centerX, labelY, svg.AlignCenter+svg.BoldText, label)
	}
	if g.snapshot.ListTimeMarkers == nil {
		return
	}
	const minMarkerSpacing = 24
	markers := g.snapshot.ListTimeMarkers(startTime, endTime)
	if svg.Px(len(markers)*minMarkerSpacing) > area.Width() {
		return
	}
	minLabelLeft := area.Left
	for _, marker := range markers {
		x := area.ValueToX(float64(marker.At))
		canvas.AddMarkup(`<path d="M%v %vV%v" stroke="%v" stroke-dasharray="2 2"/>`,
			x, area.Top-4, area.Bottom, markerColor)
		labelRight := x + svg.MeasureText(marker.Label)
		if x >= minLabelLeft && labelRight <= area.Right && (labelRight < nowLabel.Left || x > nowLabel.Right) {
			canvas.DrawText(x, labelY, ` fill="`+markerColor.String()+`"`, marker.Label)
			minLabelLeft = labelRight + svg.CharacterWidth
		}
	}
}

// drawQueue lists the backfill windows, and the first waiting jobs with their pending reasons, below topY. It returns
// the y coordinate below the list.
func (p *ganttPanel) drawQueue(canvas *svg.Canvas, area svg.PlotArea, topY svg.Px) svg.Px {
	const swatchSize, textIndent, bottomMargin = 10, 16, 8
	drawLine := func(leftX svg.Px, style, line string) {
		canvas.DrawText(leftX, topY+labelRowHeight/2, style, svg.TruncateText(line, area.Right-leftX))
		topY += labelRowHeight
	}
	if len(p.snapshot.Windows) > 0 {
		var descriptions []string
		for _, window := range p.snapshot.Windows {
			descriptions = append(descriptions, window.Format(p.layout.Unit))
		}
		windowList := "Could start now: " + strings.Join(descriptions, "; ")
		for _, line := range svg.WrapText(windowList, area.Width(), maxWrappedLines) {
			drawLine(area.Left, ` fill="`+windowColor.String()+`"`, line)
		}
	}
	if p.snapshot.QueueLength == 0 {
		drawLine(area.Left, svg.SecondaryText, "No job is waiting.")
		return topY + bottomMargin
	}
	rows, jobCount := p.snapshot.Waiting, p.snapshot.QueueLength
	heading := format.FormatCount(jobCount, "waiting job")
	if p.options.Filter != nil {
		if p.snapshot.ListAllJobs != nil && p.options.HideDecisions == nil {
			rows, _ = p.snapshot.ListAllJobs()
		}
		rows = slices.DeleteFunc(slices.Clone(rows), func(row view.JobRow) bool { return p.isExcluded(row.Job) })
		jobCount = len(rows)
		heading = format.GroupThousands(jobCount) + " of " + heading
	}
	drawLine(area.Left, svg.BoldText, heading)
	rows = rows[:min(len(rows), maxQueueRows)]
	for _, row := range rows {
		swatch := svg.Rect{Left: area.Left, Top: topY + 3, Right: area.Left + swatchSize, Bottom: topY + 3 + swatchSize}
		canvas.FillRect(swatch, selectJobColor(row.Job.Index).String())
		for _, line := range svg.WrapText(p.formatQueueRow(row), area.Width()-textIndent, maxWrappedLines) {
			drawLine(area.Left+textIndent, svg.AlignLeft, line)
		}
	}
	if omittedCount := jobCount - len(rows); omittedCount > 0 {
		drawLine(area.Left+textIndent, svg.SecondaryText, "and "+format.GroupThousands(omittedCount)+" more")
	}
	return topY + bottomMargin
}

// formatQueueRow returns the job's ID, its time limit and its pending reason or, if it has no reason, its properties.
func (p *ganttPanel) formatQueueRow(row view.JobRow) string {
	description := svg.TruncateText(row.Job.ID, maxBandLabelWidth)
	if row.Reason == nil {
		var propertyTexts []string
		for _, property := range view.ListJobProperties(row.Job, p.getClock()) {
			propertyTexts = append(propertyTexts, property.Name+" "+property.Value)
		}
		return description + ": " + strings.Join(propertyTexts, ", ")
	}
	if row.Job.Limit > 0 {
		description += " (limit " + p.getClock().FormatDuration(row.Job.Limit) + ")"
	}
	if reason := p.getClock().FormatReason(row.Reason).Text; reason != "" {
		description += ": " + reason
	}
	return description
}
