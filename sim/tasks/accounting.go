package tasks

import (
	"maps"
	"slices"

	"schedlab/internal/container"
	"schedlab/sim"
)

// accounting accumulates the metrics that are specific to the tasks machine, and the inputs of queueing theory.
type accounting struct {
	warmup, longJobCutoff         sim.Time
	finishedTaskCount, stealCount int
	// wastedTime is the slot time of cancelled copies and jobs, in microseconds.
	wastedTime float64
	// shortResponses and longResponses are recorded only if longJobCutoff is positive.
	shortResponses, longResponses container.AppendLog[sim.Time]
	stats                         Stats
	usage                         slotUsage
	demand                        Demand
	localityCounts                LocalityCounts
}

func newAccounting(config *Config, warmup sim.Time) accounting {
	_, maxSpeed := config.SpeedRange()
	return accounting{
		warmup:        warmup,
		longJobCutoff: config.LongJobCutoff,
		usage:         slotUsage{updateTime: warmup},
		stats:         newStats(warmup),
		demand:        Demand{FirstSubmit: sim.Never, TaskCountByInputClass: map[InputClass]int{}, maxSpeed: maxSpeed},
	}
}

func (a *accounting) Clone() accounting {
	accountingCopy := *a
	accountingCopy.shortResponses = a.shortResponses.Clone()
	accountingCopy.longResponses = a.longResponses.Clone()
	accountingCopy.demand.TaskCountByInputClass = maps.Clone(a.demand.TaskCountByInputClass)
	return accountingCopy
}

func (a *accounting) recordArrival(record *jobRecord, now sim.Time) {
	a.stats.recordArrival(now)
	a.demand.addJob(record)
}

// recordEnd updates the metrics for the job of record, which has reached its final state at time now.
func (a *accounting) recordEnd(record *jobRecord, now sim.Time) {
	a.stats.changeActiveJobCount(now, -1)
	submitTime := record.job.Submit
	if submitTime < a.warmup {
		return
	}
	if record.state == sim.Cancelled {
		a.wastedTime += record.usedTime
		return
	}
	a.finishedTaskCount += record.detail.RequiredCount
	a.wastedTime += record.wastedTime
	a.stats.recordResponse(submitTime, now)
	if a.longJobCutoff == 0 {
		return
	}
	if record.getMeanEstimate() > a.longJobCutoff {
		a.longResponses.Append(now - submitTime)
	} else {
		a.shortResponses.Append(now - submitTime)
	}
}

func (a *accounting) computeMetrics(messageCount int) sim.Metrics {
	metrics := sim.Metrics{
		{Name: "mean_jobs", Value: a.stats.computeMeanJobCount(), OmitIfZero: true},
		{Name: "tasks", Value: float64(a.finishedTaskCount), Direction: sim.Neutral},
		{Name: "messages", Value: float64(messageCount)},
		{Name: "wasted_seconds", Value: a.wastedTime / 1e6, Unit: sim.Duration, OmitIfZero: true},
		{Name: "steals", Value: float64(a.stealCount), Direction: sim.Neutral, OmitIfZero: true},
	}
	if a.longJobCutoff > 0 {
		metrics = append(metrics, computeClassMetrics("short", &a.shortResponses)...)
		metrics = append(metrics, computeClassMetrics("long", &a.longResponses)...)
	}
	return metrics
}

func computeClassMetrics(className string, responses *container.AppendLog[sim.Time]) sim.Metrics {
	totalSeconds := 0.0
	for response := range responses.Backward() {
		totalSeconds += response.Seconds()
	}
	meanSeconds := sim.DivideOrZero(totalSeconds, float64(responses.Len()))
	p95Seconds := sim.SelectPercentiles(responses.ListPages(), 95)[0].Seconds()
	return sim.Metrics{
		{Name: className + "_mean_response", Value: meanSeconds, Unit: sim.Duration},
		{Name: className + "_p95_response", Value: p95Seconds, Unit: sim.Duration},
	}
}

// Demand summarizes the work of all jobs that have arrived. The bounds on the makespan are derived from it.
type Demand struct {
	// TotalWork is the sum of the task runtimes at speed 1, in seconds.
	TotalWork               float64
	FirstSubmit, LastSubmit sim.Time
	// CriticalPathEnd is the time at which the last job would end with unlimited slots of the maximum speed.
	CriticalPathEnd sim.Time
	// HasDependencies is set if a job has a Graph, and HasOptionalTasks if a job requires only some of its tasks.
	HasDependencies, HasOptionalTasks bool
	// HasCopies is true if any task has had more than one copy.
	HasCopies bool
	// TaskCountByInputClass counts the tasks that have input data. The machine's next step modifies the map.
	TaskCountByInputClass map[InputClass]int

	maxSpeed float64
}

// An InputClass groups the jobs that have input data. ReplicaCount is 0 for jobs with an explicit list of input
// workers.
type InputClass struct{ TaskCount, ReplicaCount int }

func (d *Demand) addJob(record *jobRecord) {
	if detail := record.detail; detail.Input.IsPresent() {
		d.TaskCountByInputClass[InputClass{detail.TaskCount, detail.Input.ReplicaCount}] += detail.TaskCount
	}
	workSeconds, criticalPath := record.detail.ComputeWork(record.seed)
	if graph := record.detail.Graph; graph != nil {
		d.HasDependencies = true
		criticalPath = slices.Max(graph.ComputeCriticalPaths(record.getActualRuntime))
	}
	submitTime := record.job.Submit
	d.TotalWork += workSeconds
	d.HasOptionalTasks = d.HasOptionalTasks || record.detail.HasOptionalTasks()
	d.FirstSubmit = min(d.FirstSubmit, submitTime)
	d.LastSubmit = submitTime
	d.CriticalPathEnd = max(d.CriticalPathEnd, submitTime+sim.Seconds(criticalPath.Seconds()/d.maxSpeed))
}
