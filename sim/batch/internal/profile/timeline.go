package profile

import (
	"math"
	"slices"

	"schedlab/sim"
	"schedlab/sim/resource"
)

// exclusiveWeight is the NodeState.allocationWeight of an exclusive allocation. Any other allocation has weight 1.
const exclusiveWeight = 1 << 24

// A NodeState is the free capacity of one node, at one time or throughout an interval.
type NodeState struct {
	Free resource.Vector
	// Devices contains the free thousandths of each GPU. It is valid until the next query or change.
	Devices          []int16
	allocationWeight int32
}

// IsIdle reports whether the node has no allocation.
func (s *NodeState) IsIdle() bool { return s.allocationWeight == 0 }

// IsExclusive reports whether a job, an advance reservation or a failure occupies the entire node.
func (s *NodeState) IsExclusive() bool { return s.allocationWeight >= exclusiveWeight }

// CountTasks returns the number of tasks of request that fit, up to maxCount. For a whole-node request, it returns 1 if
// the node is idle.
func (s *NodeState) CountTasks(request *resource.Request, maxCount int) int {
	taskAmount := request.PerTask
	switch {
	case !request.IsShared && s.IsIdle():
		return 1
	case !request.IsShared || s.IsExclusive() || !s.Free.Covers(taskAmount):
		return 0
	}
	taskCount := int64(maxCount)
	if taskCount > 1 && taskAmount.CPUs > 0 {
		taskCount = min(taskCount, s.Free.CPUs/taskAmount.CPUs)
	}
	if taskCount > 1 && taskAmount.Memory > 0 {
		taskCount = min(taskCount, s.Free.Memory/taskAmount.Memory)
	}
	if taskAmount.GPUs > 0 {
		taskCount = min(taskCount, s.CountGPUTasks(taskAmount.GPUs))
	}
	return int(taskCount)
}

// CountGPUTasks returns the number of tasks with the positive gpuAmount that fit on the devices.
func (s *NodeState) CountGPUTasks(gpuAmount int64) (taskCount int64) {
	if gpuAmount < resource.Unit {
		for _, freeAmount := range s.Devices {
			taskCount += int64(max(freeAmount, 0) / int16(gpuAmount))
		}
		return taskCount
	}
	for _, freeAmount := range s.Devices {
		if freeAmount == resource.Unit {
			taskCount += resource.Unit
		}
	}
	return taskCount / gpuAmount
}

// FindMaxTask returns the maximum amount of each resource that can be allocated to one task.
func (s *NodeState) FindMaxTask() resource.Vector {
	var idleGPUs, maxShare int64
	for _, freeAmount := range s.Devices {
		if freeAmount == resource.Unit {
			idleGPUs += resource.Unit
		}
		maxShare = max(maxShare, int64(freeAmount))
	}
	return s.Free.WithAmount(resource.GPU, max(idleGPUs, maxShare)).Max(resource.Vector{})
}

type nodeStep struct {
	startTime        sim.Time
	freeAmount       resource.Vector
	allocationWeight int32
}

// A timeline is the free capacity of one node as a step function of time. Its first step begins at time 0, and
// represents the current time.
type timeline struct {
	steps []nodeStep
	// devices contains the free thousandths of each of deviceCount GPUs in each step, concatenated.
	devices     []int16
	deviceCount int
	// lastDecrease is the latest time at which the free capacity may decrease, or 0.
	lastDecrease sim.Time
	version      uint64
	// suspendedPriority is the highest priority of a job that is suspended on the node, or -Inf.
	suspendedPriority float64
}

func newTimeline(spec *resource.NodeSpec) timeline {
	return timeline{
		steps:             []nodeStep{{freeAmount: spec.Capacity}},
		devices:           slices.Repeat([]int16{resource.Unit}, spec.CountDevices()),
		deviceCount:       spec.CountDevices(),
		suspendedPriority: math.Inf(-1),
	}
}

// copyFrom overwrites t with an independent copy of source, and reuses the memory of t.
func (t *timeline) copyFrom(source *timeline) {
	steps, devices := append(t.steps[:0], source.steps...), append(t.devices[:0], source.devices...)
	*t = *source
	t.steps, t.devices = steps, devices
}

func (t *timeline) getDevices(step int) []int16 {
	return t.devices[step*t.deviceCount : (step+1)*t.deviceCount]
}

func (t *timeline) getState(step int) NodeState {
	return NodeState{Free: t.steps[step].freeAmount, Devices: t.getDevices(step),
		allocationWeight: t.steps[step].allocationWeight}
}

// findStep returns the index of the step that contains simTime.
func (t *timeline) findStep(simTime sim.Time) int {
	step := 0
	for step+1 < len(t.steps) && t.steps[step+1].startTime <= simTime {
		step++
	}
	return step
}

// findMinState returns the minimum free capacity from step to endTime. Its Devices may be stored in buffer.
func (t *timeline) findMinState(step int, endTime sim.Time, buffer *[resource.MaxDevices]int16) NodeState {
	state, lastTime := t.getState(step), min(endTime-1, t.lastDecrease)
	for step++; step < len(t.steps) && t.steps[step].startTime <= lastTime; step++ {
		state.Free = state.Free.Min(t.steps[step].freeAmount)
		state.allocationWeight = max(state.allocationWeight, t.steps[step].allocationWeight)
		for device, freeAmount := range t.getDevices(step) {
			buffer[device] = min(state.Devices[device], freeAmount)
		}
		state.Devices = buffer[:t.deviceCount]
	}
	return state
}

// splitStep inserts a step boundary at simTime, and returns the step's index. For Never, it returns the number of
// steps.
func (t *timeline) splitStep(simTime sim.Time) int {
	if simTime >= sim.Never {
		return len(t.steps)
	}
	step := t.findStep(simTime)
	if t.steps[step].startTime == simTime {
		return step
	}
	t.steps = append(t.steps, nodeStep{})
	copy(t.steps[step+1:], t.steps[step:])
	t.steps[step+1].startTime = simTime
	if t.deviceCount > 0 {
		t.devices = append(t.devices, t.getDevices(step)...)
		copy(t.devices[(step+1)*t.deviceCount:], t.devices[step*t.deviceCount:])
	}
	return step + 1
}

// mergeStep removes step if it equals the previous step.
func (t *timeline) mergeStep(step int) {
	if step == 0 || step >= len(t.steps) {
		return
	}
	previousStep, currentStep := &t.steps[step-1], &t.steps[step]
	if previousStep.freeAmount == currentStep.freeAmount &&
		previousStep.allocationWeight == currentStep.allocationWeight &&
		slices.Equal(t.getDevices(step-1), t.getDevices(step)) {
		t.steps = append(t.steps[:step], t.steps[step+1:]...)
		t.devices = append(t.devices[:step*t.deviceCount], t.devices[(step+1)*t.deviceCount:]...)
	}
}

// addUsage subtracts sign times share from the free capacity between startTime and endTime. sign is 1 or -1. startTime
// is 0 for a usage that has begun.
func (t *timeline) addUsage(startTime, endTime sim.Time, share *resource.Share, isExclusive bool, sign int) {
	if endTime <= startTime {
		return
	}
	amount, weight := share.Amount.Scale(sign), int32(sign)
	if isExclusive {
		weight *= exclusiveWeight
	}
	firstStep := t.splitStep(startTime)
	endStep := t.splitStep(endTime)
	for step := firstStep; step < endStep; step++ {
		t.steps[step].freeAmount = t.steps[step].freeAmount.Subtract(amount)
		t.steps[step].allocationWeight += weight
	}
	if share.Devices != 0 {
		amountPerDevice := int16(amount.GPUs / int64(share.Devices.Len()))
		for device := range listBits(uint64(share.Devices)) {
			for step := firstStep; step < endStep; step++ {
				t.devices[step*t.deviceCount+device] -= amountPerDevice
			}
		}
	}
	t.mergeStep(endStep)
	t.mergeStep(firstStep)
	t.lastDecrease = max(t.lastDecrease, startTime)
}
