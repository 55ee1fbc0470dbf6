package pane

import (
	"schedlab/sim/view"
	"schedlab/ui/tui/canvas"
	"schedlab/ui/tui/frame"
	"schedlab/ui/tui/widget"
)

// A Machine shows the panes that the machine and the policy define. It requires a frame with at least one such pane.
type Machine struct {
	widget.ScrollOffset
	sorter widget.TableSorter
}

// CycleSort sorts the tables by their next column or, if isReversal is set, in the opposite direction.
func (m *Machine) CycleSort(isReversal bool) {
	if sorter := &m.sorter; isReversal {
		sorter.Sort = sorter.Sort.Reverse(sorter.Columns)
	} else {
		sorter.Sort = sorter.Sort.SelectNextColumn(sorter.Columns)
	}
}

// FormatTitle implements Pane.
func (*Machine) FormatTitle(currentFrame *frame.Frame) string { return currentFrame.Panes[0].Title }

// NeedsMoreWidth reports whether a table of currentFrame would be split at contentWidth.
func (*Machine) NeedsMoreWidth(currentFrame *frame.Frame, contentWidth int) bool {
	for _, section := range currentFrame.Panes {
		for _, content := range section.Widgets {
			if table, isTable := content.(view.Table); isTable && !widget.FitsWidth(table, contentWidth) {
				return true
			}
		}
	}
	return false
}

// Draw implements Pane.
func (m *Machine) Draw(ctx *widget.Context, area canvas.Area) int {
	return m.DrawScrolled(ctx, area, func(layout *widget.FlowLayout) {
		m.sorter.Columns, m.sorter.Mouse = nil, ctx.Mouse
		layout.Sorter = &m.sorter
		for i, section := range ctx.Frame.Panes {
			if i > 0 {
				layout.AddSpacer()
				layout.AddText(section.Title, ctx.Theme.Text.WithBold())
			}
			layout.AddWidgets(section.Widgets)
		}
	})
}
