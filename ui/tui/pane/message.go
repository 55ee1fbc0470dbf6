package pane

import (
	"schedlab/ui/tui/canvas"
	"schedlab/ui/tui/frame"
	"schedlab/ui/tui/widget"
)

const maxMessageLines = 5

// DrawMessage draws message directly above the last row of area. An empty message draws nothing.
func DrawMessage(ctx *widget.Context, area canvas.Area, message frame.Message) {
	lines := canvas.WrapText(message.Text, area.W-4)
	lines = lines[:min(len(lines), maxMessageLines)]
	style, marker := ctx.Theme.Selected, "›"
	style.Bold = false
	if message.IsError {
		style.Fg, marker = ctx.Theme.Error.Fg, "✗"
	}
	bar := area.Sub(0, area.H-1-len(lines), area.W, len(lines))
	bar.Fill(" ", style)
	bar.SetCell(1, 0, marker, style)
	for y, line := range lines {
		bar.DrawText(3, y, line, style)
	}
}
