package widget

import (
	"schedlab/sim/view"
	"schedlab/ui/tui/canvas"
	"schedlab/ui/tui/theme"
)

// A FlowLayout draws text, tables and plots from the top of Area downwards.
type FlowLayout struct {
	Theme *theme.Theme
	Area  canvas.Area
	// Y is the next row. It is negative for content that is scrolled out of view.
	Y int
	// Sorter is nil unless the user can sort the tables.
	Sorter *TableSorter
}

// NewFlowLayout returns a layout for area that skips the first scrollOffset rows.
func (c *Context) NewFlowLayout(area canvas.Area, scrollOffset int) *FlowLayout {
	return &FlowLayout{Theme: c.Theme, Area: area, Y: -scrollOffset}
}

// A ScrollOffset is the number of rows that are scrolled out of view.
type ScrollOffset int

// Scroll adds rowCount, which may be negative, to the offset, and clamps the result at 0.
func (s *ScrollOffset) Scroll(rowCount int) { *s = max(*s+ScrollOffset(rowCount), 0) }

// DrawScrolled calls drawContent with a layout for area at the offset, and reduces the offset if the content ends
// above the last row. It returns the number of rows below area.
func (s *ScrollOffset) DrawScrolled(ctx *Context, area canvas.Area, drawContent func(*FlowLayout)) int {
	layout := ctx.NewFlowLayout(area, int(*s))
	drawContent(layout)
	if emptyRowCount := area.H - layout.Y; emptyRowCount > 0 && *s > 0 {
		s.Scroll(-emptyRowCount)
		area.Clear()
		layout = ctx.NewFlowLayout(area, int(*s))
		drawContent(layout)
	}
	return layout.Y - area.H
}

// AddText draws a word-wrapped paragraph.
func (l *FlowLayout) AddText(text string, style canvas.Style) {
	for _, line := range canvas.WrapText(text, l.Area.W) {
		l.Area.DrawText(0, l.Y, line, style)
		l.Y++
	}
}

// AddSpacer adds a blank row, unless Area has fewer than 8 rows.
func (l *FlowLayout) AddSpacer() {
	if l.Area.H > 7 {
		l.Y++
	}
}

// AddProperties draws name-value pairs, and wraps only between pairs.
func (l *FlowLayout) AddProperties(properties []view.Property) {
	x := 0
	for _, property := range properties {
		if x > 0 && x+canvas.MeasureWidth(property.Name+property.Value)+1 > l.Area.W {
			x = 0
			l.Y++
		}
		x = l.Area.DrawText(x, l.Y, property.Name+" ", l.Theme.Faint)
		x = l.Area.DrawText(x, l.Y, property.Value, l.Theme.Text) + 2
	}
	if x > 0 {
		l.Y++
	}
}

// AddWidgets draws the widgets of a machine or a policy.
func (l *FlowLayout) AddWidgets(widgets []view.Widget) {
	for i, content := range widgets {
		switch content := content.(type) {
		case view.Text:
			l.AddText(string(content), l.Theme.Text)
		case view.Table:
			l.AddTable(content)
		case view.Bars:
			l.AddBars(content)
		case view.Plot:
			l.addPlot(content, i == len(widgets)-1)
		}
	}
}

// partialBlocks is indexed by the filled eighths of a cell.
var partialBlocks = [...]string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}

// AddBars draws a horizontal bar chart, scaled to the largest value.
func (l *FlowLayout) AddBars(bars view.Bars) {
	var labelWidth, textWidth int
	var maxValue float64
	for _, bar := range bars {
		labelWidth = max(labelWidth, canvas.MeasureWidth(bar.Label))
		textWidth = max(textWidth, canvas.MeasureWidth(bar.Text))
		maxValue = max(maxValue, bar.Value)
	}
	maxBarWidth := l.Area.W - labelWidth - textWidth - 2
	for _, bar := range bars {
		l.Area.DrawTextRight(labelWidth, l.Y, bar.Label, l.Theme.Faint)
		eighthCount := 0
		if fraction := bar.Value / maxValue; fraction > 0 && fraction <= 1 {
			eighthCount = max(int(fraction*float64(8*maxBarWidth)), 1)
		}
		l.Area.Sub(labelWidth+1, l.Y, eighthCount/8, 1).Fill("█", l.Theme.Accent)
		l.Area.SetCell(labelWidth+1+eighthCount/8, l.Y, partialBlocks[eighthCount%8], l.Theme.Accent)
		l.Area.DrawText(labelWidth+2+(eighthCount+7)/8, l.Y, bar.Text, l.Theme.Text)
		l.Y++
	}
}

// addPlot draws plot in 7 rows or, if isLast, in the remaining 6 to 14 rows.
func (l *FlowLayout) addPlot(plot view.Plot, isLast bool) {
	height := 7
	if isLast {
		height = min(max(l.Area.H-max(l.Y, 0), 6), 14)
	}
	if l.Y >= 0 {
		drawPlot(l.Theme, l.Area.Sub(0, l.Y, l.Area.W, height), plot)
	}
	l.Y += height
}
