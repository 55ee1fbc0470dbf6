package profile_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/resource"
)

// A timedPlacement is one usage of the brute-force model.
type timedPlacement struct {
	startTime, endTime sim.Time
	placement          *resource.Placement
}

// A bruteForceModel checks whether a request is feasible by summing all usages at each time.
type bruteForceModel struct {
	specs  []resource.NodeSpec
	usages []timedPlacement
}

// findMinFree returns the minimum free amounts of node between startTime and endTime, whether the node has any
// allocation, and whether it has an exclusive allocation.
func (m *bruteForceModel) findMinFree(
	node int, startTime, endTime sim.Time,
) (freeAmounts []int64, isAllocated, isExclusive bool) {
	spec := m.specs[node]
	capacity := append([]int64{spec.Capacity.CPUs, spec.Capacity.Memory}, slices.Repeat([]int64{1000},
		spec.CountDevices())...)
	freeAmounts = slices.Clone(capacity)
	for simTime := startTime; simTime < endTime; simTime++ {
		currentAmounts := slices.Clone(capacity)
		for _, usage := range m.usages {
			for _, share := range usage.placement.Shares {
				if int(share.Node) != node || simTime < usage.startTime || simTime >= usage.endTime {
					continue
				}
				isAllocated, isExclusive = true, isExclusive || usage.placement.IsExclusive
				currentAmounts[0] -= share.Amount.CPUs
				currentAmounts[1] -= share.Amount.Memory
				for device := range spec.CountDevices() {
					if share.Devices.Contains(device) {
						currentAmounts[2+device] -= share.Amount.GPUs / int64(share.Devices.Len())
					}
				}
			}
		}
		for i := range freeAmounts {
			freeAmounts[i] = min(freeAmounts[i], currentAmounts[i])
		}
	}
	return freeAmounts, isAllocated, isExclusive
}

// countTasks places tasks on node one at a time.
func (m *bruteForceModel) countTasks(demand *profile.Demand, node int, startTime, endTime sim.Time) (taskCount int) {
	freeAmounts, isAllocated, isExclusive := m.findMinFree(node, startTime, endTime)
	taskAmount := demand.Resources.PerTask
	switch {
	case isExclusive || demand.AllowedNodes != nil && !demand.AllowedNodes.Contains(node):
		return 0
	case !demand.Resources.IsShared && isAllocated:
		return 0
	case !demand.Resources.IsShared:
		return 1
	}
	for ; taskCount < demand.CountTasks(); taskCount++ {
		freeAmounts[0], freeAmounts[1] = freeAmounts[0]-taskAmount.CPUs, freeAmounts[1]-taskAmount.Memory
		missingGPUs := taskAmount.GPUs
		for device := 2; device < len(freeAmounts) && missingGPUs > 0; device++ {
			if amount := min(taskAmount.GPUs, 1000); freeAmounts[device] >= amount {
				freeAmounts[device], missingGPUs = freeAmounts[device]-amount, missingGPUs-amount
			}
		}
		if freeAmounts[0] < 0 || freeAmounts[1] < 0 || missingGPUs > 0 {
			break
		}
	}
	return taskCount
}

func (m *bruteForceModel) isFeasible(demand *profile.Demand, startTime, endTime sim.Time) bool {
	var taskCounts []int
	for node := range m.specs {
		if taskCount := m.countTasks(demand, node, startTime, endTime); taskCount > 0 {
			taskCounts = append(taskCounts, taskCount)
		}
	}
	if demand.HasNodeCount() {
		if len(taskCounts) < demand.Nodes {
			return false
		}
		taskCounts = slices.Sorted(slices.Values(taskCounts))[len(taskCounts)-demand.Nodes:]
	}
	totalCount := 0
	for _, taskCount := range taskCounts {
		totalCount += taskCount
	}
	return totalCount >= demand.CountTasks()
}

func generateDemand(random *rand.Rand) *profile.Demand {
	request := &resource.Request{IsShared: random.IntN(6) > 0}
	demand := &profile.Demand{Request: profile.Request{Nodes: 1 + random.IntN(2)}, Resources: request}
	if random.IntN(6) == 0 {
		demand.AllowedNodes = sim.NewNodeRange(random.IntN(2), 3)
	}
	if !request.IsShared {
		return demand
	}
	request.PerTask = resource.Vector{
		CPUs: 500 * random.Int64N(5), Memory: random.Int64N(3), GPUs: []int64{0, 0, 0, 300, 600, 1000,
			2000}[random.IntN(7)],
	}
	if random.IntN(2) == 0 {
		request.Tasks, request.HasNodeCount = int32(2+random.IntN(4)), random.IntN(2) == 0
		if !request.HasNodeCount {
			demand.Nodes = 1
		}
	}
	return demand
}

func TestNodeProfileMatchesBruteForceModel(t *testing.T) {
	const maxTime = 100
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		model := &bruteForceModel{specs: make([]resource.NodeSpec, 4)}
		for node := range model.specs {
			model.specs[node].Capacity = resource.Vector{
				CPUs: 1000 * (1 + random.Int64N(6)), Memory: 2 + random.Int64N(6), GPUs: 1000 * random.Int64N(4),
			}
		}
		table := profile.NewNodeTable(&profile.Inventory{Specs: model.specs, TypeByNode: make([]uint8, 4)}, nil)
		var availability profile.NodeProfile
		demands := []*profile.Demand{generateDemand(random), generateDemand(random), generateDemand(random)}
		for range 4 { // Each pass adds its starts to the table, and discards its reservations.
			availability.Reset(0, table)
			availability.Strategy = profile.Strategy(random.IntN(3))
			passStartIndex := len(model.usages)
			for range 6 {
				demand, duration := demands[random.IntN(len(demands))], sim.Time(1+random.IntN(8))
				expected := sim.Time(0)
				for expected < maxTime && !model.isFeasible(demand, expected, expected+duration) {
					expected++
				}
				actual, placement := availability.FindEarliestStart(demand, duration)
				if min(actual, maxTime) != expected || availability.Fits(demand, 0, duration) != (expected == 0) {
					t.Fatalf("seed %d: start of %+v = %d, expected %d", seed, *demand.Resources, actual, expected)
				}
				if placement != nil {
					availability.Allocate(actual, actual+duration, placement)
					model.usages = append(model.usages, timedPlacement{actual, actual + duration, placement})
				}
			}
			for node := range model.specs {
				if freeAmounts, _, _ := model.findMinFree(node, 0, maxTime); slices.Min(freeAmounts) < 0 {
					t.Fatalf("seed %d: node %d is over capacity: %v", seed, node, freeAmounts)
				}
			}
			model.usages = slices.DeleteFunc(model.usages,
				func(usage timedPlacement) bool { return usage.startTime > 0 })
			for _, usage := range model.usages[passStartIndex:] {
				table.Allocate(0, usage.endTime, usage.placement)
			}
		}
	}
}
