package dialog

import (
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"schedlab/ui/tui/canvas"
	"schedlab/ui/tui/widget"
)

// A Picker is a filterable list, whose selected item becomes the argument of a command.
type Picker struct {
	host               Host
	title, commandName string
	// placeholder is shown while the filter is empty.
	placeholder string
	items       []pickerItem
	filter      textInput
	// detailsHeight is the maximum number of rows below the list.
	detailsHeight int
	// cursorIndex is an index into the result of listMatches.
	cursorIndex int
}

type pickerItem struct {
	group, name, summary string
	argument             string
	// description is searched, but not listed. groupNote follows the group's heading, and badge ends the item's row.
	description, groupNote, badge string
	// ordinal, if not 0, precedes the name.
	ordinal int
	// isIncomplete opens the prompt with argument, instead of running the command.
	isIncomplete bool
	// editableArgument, if not empty, is the argument with which tab opens the prompt.
	editableArgument string
	// drawDetails, if not nil, describes the item while the cursor is on it.
	drawDetails func(*widget.FlowLayout)
}

func newPicker(host Host, title, commandName string, items []pickerItem) *Picker {
	return &Picker{
		host: host, title: title, commandName: commandName, items: items,
		placeholder: "type to search", detailsHeight: 7, filter: newTextInput(""),
	}
}

// HandlePaste implements TextDialog.
func (p *Picker) HandlePaste(paste tea.PasteMsg) { p.editFilter(paste) }

func (p *Picker) editFilter(msg tea.Msg) {
	if p.filter.applyInput(msg) {
		p.cursorIndex = 0
	}
}

// containsWords reports whether each word of filter, which is in lower case, occurs in a text of the item.
func (item *pickerItem) containsWords(filter string) bool {
	searchedText := strings.ToLower(item.name + " " + item.summary + " " + item.group + " " + item.description)
	for word := range strings.FieldsSeq(filter) {
		if !strings.Contains(searchedText, word) {
			return false
		}
	}
	return true
}

// listMatches returns the items whose name starts with the filter, followed by the items that contain all words of the
// filter. Each item is then moved up to the other matches of its group, so that no heading is repeated.
func (p *Picker) listMatches() []pickerItem {
	filter := strings.ToLower(p.filter.getText())
	var prefixMatches, otherMatches []pickerItem
	for _, item := range p.items {
		if strings.HasPrefix(strings.ToLower(item.name), filter) {
			prefixMatches = append(prefixMatches, item)
		} else if item.containsWords(filter) {
			otherMatches = append(otherMatches, item)
		}
	}
	matches := slices.Concat(prefixMatches, otherMatches)
	firstIndexByGroup := map[string]int{}
	for matchIndex, item := range slices.Backward(matches) {
		firstIndexByGroup[item.group] = matchIndex
	}
	slices.SortStableFunc(matches, func(a, b pickerItem) int {
		return firstIndexByGroup[a.group] - firstIndexByGroup[b.group]
	})
	return matches
}

var pickerCursorOffsets = map[string]int{"up": -1, "down": 1, "pgup": -10, "pgdown": 10}

// HandleKey implements Dialog.
func (p *Picker) HandleKey(key tea.KeyPressMsg) {
	matches := p.listMatches()
	switch keyName := key.String(); {
	case keyName == "esc":
		p.host.CloseDialog()
	case pickerCursorOffsets[keyName] != 0:
		p.moveCursor(pickerCursorOffsets[keyName])
	case keyName == "enter" && len(matches) == 0:
		p.acceptItem(pickerItem{argument: p.filter.getText()})
	case keyName == "enter":
		p.acceptItem(matches[p.cursorIndex])
	case keyName == "tab" && len(matches) > 0 && matches[p.cursorIndex].editableArgument != "":
		p.host.OpenPrompt(p.commandName + " " + matches[p.cursorIndex].editableArgument)
	default:
		p.editFilter(key)
	}
}

func (p *Picker) moveCursor(offset int) {
	p.cursorIndex = max(min(p.cursorIndex+offset, len(p.listMatches())-1), 0)
}

func (p *Picker) acceptItem(item pickerItem) {
	p.host.CloseDialog()
	if commandText := p.commandName + " " + item.argument; item.isIncomplete {
		p.host.OpenPrompt(commandText)
	} else {
		p.host.RunCommand(commandText)
	}
}

// Draw implements Dialog.
func (p *Picker) Draw(ctx *widget.Context, area canvas.Area) {
	const maxWidth = 116
	colorTheme := ctx.Theme
	body, _ := area.SplitTop(area.H - 1)
	groups := slices.CompactFunc(slices.Clone(p.items), func(a, b pickerItem) bool { return a.group == b.group })
	height := len(p.items) + len(groups) + p.detailsHeight + 4
	filterRow, contentArea := ctx.DrawDialogBox(body, p.title, maxWidth, height).SplitTop(1)
	listArea, detailsArea := contentArea.SplitTop(contentArea.H - min(p.detailsHeight, contentArea.H*2/5) - 1)
	filterRow.SetCell(0, 0, "›", colorTheme.Accent)
	p.filter.drawText(filterRow.Sub(2, 0, filterRow.W, 1), colorTheme.Text)
	if p.filter.getText() == "" {
		filterRow.DrawText(4, 0, p.placeholder, colorTheme.Faint)
	}
	matches := p.listMatches()
	p.drawList(ctx, listArea, matches)
	detailsArea.Sub(0, 0, detailsArea.W, 1).Fill("─", colorTheme.Border)
	hints := []widget.KeyHint{{Key: "↑↓", Action: "select"}, {Key: "enter", Action: p.commandName}, closeHint}
	if layout := ctx.NewFlowLayout(detailsArea, -1); len(matches) == 0 {
		listArea.DrawText(2, 0, "Nothing matches "+strconv.Quote(p.filter.getText())+".", colorTheme.Warning)
		layout.AddText("Enter runs the command: "+p.commandName+" "+p.filter.getText(), colorTheme.Faint)
	} else if item := matches[p.cursorIndex]; item.drawDetails != nil {
		item.drawDetails(layout)
		if item.editableArgument != "" {
			hints = append(hints, widget.KeyHint{Key: "tab", Action: "set its parameters"})
		}
	}
	ctx.DrawKeyHints(area, hints...)
}

// drawList draws items under their group headings, with the cursor near the middle of listArea.
func (p *Picker) drawList(ctx *widget.Context, listArea canvas.Area, items []pickerItem) {
	const maxNameWidth = 28
	if len(items) == 0 {
		return
	}
	itemRows := make([]int, len(items))
	rowCount, nameWidth, nameColumn := 0, 0, 2
	for i, item := range items {
		if item.group != "" && (i == 0 || item.group != items[i-1].group) {
			rowCount++
		}
		itemRows[i] = rowCount
		rowCount++
		if item.ordinal > 0 {
			nameColumn = max(nameColumn, len(strconv.Itoa(item.ordinal))+3)
		}
		nameWidth = min(max(nameWidth, canvas.MeasureWidth(item.name)), maxNameWidth)
	}
	scrollOffset := max(min(itemRows[p.cursorIndex]-listArea.H/2, rowCount-listArea.H), 0)
	ctx.Mouse.AddWheelTarget(listArea, p.moveCursor)
	for i, item := range items {
		y := itemRows[i] - scrollOffset
		if i == 0 || itemRows[i] > itemRows[i-1]+1 {
			endColumn := listArea.DrawText(0, y-1, widget.Capitalize(item.group), ctx.Theme.Accent.WithBold())
			listArea.DrawText(endColumn+2, y-1, item.groupNote, ctx.Theme.Faint)
		}
		line := listArea.Sub(0, y, listArea.W, 1)
		nameStyle, summaryStyle := ctx.Theme.Text, ctx.Theme.Faint
		if i == p.cursorIndex {
			nameStyle = ctx.HighlightRow(line)
			summaryStyle = nameStyle
		}
		if item.ordinal > 0 {
			line.DrawTextRight(nameColumn-1, 0, strconv.Itoa(item.ordinal), summaryStyle)
		}
		line.Sub(nameColumn, 0, nameWidth, 1).DrawText(0, 0, item.name, nameStyle)
		badgeStyle := nameStyle
		badgeStyle.Fg = ctx.Theme.Success.Fg
		badgeColumn := line.DrawTextRight(line.W, 0, item.badge, badgeStyle)
		line.Sub(0, 0, badgeColumn-1, 1).DrawText(nameColumn+nameWidth+2, 0, item.summary, summaryStyle)
		ctx.Mouse.AddClickTarget(line, func() { p.acceptItem(item) })
	}
}
