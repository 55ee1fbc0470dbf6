package dialog

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"schedlab/ui/tui/canvas"
	"schedlab/ui/tui/frame"
	"schedlab/ui/tui/widget"
)

// A FilterPrompt edits the filter in the last row of the screen, and applies it after each edit.
type FilterPrompt struct {
	host  Host
	input textInput
	// initialText is the filter that was set when the prompt opened.
	initialText string
	// preview contains the error of the input, if the input is invalid.
	preview frame.Message
	// onClose runs after the last request of the prompt.
	onClose func()
}

// NewFilterPrompt returns a prompt that contains the filter of currentFrame.
func NewFilterPrompt(host Host, currentFrame *frame.Frame) *FilterPrompt {
	return &FilterPrompt{
		host: host, input: newTextInput(currentFrame.Filter.Text), initialText: currentFrame.Filter.Text,
		onClose: host.CloseDialog,
	}
}

// HandlePaste implements TextDialog.
func (p *FilterPrompt) HandlePaste(paste tea.PasteMsg) { p.editFilter(paste) }

func (p *FilterPrompt) editFilter(msg tea.Msg) {
	if p.input.applyInput(msg) {
		p.host.PreviewFilter(p.input.getText())
	}
}

// SetPreview implements PreviewDialog.
func (p *FilterPrompt) SetPreview(filterText string, preview frame.Message) {
	if filterText == p.input.getText() {
		p.preview = preview
	}
}

// HandleKey implements Dialog.
func (p *FilterPrompt) HandleKey(key tea.KeyPressMsg) {
	switch keyName := key.String(); {
	case keyName == "esc" || keyName == "backspace" && p.input.getText() == "":
		p.host.PreviewFilter("")
		p.onClose()
	case keyName == "enter":
		// If the input is invalid, the command reports its error, and the initial filter remains in effect.
		p.host.PreviewFilter(p.initialText)
		p.host.RunCommand("filter " + p.input.getText())
		p.onClose()
	case keyName == "up" || keyName == "down":
		p.host.RunKeyAction(keyName)
	case keyName == "tab":
		p.host.AwaitFrame(p.completeKey)
	default:
		p.editFilter(key)
	}
}

// listKeyCompletions returns the input before its last word, and the filter keys of currentFrame that begin with that
// word.
func (p *FilterPrompt) listKeyCompletions(currentFrame *frame.Frame) (inputPrefix string, keys []string) {
	inputPrefix = p.input.getText()[:strings.LastIndexAny(p.input.getText(), " !")+1]
	for _, key := range currentFrame.Filter.Keys {
		if strings.HasPrefix(key, p.input.getText()[len(inputPrefix):]) {
			keys = append(keys, key+"=")
		}
	}
	return inputPrefix, keys
}

func (p *FilterPrompt) completeKey(currentFrame *frame.Frame) {
	if inputPrefix, keys := p.listKeyCompletions(currentFrame); len(keys) > 0 {
		p.input.setText(inputPrefix + findCommonPrefix(keys))
		p.host.PreviewFilter(p.input.getText())
	}
}

// Draw implements Dialog. It covers only the key hints, so that the effect of the filter is visible.
func (p *FilterPrompt) Draw(ctx *widget.Context, area canvas.Area) {
	row := area.Sub(0, area.H-1, area.W, 1)
	row.Clear()
	row.SetCell(1, 0, "/", ctx.Theme.Accent.WithBold())
	inputArea, hintArea := row.Sub(2, 0, row.W-3, 1).SplitLeft(canvas.MeasureWidth(p.input.getText()) + 4)
	p.input.drawText(inputArea, ctx.Theme.Text)
	switch _, keys := p.listKeyCompletions(ctx.Frame); {
	case p.preview.IsError:
		hintArea.DrawText(0, 0, p.preview.Text, ctx.Theme.Warning)
	case p.input.getText() == "":
		hintArea.DrawText(0, 0, "any text, or "+strings.Join(keys, " "), ctx.Theme.Faint)
	case len(keys) > 0:
		x := hintArea.DrawText(0, 0, "tab ", ctx.Theme.Accent)
		hintArea.DrawText(x, 0, strings.Join(keys, " "), ctx.Theme.Faint)
	default:
		ctx.DrawKeyHints(hintArea, widget.KeyHint{Key: "enter", Action: "keep"},
			widget.KeyHint{Key: "esc", Action: "clear"})
	}
}
