package dialog

import (
	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"schedlab/ui/tui/canvas"
)

const maxInputLength = 4000

// A textInput is an editable line of text.
type textInput struct{ model textinput.Model }

func newTextInput(text string) textInput {
	input := textInput{textinput.New()}
	input.model.CharLimit = maxInputLength
	input.model.SetVirtualCursor(false)
	input.model.Focus()
	input.setText(text)
	return input
}

func (in *textInput) getText() string { return in.model.Value() }

// setText also moves the cursor to the end.
func (in *textInput) setText(text string) {
	in.model.SetValue(text)
	in.model.CursorEnd()
}

// applyInput applies msg, a key or a paste, and reports whether the text has changed.
func (in *textInput) applyInput(msg tea.Msg) (hasChanged bool) {
	previousText := in.getText()
	in.model, _ = in.model.Update(msg)
	return in.getText() != previousText
}

// drawText draws the input in area, scrolled horizontally so that the cursor is visible.
func (in *textInput) drawText(area canvas.Area, style canvas.Style) {
	runes, cursorIndex := []rune(in.getText()+" "), in.model.Position()
	firstVisibleIndex := max(cursorIndex-area.W, 0)
	for firstVisibleIndex < cursorIndex &&
		canvas.MeasureWidth(string(runes[firstVisibleIndex:cursorIndex])) >= area.W-2 {
		firstVisibleIndex++
	}
	x := area.DrawText(0, 0, string(runes[firstVisibleIndex:cursorIndex]), style)
	x = area.DrawText(x, 0, string(runes[cursorIndex]), canvas.Style{Reverse: true})
	area.DrawText(x, 0, string(runes[cursorIndex+1:]), style)
}
