// Package widget contains the drawing primitives that panes and dialogs share: boxes, scrolled text, tables, plots and
// mouse targets.
package widget

import (
	"strings"

	"charm.land/lipgloss/v2"

	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/ui/tui/canvas"
	"schedlab/ui/tui/frame"
	"schedlab/ui/tui/theme"
)

// A Context contains the inputs and the outputs of one drawing of the screen.
type Context struct {
	Theme *theme.Theme
	Frame *frame.Frame
	// Query collects the data that the components require at their current sizes. Until the engine sends a frame for
	// it, Frame.Query may differ, and each component draws the data in Frame.
	Query frame.Query
	// Mouse collects the areas that respond to the mouse.
	Mouse *MouseRouter
	// CaptionHeight and LowerPaneHeight are the heights of the areas above and below the charts.
	CaptionHeight, LowerPaneHeight int
}

// DrawBox draws a border with title around area, and returns the interior.
func (c *Context) DrawBox(area canvas.Area, title string, isFocused bool) canvas.Area {
	border, style := lipgloss.RoundedBorder(), c.Theme.Border
	rightX, bottomY := area.W-1, area.H-1
	area.Sub(0, 0, area.W, 1).Fill(border.Top, style)
	area.Sub(0, bottomY, area.W, 1).Fill(border.Bottom, style)
	area.Sub(0, 0, 1, area.H).Fill(border.Left, style)
	area.Sub(rightX, 0, 1, area.H).Fill(border.Right, style)
	area.SetCell(0, 0, border.TopLeft, style)
	area.SetCell(rightX, 0, border.TopRight, style)
	area.SetCell(0, bottomY, border.BottomLeft, style)
	area.SetCell(rightX, bottomY, border.BottomRight, style)
	titleStyle := c.Theme.Text
	if isFocused {
		title, titleStyle = "▸ "+title, c.Theme.Accent
	}
	area.Sub(1, 0, area.W-2, 1).DrawText(0, 0, " "+title+" ", titleStyle.WithBold())
	return area.InsetRegion(1, 1)
}

// DrawDialogBox dims area, draws an empty box of width by height cells at its center, and returns the interior. If the
// margin would be under 6 columns or 2 rows, the box fills that dimension of area.
func (c *Context) DrawDialogBox(area canvas.Area, title string, width, height int) canvas.Area {
	area.TransformStyles(c.Theme.DimStyle)
	if width > area.W-12 {
		width = area.W
	}
	if height > area.H-4 {
		height = area.H
	}
	area = area.CenterRegion(width, height)
	area.Clear()
	return c.DrawBox(area, title, true).InsetRegion(1, 0)
}

// A KeyHint is a key with a short description of its action.
type KeyHint struct{ Key, Action string }

const minHintGap = 2

// MeasureHintsWidth returns the minimum width in which DrawKeyHints draws all of hints.
func MeasureHintsWidth(hints []KeyHint) int {
	width := 0
	for _, hint := range hints {
		width += canvas.MeasureWidth(hint.Key+" "+hint.Action) + minHintGap
	}
	return width
}

// DrawKeyHints replaces the last row of area by hints.
func (c *Context) DrawKeyHints(area canvas.Area, hints ...KeyHint) {
	row := area.Sub(0, area.H-1, area.W, 1)
	row.Clear()
	x, gap := 1, minHintGap
	if MeasureHintsWidth(hints)+len(hints) <= row.W {
		gap++
	}
	for _, hint := range hints {
		x = row.DrawText(x, 0, hint.Key, c.Theme.Accent.WithBold())
		x = row.DrawText(x+1, 0, hint.Action, c.Theme.Faint) + gap
	}
}

// DrawFilterLabel draws the filter at the right edge of row, and returns its first column. Without a filter, it
// returns the width of row.
func (c *Context) DrawFilterLabel(row canvas.Area) int {
	filter := &c.Frame.Filter
	if filter.Text == "" {
		return row.W
	}
	label := " /" + filter.Text + " "
	if filter.IsIncomplete {
		label += "(searching) "
	}
	style := c.Theme.Warning.WithBold()
	style.Reverse = true
	return row.DrawTextRight(row.W, 0, label, style)
}

// DrawOverflowCount writes hiddenRowCount in the bottom border of box, if it is positive.
func (c *Context) DrawOverflowCount(box canvas.Area, hiddenRowCount int) {
	if hiddenRowCount > 0 {
		box.DrawTextRight(box.W-2, box.H-1, " ↓ "+format.GroupThousands(hiddenRowCount)+" more ", c.Theme.Faint)
	}
}

// HighlightRow fills row with the selection style, marks it with a cursor, and returns that style.
func (c *Context) HighlightRow(row canvas.Area) canvas.Style {
	row.Fill(" ", c.Theme.Selected)
	row.SetCell(0, 0, "▸", c.Theme.Selected)
	return c.Theme.Selected
}

// DrawJobSwatch draws the colour of job in the second column of row, unless the terminal is monochrome.
func (c *Context) DrawJobSwatch(row canvas.Area, job *sim.Job, background canvas.Color) {
	if !c.Theme.IsMonochrome() {
		row.SetCell(1, 0, "■", canvas.Style{Fg: c.Theme.GetJobColor(job), Bg: background})
	}
}

// Capitalize converts the first letter of text to upper case, and removes a final period.
func Capitalize(text string) string {
	return strings.TrimSuffix(sim.Words{Text: text}.FormatSentence(), ".")
}

// FormatCompactCount abbreviates a count of 10,000 or more to thousands: "12k".
func FormatCompactCount(count int) string {
	if count >= 10_000 {
		return format.GroupThousands(count/1000) + "k"
	}
	return format.GroupThousands(count)
}
