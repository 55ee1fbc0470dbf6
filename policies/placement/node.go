package placement

import (
	"cmp"
	"math/bits"
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/resource"
)

// A Task is a pod that is bound to a node.
type Task struct {
	Job *batch.Job
	// Priority and JobIndex are copied from Job, and Start is the start time of its current run.
	Priority float64
	Start    sim.Time
	JobIndex int

	Amount      resource.Vector
	Devices     resource.DeviceSet
	IsExclusive bool
}

// compareImportance orders tasks by highest priority, then earliest start, then arrival.
func compareImportance(a, b Task) int {
	switch {
	case a.Priority != b.Priority:
		return cmp.Compare(b.Priority, a.Priority)
	case a.Start != b.Start:
		return cmp.Compare(a.Start, b.Start)
	}
	return a.JobIndex - b.JobIndex
}

// A Node is a node with the tasks that are bound to it, including those of the current pass.
type Node struct {
	*resource.NodeSpec
	Index int
	Free  resource.Vector
	// FreeByDevice contains the free thousandths of each GPU.
	FreeByDevice []int64
	// Tasks is sorted by highest priority, then earliest start, then arrival.
	Tasks []Task
	// IsUnavailable is true while no task may be placed on the node, for example after a failure.
	IsUnavailable bool

	// defaultedAmount is the total of computeDefaultedAmount over Tasks.
	defaultedAmount  resource.Vector
	hasExclusiveTask bool
	fragmentation    nodeFragmentation
}

// Fits reports whether the node has the resources of shape now.
func (n *Node) Fits(shape *Shape) bool {
	return n.Free.Covers(shape.Amount) && !n.IsUnavailable && !n.hasExclusivityConflict(shape) &&
		(shape.Amount.GPUs == 0 || n.hasDevicesFor(shape)) && shape.allowsModel(n.GPUModel)
}

// hasExclusivityConflict reports whether shape conflicts with the node's tasks because either requires an exclusive
// node.
func (n *Node) hasExclusivityConflict(shape *Shape) bool {
	return n.hasExclusiveTask || shape.IsExclusive && len(n.Tasks) > 0
}

func (n *Node) hasDevicesFor(shape *Shape) bool {
	missingCount, deviceAmount := shape.CountDevices(), shape.ComputeDeviceAmount()
	for _, freeAmount := range n.FreeByDevice {
		if freeAmount >= deviceAmount {
			missingCount--
		}
	}
	return missingCount <= 0
}

// ComputeMaxGPURequest returns the largest GPU request that fits: the idle GPUs, or else the largest free share.
func (n *Node) ComputeMaxGPURequest() int64 {
	var idleAmount, maxShare int64
	for _, freeAmount := range n.FreeByDevice {
		if freeAmount == resource.Unit {
			idleAmount += freeAmount
		}
		maxShare = max(maxShare, freeAmount)
	}
	return max(idleAmount, maxShare)
}

// FindBestFitDevice returns the index of the first GPU with the smallest free share that is at least amount, or -1.
func (n *Node) FindBestFitDevice(amount int64) int {
	bestFitIndex := -1
	for deviceIndex, freeAmount := range n.FreeByDevice {
		if freeAmount >= amount && (bestFitIndex < 0 || freeAmount < n.FreeByDevice[bestFitIndex]) {
			bestFitIndex = deviceIndex
		}
	}
	return bestFitIndex
}

// findIdleDevices returns the first deviceCount GPUs that are entirely free.
func (n *Node) findIdleDevices(deviceCount int) (devices resource.DeviceSet) {
	for deviceIndex, freeAmount := range n.FreeByDevice {
		if freeAmount == resource.Unit && deviceCount > 0 {
			devices |= 1 << deviceIndex
			deviceCount--
		}
	}
	return devices
}

// A TrialNode is a copy of a node from which tasks can be removed. Its storage is reused by each Reset.
type TrialNode struct {
	Node
	// ownTasks is a private copy of Tasks, which is shared with the source node until the first PushTask.
	ownTasks    []Task
	hasOwnTasks bool
}

// Reset overwrites t with a copy of sourceNode.
func (t *TrialNode) Reset(sourceNode *Node) {
	freeByDevice := append(t.FreeByDevice[:0], sourceNode.FreeByDevice...)
	t.Node = *sourceNode
	t.FreeByDevice, t.hasOwnTasks = freeByDevice, false
}

// PushTask adds task, which must not precede any of t.Tasks in their order.
func (t *TrialNode) PushTask(task *Task) {
	if !t.hasOwnTasks {
		t.Tasks, t.hasOwnTasks = append(t.ownTasks[:0], t.Tasks...), true
	}
	t.Tasks = append(t.Tasks, *task)
	t.ownTasks = t.Tasks
	t.applyTask(task, 1)
}

// PopTask removes the last of t.Tasks.
func (t *TrialNode) PopTask() {
	lastIndex := len(t.Tasks) - 1
	t.applyTask(&t.Tasks[lastIndex], -1)
	t.Tasks = t.Tasks[:lastIndex]
}

// applyTask allocates the resources of task if sign is 1, and releases them if it is -1.
func (n *Node) applyTask(task *Task, sign int) {
	n.Free = n.Free.Subtract(task.Amount.Scale(sign))
	n.defaultedAmount = n.defaultedAmount.Add(computeDefaultedAmount(task.Amount).Scale(sign))
	n.hasExclusiveTask = task.IsExclusive && sign > 0
	n.fragmentation.isValid = false
	deviceAmount := min(task.Amount.GPUs, resource.Unit) * int64(sign)
	for devices := uint64(task.Devices); devices != 0; devices &= devices - 1 {
		n.FreeByDevice[bits.TrailingZeros64(devices)] -= deviceAmount
	}
}

func (n *Node) addTask(task Task) {
	insertIndex, _ := slices.BinarySearchFunc(n.Tasks, task, compareImportance)
	n.Tasks = slices.Insert(n.Tasks, insertIndex, task)
	n.applyTask(&task, 1)
}

// removeJob releases every task of the job with jobIndex, and appends the tasks to removedTasks.
func (n *Node) removeJob(jobIndex int, removedTasks []Task) []Task {
	n.Tasks = slices.DeleteFunc(n.Tasks, func(task Task) bool {
		if task.JobIndex == jobIndex {
			n.applyTask(&task, -1)
			removedTasks = append(removedTasks, task)
		}
		return task.JobIndex == jobIndex
	})
	return removedTasks
}

// ShortageCauses contains the rejection text for a shortage of each resource.Kind.
var ShortageCauses = [...]string{"insufficient CPU", "insufficient memory", "insufficient GPU"}

// listShortages returns each cause for which Fits is false, in the wording of `kubectl describe`.
func (n *Node) listShortages(shape *Shape) []string {
	switch {
	case n.IsUnavailable:
		return []string{"unschedulable"}
	case !shape.allowsModel(n.GPUModel):
		return []string{"wrong GPU model"}
	case shape.IsExclusive && len(n.Tasks) > 0:
		return []string{"not idle"}
	case n.hasExclusiveTask:
		return []string{"allocated exclusively"}
	}
	var causes []string
	if n.Free.CPUs < shape.Amount.CPUs {
		causes = append(causes, ShortageCauses[resource.CPU])
	}
	if n.Free.Memory < shape.Amount.Memory {
		causes = append(causes, ShortageCauses[resource.Memory])
	}
	if !n.hasDevicesFor(shape) {
		causes = append(causes, ShortageCauses[resource.GPU])
	}
	return causes
}
