package dialog

import (
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"schedlab/sim/format"
	"schedlab/ui/tui/canvas"
	"schedlab/ui/tui/frame"
	"schedlab/ui/tui/widget"
)

// resultTableNames contains the tab name of each frame.ResultTable.
var resultTableNames = [frame.ResultTableCount]string{"jobs", "not completed", "by user", "by size"}

// cursorKeys are the only keys of navigationOffsets that apply in the overview.
var cursorKeys = []string{"up", "down", "k", "j"}

const (
	// overviewTab precedes the tabs of the tables.
	overviewTab    frame.ResultTable = -1
	resultTabCount                   = frame.ResultTableCount + 1
)

// Results shows the whole run in tabs: an overview with the metrics and the charts, and a tab for each table.
type Results struct {
	host      Host
	results   *frame.Results
	activeTab frame.ResultTable
	// cursorIndex and firstRowIndex are indexes into the rows of the active tab's table.
	cursorIndex, firstRowIndex int
	// firstMetricIndex is the first visible row of results.Metrics.
	firstMetricIndex int
	// filterPrompt is nil unless the filter is being edited.
	filterPrompt *FilterPrompt
}

// NewResults returns a dialog that shows the overview of results.
func NewResults(host Host, results *frame.Results) *Results {
	return &Results{host: host, results: results, activeTab: overviewTab}
}

// SetResults replaces the results after a change of the filter or of a sort, and moves to the first row.
func (r *Results) SetResults(results *frame.Results) {
	r.results = results
	r.selectTab(r.activeTab)
}

// SetPreview implements PreviewDialog.
func (r *Results) SetPreview(filterText string, preview frame.Message) {
	if r.filterPrompt != nil {
		r.filterPrompt.SetPreview(filterText, preview)
	}
}

// HandlePaste implements TextDialog.
func (r *Results) HandlePaste(paste tea.PasteMsg) {
	if r.filterPrompt != nil {
		r.filterPrompt.HandlePaste(paste)
	}
}

func (r *Results) getActiveTable() *frame.Table {
	if r.activeTab == overviewTab {
		return &r.results.LongestJobs
	}
	return &r.results.Tables[r.activeTab]
}

// selectTab wraps around at both ends.
func (r *Results) selectTab(tab frame.ResultTable) {
	r.activeTab = (tab-overviewTab+resultTabCount)%resultTabCount + overviewTab
	r.cursorIndex, r.firstRowIndex = 0, 0
}

func (r *Results) moveCursor(offset int) {
	r.cursorIndex = max(min(r.cursorIndex+offset, len(r.getActiveTable().Rows)-1), 0)
}

// HandleKey implements Dialog. A key that the dialog does not bind closes the dialog, and then triggers its global
// action.
func (r *Results) HandleKey(key tea.KeyPressMsg) {
	const metricsPerPage = 4
	table := r.getActiveTable()
	switch keyName := key.String(); {
	case r.filterPrompt != nil:
		r.filterPrompt.HandleKey(key)
	case r.activeTab == overviewTab && keyName == "pgdown":
		r.firstMetricIndex += metricsPerPage
	case r.activeTab == overviewTab && keyName == "pgup":
		r.firstMetricIndex -= metricsPerPage
	case navigationOffsets[keyName] != 0 && r.activeTab != overviewTab, slices.Contains(cursorKeys, keyName):
		r.moveCursor(navigationOffsets[keyName])
	case keyName == "tab":
		r.selectTab(r.activeTab + 1)
	case keyName == "shift+tab":
		r.selectTab(r.activeTab - 1)
	case keyName == "t":
		r.sortTable(table.Sort.SelectNextColumn(table.Columns))
	case keyName == "T":
		r.sortTable(table.Sort.Reverse(table.Columns))
	case keyName == "/":
		r.host.AwaitFrame(r.openFilterPrompt)
	case keyName == "enter":
		r.openRow(r.cursorIndex)
	case keyName == "esc" || keyName == "r" || keyName == "q":
		r.host.CloseDialog()
	default:
		r.host.CloseDialog()
		r.host.RunKeyAction(keyName)
	}
}

func (r *Results) listSorts() frame.ResultSorts {
	var sorts frame.ResultSorts
	for i := range sorts {
		sorts[i] = r.results.Tables[i].Sort
	}
	return sorts
}

// sortTable requests the active table in the order of sort. The overview has a fixed order, so from there it switches
// to the table of all jobs.
func (r *Results) sortTable(sort frame.Sort) {
	r.selectTab(max(r.activeTab, frame.JobTable))
	sorts := r.listSorts()
	sorts[r.activeTab] = sort
	r.host.RefreshResults(sorts)
}

func (r *Results) openFilterPrompt(currentFrame *frame.Frame) {
	r.filterPrompt = NewFilterPrompt(r.host, currentFrame)
	r.filterPrompt.onClose = func() {
		r.filterPrompt = nil
		r.host.RefreshResults(r.listSorts())
	}
}

// openRow closes the dialog, and seeks to the job in the row at rowIndex. It ignores a row without a job.
func (r *Results) openRow(rowIndex int) {
	r.cursorIndex = rowIndex
	if rows := r.getActiveTable().Rows; rowIndex < len(rows) && rows[rowIndex].Job != nil {
		r.host.CloseDialog()
		r.host.SeekToJob(rows[rowIndex].Job, rows[rowIndex].At)
	}
}

// Draw implements Dialog.
func (r *Results) Draw(ctx *widget.Context, area canvas.Area) {
	_, area = area.SplitTop(ctx.CaptionHeight)
	area.Clear()
	r.drawTabBar(ctx, area)
	body := area.Sub(0, 1, area.W, area.H-2)
	if r.activeTab == overviewTab {
		r.drawOverview(ctx, body)
	} else {
		r.drawTable(ctx, body, widget.Capitalize(resultTableNames[r.activeTab]))
	}
	hints := []widget.KeyHint{{Key: "tab", Action: "next tab"}, {Key: "t", Action: "sort"},
		{Key: "/", Action: "filter"}}
	if rows := r.getActiveTable().Rows; len(rows) > 0 && rows[0].Job != nil {
		hints = append(hints, widget.KeyHint{Key: "enter", Action: "go to the job"})
	}
	ctx.DrawKeyHints(area, append(hints, closeHint)...)
	if r.filterPrompt != nil {
		r.filterPrompt.Draw(ctx, area)
	}
}

// drawTabBar draws the tabs and the filter in the first row of area.
func (r *Results) drawTabBar(ctx *widget.Context, area canvas.Area) {
	x := 1
	for tab := overviewTab; tab < frame.ResultTableCount; tab++ {
		label := "overview"
		if tab != overviewTab {
			label = resultTableNames[tab]
		}
		if tab == frame.JobTable || tab == frame.IncompleteJobTable {
			label += " " + widget.FormatCompactCount(r.results.Tables[tab].RowCount)
		}
		label, style := " "+label+" ", ctx.Theme.Faint
		if tab == r.activeTab {
			label, style = "▸"+label[1:], ctx.Theme.Selected
		}
		ctx.Mouse.AddClickTarget(area.Sub(x, 0, canvas.MeasureWidth(label), 1), func() { r.selectTab(tab) })
		x = area.DrawText(x, 0, label, style) + 1
	}
	ctx.DrawFilterLabel(area.Sub(x, 0, area.W-x, 1))
}

// drawTable draws the active table in a box with title.
func (r *Results) drawTable(ctx *widget.Context, box canvas.Area, title string) {
	table, filterText := r.getActiveTable(), ctx.Frame.Filter.Text
	if len(table.Rows) < table.RowCount && r.activeTab != overviewTab {
		title += fmt.Sprintf(": the first %s of %s",
			format.GroupThousands(len(table.Rows)), format.GroupThousands(table.RowCount))
	}
	interior := ctx.DrawBox(box, title, true).InsetRegion(1, 0)
	if len(table.Rows) == 0 {
		emptyMessage := "No job was measured."
		if r.results.Tables[frame.JobTable].RowCount == 0 && filterText != "" {
			emptyMessage = "No job matches " + filterText + "."
		} else if r.activeTab == frame.IncompleteJobTable {
			emptyMessage = "Every job has completed."
		}
		ctx.NewFlowLayout(interior, 0).AddText(emptyMessage, ctx.Theme.Faint)
		return
	}
	visibleRowCount := max(interior.H-1, 1)
	r.firstRowIndex = min(max(r.firstRowIndex, r.cursorIndex-visibleRowCount+1), r.cursorIndex)
	widget.TableView{
		Table:         table,
		FirstRowIndex: r.firstRowIndex,
		IsSelected:    func(rowIndex int, _ *frame.TableRow) bool { return rowIndex == r.cursorIndex },
		OnSort:        r.sortTable,
		OnRowClick:    func(rowIndex int, _ *frame.TableRow) { r.openRow(rowIndex) },
	}.Draw(ctx, interior)
	ctx.DrawOverflowCount(box, len(table.Rows)-r.firstRowIndex-visibleRowCount)
	ctx.Mouse.AddWheelTarget(box, r.moveCursor)
}
