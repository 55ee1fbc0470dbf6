package pane

import (
	"slices"

	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/ui/tui/canvas"
	"schedlab/ui/tui/frame"
	"schedlab/ui/tui/widget"
)

// minWideQueueWidth is the pane width below which the reasons are abbreviated.
const minWideQueueWidth = 64

// A Queue lists the waiting and the running jobs, each with the summary of its reason.
type Queue struct {
	widget.ScrollOffset
	host Host
	// selectionRevision is the Selection.Revision that has been scrolled into view.
	selectionRevision int
	// filterText and sort are the values of the previous drawing. A change of either scrolls to the top.
	filterText string
	sort       frame.Sort
	// hidesDecisions is the value of the previous drawing. A new question scrolls to the waiting jobs, at the top.
	hidesDecisions bool
}

// NewQueue returns a queue pane that is scrolled to the top.
func NewQueue(host Host) *Queue { return &Queue{host: host} }

// ScrollToRunningJobs scrolls to the first running job of currentFrame.
func (q *Queue) ScrollToRunningJobs(currentFrame *frame.Frame) {
	q.ScrollOffset = widget.ScrollOffset(currentFrame.Queue.FirstRunningIndex)
}

// FormatTitle implements Pane.
func (*Queue) FormatTitle(currentFrame *frame.Frame) string {
	formatCount := func(matchingCount, totalCount int) string {
		if currentFrame.Filter.Text == "" {
			return format.GroupThousands(totalCount)
		}
		return format.GroupThousands(matchingCount) + " of " + format.GroupThousands(totalCount)
	}
	matchingCounts, totalCounts := currentFrame.Queue.Matching, currentFrame.Queue.Total
	return "Queue " + formatCount(matchingCounts.WaitingCount, totalCounts.WaitingCount) +
		" · running " + formatCount(matchingCounts.RunningCount, totalCounts.RunningCount)
}

// Draw implements Pane.
func (q *Queue) Draw(ctx *widget.Context, area canvas.Area) int {
	currentFrame, visibleRowCount := ctx.Frame, max(area.H-1, 0)
	ctx.Query.QueueRowCount, ctx.Query.IsQueueNarrow = visibleRowCount, area.W < minWideQueueWidth
	if len(currentFrame.Queue.Jobs) == 0 {
		emptyMessage := "No job is waiting or running. Press n to submit one."
		if currentFrame.Filter.Text != "" {
			emptyMessage = "No waiting or running job matches " + currentFrame.Filter.Text + "."
		}
		ctx.NewFlowLayout(area, 0).AddText(emptyMessage, ctx.Theme.Faint)
		return 0
	}
	firstRowIndex := q.updateScrollOffset(currentFrame, visibleRowCount)
	ctx.Query.FirstQueueRow = firstRowIndex
	widget.TableView{
		Table:         &currentFrame.Queue.Table,
		FirstRowIndex: firstRowIndex,
		IsSelected:    func(_ int, row *frame.TableRow) bool { return row.Job.ID == currentFrame.Selection.JobID },
		OnSort:        q.host.SortQueue,
		OnRowClick:    func(_ int, row *frame.TableRow) { q.host.SelectJob(row.Job, nil) },
	}.Draw(ctx, area)
	return len(currentFrame.Queue.Jobs) - firstRowIndex - visibleRowCount
}

// updateScrollOffset scrolls a newly selected job into the visibleRowCount visible rows, and returns the index of the
// first visible row.
func (q *Queue) updateScrollOffset(currentFrame *frame.Frame, visibleRowCount int) int {
	firstRowIndex := int(q.ScrollOffset)
	if q.filterText != currentFrame.Filter.Text || q.sort != currentFrame.Queue.Sort {
		q.filterText, q.sort, firstRowIndex = currentFrame.Filter.Text, currentFrame.Queue.Sort, 0
	}
	if q.selectionRevision != currentFrame.Selection.Revision {
		q.selectionRevision = currentFrame.Selection.Revision
		isSelected := func(job *sim.Job) bool { return job.ID == currentFrame.Selection.JobID }
		if selectedIndex := slices.IndexFunc(currentFrame.Queue.Jobs, isSelected); selectedIndex >= 0 {
			firstRowIndex = min(max(firstRowIndex, selectedIndex-visibleRowCount+1), selectedIndex)
		}
	}
	if currentFrame.Narration.HidesDecisions && !q.hidesDecisions {
		firstRowIndex = 0
	}
	q.hidesDecisions = currentFrame.Narration.HidesDecisions
	firstRowIndex = max(min(firstRowIndex, len(currentFrame.Queue.Jobs)-visibleRowCount), 0)
	q.ScrollOffset = widget.ScrollOffset(firstRowIndex)
	return firstRowIndex
}
