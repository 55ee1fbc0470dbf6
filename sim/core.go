package sim

import (
	"errors"
	"fmt"

	"schedlab/sim/format"
)

// MaxActiveJobs is the maximum number of waiting and running jobs. It bounds the memory of an overloaded run.
const MaxActiveJobs = 5_000_000

// A Core is the state that all machines have in common: the clock, the arrivals, the sink and the metrics. A machine
// embeds a Core, and calls PopArrival and EndJob for each job.
type Core struct {
	Setup
	now          Time
	sink         Sink
	policyName   string
	injectedJobs EventQueue[*Job]
	// initialWorkload is a cursor at the first job. It never advances, so clones share it.
	initialWorkload Workload
	// nextArrivalTime is cached because each step reads it several times.
	nextArrivalTime Time
	jobCounts       JobCounts
	accumulator     metricAccumulator
}

// NewCore returns a Core at time 0.
func NewCore(setup Setup) Core {
	if setup.Workload == nil {
		setup.Workload = &JobList{}
	}
	return Core{
		Setup:           setup,
		initialWorkload: setup.Workload.Clone(),
		nextArrivalTime: setup.Workload.PeekSubmitTime(),
		accumulator:     metricAccumulator{firstSubmit: Never},
	}
}

// CloneCore returns an independent copy that has no sink.
func (c *Core) CloneCore() Core {
	coreCopy := *c
	coreCopy.sink = nil
	coreCopy.Workload = c.Workload.Clone()
	coreCopy.injectedJobs = c.injectedJobs.Clone()
	coreCopy.accumulator = c.accumulator.Clone()
	return coreCopy
}

// CloneInitialWorkload returns a cursor over all jobs of the workload, including those that have arrived.
func (c *Core) CloneInitialWorkload() Workload { return c.initialWorkload.Clone() }

// Now implements Machine.
func (c *Core) Now() Time { return c.now }

// AdvanceTo implements Machine.
func (c *Core) AdvanceTo(t Time) { c.now = max(c.now, t) }

// ErrTimeOverflow stops a run that would pass MaxSimulationTime.
var ErrTimeOverflow = errors.New("the run exceeds the limit of 100,000 years of simulated time")

// BeginStep advances the clock to t, the time of a step.
func (c *Core) BeginStep(t Time) error {
	if t > MaxSimulationTime {
		return ErrTimeOverflow
	}
	c.AdvanceTo(t)
	return nil
}

// SetClockResolution implements Machine.
func (c *Core) SetClockResolution(resolution Time) { c.Clock.Resolution = resolution }

// SetSink implements Machine.
func (c *Core) SetSink(sink Sink) { c.sink = sink }

// Sink returns the receiver of spans and events. While it is nil, a machine can skip computing spans and reasons.
func (c *Core) Sink() Sink { return c.sink }

// EmitEvent implements Machine. It sets event.At to the current time.
func (c *Core) EmitEvent(event Event) {
	if c.sink != nil {
		event.At = c.now
		c.sink.RecordEvent(event)
	}
}

// EmitSpan sends a closed span to the sink, unless it has no duration or no lanes.
func (c *Core) EmitSpan(span Span) {
	if c.sink != nil && span.To > span.From && len(span.Lanes) > 0 {
		c.sink.RecordSpan(span)
	}
}

// InjectJob schedules the arrival of job at its submit time, or now if that is in the past.
func (c *Core) InjectJob(job Job) {
	job.Submit = max(job.Submit, c.now)
	c.injectedJobs.Add(job.Submit, &job)
	c.nextArrivalTime = min(c.nextArrivalTime, job.Submit)
}

// CountArrivedJobs returns the number of jobs that have arrived.
func (c *Core) CountArrivedJobs() int { return c.jobCounts.ArrivedCount }

// NextArrivalTime returns the submit time of the next job, or Never.
func (c *Core) NextArrivalTime() Time { return c.nextArrivalTime }

// PopArrival stores the next job in *job and counts it as waiting. Events point to *job, so it must not move.
func (c *Core) PopArrival(job *Job) error {
	if c.injectedJobs.Len() > 0 && c.injectedJobs.NextTime() < c.Workload.PeekSubmitTime() {
		*job = *c.injectedJobs.Pop()
	} else if err := c.Workload.ReadJob(job); err != nil {
		return err
	}
	if c.jobCounts.ArrivedCount >= MaxActiveJobs && c.jobCounts.CountActive() >= MaxActiveJobs {
		return fmt.Errorf("at %s, more than %s jobs are waiting or running; reduce the load or the job count",
			c.Clock.Format(c.now), format.GroupThousands(MaxActiveJobs))
	}
	c.nextArrivalTime = min(c.Workload.PeekSubmitTime(), c.injectedJobs.NextTime())
	job.Index = c.jobCounts.ArrivedCount
	c.jobCounts.ArrivedCount++
	if c.sink != nil {
		c.EmitEvent(Event{Kind: Submitted, Job: job})
	}
	return nil
}

// A Termination describes how a job ends.
type Termination struct {
	State State
	// Start is the job's first start time after its last requeue. Start, LostRunTime and PreemptedTime are used only if
	// State is Completed or Killed.
	Start Time
	// LostRunTime is the time that the job ran before Start, and PreemptedTime the time after Start
	// in which it did not run.
	LostRunTime, PreemptedTime Time
	Reason                     Reason
	// ExcludeFromMetrics omits the job from the metrics, but not from the job counts.
	ExcludeFromMetrics bool
}

// computeWait returns the time between the job's submit and its end in which it was not running.
func (t *Termination) computeWait(job *Job) Time {
	return t.Start - job.Submit - t.LostRunTime + t.PreemptedTime
}

// EndJob counts job as ended at the current time, adds it to the metrics, and emits its Ended event.
func (c *Core) EndJob(job *Job, termination Termination) {
	finalState := termination.State
	c.jobCounts.CountByState[finalState]++
	isMeasured := (finalState == Completed || finalState == Killed) && job.Submit >= c.Warmup &&
		!termination.ExcludeFromMetrics
	if isMeasured {
		c.accumulator.addJob(job, &termination, c.now)
	}
	if c.sink != nil {
		event := Event{
			Kind: Ended, Job: job, State: finalState, Reason: termination.Reason,
			Measured: isMeasured && job.TraceRecord.InitialState == Future,
		}
		if finalState == Completed || finalState == Killed {
			event.Wait = termination.computeWait(job)
		}
		c.EmitEvent(event)
	}
}

// JobCounts contains the number of arrived jobs, of future jobs, and of ended jobs in each final state.
type JobCounts struct {
	ArrivedCount, FutureCount int
	CountByState              [Unfinished + 1]int
}

// CountActive returns the number of waiting and running jobs.
func (c JobCounts) CountActive() int {
	activeCount := c.ArrivedCount
	for _, endedCount := range c.CountByState {
		activeCount -= endedCount
	}
	return activeCount
}

// Totals are the running totals of a run. Unlike its Metrics, they are read in constant time.
type Totals struct {
	JobCounts
	MeanWait, MeanResponse, Makespan, LastEnd Time
	// MeasuredJobsChecksum identifies the set of jobs that the metrics cover, independent of their end order.
	MeasuredJobsChecksum uint64
}

// Totals implements Machine.
func (c *Core) Totals() Totals {
	accumulator := &c.accumulator
	totals := Totals{
		JobCounts:            c.jobCounts,
		Makespan:             accumulator.computeMakespan(),
		LastEnd:              accumulator.lastEnd,
		MeasuredJobsChecksum: accumulator.jobsChecksum,
	}
	totals.FutureCount = c.Workload.RemainingCount() + c.injectedJobs.Len()
	if jobCount := float64(accumulator.waits.Len()); jobCount > 0 {
		totals.MeanWait = Time(accumulator.waitSum / jobCount)
		totals.MeanResponse = Time(accumulator.responseSum / jobCount)
	}
	return totals
}
