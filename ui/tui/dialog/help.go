package dialog

import (
	"math"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"schedlab/scenarios/command"
	"schedlab/sim"
	"schedlab/ui/tui/canvas"
	"schedlab/ui/tui/theme"
	"schedlab/ui/tui/widget"
)

// A KeyDoc documents one action.
type KeyDoc struct {
	Group, Help string
	// Keys contains display names. The help dialog shows only the first name, except in search results.
	Keys []string
}

// Help lists the keys, the filter syntax, the chart's glyphs and the commands. It ignores unbound keys.
type Help struct {
	host         Host
	keys         []KeyDoc
	scrollOffset widget.ScrollOffset
	search       textInput
	// isSearchFocused routes key presses to the search input.
	isSearchFocused bool
}

// NewHelp returns the help dialog. Entries of keys with the same Group must be adjacent.
func NewHelp(host Host, keys []KeyDoc) *Help {
	return &Help{host: host, keys: keys, search: newTextInput("")}
}

// SetSearch restricts the help to the entries that contain every word of searchText.
func (h *Help) SetSearch(searchText string) { h.search.setText(searchText) }

// HandlePaste implements TextDialog.
func (h *Help) HandlePaste(paste tea.PasteMsg) {
	if h.isSearchFocused {
		h.editSearch(paste)
	}
}

func (h *Help) editSearch(msg tea.Msg) {
	if h.search.applyInput(msg) {
		h.scrollOffset = 0
	}
}

// maxScrollOffset exceeds the length of any list, and does not overflow when it is added to an index.
const maxScrollOffset = math.MaxInt32 / 2

// navigationOffsets maps the keys that move in a list to a number of rows.
var navigationOffsets = map[string]int{
	"down": 1, "j": 1, "up": -1, "k": -1, "pgdown": 10, "ctrl+d": 10, "pgup": -10, "ctrl+u": -10,
	"end": maxScrollOffset, "G": maxScrollOffset, "home": -maxScrollOffset, "g": -maxScrollOffset,
}

// HandleKey implements Dialog.
func (h *Help) HandleKey(key tea.KeyPressMsg) {
	switch keyName := key.String(); {
	case keyName == "esc" && (h.isSearchFocused || h.search.getText() != ""):
		h.search.setText("")
		h.isSearchFocused = false
	case h.isSearchFocused && keyName == "enter":
		h.isSearchFocused = false
	case h.isSearchFocused && !slices.Contains([]string{"up", "down", "pgup", "pgdown"}, keyName):
		h.editSearch(key)
	case keyName == "/":
		h.search.setText("")
		h.isSearchFocused = true
	case keyName == "esc" || keyName == "q" || keyName == "?":
		h.host.CloseDialog()
	case keyName == "space":
		h.scrollOffset.Scroll(navigationOffsets["pgdown"])
	default:
		h.scrollOffset.Scroll(navigationOffsets[keyName])
	}
}

// A helpSection is a titled list of terms with their descriptions.
type helpSection struct {
	title   string
	entries []helpEntry
}

type helpEntry struct{ term, description string }

var filterSection = helpSection{"Filters, after /", []helpEntry{
	{"chem", "a part of a job's id, user, name or partition, or a state"},
	{"user=chem,bio*", "a column equals one of the values; * matches any text"},
	{"waited>1h", "a comparison of a number or a time: <, <=, >, >=, !="},
	{"!chem size>8", "! negates a term, and all terms must hold"},
}}

var chartSection = helpSection{"The chart", []helpEntry{
	{"┃", "now: the history is left of it, and the plan right of it"},
	{"«", "a backfilled job"},
	{"✗ ‖", "a job that lost its work; one that was preempted and kept it"},
	{"╳", "where the selected waiting job would collide if it started now"},
	{"≠", "a job whose times differ between the two runs of a comparison"},
	{"mouse", "a click selects, or sorts by a heading; a drag pans; the wheel zooms time, and with ctrl, nodes"},
}}

func buildCommandSection(commands command.Set) helpSection {
	section := helpSection{title: "Commands, after :"}
	for _, spec := range commands {
		requiredUsage, _, _ := strings.Cut(spec.Usage, " [")
		section.entries = append(section.entries, helpEntry{spec.Name + " " + requiredUsage, spec.Help})
	}
	return section
}

func buildKeySection(keys []KeyDoc) helpSection {
	section := helpSection{title: "Keys"}
	for _, doc := range keys {
		section.entries = append(section.entries, helpEntry{strings.Join(doc.Keys, " "), doc.Group + ": " + doc.Help})
	}
	return section
}

// filterEntries returns the section with the entries that, with its title, contain every word of searchText.
func (s helpSection) filterEntries(searchText string) helpSection {
	s.entries = slices.DeleteFunc(slices.Clone(s.entries), func(helpItem helpEntry) bool {
		entryText := strings.ToLower(s.title + " " + helpItem.term + " " + helpItem.description)
		return slices.ContainsFunc(strings.Fields(strings.ToLower(searchText)),
			func(word string) bool { return !strings.Contains(entryText, word) })
	})
	return s
}

// drawEntries draws the title, and the entries with their descriptions wrapped. An empty section draws nothing.
func (s helpSection) drawEntries(layout *widget.FlowLayout) {
	const maxTermWidth = 22
	if len(s.entries) == 0 {
		return
	}
	termWidth := 0
	for _, helpItem := range s.entries {
		termWidth = min(max(termWidth, canvas.MeasureWidth(helpItem.term)), maxTermWidth)
	}
	layout.AddText(s.title, layout.Theme.Text.WithBold())
	termArea, descriptionArea := layout.Area.SplitLeft(termWidth + 2)
	for _, helpItem := range s.entries {
		termArea.DrawText(0, layout.Y, helpItem.term, layout.Theme.Accent)
		descriptionLayout := widget.FlowLayout{Theme: layout.Theme, Area: descriptionArea, Y: layout.Y}
		descriptionLayout.AddText(helpItem.description, layout.Theme.Text)
		layout.Y = descriptionLayout.Y
	}
	layout.Y++
}

// Draw implements Dialog.
func (h *Help) Draw(ctx *widget.Context, area canvas.Area) {
	const maxWidth = 188
	body, lastRow := area.SplitTop(area.H - 1)
	searchText, title := strings.TrimSpace(h.search.getText()), "Help"
	if searchText != "" {
		title += " /" + searchText
	}
	interior := ctx.DrawDialogBox(body, title, maxWidth, body.H)
	commandSection := buildCommandSection(ctx.Frame.ListCommands())
	hiddenRowCount := h.scrollOffset.DrawScrolled(ctx, interior, func(layout *widget.FlowLayout) {
		if searchText != "" {
			drawMatches(layout, searchText, buildKeySection(h.keys), commandSection, filterSection, chartSection)
		} else {
			h.drawKeyColumns(layout)
			filterSection.drawEntries(layout)
			chartSection.drawEntries(layout)
			drawChartLegend(layout)
			commandSection.drawEntries(layout)
		}
		layout.Y--
	})
	ctx.DrawOverflowCount(body.Sub(0, 0, interior.X-body.X+interior.W+2, body.H), hiddenRowCount)
	ctx.Mouse.AddWheelTarget(interior, func(direction int) { h.scrollOffset.Scroll(2 * direction) })
	escapeHint := closeHint
	if searchText != "" {
		escapeHint.Action = "clear the search"
	}
	ctx.DrawKeyHints(area, widget.KeyHint{Key: "↑↓", Action: "scroll"}, widget.KeyHint{Key: "/", Action: "search"},
		escapeHint)
	if h.isSearchFocused {
		lastRow.Clear()
		lastRow.SetCell(1, 0, "/", ctx.Theme.Accent.WithBold())
		h.search.drawText(lastRow.Sub(2, 0, lastRow.W-3, 1), ctx.Theme.Text)
	}
}

func drawMatches(layout *widget.FlowLayout, searchText string, sections ...helpSection) {
	startY := layout.Y
	for _, section := range sections {
		section.filterEntries(searchText).drawEntries(layout)
	}
	if layout.Y == startY {
		layout.AddText("No key or command matches "+searchText+".", layout.Theme.Faint)
	}
}

// drawKeyColumns appends each group of keys to the currently shortest column.
func (h *Help) drawKeyColumns(layout *widget.FlowLayout) {
	const minColumnWidth, keyWidth = 37, 7
	colorTheme := layout.Theme
	columnHeights := make([]int, max(layout.Area.W/minColumnWidth, 1))
	columnWidth := layout.Area.W / len(columnHeights)
	columnIndex, group := 0, ""
	for _, doc := range h.keys {
		if doc.Group != group {
			group = doc.Group
			if minHeight := slices.Min(columnHeights); minHeight < columnHeights[columnIndex] {
				columnIndex = slices.Index(columnHeights, minHeight)
			}
			// A blank row separates the groups of a column.
			columnHeights[columnIndex] += min(columnHeights[columnIndex], 1)
			layout.Area.DrawText(columnIndex*columnWidth, layout.Y+columnHeights[columnIndex], group,
				colorTheme.Text.WithBold())
			columnHeights[columnIndex]++
		}
		line := layout.Area.Sub(columnIndex*columnWidth, layout.Y+columnHeights[columnIndex], columnWidth-1, 1)
		line.DrawText(0, 0, strings.Replace(doc.Keys[0], "shift+", "S-", 1), colorTheme.Accent)
		line.DrawText(keyWidth, 0, doc.Help, colorTheme.Text)
		columnHeights[columnIndex]++
	}
	layout.Y += slices.Max(columnHeights) + 1
}

func drawChartLegend(layout *widget.FlowLayout) {
	colorTheme := layout.Theme
	x := 0
	for activity := sim.Work; activity <= sim.Window; activity++ {
		if activity == sim.Backfill {
			continue
		}
		if x+len(activity.String())+3 > layout.Area.W {
			x = 0
			layout.Y++
		}
		cellStyle := colorTheme.ComputeCellStyle(theme.NewLegendCell(activity), theme.Normal)
		layout.Area.Sub(x, layout.Y, 2, 1).Fill(cellStyle.Glyph, cellStyle.Style)
		x = layout.Area.DrawText(x+3, layout.Y, activity.String(), colorTheme.Faint) + 2
	}
	layout.Y += 2
}
