package dialog

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"schedlab/ui/tui/canvas"
	"schedlab/ui/tui/widget"
)

// A Confirmation prompts the user to confirm the replacement of a file.
type Confirmation struct {
	host      Host
	question  string
	onConfirm func()
}

// NewConfirmation returns a dialog that calls onConfirm if the answer to question is y.
func NewConfirmation(host Host, question string, onConfirm func()) *Confirmation {
	return &Confirmation{host: host, question: question, onConfirm: onConfirm}
}

// HandleKey implements Dialog.
func (c *Confirmation) HandleKey(key tea.KeyPressMsg) {
	c.host.CloseDialog()
	if strings.EqualFold(key.String(), "y") {
		c.onConfirm()
	} else {
		c.host.ShowStatus("The file is unchanged.")
	}
}

// Draw implements Dialog.
func (c *Confirmation) Draw(ctx *widget.Context, area canvas.Area) {
	width := min(canvas.MeasureWidth(c.question), area.W-8)
	interior := ctx.DrawDialogBox(area, "Replace?", width+4, len(canvas.WrapText(c.question, width))+2)
	ctx.NewFlowLayout(interior, 0).AddText(c.question, ctx.Theme.Warning)
	ctx.DrawKeyHints(area, widget.KeyHint{Key: "y", Action: "replace"}, widget.KeyHint{Key: "n", Action: "keep"})
}
