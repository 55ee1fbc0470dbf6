package stealing

import (
	"fmt"
	"slices"
	"strconv"

	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/format"
	"schedlab/sim/view"
)

const (
	// maxExplainedJobs is the maximum number of pending jobs with an individual reason, in addition to the selected
	// job.
	maxExplainedJobs = 20_000
	// maxListedControllers is the number of controller rows in the pane.
	maxListedControllers = 64
	// maxPartitionColumns is the number of partitions above which the pane shows totals instead of one column each.
	maxPartitionColumns = 6
)

// explainPendingJobs sets the reasons of the first maxCount of pendingJobs, and of the selected job. buildQueuedReason
// returns the reason of pendingJobs[queueIndex] once its intake has finished.
func explainPendingJobs(
	pass *batch.Pass, pendingJobs []pendingJob, controllerIndex int32, maxCount int,
	buildQueuedReason func(queueIndex int) sim.Reason,
) {
	explainer := pass.Explainer()
	explainer.SetDefaultReason(deepQueueReason)
	for i, entry := range pendingJobs {
		switch {
		case i >= maxCount && entry.job.ID() != explainer.SelectedID():
		case entry.intakeEnd <= pass.Now():
			explainer.SetReason(entry.job, buildQueuedReason(i))
		default:
			reason := intakeReason{controllerIndex: controllerIndex, intakeEnd: entry.intakeEnd, now: pass.Now()}
			explainer.SetReason(entry.job, reason)
		}
	}
}

// A clusterExplainer builds the reasons, bands and pane of a cluster in a dry run.
type clusterExplainer struct {
	cluster *cluster
	pass    *batch.Pass
	// oldestAcquisitions contains each controller's oldest acquisition, or nil.
	oldestAcquisitions []*acquisition
}

func newClusterExplainer(clusterState *cluster, pass *batch.Pass) *clusterExplainer {
	oldestAcquisitions := make([]*acquisition, clusterState.config.partitionCount)
	for _, jobAcquisition := range slices.Backward(clusterState.parking.acquisitions) {
		oldestAcquisitions[clusterState.findHomeController(jobAcquisition.job)] = jobAcquisition
	}
	return &clusterExplainer{cluster: clusterState, pass: pass, oldestAcquisitions: oldestAcquisitions}
}

func (e *clusterExplainer) explainState() {
	clusterState, explainer := e.cluster, e.pass.Explainer()
	explainer.DisableWindows()
	e.explainAcquisitions()
	e.explainQueues()
	if clusterState.config.strategy != strategyStrict {
		explainer.SetBands(e.buildBands())
	}
	selectedJob := findSelectedJob(e.pass)
	if selectedJob != nil {
		explainer.AddDetails(e.listJobProperties(selectedJob))
	}
	explainer.AddPane(e.buildPane(e.listVisibleControllers(selectedJob)))
	if acquisitionCount := len(clusterState.parking.acquisitions); acquisitionCount > 0 {
		explainer.SetStatus(fmt.Sprintf("%d acquiring, %d parked", acquisitionCount-clusterState.parking.parkedCount,
			clusterState.parking.parkedCount))
	}
}

func (e *clusterExplainer) explainAcquisitions() {
	clusterState, explainer := e.cluster, e.pass.Explainer()
	clusterState.parking.updateEligibility()
	remainingCapacity := clusterState.parking.capacity
	for _, jobAcquisition := range clusterState.parking.acquisitions {
		explainer.SetReason(jobAcquisition.job, clusterState.newAcquisitionReason(jobAcquisition, remainingCapacity))
		if jobAcquisition.isEligible {
			remainingCapacity -= jobAcquisition.job.Nodes()
		}
	}
	for job, jobAcquisition := range clusterState.acquisitions.acquisitionByJob {
		if jobAcquisition.phase == phaseLaunching {
			explainer.SetReason(job, clusterState.newAcquisitionReason(jobAcquisition, unknownCapacity))
		}
	}
}

func (e *clusterExplainer) explainQueues() {
	clusterState := e.cluster
	maxCount := maxExplainedJobs/clusterState.config.partitionCount + 1
	for i := range int32(clusterState.config.partitionCount) {
		explainPendingJobs(e.pass, clusterState.controllers[i].queues.pendingJobs, i, maxCount,
			func(queueIndex int) sim.Reason {
				return controllerBusyReason{
					controllerIndex: i,
					position:        queueIndex + 1,
					maxAcquisitions: clusterState.config.maxAcquisitions,
					blockingJobID:   e.oldestAcquisitions[i].job.ID(),
				}
			})
	}
}

func (e *clusterExplainer) buildBands() []sim.Band {
	bands := make([]sim.Band, e.cluster.config.partitionCount)
	for i := range bands {
		bands[i] = sim.Band{Name: "p" + strconv.Itoa(i), Lanes: e.cluster.store.computeNodeRange(int32(i))}
	}
	return bands
}

func findSelectedJob(pass *batch.Pass) *batch.Job {
	selectedID := pass.Explainer().SelectedID()
	if selectedID == "" {
		return nil
	}
	for allocation := range pass.Allocations() {
		if allocation.Job.ID() == selectedID {
			return allocation.Job
		}
	}
	for job := range pass.Queue() {
		if job.ID() == selectedID {
			return job
		}
	}
	return nil
}

// listJobProperties returns the details of job. Their names are released JSON keys of why --json.
func (e *clusterExplainer) listJobProperties(job *batch.Job) []view.Property {
	properties := []view.Property{{Name: "controller", Value: strconv.Itoa(int(e.cluster.findHomeController(job)))}}
	jobAcquisition := e.cluster.acquisitions.acquisitionByJob[job]
	if jobAcquisition == nil {
		return properties
	}
	elapsedTime := e.pass.Now() - jobAcquisition.beginTime
	properties = append(properties, view.Property{Name: "hunting for", Value: elapsedTime.FormatApproximate()})
	if jobAcquisition.abortCount > 0 {
		properties = append(properties,
			view.Property{Name: "gave up", Value: formatRepetitions(jobAcquisition.abortCount)})
	}
	return properties
}

// listVisibleControllers returns the controllers that have a table row. In a long list, the controller of selectedJob
// is first.
func (e *clusterExplainer) listVisibleControllers(selectedJob *batch.Job) []int32 {
	partitionCount := e.cluster.config.partitionCount
	controllerIndexes := make([]int32, min(partitionCount, maxListedControllers))
	for i := range controllerIndexes {
		controllerIndexes[i] = int32(i)
	}
	if selectedJob == nil || partitionCount <= maxPartitionColumns {
		return controllerIndexes
	}
	homeIndex := e.cluster.findHomeController(selectedJob)
	return append([]int32{homeIndex}, slices.DeleteFunc(controllerIndexes,
		func(controllerIndex int32) bool { return controllerIndex == homeIndex })...)
}

func (e *clusterExplainer) buildPane(controllerIndexes []int32) view.Pane {
	clusterState := e.cluster
	usage := nodeUsage{heldCount: clusterState.counters.heldNodeCount}
	for _, storeRecord := range clusterState.store.records {
		usage.freeCount += int(storeRecord.freeCount)
	}
	for allocation := range e.pass.Allocations() {
		usage.usedCount += allocation.Size()
	}
	usage.releasingCount = e.pass.CountAvailableNodes() - usage.freeCount - usage.heldCount - usage.usedCount

	var widgets []view.Widget
	if clusterState.config.strategy == strategyMonitored {
		widgets = e.buildViewWidgets(controllerIndexes, usage.freeCount)
	} else {
		widgets = []view.Widget{e.buildQueueTable(controllerIndexes)}
	}
	if omittedCount := clusterState.config.partitionCount - len(controllerIndexes); omittedCount > 0 {
		widgets = append(widgets, view.Text("and "+format.GroupThousands(omittedCount)+" more"))
	}
	return view.Pane{Title: "Controllers", Widgets: append(widgets, usage.buildBars())}
}

// buildQueueTable returns the controller table for the strategies that have no views.
func (e *clusterExplainer) buildQueueTable(controllerIndexes []int32) view.Table {
	clusterState := e.cluster
	table := view.Table{Header: []string{"", "free", "queue", "job"}}
	for _, i := range controllerIndexes {
		freeText := ""
		if int(i) < len(clusterState.store.records) {
			freeText = format.GroupThousands(int(clusterState.store.records[i].freeCount))
		}
		queueLength := format.GroupThousands(len(clusterState.controllers[i].queues.pendingJobs))
		row := []string{"c" + strconv.Itoa(int(i)), freeText, queueLength, e.formatActivity(i)}
		table.Rows = append(table.Rows, row)
	}
	return table
}

// buildViewWidgets returns a table of the actual free node counts and each controller's view, and its legend.
func (e *clusterExplainer) buildViewWidgets(controllerIndexes []int32, freeCount int) []view.Widget {
	clusterState, now := e.cluster, e.pass.Now()
	exactView := partitionView{polledCounts: clusterState.store.countFreeNodes(now)}
	formatCells := e.formatViewTotals
	header := []string{"free", "stale"}
	actualCells := []string{format.GroupThousands(freeCount), ""}
	legend := "stale: partitions that a view miscounts"
	if clusterState.config.partitionCount <= maxPartitionColumns {
		formatCells = e.formatViewCounts
		header = make([]string, clusterState.config.partitionCount)
		for i := range header {
			header[i] = "p" + strconv.Itoa(i)
		}
		actualCells = formatCells(&exactView)
		legend = "free nodes; * where a view is stale"
	}
	isPaused := clusterState.monitor.isPaused(now)
	if isPaused {
		legend = "monitoring is paused, and resumes with exact views"
	}
	table := view.Table{
		Header: slices.Concat([]string{""}, header, []string{"age", "job"}),
		Rows:   [][]string{slices.Concat([]string{"actual"}, actualCells, []string{"", ""})},
	}
	for _, i := range controllerIndexes {
		controllerView, ageText := &exactView, "-"
		if !isPaused {
			controllerView = &clusterState.monitor.views[i]
			ageText = (now - controllerView.polledCounts.timestamp).FormatApproximate()
		}
		table.Rows = append(table.Rows, slices.Concat(
			[]string{"c" + strconv.Itoa(int(i))}, formatCells(controllerView), []string{ageText, e.formatActivity(i)}))
	}
	return []view.Widget{table, view.Text(legend)}
}

// formatViewCounts returns one cell per partition, with "*" after a count that differs from the store's.
func (e *clusterExplainer) formatViewCounts(controllerView *partitionView) (cells []string) {
	for partition, latestObservation := range controllerView.iterateObservations() {
		cell := strconv.Itoa(int(latestObservation.freeCount))
		if latestObservation.freeCount != e.cluster.store.records[partition].freeCount {
			cell += "*"
		}
		cells = append(cells, cell)
	}
	return cells
}

// formatViewTotals returns two cells: the sum of the counts in controllerView, and the number of counts that differ
// from the store.
func (e *clusterExplainer) formatViewTotals(controllerView *partitionView) []string {
	freeCount, staleCount := 0, 0
	for partition, latestObservation := range controllerView.iterateObservations() {
		freeCount += int(latestObservation.freeCount)
		if latestObservation.freeCount != e.cluster.store.records[partition].freeCount {
			staleCount++
		}
	}
	return []string{format.GroupThousands(freeCount), format.GroupThousands(staleCount)}
}

func (e *clusterExplainer) formatActivity(controllerIndex int32) string {
	switch jobAcquisition := e.oldestAcquisitions[controllerIndex]; {
	case jobAcquisition != nil && jobAcquisition.phase == phaseParked:
		return jobAcquisition.job.ID() + " parked"
	case jobAcquisition != nil:
		return fmt.Sprintf("%s %d/%d", jobAcquisition.job.ID(), jobAcquisition.heldCount, jobAcquisition.job.Nodes())
	case e.cluster.controllers[controllerIndex].queues.launchBusyUntil > e.pass.Now():
		return "launching"
	}
	return ""
}

// nodeUsage counts the available nodes by state.
type nodeUsage struct{ freeCount, heldCount, usedCount, releasingCount int }

func (u nodeUsage) buildBars() view.Bars {
	newBar := func(label string, nodeCount int) view.Bar {
		return view.Bar{Label: label, Value: float64(nodeCount), Text: format.GroupThousands(nodeCount)}
	}
	bars := view.Bars{newBar("used", u.usedCount), newBar("held", u.heldCount), newBar("free", u.freeCount)}
	if u.releasingCount > 0 {
		bars = append(bars, newBar("releasing", u.releasingCount))
	}
	return bars
}
