package cpu

import (
	"cmp"
	"slices"

	"schedlab/internal/container"
	"schedlab/sim"
)

// Limits of the history, which is intended for small runs and stores only the first processes and intervals.
const (
	maxHistoryProcesses = 200
	maxHistoryIntervals = 20_000
	maxPeriodicTasks    = 200
)

type accounting struct {
	contextSwitchCount, deadlineMissCount, measuredCount int
	responseSecondsSum                                   float64
	periodicTasks                                        []PeriodicTask
	history                                              history
}

// A PeriodicTask contains the parameters of a periodic task, and the measurements of its completed releases.
type PeriodicTask struct {
	ID                        string
	Runtime, Period, Deadline sim.Time
	MaxTurnaround             sim.Time
	MissCount                 int
}

func (a *accounting) Clone() accounting {
	accountingCopy := *a
	accountingCopy.periodicTasks = slices.Clone(a.periodicTasks)
	accountingCopy.history.records = slices.Clone(a.history.records)
	accountingCopy.history.intervals = a.history.intervals.Clone()
	return accountingCopy
}

// findPeriodicTask returns the periodic task that released job, and registers the task if it is new. It returns nil if
// job is not a release, or if maxPeriodicTasks is reached.
func (a *accounting) findPeriodicTask(job *sim.Job) *PeriodicTask {
	program := GetProgram(job)
	if program.TaskID == "" {
		return nil
	}
	taskIndex := slices.IndexFunc(a.periodicTasks, func(task PeriodicTask) bool { return task.ID == program.TaskID })
	if taskIndex >= 0 {
		return &a.periodicTasks[taskIndex]
	}
	if len(a.periodicTasks) == maxPeriodicTasks {
		return nil
	}
	a.periodicTasks = append(a.periodicTasks, PeriodicTask{
		ID: program.TaskID, Runtime: job.Runtime, Period: program.Period,
		Deadline: cmp.Or(program.Deadline, program.Period),
	})
	return &a.periodicTasks[len(a.periodicTasks)-1]
}

func (a *accounting) recordCompletion(process *process, now sim.Time, isMeasured bool) {
	if !isMeasured {
		return
	}
	missCount := 0
	if now > process.attributes.Deadline {
		missCount = 1
	}
	a.measuredCount++
	a.responseSecondsSum += (process.startTime - process.job.Submit).Seconds()
	a.deadlineMissCount += missCount
	if task := a.findPeriodicTask(process.job); task != nil {
		task.MaxTurnaround = max(task.MaxTurnaround, now-process.job.Submit)
		task.MissCount += missCount
	}
}

// A ProcessRecord is a row of the per-process table. Start and End are Never until they occur.
type ProcessRecord struct {
	Job        *sim.Job
	State      sim.State
	Start, End sim.Time
	IOTime     sim.Time
	IsLate     bool
}

// An Interval is a time range in which a process is Running, Switching or Blocked. CPU is 0 if State is Blocked.
type Interval struct {
	Job      *sim.Job
	State    ProcessState
	CPU      int32
	From, To sim.Time
}

type history struct {
	// records is indexed by the job's Index.
	records   []ProcessRecord
	intervals container.AppendLog[Interval]
}

func (h *history) recordArrival(job *sim.Job) {
	if len(h.records) < maxHistoryProcesses {
		h.records = append(h.records, ProcessRecord{Job: job, State: sim.Waiting, Start: sim.Never, End: sim.Never})
	}
}

func (h *history) recordEnd(process *process, now sim.Time, finalState sim.State) {
	if process.job.Index < len(h.records) {
		h.records[process.job.Index] = ProcessRecord{
			Job: process.job, State: finalState, Start: process.startTime, End: now, IOTime: process.ioTime,
			IsLate: now > process.attributes.Deadline,
		}
	}
}

func (h *history) isFull() bool { return h.intervals.Len() == maxHistoryIntervals }

func (h *history) recordIO(job *sim.Job, startTime, endTime sim.Time) {
	if !h.isFull() {
		h.intervals.Append(Interval{Job: job, State: Blocked, From: startTime, To: endTime})
	}
}

func (h *history) recordSpan(span *sim.Span) {
	if !h.isFull() {
		h.intervals.Append(newInterval(span))
	}
}

func newInterval(span *sim.Span) Interval {
	interval := Interval{Job: span.Job, State: Running, CPU: span.Lanes[0].Lo, From: span.From, To: span.To}
	if span.Activity == sim.Overhead {
		interval.State = Switching
	}
	return interval
}

// Metrics implements sim.Machine. The metric names follow operating systems textbooks.
func (m *Machine) Metrics() sim.Metrics {
	var openUsage []sim.Usage
	for span := range m.ListOpenSpans() {
		if span.Activity == sim.Work {
			openUsage = append(openUsage, buildUsage(&span))
		}
	}
	commonMetrics := m.ComputeCommonMetrics(m.config.CPUCount, openUsage...)
	copyMetric := func(metricName, commonName string) sim.Metric {
		metric, _ := commonMetrics.Find(commonName)
		metric.Name = metricName
		return metric
	}
	counters := &m.accounting
	metrics := sim.Metrics{
		copyMetric("mean_turnaround_time", "mean_response"),
		copyMetric("mean_waiting_time", "mean_wait"),
		{Name: "mean_response_time",
			Value: sim.DivideOrZero(counters.responseSecondsSum, float64(counters.measuredCount)),
			Unit:  sim.Duration},
		{Name: "context_switches", Value: float64(counters.contextSwitchCount)},
		{Name: "deadline_misses", Value: float64(counters.deadlineMissCount),
			OmitIfZero: len(counters.periodicTasks) == 0},
		copyMetric("max_waiting_time", "max_wait"),
		copyMetric("utilization", "utilization"),
		copyMetric("throughput", "throughput"),
		copyMetric("makespan", "makespan"),
	}
	for i := 0; i < len(metrics) && m.Clock.IsUnitless; i++ {
		switch metrics[i].Unit {
		case sim.Duration:
			metrics[i].Unit = sim.UnitlessTime
		case sim.PerSecond:
			metrics[i].Unit = sim.Number
		default:
		}
	}
	return metrics
}
