package stealing

import (
	"fmt"

	"schedlab/sim"
	"schedlab/sim/batch"
)

// AuditedPolicy wraps a policy, and checks before each pass that every available node has exactly one owner.
type AuditedPolicy struct{ batch.Policy }

func (a AuditedPolicy) Clone() sim.Policy { return AuditedPolicy{a.Policy.Clone().(batch.Policy)} }

func (a AuditedPolicy) Metrics() sim.Metrics { return a.Policy.(batch.MetricsProvider).Metrics() }

func (a AuditedPolicy) Pass(pass *batch.Pass) error {
	if clusterState, ok := a.Policy.(*cluster); ok && !requiresReset(pass) {
		if err := checkNodeOwnership(clusterState, pass); err != nil {
			return err
		}
	}
	return a.Policy.Pass(pass)
}

func checkNodeOwnership(clusterState *cluster, pass *batch.Pass) error {
	var freeRanges, heldRanges, usedRanges, releasingRanges []sim.Range
	for _, storeRecord := range clusterState.store.records {
		freeRanges = append(freeRanges, storeRecord.nodes...)
	}
	for _, loops := range clusterState.casQueues {
		for _, loop := range loops {
			releasingRanges = append(releasingRanges, loop.releasedNodes...)
		}
	}
	for job, jobAcquisition := range clusterState.acquisitions.acquisitionByJob {
		for element := jobAcquisition.heldNodes; element != nil; element = element.previousElement {
			if pass.IsWaiting(job) && !collectWithdrawnJobs(pass)[job] {
				heldRanges = append(heldRanges, element.nodes...)
			} else {
				releasingRanges = append(releasingRanges, element.nodes...)
			}
		}
	}
	for allocation := range pass.Allocations() {
		usedRanges = append(usedRanges, allocation.Nodes()...)
	}
	for _, departure := range pass.Events().Departures() {
		if departure.Allocation != nil {
			releasingRanges = append(releasingRanges, departure.Allocation.Nodes()...)
		}
	}
	var union sim.NodeSet
	totalCount := 0
	for _, ranges := range [][]sim.Range{freeRanges, heldRanges, usedRanges, releasingRanges} {
		union = union.Union(sim.MergeRanges(ranges))
		totalCount += sim.NodeSet(ranges).Len()
	}
	expectedIdle := pass.Claimer().ListIdleNodes()
	actualIdle := sim.MergeRanges(freeRanges).Union(sim.MergeRanges(releasingRanges))
	if totalCount != pass.CountAvailableNodes() || union.Len() != totalCount ||
		actualIdle.String() != expectedIdle.String() {
		return fmt.Errorf("of %d nodes, with %v idle: free %v, held %v, used %v, releasing %v",
			pass.CountAvailableNodes(), expectedIdle, freeRanges, heldRanges, usedRanges, releasingRanges)
	}
	return nil
}
