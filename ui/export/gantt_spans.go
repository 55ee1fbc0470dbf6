package export

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"schedlab/sim"
	"schedlab/ui/export/internal/svg"
)

// A labelMode selects how a vector Gantt chart identifies the owner of a span.
type labelMode uint8

const (
	labelByJob    labelMode = iota
	labelByTask             // the run has one job, so its tasks are numbered and colored
	labelInLegend           // a few jobs have too many spans to label individually
)

func (g *ganttChart) selectLabelMode() labelMode {
	const maxLabeledSpans = 200
	jobCount := g.run.Machine.Totals().ArrivedCount
	switch {
	case jobCount == 1:
		return labelByTask
	case jobCount <= len(jobColors) && len(g.spans) > maxLabeledSpans:
		return labelInLegend
	}
	return labelByJob
}

// drawSpans draws g.spans as vectors, in order of zIndex, and returns the legend entries.
func (g *ganttChart) drawSpans(canvas *svg.Canvas, area svg.PlotArea) []svg.LegendEntry {
	slices.SortStableFunc(g.spans, func(a, b sim.Span) int {
		return cmp.Compare(activityStyles[a.Activity].zIndex, activityStyles[b.Activity].zIndex)
	})
	mode := g.selectLabelMode()
	var hasActivity [len(activityStyles)]bool
	hasMarker := map[endMarker]bool{}
	jobEntries := make([]svg.LegendEntry, len(jobColors))
	for _, shape := range g.listSpanShapes(area) {
		span, rects := shape.Span, shape.rects
		if rects[0].Width() <= 0 {
			continue
		}
		if g.isExcluded(span.Job) {
			for _, rect := range rects {
				canvas.FillRect(rect, excludedJobColor.String())
			}
			continue
		}
		g.drawSpan(canvas, span, rects, mode)
		if mode == labelInLegend && span.Job != nil {
			jobEntries[span.Job.Index] = canvas.NewSwatch(span.Job.ID, selectJobColor(span.Job.Index).String())
		}
		hasActivity[span.Activity] = true
		hasMarker[selectEndMarker(span)] = true
	}

	legend := slices.DeleteFunc(jobEntries,
		func(legendEntry svg.LegendEntry) bool { return legendEntry.DrawSymbol == nil })
	for activity, style := range activityStyles {
		if hasActivity[activity] {
			legend = append(legend, svg.LegendEntry{
				Label: g.formatLegendLabel(sim.Activity(activity)),
				DrawSymbol: func(rect svg.Rect) {
					fillSpanPath(canvas, rect.FormatPath(), style, legendJobColor, formatDashedOutline(style))
				},
			})
		}
	}
	for _, marker := range []endMarker{interruptionMarker, preemptionMarker} {
		if hasMarker[marker] {
			legend = append(legend, svg.LegendEntry{Label: marker.label, DrawSymbol: func(rect svg.Rect) {
				canvas.FillRect(rect, legendJobColor.String())
				marker.drawBar(canvas, rect)
			}})
		}
	}
	return legend
}

// formatLegendLabel returns the name of activity in the legend.
func (g *ganttChart) formatLegendLabel(activity sim.Activity) string {
	hasTimeLimit := func(span sim.Span) bool {
		return span.Activity == sim.Planned && span.Job != nil && span.Job.Limit > 0
	}
	if activity == sim.Planned && slices.ContainsFunc(g.snapshot.Plan, hasTimeLimit) {
		return "until its time limit"
	}
	return cmp.Or(activityStyles[activity].legendLabel, activity.String())
}

// formatDashedOutline returns the attributes of the dashed outline of style, or "" if style has no dashColor.
func formatDashedOutline(style activityStyle) string {
	if style.dashColor == 0 {
		return ""
	}
	return ` stroke="` + style.dashColor.String() + `" stroke-dasharray="4 2"`
}

// computeSpanRects returns one rectangle for each range of span.Lanes.
func (g *ganttChart) computeSpanRects(area svg.PlotArea, span sim.Span) []svg.Rect {
	rects := make([]svg.Rect, len(span.Lanes))
	for i, lanes := range span.Lanes {
		rects[i] = svg.Rect{
			Left: area.ValueToX(float64(span.From)), Right: area.ValueToX(float64(span.To)),
			Top: g.computeLaneY(area, int(lanes.Lo)), Bottom: g.computeLaneY(area, int(lanes.Hi)),
		}
	}
	return rects
}

// drawSpan draws the rects of span as one group, with a tooltip.
func (g *ganttChart) drawSpan(canvas *svg.Canvas, span sim.Span, rects []svg.Rect, mode labelMode) {
	var path strings.Builder
	for _, rect := range rects {
		path.WriteString(rect.FormatPath())
	}
	// A white outline separates adjacent spans, but would hide a span of 2 units or less.
	var outline string
	if minSideLength := min(rects[0].Width(), rects[0].Height()); minSideLength > 2 {
		outline = cmp.Or(formatDashedOutline(activityStyles[span.Activity]), ` stroke="#fff"`) +
			` stroke-width="` + min(minSideLength/8, 1).String() + `"`
	}
	label, color := selectLabelAndColor(span, mode)
	canvas.AddMarkup(`<g><title>%s</title>`, svg.EscapeText(g.formatSpanTooltip(span)))
	fillSpanPath(canvas, path.String(), activityStyles[span.Activity], color, outline)
	for _, rect := range rects {
		if marker := selectEndMarker(span); marker != (endMarker{}) {
			marker.drawBar(canvas, rect)
		}
		longLabel := label + " reserved"
		if span.Activity == sim.Reserved && svg.MeasureText(longLabel)+4 < rect.Width() {
			canvas.DrawFittedLabel(rect, longLabel)
		} else {
			canvas.DrawFittedLabel(rect, label)
		}
	}
	canvas.AddMarkup(`</g>`)
}

func selectLabelAndColor(span sim.Span, mode labelMode) (string, rgb) {
	switch {
	case mode == labelByTask && span.Task > 0:
		taskIndex := int(span.Task - 1)
		return strconv.Itoa(taskIndex), selectJobColor(taskIndex)
	case span.Job == nil:
		return span.Label, selectJobColor(0)
	case mode == labelInLegend || span.Activity == sim.Overhead:
		return "", selectJobColor(span.Job.Index)
	}
	return span.Job.ID, selectJobColor(span.Job.Index)
}

func (g *ganttChart) formatSpanTooltip(span sim.Span) string {
	owner, clock := span.Label, g.getClock()
	if span.Job != nil {
		owner = span.Job.ID
	}
	owner = svg.TruncateText(owner, 24*svg.CharacterWidth)
	if span.Task > 0 {
		owner += fmt.Sprint(", task ", span.Task-1)
	}
	if span.Amounts != nil {
		owner += " (" + g.layout.FormatAmounts(*span.Amounts) + ")"
	}
	return fmt.Sprintf("%s %v, %s to %s", owner, span.Activity, clock.Format(span.From), clock.Format(span.To))
}

// fillSpanPath fills path in style, with jobColor if style has no color. attributes is added to the path element.
func fillSpanPath(canvas *svg.Canvas, path string, style activityStyle, jobColor rgb, attributes string) {
	if style.isTranslucent {
		attributes = ` fill-opacity=".35"` + attributes
	}
	canvas.AddMarkup(`<path d="%s" fill="%v"%s/>`, path, cmp.Or(style.color, jobColor), attributes)
	if style.patternID != "" {
		canvas.AddMarkup(`<path d="%s" fill="url(#%s)"/>`, path, style.patternID)
	}
}

// An endMarker indicates why a span ended early. The zero endMarker represents a normal end.
type endMarker struct {
	label string
	color rgb
}

var (
	interruptionMarker = endMarker{"interrupted", interruptionColor}
	preemptionMarker   = endMarker{"preempted", preemptionColor}
)

func selectEndMarker(span sim.Span) endMarker {
	switch {
	case span.Interrupted:
		return interruptionMarker
	case span.Preempted:
		return preemptionMarker
	}
	return endMarker{}
}

// drawBar draws a bar along the right edge of rect.
func (m endMarker) drawBar(canvas *svg.Canvas, rect svg.Rect) {
	rect.Left = rect.Right - min(3, rect.Width()/2)
	canvas.FillRect(rect, m.color.String())
}
