package export

import (
	"cmp"
	"encoding/csv"
	"slices"
	"strconv"
	"strings"

	"schedlab/scenarios"
	"schedlab/scenarios/config"
	"schedlab/sim"
)

// jobColumns lists Batsim's columns, followed by schedlab's own from "state" on.
var jobColumns = []string{
	"job_id", "workload_name", "submission_time", "requested_number_of_resources", "requested_time",
	"success", "final_state", "starting_time", "execution_time", "finish_time",
	"waiting_time", "turnaround_time", "stretch", "allocated_resources",
	"state", "backfilled", "priority", "user", "name", "after", "after_any", "think_time",
	"cpus", "memory", "gpus", "preemptions", "node_names", "gpu_model", "tasks", "task_nodes",
}

var batsimStates = [...]string{
	sim.Waiting:    "SUBMITTED",
	sim.Running:    "RUNNING",
	sim.Completed:  "COMPLETED_SUCCESSFULLY",
	sim.Killed:     "COMPLETED_WALLTIME_REACHED",
	sim.Cancelled:  "COMPLETED_KILLED",
	sim.Failed:     "COMPLETED_FAILED",
	sim.Rejected:   "REJECTED",
	sim.Unfinished: "SUBMITTED",
}

// A jobsExporter writes a CSV row for each job. Write errors are returned by finishFile.
type jobsExporter struct {
	outcomeCollector
	writer       *csv.Writer
	workloadName string
	layout       sim.Layout
	// encodeJob is nil unless the machine has resources.
	encodeJob func(*sim.Job) config.Table
	scenario  *scenarios.Scenario
}

func newJobsExporter(output *exportContext) exporter {
	jobWriter := &jobsExporter{writer: csv.NewWriter(output.writer),
		workloadName: escapeCSVFormula(output.run.Scenario.Title)}
	jobWriter.scenario, jobWriter.emitOutcome = output.run.Scenario, jobWriter.writeRow
	jobWriter.layout = output.layout
	if len(jobWriter.layout.Resources) > 0 {
		jobWriter.encodeJob = jobWriter.scenario.NewJobEncoder()
	}
	_ = jobWriter.writer.Write(jobColumns)
	return jobWriter
}

func (e *jobsExporter) writeRow(outcome sim.Outcome) {
	job := outcome.Job
	runtime, turnaround := outcome.ComputeKeptRunTime(), computeElapsed(job.Submit, outcome.End)
	var stretch string
	if runtime == sim.Never {
		turnaround = sim.Never
	} else if runtime > 0 {
		stretch = formatDecimal(float64(turnaround) / float64(runtime))
	}
	timeLimit := "-1"
	if job.Limit > 0 {
		timeLimit = formatSeconds(job.Limit)
	}
	jobState := outcome.State
	if !jobState.IsFinal() {
		jobState = sim.Unfinished
	}
	nodeCount := cmp.Or(job.Nodes, countJobLanes(outcome))
	_ = e.writer.Write(slices.Concat([]string{
		escapeCSVFormula(job.ID), e.workloadName, formatSeconds(job.Submit), strconv.Itoa(nodeCount), timeLimit,
		formatBit(outcome.State == sim.Completed), batsimStates[outcome.State],
		formatSeconds(outcome.Start), formatSeconds(runtime), formatSeconds(outcome.End),
		formatSeconds(computeWait(outcome)), formatSeconds(turnaround),
		stretch, outcome.Lanes.Join(" "),
		jobState.String(), formatBit(outcome.Backfilled), formatDecimal(job.Priority),
		escapeCSVFormula(job.User), escapeCSVFormula(job.Name),
	}, getDependencies(e.scenario, job).formatCells(), e.formatResourceCells(outcome)))
}

// formatResourceCells returns the cells from "cpus" on.
func (e *jobsExporter) formatResourceCells(outcome sim.Outcome) []string {
	var jobKeys config.Table
	if _, isRequester := outcome.Job.Detail.(sim.ResourceRequester); isRequester && e.encodeJob != nil {
		jobKeys = e.encodeJob(outcome.Job)
	}
	var taskNodeCount string
	if jobKeys.Has("tasks") {
		taskNodeCount = formatKey(jobKeys, "nodes")
	}
	return []string{
		formatKey(jobKeys, "cpus"), formatKey(jobKeys, "memory"), formatKey(jobKeys, "gpus"),
		strconv.Itoa(int(outcome.PreemptionCount)), e.formatLaneNames(outcome.Lanes),
		formatKey(jobKeys, "gpu_model"), formatKey(jobKeys, "tasks"), taskNodeCount,
	}
}

// formatKey returns the value of key in jobKeys as a cell. The elements of a list are separated by commas.
func formatKey(jobKeys config.Table, key string) string {
	var elementTexts []string
	for _, element := range jobKeys.Get(key).ListItems() {
		elementTexts = append(elementTexts, element.Text)
	}
	return escapeCSVFormula(strings.Join(elementTexts, ","))
}

// formatLaneNames returns the space-separated names of lanes, or "" on a machine without resources, whose nodes have
// only indexes.
func (e *jobsExporter) formatLaneNames(lanes sim.NodeSet) string {
	if len(e.layout.Resources) == 0 {
		return ""
	}
	var names []string
	for lane := range lanes.All() {
		names = append(names, e.layout.FormatLane(lane))
	}
	return escapeCSVFormula(strings.Join(names, " "))
}

// computeWait returns the time in which the job was not running, or sim.Never if it has no start.
func computeWait(outcome sim.Outcome) sim.Time {
	if outcome.Start == sim.Never {
		return sim.Never
	}
	return outcome.Wait()
}

func (e *jobsExporter) finishFile() error {
	e.flushOutcomes()
	e.writer.Flush()
	return e.writer.Error()
}
