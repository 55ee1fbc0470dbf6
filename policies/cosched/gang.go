package cosched

import (
	"slices"
	"strconv"
	"strings"

	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/timeshare"
	"schedlab/sim/view"
)

// Gang schedules with an Ousterhout matrix: the columns are nodes, and the jobs of one row have disjoint nodes.
// One row is active at a time, and all nodes switch to the next row together after each quantum.
type Gang struct {
	Placer
	exclusiveHooks
	rows        []matrixRow
	activeIndex int
	// sliceEndTime is the time at which the next row becomes active. It is sim.Never while there are fewer than two
	// rows.
	sliceEndTime sim.Time
	quantum      sim.Time
}

type matrixRow struct {
	jobs      []*timeshare.Job
	freeNodes sim.NodeSet
}

// Clone implements sim.Policy.
func (g *Gang) Clone() sim.Policy {
	gangCopy := *g
	gangCopy.rows = slices.Clone(g.rows)
	for i := range gangCopy.rows {
		gangCopy.rows[i].jobs = slices.Clone(gangCopy.rows[i].jobs)
	}
	return &gangCopy
}

// Pass implements timeshare.Policy.
func (g *Gang) Pass(pass *timeshare.Pass) {
	g.quantum = pass.Quantum()
	if pass.IsFirstPass() {
		g.sliceEndTime = sim.Never
		for _, allocation := range pass.ListAllocations() {
			hasFreeNodes := func(row matrixRow) bool { return len(allocation.Nodes.Subtract(row.freeNodes)) == 0 }
			g.addToRow(pass, allocation, g.findOrAppendRow(pass, hasFreeNodes))
		}
	}
	for _, allocation := range pass.EndedAllocations() {
		g.removeFromRow(allocation)
	}
	g.removeEmptyRows(pass)
	for pass.Head() != nil && checkHeadFits(pass, pass.Occupancy().MaxLoad()) {
		g.admitHeadJob(pass)
	}
	if g.sliceEndTime <= pass.Now() {
		g.setRowRunnable(pass, g.activeIndex, false)
		g.activateRow(pass, g.activeIndex+1)
	}
	if len(g.rows) < 2 {
		g.sliceEndTime = sim.Never
	} else if g.sliceEndTime == sim.Never {
		g.sliceEndTime = pass.Now() + g.quantum
	}
	pass.ScheduleWakeup(g.sliceEndTime)
}

// admitHeadJob starts the head of the queue in the first row that has enough free nodes below the maximum load.
func (g *Gang) admitHeadJob(pass *timeshare.Pass) {
	occupancy, requiredCount := pass.Occupancy(), pass.Head().Nodes()
	rowIndex := g.findOrAppendRow(pass, func(row matrixRow) bool {
		usableCount := 0
		for nodeID := range row.freeNodes.All() {
			if occupancy.NodeLoad(nodeID) < occupancy.MaxLoad() {
				usableCount++
			}
			if usableCount == requiredCount {
				return true
			}
		}
		return false
	})
	g.addToRow(pass, g.placeHeadJob(pass, g.rows[rowIndex].freeNodes, occupancy.MaxLoad()), rowIndex)
}

// findOrAppendRow returns the index of the first row that satisfies isUsable, or of a new empty row.
func (g *Gang) findOrAppendRow(pass *timeshare.Pass, isUsable func(matrixRow) bool) int {
	if rowIndex := slices.IndexFunc(g.rows, isUsable); rowIndex >= 0 {
		return rowIndex
	}
	g.rows = append(g.rows, matrixRow{freeNodes: pass.Occupancy().AllNodes()})
	return len(g.rows) - 1
}

// findJobRow returns the index of the row that contains job, or -1.
func (g *Gang) findJobRow(job *timeshare.Job) int {
	return slices.IndexFunc(g.rows, func(row matrixRow) bool { return slices.Contains(row.jobs, job) })
}

func (g *Gang) addToRow(pass *timeshare.Pass, allocation timeshare.Allocation, rowIndex int) {
	row := &g.rows[rowIndex]
	row.jobs = append(row.jobs, allocation.Job)
	row.freeNodes = row.freeNodes.Subtract(allocation.Nodes)
	pass.SetRunnable(allocation.Job, rowIndex == g.activeIndex)
}

func (g *Gang) removeFromRow(allocation timeshare.Allocation) {
	if rowIndex := g.findJobRow(allocation.Job); rowIndex >= 0 {
		row := &g.rows[rowIndex]
		row.jobs = slices.DeleteFunc(row.jobs, func(job *timeshare.Job) bool { return job == allocation.Job })
		row.freeNodes = row.freeNodes.Union(allocation.Nodes)
	}
}

// removeEmptyRows compacts the matrix. If it removes the active row, the next row becomes active immediately.
func (g *Gang) removeEmptyRows(pass *timeshare.Pass) {
	isActiveRowRemoved := false
	for rowIndex := len(g.rows) - 1; rowIndex >= 0; rowIndex-- {
		if len(g.rows[rowIndex].jobs) > 0 {
			continue
		}
		g.rows = slices.Delete(g.rows, rowIndex, rowIndex+1)
		if rowIndex == g.activeIndex {
			isActiveRowRemoved = true
		} else if rowIndex < g.activeIndex {
			g.activeIndex--
		}
	}
	if isActiveRowRemoved {
		g.activateRow(pass, g.activeIndex)
	}
}

// activateRow resumes the jobs of row rowIndex, modulo the row count, and resets sliceEndTime.
func (g *Gang) activateRow(pass *timeshare.Pass, rowIndex int) {
	g.activeIndex = 0
	g.sliceEndTime = sim.Never
	if len(g.rows) > 0 {
		g.activeIndex = rowIndex % len(g.rows)
		g.setRowRunnable(pass, g.activeIndex, true)
	}
}

func (g *Gang) setRowRunnable(pass *timeshare.Pass, rowIndex int, isRunnable bool) {
	for _, job := range g.rows[rowIndex].jobs {
		pass.SetRunnable(job, isRunnable)
	}
}

// computeActivationTime returns the time at which the inactive row rowIndex becomes active, assuming that no preceding
// row becomes empty.
func (g *Gang) computeActivationTime(rowIndex int) sim.Time {
	precedingRowCount := (rowIndex - g.activeIndex - 1 + len(g.rows)) % len(g.rows)
	return g.sliceEndTime + sim.Time(precedingRowCount)*g.quantum
}

// ExplainSuspension implements timeshare.SuspensionExplainer.
func (g *Gang) ExplainSuspension(job *timeshare.Job) sim.Reason {
	rowIndex := g.findJobRow(job)
	return inactiveRowReason{
		rowNumber:       rowIndex + 1,
		activeRowNumber: g.activeIndex + 1,
		activationTime:  g.computeActivationTime(rowIndex),
	}
}

// BuildPanes implements explain.PaneProvider.
func (g *Gang) BuildPanes() []view.Pane {
	const maxJobIDs = 32
	table := view.Table{Header: []string{"row", "runs at", "free nodes", "jobs"}}
	for rowIndex, row := range g.rows {
		activationText := "now"
		if rowIndex != g.activeIndex {
			activationText = sim.Clock{}.Format(g.computeActivationTime(rowIndex))
		}
		var jobIDs []string
		for _, job := range row.jobs[:min(len(row.jobs), maxJobIDs)] {
			jobIDs = append(jobIDs, job.ID())
		}
		if len(row.jobs) > maxJobIDs {
			jobIDs = append(jobIDs, "and more")
		}
		table.Rows = append(table.Rows, []string{
			strconv.Itoa(rowIndex + 1), activationText,
			format.GroupThousands(row.freeNodes.Len()), strings.Join(jobIDs, " "),
		})
	}
	return []view.Pane{{Title: "Gang matrix", Widgets: []view.Widget{table}}}
}
