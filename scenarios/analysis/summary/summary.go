// Package summary computes the statistics of a workload without simulating it.
package summary

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"schedlab/scenarios"
	"schedlab/scenarios/trace"
	"schedlab/sim"
	"schedlab/sim/format"
)

const (
	// maxTopUsers is the maximum length of Summary.TopUsers.
	maxTopUsers = 5
	// maxLoadIntervals is the maximum length of Summary.LoadOverTime.
	maxLoadIntervals = 60
)

// A Summary contains the statistics of a scenario's jobs. Times are in seconds.
type Summary struct {
	// Format is the format of the trace, if the scenario has one.
	Format    string            `json:"format,omitempty"`
	JobCount  int               `json:"jobs"`
	Skipped   []trace.SkipCount `json:"skipped_by_cause,omitempty"`
	UserCount int               `json:"users"`
	NodeCount int               `json:"nodes"`
	Unit      string            `json:"unit"`

	FirstSubmit float64 `json:"first_submit"`
	LastSubmit  float64 `json:"last_submit"`
	NodeSeconds float64 `json:"node_seconds"`
	// Load is the offered load: NodeSeconds divided by the machine's capacity from FirstSubmit to LastSubmit.
	Load float64 `json:"load"`
	// LoadOverTime is the offered load in equal subintervals of that period.
	LoadOverTime []float64 `json:"load_over_time"`

	Sizes    Distribution `json:"sizes"`
	Runtimes Distribution `json:"runtimes"`
	// LimitUsage is runtime divided by time limit, over the jobs that have a limit.
	LimitUsage    Distribution `json:"limit_use"`
	RecordedWaits Distribution `json:"recorded_waits"`
	// Resources is empty unless the machine declares resources. If it does, Load is the maximum load over Resources.
	Resources []ResourceSummary `json:"resources,omitempty"`
	// Partitions and TopUsers are in descending order of NodeSeconds.
	Partitions []Bin `json:"partitions,omitempty"`
	TopUsers   []Bin `json:"top_users,omitempty"`
}

// A summaryBuilder accumulates the jobs of a Summary.
type summaryBuilder struct {
	sizes, runtimes, limitUsage, recordedWaits histogram
	users                                      binsByLabel
	arrivals                                   []arrival
	hasLimits                                  bool
	resources                                  []resourceAccumulator
}

type arrival struct {
	submitTime  sim.Time
	nodeSeconds float64
}

// SummarizeWorkload returns the statistics of all jobs of scenario, except those submitted by its events.
func SummarizeWorkload(ctx context.Context, scenario *scenarios.Scenario) (*Summary, error) {
	workload, model := scenario.NewWorkload(), scenario.Model
	jobCount := workload.RemainingCount()
	if jobCount == 0 || jobCount > trace.MaxJobs {
		return nil, fmt.Errorf("%s has %s; describe requires 1 to %s",
			scenario.Name, format.FormatCount(jobCount, "job"), format.GroupThousands(trace.MaxJobs))
	}
	layout := model.NewMachine(sim.Setup{}).Layout()
	builder := &summaryBuilder{
		resources:     newResourceAccumulators(layout, model.JobKeys.ListNames()),
		sizes:         newSizeHistogram(),
		runtimes:      newTimeHistogram(),
		limitUsage:    newLimitUsageHistogram(),
		recordedWaits: newTimeHistogram(),
		users:         binsByLabel{},
		arrivals:      make([]arrival, 0, jobCount),
		hasLimits:     scenario.Trace == nil || scenario.Trace.HasLimits,
	}
	for job := new(sim.Job); workload.PeekSubmitTime() != sim.Never; {
		if err := cmp.Or(workload.ReadJob(job), ctx.Err()); err != nil {
			return nil, err
		}
		nodeSeconds, runtime := model.ComputeSampledWork(job)
		job.Runtime = runtime
		builder.addJob(job, nodeSeconds)
	}
	summary := &Summary{
		JobCount:      len(builder.arrivals),
		UserCount:     len(builder.users),
		NodeCount:     model.Nodes,
		Unit:          layout.Unit,
		Sizes:         builder.sizes.buildDistribution(),
		Runtimes:      builder.runtimes.buildDistribution(),
		LimitUsage:    builder.limitUsage.buildDistribution(),
		RecordedWaits: builder.recordedWaits.buildDistribution(),
		TopUsers:      builder.users.listByWork()[:min(len(builder.users), maxTopUsers)],
	}
	summary.computeLoad(builder.arrivals, model.Capacity)
	summary.addResources(builder.resources)
	if log := scenario.Trace; log != nil {
		summary.Format = log.Format.String()
		summary.Skipped = log.Skipped
		summary.Partitions = summarizePartitions(log)
	}
	return summary, nil
}

func (b *summaryBuilder) addJob(job *sim.Job, nodeSeconds float64) {
	b.arrivals = append(b.arrivals, arrival{submitTime: job.Submit, nodeSeconds: nodeSeconds})
	b.sizes.addValue(float64(job.Nodes), nodeSeconds)
	b.runtimes.addValue(job.Runtime.Seconds(), nodeSeconds)
	if job.Limit > 0 && b.hasLimits {
		b.limitUsage.addValue(float64(job.Runtime)/float64(job.Limit), nodeSeconds)
	}
	if record := job.TraceRecord; record.HasStart && record.InitialState == sim.Future {
		b.recordedWaits.addValue((record.Start - job.Submit).Seconds(), nodeSeconds)
	}
	b.users.addJob(job.User, nodeSeconds)
	for i := range b.resources {
		b.resources[i].addJob(job, nodeSeconds)
	}
}

// binsByLabel contains one Bin for each user or partition.
type binsByLabel map[string]*Bin

// addJob adds a job of nodeSeconds to the bin with label. It ignores an empty label.
func (bins binsByLabel) addJob(label string, nodeSeconds float64) {
	if label == "" {
		return
	}
	if bins[label] == nil {
		bins[label] = &Bin{Label: label}
	}
	bins[label].addJob(nodeSeconds)
}

// listByWork returns the bins in descending order of NodeSeconds, then by Label.
func (bins binsByLabel) listByWork() []Bin {
	sortedBins := make([]Bin, 0, len(bins))
	for _, bin := range bins {
		sortedBins = append(sortedBins, *bin)
	}
	slices.SortFunc(sortedBins, func(a, b Bin) int {
		return cmp.Or(cmp.Compare(b.NodeSeconds, a.NodeSeconds), cmp.Compare(a.Label, b.Label))
	})
	return sortedBins
}

func summarizePartitions(log *trace.Log) []Bin {
	bins := binsByLabel{}
	var job sim.Job
	for i := range log.Rows {
		log.FillJob(&job, &log.Rows[i])
		bins.addJob(log.Partition(&log.Rows[i]), float64(job.Nodes)*job.Runtime.Seconds())
	}
	return bins.listByWork()
}

// computeLoad sets the fields from FirstSubmit to LoadOverTime. capacity is in node-seconds per second.
func (s *Summary) computeLoad(arrivals []arrival, capacity float64) {
	s.FirstSubmit = arrivals[0].submitTime.Seconds()
	s.LastSubmit = arrivals[len(arrivals)-1].submitTime.Seconds()
	duration := s.LastSubmit - s.FirstSubmit
	s.LoadOverTime = make([]float64, min(maxLoadIntervals, len(arrivals)/10+1))
	intervalCount := float64(len(s.LoadOverTime))
	for _, arrival := range arrivals {
		s.NodeSeconds += arrival.nodeSeconds
		elapsedFraction := sim.DivideOrZero(arrival.submitTime.Seconds()-s.FirstSubmit, duration)
		intervalIndex := int(min(elapsedFraction*intervalCount, intervalCount-1))
		s.LoadOverTime[intervalIndex] += sim.DivideOrZero(arrival.nodeSeconds, capacity*duration/intervalCount)
	}
	s.Load = sim.DivideOrZero(s.NodeSeconds, capacity*duration)
}
