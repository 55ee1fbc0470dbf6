package dialog

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"schedlab/ui/tui/canvas"
	"schedlab/ui/tui/frame"
	"schedlab/ui/tui/widget"
)

// A History stores the distinct commands that were entered at the prompt, oldest first.
type History struct{ commandTexts []string }

func (h *History) addEntry(commandText string) {
	h.commandTexts = append(slices.DeleteFunc(h.commandTexts,
		func(storedText string) bool { return storedText == commandText }), commandText)
}

// getEntry returns the depth-th most recent command. depth starts at 1.
func (h *History) getEntry(depth int) string { return h.commandTexts[len(h.commandTexts)-depth] }

// A Prompt is the command line, with history and completion.
type Prompt struct {
	host    Host
	input   textInput
	history *History
	// historyDepth selects the displayed history entry. At depth 0 the input is draftText, the unsubmitted line.
	historyDepth int
	draftText    string
	// completionCycle contains the completed lines that tab cycles through, once their common prefix cannot be
	// extended.
	completionCycle []string
	nextCycleIndex  int
}

// NewPrompt returns a prompt that contains text, and adds its command to history.
func NewPrompt(host Host, history *History, text string) *Prompt {
	return &Prompt{host: host, history: history, input: newTextInput(text)}
}

// HandlePaste implements TextDialog.
func (p *Prompt) HandlePaste(paste tea.PasteMsg) {
	p.completionCycle = nil
	p.input.applyInput(paste)
}

// HandleKey implements Dialog.
func (p *Prompt) HandleKey(key tea.KeyPressMsg) {
	keyName, commandText := key.String(), strings.TrimSpace(p.input.getText())
	if keyName != "tab" {
		p.completionCycle = nil
	}
	switch {
	case keyName == "esc" || commandText == "" && (keyName == "enter" || keyName == "backspace"):
		p.host.CloseDialog()
	case keyName == "enter":
		p.history.addEntry(commandText)
		p.host.CloseDialog()
		p.host.RunCommand(commandText)
	case keyName == "up":
		p.showHistoryEntry(p.historyDepth + 1)
	case keyName == "down":
		p.showHistoryEntry(p.historyDepth - 1)
	case keyName == "tab":
		p.host.AwaitFrame(p.completeInput)
	default:
		p.input.applyInput(key)
	}
}

func (p *Prompt) showHistoryEntry(depth int) {
	if p.historyDepth == 0 {
		p.draftText = p.input.getText()
	}
	p.historyDepth = min(max(depth, 0), len(p.history.commandTexts))
	if p.historyDepth == 0 {
		p.input.setText(p.draftText)
	} else {
		p.input.setText(p.history.getEntry(p.historyDepth))
	}
}

// completeInput extends the input by the candidates' common prefix or, if the input already has that prefix, to the
// next candidate.
func (p *Prompt) completeInput(currentFrame *frame.Frame) {
	if p.completionCycle == nil {
		linePrefix, candidates := completer{p.host, currentFrame}.listCompletions(p.input.getText())
		if len(candidates) == 0 {
			return
		}
		if commonPrefix := findCommonPrefix(candidates); len(linePrefix+commonPrefix) > len(p.input.getText()) {
			p.input.setText(linePrefix + strings.ToValidUTF8(commonPrefix, ""))
			return
		}
		for _, candidate := range candidates {
			p.completionCycle = append(p.completionCycle, linePrefix+candidate)
		}
		p.nextCycleIndex = 0
	}
	p.input.setText(p.completionCycle[p.nextCycleIndex])
	p.nextCycleIndex = (p.nextCycleIndex + 1) % len(p.completionCycle)
}

// findCommonPrefix returns the common prefix of candidates, which must not be empty. It compares bytes, so the result
// may end inside a character.
func findCommonPrefix(candidates []string) string {
	prefix := candidates[0]
	for _, candidate := range candidates {
		for !strings.HasPrefix(candidate, prefix) {
			prefix = prefix[:len(prefix)-1]
		}
	}
	return prefix
}

// Draw implements Dialog.
func (p *Prompt) Draw(ctx *widget.Context, area canvas.Area) {
	const maxShownCandidates = 60
	colorTheme, rows := ctx.Theme, area.Sub(0, area.H-3, area.W, 3)
	rows.Clear()
	rows.Sub(0, 0, area.W, 1).Fill("─", colorTheme.Border)
	if parsedCommand, err := ctx.Frame.ListCommands().Split(p.input.getText()); err == nil {
		x := rows.DrawText(2, 0, " "+strings.TrimSpace(parsedCommand.Spec.Name+" "+parsedCommand.Spec.Usage)+" ",
			colorTheme.Accent)
		rows.DrawText(x, 0, "· "+parsedCommand.Spec.Help+" ", colorTheme.Faint)
	}
	if _, candidates := (completer{p.host, ctx.Frame}).listCompletions(p.input.getText()); len(candidates) > 0 {
		x := rows.DrawText(1, 1, "tab ", colorTheme.Accent)
		for _, candidate := range candidates[:min(len(candidates), maxShownCandidates)] {
			x = rows.DrawText(x, 1, strings.TrimSpace(candidate)+"  ", colorTheme.Faint)
		}
	}
	rows.SetCell(1, 2, ":", colorTheme.Accent.WithBold())
	p.input.drawText(rows.Sub(2, 2, area.W-3, 1), colorTheme.Text)
}
