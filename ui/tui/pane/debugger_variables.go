package pane

import (
	"fmt"
	"slices"
	"strings"

	"schedlab/internal/tracing"
	"schedlab/sim/format"
	"schedlab/ui/tui/canvas"
	"schedlab/ui/tui/frame"
	"schedlab/ui/tui/widget"
)

// drawStackAndVariables draws the call stack in a separate box if area has minHeightForStackBox rows, and otherwise in
// the bottom border.
func (d *Debugger) drawStackAndVariables(ctx *widget.Context, area canvas.Area) {
	const minHeightForStackBox, maxStackRows = 14, 5
	debuggerState := ctx.Frame.Debugger
	hasStackBox := area.H >= minHeightForStackBox
	if hasStackBox {
		var stackArea canvas.Area
		area, stackArea = area.SplitTop(area.H - 2 - min(max(len(debuggerState.Frames), 2), maxStackRows))
		drawCallStack(ctx, stackArea)
	}
	interior := ctx.DrawBox(area, "Variables", false).InsetRegion(1, 0)
	ctx.Mouse.AddWheelTarget(area, func(direction int) { d.ScrollVariables(2 * direction) })
	hiddenRowCount := d.variablesScroll.DrawScrolled(ctx, interior, func(layout *widget.FlowLayout) {
		addVariables(layout, debuggerState)
	})
	if hiddenRowCount > 0 {
		area.DrawTextRight(area.W-2, 0, fmt.Sprintf(" J ↓ %d ", hiddenRowCount), ctx.Theme.Faint)
	}
	if !hasStackBox && len(debuggerState.Frames) > 0 {
		drawCompactStack(ctx, area.Sub(2, area.H-1, area.W-4, 1))
	}
}

func formatStackFrame(stackFrame tracing.Frame) string {
	return fmt.Sprintf("%s:%d", stackFrame.Function, stackFrame.Line)
}

// drawCallStack lists the frames, innermost first.
func drawCallStack(ctx *widget.Context, box canvas.Area) {
	debuggerState, title := ctx.Frame.Debugger, "Call stack"
	if debuggerState.Stop.Depth > box.H-2 {
		title += " · " + format.FormatCount(debuggerState.Stop.Depth, "frame")
	}
	interior := ctx.DrawBox(box, title, false)
	firstIndex := max(debuggerState.FrameIndex-interior.H+1, 0)
	for y, stackFrame := range debuggerState.Frames[firstIndex:] {
		style := ctx.Theme.Text
		if firstIndex+y == debuggerState.FrameIndex {
			style = ctx.HighlightRow(interior.Sub(0, y, interior.W, 1))
		}
		interior.DrawText(2, y, formatStackFrame(stackFrame), style)
	}
}

// drawCompactStack draws the selected frame, followed by its callers.
func drawCompactStack(ctx *widget.Context, row canvas.Area) {
	debuggerState := ctx.Frame.Debugger
	var labels []string
	for _, stackFrame := range debuggerState.Frames[debuggerState.FrameIndex:] {
		labels = append(labels, formatStackFrame(stackFrame))
	}
	row.DrawText(0, 0, " "+strings.Join(labels, " ← ")+" ", ctx.Theme.Accent)
}

// addVariables adds the watches, and then the local variables, most recently declared first.
func addVariables(layout *widget.FlowLayout, debuggerState *frame.Debugger) {
	for _, watch := range debuggerState.Watches {
		if watch.Err != nil {
			layout.AddText(watch.Name+": "+watch.Err.Error(), layout.Theme.Faint)
		} else {
			addVariable(layout, watch.Variable, layout.Theme.Warning)
		}
	}
	for _, variable := range slices.Backward(debuggerState.GetSelectedFrame().Variables) {
		addVariable(layout, variable, layout.Theme.Accent)
	}
}

// addVariable truncates each value at the end of a row, wraps only between fields, and omits unset fields.
func addVariable(layout *widget.FlowLayout, variable tracing.Variable, nameStyle canvas.Style) {
	const fieldIndent = 2
	area, colorTheme := layout.Area, layout.Theme
	x := area.DrawText(0, layout.Y, variable.Name, nameStyle)
	if x > area.W*2/3 {
		x = fieldIndent - 1
		layout.Y++
	}
	x = area.DrawText(x, layout.Y, " = "+variable.Value, colorTheme.Text)
	for _, field := range variable.Fields {
		if field.Value == "None" {
			continue
		}
		if x+canvas.MeasureWidth(field.Name+field.Value)+2 > area.W {
			x = fieldIndent - 1
			layout.Y++
		}
		x = area.DrawText(x+1, layout.Y, field.Name+"=", colorTheme.Faint)
		x = area.DrawText(x, layout.Y, field.Value, colorTheme.Text)
	}
	layout.Y++
}
