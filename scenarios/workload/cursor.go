package workload

import (
	"slices"

	"schedlab/scenarios/machines"
	"schedlab/sim"
)

// NewWorkload returns a sim.Workload positioned at the generator's first job.
func (g *Generator) NewWorkload() sim.Workload {
	c := &generatorCursor{generator: g, builder: g.model.NewJobBuilder(), arrivalStream: g.deriveStream("every")}
	if g.submitTime.Kind == sim.Fixed {
		c.nextArrival = sim.Seconds(g.submitTime.Args[0])
		return c
	}
	c.sampledArrivals = make([]sim.Time, g.JobCount, g.JobCount+1)
	for jobIndex := range c.sampledArrivals {
		c.sampledArrivals[jobIndex] = sim.Seconds(g.submitTime.SampleValue(c.arrivalStream.Float(), jobIndex))
	}
	slices.Sort(c.sampledArrivals)
	return c
}

// A cursor implements sim.Workload by generating each job on demand.
type generatorCursor struct {
	generator     *Generator
	builder       machines.JobBuilder
	nextIndex     int
	arrivalStream sim.Rand
	// nextArrival is the next submit time, before rounding to the generator's resolution.
	nextArrival sim.Time
	// sampledArrivals contains all submit times in order if the submit key is a distribution. Clones share the slice.
	sampledArrivals []sim.Time
	// roundingError is the accumulated error, in seconds, of rounding interarrival times to microseconds.
	roundingError float64
}

func (c *generatorCursor) PeekSubmitTime() sim.Time {
	submitTime := c.nextArrival
	switch {
	case c.nextIndex == c.generator.JobCount:
		return sim.Never
	case c.sampledArrivals != nil:
		submitTime = c.sampledArrivals[c.nextIndex]
	}
	return submitTime.RoundUp(c.generator.resolution)
}

func (c *generatorCursor) ReadJob(job *sim.Job) error {
	err := c.generator.fillJob(job, c.builder, c.nextIndex)
	job.Submit = c.PeekSubmitTime()
	c.nextArrival = min(c.nextArrival+c.sampleInterarrival(), sim.MaxSimulationTime+1)
	c.nextIndex++
	return err
}

// errorCompensationThreshold is the mean interarrival time, in seconds, below which rounding each sample
// independently would bias the load.
const errorCompensationThreshold = 10e-6

func (c *generatorCursor) sampleInterarrival() sim.Time {
	distribution := &c.generator.Interarrival
	seconds := distribution.SampleValue(c.arrivalStream.Float(), c.nextIndex) + c.roundingError
	interarrival := min(sim.Seconds(max(seconds, 0)), sim.MaxInputTime)
	if distribution.Kind == sim.Exponential && distribution.Args[0] < errorCompensationThreshold {
		c.roundingError = seconds - interarrival.Seconds()
	}
	return interarrival
}

func (c *generatorCursor) RemainingCount() int { return c.generator.JobCount - c.nextIndex }

func (c *generatorCursor) Clone() sim.Workload {
	clone := *c
	clone.builder = c.generator.model.NewJobBuilder()
	return &clone
}
