package explain

import (
	"fmt"
	"strconv"
	"strings"

	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/tasks"
	"schedlab/sim/view"
)

const (
	// maxWorkerRows is the maximum worker count for the worker table. Above it, the pane contains a load histogram.
	maxWorkerRows    = 12
	maxHistogramBars = 7
	// maxQueueLabels is the maximum number of queued entries in a row of the worker table.
	maxQueueLabels = 4
	// minTailResponseCount is the minimum response count for the response time tail plot.
	minTailResponseCount = 10
)

// countWorkersByLoad returns the number of workers with each load, from 0 to the maximum load.
func (e *explainer) countWorkersByLoad() []int {
	workerCounts := []int{0}
	for worker := range int32(e.config.WorkerCount) {
		load := e.GetLoad(worker)
		if load >= len(workerCounts) {
			workerCounts = append(workerCounts, make([]int, load+1-len(workerCounts))...)
		}
		workerCounts[load]++
	}
	return workerCounts
}

func (e *explainer) buildLoadPane(workerCountByLoad []int) (pane view.Pane) {
	if e.config.WorkerCount <= maxWorkerRows {
		pane = view.Pane{Title: "Worker queues", Widgets: []view.Widget{e.buildWorkerTable()}}
	} else {
		pane = view.Pane{Title: "Workers by load", Widgets: []view.Widget{buildLoadHistogram(workerCountByLoad)}}
	}
	if taskCount := e.UnassignedTaskCount(); taskCount > 0 {
		pane.Widgets = append(pane.Widgets, view.Text(format.FormatCount(taskCount, "task")+" not yet placed."))
	}
	return pane
}

func (e *explainer) buildWorkerTable() view.Table {
	table := view.Table{Header: []string{"worker", "load", "queue"}}
	for worker := range int32(e.config.WorkerCount) {
		workerLabel := "w" + strconv.Itoa(int(worker))
		if speed := e.config.Speed(int(worker)); speed != 1 {
			workerLabel += " ×" + format.FormatNumber(speed)
		}
		row := []string{workerLabel, format.GroupThousands(e.GetLoad(worker)), e.formatQueue(worker)}
		table.Rows = append(table.Rows, row)
	}
	return table
}

func (e *explainer) formatQueue(worker int32) string {
	switch load := e.GetLoad(worker); {
	case load == 0:
		return "(idle)"
	case e.rules.Discipline.IsSharing() && load > e.config.SlotsPerWorker:
		return "(time-shared)"
	}
	var labels []string
	for _, entry := range e.ListQueue(worker, maxQueueLabels) {
		labels = append(labels, formatEntryLabel(entry))
	}
	if e.GetQueueLength(worker) > len(labels) {
		labels = append(labels, "…")
	}
	return strings.Join(labels, " ")
}

// formatEntryLabel returns "A.3" for a task, as in the chart, and "A?" for a reservation.
func formatEntryLabel(entry tasks.EntryView) string {
	switch job := entry.Job(); {
	case entry.State().IsReservation():
		return job.ID + "?"
	case tasks.GetDetail(job).TaskCount > 1:
		return fmt.Sprintf("%s.%d", job.ID, entry.Task())
	default:
		return job.ID
	}
}

// buildLoadHistogram returns one bar for the idle workers, and a bar for each equal-width bin of positive loads.
func buildLoadHistogram(workerCountByLoad []int) view.Bars {
	const maxBinCount = maxHistogramBars - 1
	maxLoad := len(workerCountByLoad) - 1
	binWidth := max((maxLoad+maxBinCount-1)/maxBinCount, 1)
	bars := view.Bars{newCountBar("idle", workerCountByLoad[0])}
	for firstLoad := 1; firstLoad <= maxLoad; firstLoad += binWidth {
		lastLoad := min(firstLoad+binWidth-1, maxLoad)
		binWorkerCount := 0
		for _, workerCount := range workerCountByLoad[firstLoad : lastLoad+1] {
			binWorkerCount += workerCount
		}
		label := strconv.Itoa(firstLoad)
		if lastLoad > firstLoad {
			label += "-" + strconv.Itoa(lastLoad)
		}
		bars = append(bars, newCountBar(label, binWorkerCount))
	}
	return bars
}

func newCountBar(label string, count int) view.Bar {
	return view.Bar{Label: label, Value: float64(count), Text: format.GroupThousands(count)}
}

func buildSchedulerPane(schedulers []tasks.SchedulerStats, warmup sim.Time) view.Pane {
	table := view.Table{Header: []string{"name", "wait", "busy", "conflicts"}}
	for i := range schedulers {
		stats := &schedulers[i]
		table.Rows = append(table.Rows, []string{
			stats.Name,
			sim.Seconds(stats.EstimateMeanWait().Value).FormatApproximate(),
			format.FormatPercent(stats.ComputeBusyness(warmup)),
			format.GroupThousands(stats.ConflictCount) + " of " + format.GroupThousands(stats.TransactionCount),
		})
	}
	return view.Pane{Title: "Schedulers", Widgets: []view.Widget{table}}
}

func buildLocalityPane(localityCounts tasks.LocalityCounts, hasRacks bool) view.Pane {
	var bars view.Bars
	for locality := range tasks.Remote + 1 {
		if hasRacks || locality != tasks.RackLocal {
			bars = append(bars, newCountBar(locality.String(), localityCounts[locality]))
		}
	}
	return view.Pane{Title: "Finished tasks by locality", Widgets: []view.Widget{bars}}
}

// buildTailPane plots the complementary distribution function of the response time. Its y axis is logarithmic, so an
// exponential tail is a straight line.
func buildTailPane(stats *tasks.Stats) view.Pane {
	points := []view.Point{{X: 0, Y: 1}}
	tailCount := stats.ResponseCount()
	for lowerBound, jobCount := range stats.IterateResponseHistogram() {
		tailFraction := float64(tailCount) / float64(stats.ResponseCount())
		points = append(points, view.Point{X: lowerBound.Seconds(), Y: tailFraction})
		tailCount -= jobCount
	}
	plot := view.Plot{
		XLabel:      "seconds",
		YLabel:      "fraction of jobs slower, log scale",
		HasLogYAxis: true,
		Lines:       []view.Line{{Points: points}},
	}
	return view.Pane{Title: "Response tail", Widgets: []view.Widget{plot}}
}
