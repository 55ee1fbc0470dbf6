package backfill

import (
	"cmp"
	"slices"

	"schedlab/policies/preemption"
	"schedlab/sim"
	"schedlab/sim/batch"
)

// QueueBackfill is the stateless policy that implements fcfs, sjf, easy and pdc.
type QueueBackfill struct {
	// Name is the policy's name in the reasons of blocked jobs.
	Name       string
	QueueOrder batch.Order
	// Depth is the maximum number of reservations per pass. If Depth is 0, the first blocked job ends the pass.
	Depth int
	// ShortestFirst backfills in order of runtime estimate, instead of QueueOrder.
	ShortestFirst bool
	Placement     batch.Strategy
	// IsPreemptive enables the first blocked job to preempt jobs of lower priority, in PreemptionMode.
	IsPreemptive   bool
	PreemptionMode batch.PreemptionMode
}

// Clone implements sim.Policy. A QueueBackfill is immutable, so clones share it.
func (b *QueueBackfill) Clone() sim.Policy { return b }

// Order implements batch.Orderer.
func (b *QueueBackfill) Order() batch.Order { return b.QueueOrder }

// Memoryless implements batch.Memoryless.
func (*QueueBackfill) Memoryless() {}

// IsGreedyByArrival implements batch.Greedy.
func (b *QueueBackfill) IsGreedyByArrival() bool { return b.QueueOrder == nil }

// CanPreempt implements batch.PreemptivePolicy.
func (b *QueueBackfill) CanPreempt() bool { return b.IsPreemptive }

// TracksNodes implements batch.NodeTracker.
func (b *QueueBackfill) TracksNodes() bool {
	return b.IsPreemptive && b.PreemptionMode == batch.Suspend
}

// Pass implements batch.Policy.
func (b *QueueBackfill) Pass(pass *batch.Pass) error {
	pass.Placer().SetStrategy(b.Placement)
	for scan := range pass.ScanPartitions() {
		b.scheduleQueue(pass, scan)
	}
	return nil
}

func (b *QueueBackfill) scheduleQueue(pass *batch.Pass, scan *batch.Scan) {
	for reservationCount := 0; reservationCount < b.Depth || b.Depth == 0; {
		job := scan.Next()
		switch {
		case job == nil:
			return
		case pass.Fits(job):
			pass.Start(job)
		case b.IsPreemptive && reservationCount == 0 && preemption.StartByPreemption(pass, job, b.PreemptionMode):
			scan.Rewind()
		case b.Depth == 0:
			pass.Explainer().SetBlockingJob(b.Name, job)
			pass.Explainer().DisableWindows()
			return
		case scan.IsExhausted():
			return
		default:
			pass.Reserve(pass.Earliest(job))
			reservationCount++
			if b.Depth >= pass.QueueLength() && scan.BackfillWithLazyReservations() {
				return
			}
		}
	}
	if b.ShortestFirst {
		backfillShortestFirst(pass, scan)
		return
	}
	for job := scan.NextFitting(); job != nil; job = scan.NextFitting() {
		pass.Start(job)
	}
}

func backfillShortestFirst(pass *batch.Pass, scan *batch.Scan) {
	// Most passes start one or two jobs, so after maxLinearSearches searches there is usually no candidate to sort.
	const maxLinearSearches = 4
	for range maxLinearSearches {
		job := scan.FindShortestFitting()
		if job == nil {
			break
		}
		pass.Start(job)
	}
	var candidates []*batch.Job
	for job := scan.NextFitting(); job != nil; job = scan.NextFitting() {
		candidates = append(candidates, job)
	}
	slices.SortFunc(candidates, func(a, b *batch.Job) int {
		return cmp.Or(cmp.Compare(a.Estimate(), b.Estimate()), compareByArrival(a, b))
	})
	for _, job := range candidates {
		if pass.Fits(job) {
			pass.Start(job)
		}
	}
}
