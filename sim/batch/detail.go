package batch

import (
	"strconv"
	"strings"

	"schedlab/sim"
	"schedlab/sim/batch/site"
	"schedlab/sim/resource"
)

// Detail contains the fields of a sim.Job that are specific to the batch machine. Most jobs have no Detail.
type Detail struct {
	// CountByType is Request.CountByType of the job. RequestText is the original text of the request.
	CountByType []int
	RequestText string
	// After lists the ids of the jobs that must complete first. AfterAny lists the jobs that must end in any state.
	After, AfterAny []string
	// ThinkTime is the delay from the end of the last dependency until the job is eligible.
	ThinkTime sim.Time
	// NoRequeue causes the job to fail, instead of being requeued, if one of its nodes fails.
	NoRequeue bool
	// Curve is nil for a rigid job.
	Curve *SpeedupCurve
	// RebalanceTime is the job's own contribution to the pause of each resize.
	RebalanceTime sim.Time
	// LimitScales is true if the time limit applies at the job's requested size, and scales with Curve at other sizes.
	LimitScales bool
	// Resources is zero for a whole-node job.
	Resources resource.Request
	// AllowedNodes, if not nil, is the set of nodes that the job may use.
	AllowedNodes sim.NodeSet
	// Submission is the job's request in Slurm's terms, or nil. Resources and AllowedNodes approximate it.
	Submission *site.Request
	// Rejection, if not empty, is the reason that the site rejects the job at submission.
	Rejection string
	// ExitCode, if not 0, causes the job to end as failed after its runtime.
	ExitCode int
	Recorded RecordedRun `json:",omitzero"`
}

// emptyDetail is the Detail of every job whose sim.Job has none.
var emptyDetail Detail

// FormatSize implements sim.Detail.
func (d *Detail) FormatSize(job *sim.Job) string {
	switch {
	case d.Resources.IsShared:
		return d.formatResources(job)
	case d.CountByType != nil:
		return d.RequestText
	case d.Curve != nil && d.Curve.Min < d.Curve.Max:
		return strconv.Itoa(d.Curve.Min) + "-" + strconv.Itoa(d.Curve.Max)
	}
	return strconv.Itoa(job.Nodes)
}

// formatResources returns "4c 8G 1g", or "3×2c" for 3 nodes or tasks.
func (d *Detail) formatResources(job *sim.Job) string {
	var amountTexts []string
	for kindIndex, suffix := range [...]string{resource.CPU: "c", resource.Memory: "", resource.GPU: "g"} {
		if amount := d.Resources.PerTask.GetAmount(resource.Kind(kindIndex)); amount > 0 {
			amountTexts = append(amountTexts, resource.Kind(kindIndex).FormatQuantity(amount)+suffix)
		}
	}
	requestText := strings.Join(amountTexts, " ")
	if requestText == "" {
		requestText = "0c"
	}
	if taskCount := d.Resources.CountTasks(job.Nodes); taskCount > 1 {
		return strconv.Itoa(taskCount) + "×" + requestText
	}
	return requestText
}

// GetResourceRequest implements sim.ResourceRequester.
func (d *Detail) GetResourceRequest(job *sim.Job) (amounts *sim.Amounts, copyCount int) {
	if !d.Resources.IsShared {
		return nil, 0
	}
	return new(ConvertAmounts(d.Resources.PerTask)), d.Resources.CountTasks(job.Nodes)
}

// A SpeedupCurve defines the runtime of an elastic job at each node count from Min to Max.
type SpeedupCurve struct {
	Min, Max int
	// Table, if not empty, contains the runtimes. Otherwise they are computed by Amdahl's law from the next two fields.
	Table                             DurationBySize
	SingleNodeSeconds, SerialFraction float64
}

// NewAmdahlCurve returns the curve, from minNodes to maxNodes, of a job that has the given runtime on nodeCount nodes.
func NewAmdahlCurve(nodeCount int, runtime sim.Time, serialFraction float64, minNodes, maxNodes int) *SpeedupCurve {
	return &SpeedupCurve{
		Min:               minNodes,
		Max:               maxNodes,
		SingleNodeSeconds: runtime.Seconds() / (serialFraction + (1-serialFraction)/float64(nodeCount)),
		SerialFraction:    serialFraction,
	}
}

// ComputeRuntime returns the runtime of the entire job on nodeCount nodes.
func (c *SpeedupCurve) ComputeRuntime(nodeCount int) sim.Time {
	if len(c.Table) > 0 {
		return c.Table.Interpolate(nodeCount)
	}
	return sim.Seconds(c.SingleNodeSeconds * (c.SerialFraction + (1-c.SerialFraction)/float64(nodeCount)))
}
