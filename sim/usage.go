package sim

// A Usage is an amount of a resource that a job used at a constant rate during [From, To).
type Usage struct {
	Job      *Job
	From, To Time
	// UnitSeconds is the amount: node-seconds, slot-seconds or CPU-seconds.
	UnitSeconds float64
}

// A UsageMeter integrates the usage of one resource over the measured interval, regardless of the jobs' final states.
// The interval starts at the first submit time of a job that used the resource, but not before the warm-up ends, and
// ends with the last usage. The zero UsageMeter is empty, and assignment clones it.
type UsageMeter struct {
	unitSeconds        float64
	startTime, endTime Time
	hasUsage           bool
}

// AddUsage adds the part of usage that lies after warmup.
func (m *UsageMeter) AddUsage(usage Usage, warmup Time) {
	if usage.From < warmup {
		if usage.To <= warmup {
			return
		}
		usage.UnitSeconds *= float64(usage.To-warmup) / float64(usage.To-usage.From)
	}
	startTime := max(usage.Job.Submit, warmup)
	if !m.hasUsage || startTime < m.startTime {
		m.startTime = startTime
	}
	m.hasUsage = true
	m.endTime = max(m.endTime, usage.To)
	m.unitSeconds += usage.UnitSeconds
}

// UnitSeconds returns the total usage.
func (m *UsageMeter) UnitSeconds() float64 { return m.unitSeconds }

// Duration returns the length of the measured interval.
func (m *UsageMeter) Duration() Time { return m.endTime - m.startTime }

// ComputeUtilization returns the mean usage over the measured interval, as a fraction of capacity.
func (m *UsageMeter) ComputeUtilization(capacity float64) float64 {
	return DivideOrZero(m.unitSeconds, capacity*m.Duration().Seconds())
}

// RecordUsage adds lane time to the utilization. A machine calls it whenever a job releases lanes, for any cause.
func (c *Core) RecordUsage(usage Usage) { c.accumulator.usage.AddUsage(usage, c.Warmup) }
