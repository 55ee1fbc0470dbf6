package batch

import (
	"maps"

	"schedlab/sim/resource"
)

// A requestGroup counts the queued jobs whose tasks request the same GPUs. A node lacks the CPUs or the memory for one
// of them exactly if it lacks those of maxRequest, so the number of distinct requests does not affect the
// strandingMeter.
type requestGroup struct {
	// maxRequest has the group's GPUs, and its maximum of each other resource.
	maxRequest resource.Request
	jobCount   int
	// jobCountByAmount has a map for resource.CPU and for resource.Memory.
	jobCountByAmount [len(resource.Kinds)]map[int64]int
}

func newRequestGroup(request resource.Request) requestGroup {
	group := requestGroup{maxRequest: request}
	group.jobCountByAmount[resource.CPU], group.jobCountByAmount[resource.Memory] = map[int64]int{}, map[int64]int{}
	return group
}

func (g *requestGroup) matchesRequest(request *resource.Request) bool {
	return g.maxRequest.PerTask.GPUs == request.PerTask.GPUs && g.maxRequest.GPUModels == request.GPUModels
}

// cloneCounts makes g independent of the group from which it was copied.
func (g *requestGroup) cloneCounts() {
	for kind, jobCounts := range g.jobCountByAmount {
		g.jobCountByAmount[kind] = maps.Clone(jobCounts)
	}
}

// countRequest adds increment, which is 1 or -1, to the number of jobs whose tasks request taskAmount.
func (g *requestGroup) countRequest(taskAmount resource.Vector, increment int) {
	g.jobCount += increment
	for _, kind := range [...]resource.Kind{resource.CPU, resource.Memory} {
		jobCounts, amount, maxAmount := g.jobCountByAmount[kind], taskAmount.GetAmount(kind),
			g.maxRequest.PerTask.GetAmount(kind)
		jobCounts[amount] += increment
		if jobCounts[amount] == 0 {
			delete(jobCounts, amount)
		}
		if increment > 0 {
			maxAmount = max(maxAmount, amount)
		} else if jobCounts[maxAmount] == 0 {
			maxAmount = 0
			for remainingAmount := range jobCounts {
				maxAmount = max(maxAmount, remainingAmount)
			}
		}
		g.maxRequest.PerTask = g.maxRequest.PerTask.WithAmount(kind, maxAmount)
	}
}
