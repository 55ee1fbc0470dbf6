package tasks

import (
	"sync/atomic"

	"schedlab/sim"
)

// A DetailCache deduplicates the Details of generated jobs, which are larger than the jobs themselves. It is safe for
// concurrent use. The zero DetailCache is empty.
type DetailCache struct {
	// recentDetails is indexed by TaskCount, modulo its length.
	recentDetails [128]atomic.Pointer[Detail]
}

// InternDetail returns detail, or an equivalent earlier Detail. Neither may be modified afterwards.
func (c *DetailCache) InternDetail(detail *Detail) *Detail {
	cacheEntry := &c.recentDetails[detail.TaskCount%len(c.recentDetails)]
	if cachedDetail := cacheEntry.Load(); cachedDetail != nil && cachedDetail.isEquivalent(detail) {
		return cachedDetail
	}
	cacheEntry.Store(detail)
	return detail
}

// isEquivalent compares all fields that affect a job. It compares slices by identity, so it runs in constant time.
func (d *Detail) isEquivalent(other *Detail) bool {
	return d.TaskCount == other.TaskCount && d.RequiredCount == other.RequiredCount &&
		isSameSlice(d.Runtimes, other.Runtimes) && isSameSlice(d.Estimates, other.Estimates) &&
		d.Distribution.Kind == other.Distribution.Kind && isSameSlice(d.Distribution.Args, other.Distribution.Args) &&
		(d.Distribution.Kind != sim.Cycle || d.GeneratorIndex == other.GeneratorIndex) &&
		d.SharesSample == other.SharesSample && d.Resolution == other.Resolution && d.Graph == other.Graph &&
		d.Input.ReplicaCount == other.Input.ReplicaCount &&
		isSameSlice(d.Input.WorkersByTask, other.Input.WorkersByTask) &&
		d.Scheduler == other.Scheduler && d.DecisionTime == other.DecisionTime
}

func isSameSlice[T any](a, b []T) bool {
	if len(a) == 0 || len(b) == 0 {
		return a == nil && b == nil
	}
	return len(a) == len(b) && &a[0] == &b[0]
}
