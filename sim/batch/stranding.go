package batch

import (
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch/internal/profile"
	"schedlab/sim/resource"
)

// A taskShape is the per-task request of a group of queued jobs.
type taskShape struct {
	request  resource.Request
	jobCount int
	// isCounted is true if strandingMeter.shapeCountByNode includes the shape.
	isCounted bool
}

// strandingMeter integrates the stranded GPUs: the free GPUs of each node that has the GPUs, but not the CPUs or the
// memory, for a task of a queued job. An update costs time only for the nodes and the shapes that have changed.
type strandingMeter struct {
	// shapes has the maxRequest of each of groups that has a job.
	groups           []requestGroup
	shapes           []taskShape
	hasChangedShapes bool
	// shapeCountByNode is the number of shapes for which each node is stranded, and strandedByNode its stranded GPU
	// thousandths.
	shapeCountByNode []int32
	strandedByNode   []int64
	strandedTotal    int64
	changeCount      int

	// gpuSeconds is the integral up to lastUpdateTime.
	gpuSeconds     float64
	lastUpdateTime sim.Time
}

func (s *strandingMeter) cloneMeter() strandingMeter {
	clonedMeter := *s
	clonedMeter.shapes, clonedMeter.groups = slices.Clone(s.shapes), slices.Clone(s.groups)
	for i := range clonedMeter.groups {
		clonedMeter.groups[i].cloneCounts()
	}
	clonedMeter.shapeCountByNode, clonedMeter.strandedByNode = slices.Clone(s.shapeCountByNode),
		slices.Clone(s.strandedByNode)
	return clonedMeter
}

func (s *strandingMeter) addWaitingJob(job *Job) {
	if job.detail.Resources.PerTask.GPUs > 0 {
		s.countJob(job, 1)
	}
}

func (s *strandingMeter) removeWaitingJob(job *Job) {
	if job.detail.Resources.PerTask.GPUs > 0 {
		s.countJob(job, -1)
	}
}

// countJob adds increment, which is 1 or -1, to the number of queued jobs that have the request of job.
func (s *strandingMeter) countJob(job *Job, increment int) {
	request := job.detail.Resources
	groupIndex := slices.IndexFunc(s.groups, func(group requestGroup) bool { return group.matchesRequest(&request) })
	if groupIndex < 0 {
		groupIndex, s.groups = len(s.groups), append(s.groups, newRequestGroup(request))
	}
	group := &s.groups[groupIndex]
	if group.jobCount > 0 {
		s.countShape(&group.maxRequest, -1)
	}
	group.countRequest(request.PerTask, increment)
	if group.jobCount > 0 {
		s.countShape(&group.maxRequest, 1)
	}
}

func (s *strandingMeter) countShape(request *resource.Request, increment int) {
	shapeIndex := 0
	for shapeIndex < len(s.shapes) &&
		(s.shapes[shapeIndex].request.PerTask != request.PerTask ||
			s.shapes[shapeIndex].request.GPUModels != request.GPUModels) {
		shapeIndex++
	}
	if shapeIndex == len(s.shapes) {
		s.shapes = append(s.shapes, taskShape{request: *request})
	}
	shape := &s.shapes[shapeIndex]
	shape.jobCount += increment
	s.hasChangedShapes = s.hasChangedShapes || shape.isCounted != (shape.jobCount > 0)
}

// isStranded reports whether a node with spec and state has the GPUs for a task of request, but not the CPUs or the
// memory.
func isStranded(request *resource.Request, state *profile.NodeState, spec *resource.NodeSpec) bool {
	taskAmount := request.PerTask
	return state.Free.GPUs >= taskAmount.GPUs && !state.Free.Covers(taskAmount) &&
		state.CountGPUTasks(taskAmount.GPUs) > 0 && request.AllowsModel(spec.GPUModel)
}

// updateIntegral advances the integral to the current time, and recomputes the stranded GPUs from table.
func (s *strandingMeter) updateIntegral(table *profile.NodeTable, core *sim.Core) {
	s.gpuSeconds, s.lastUpdateTime = s.computeSeconds(core), core.Now()
	if s.shapeCountByNode == nil {
		s.shapeCountByNode, s.strandedByNode = make([]int32, len(table.Specs)), make([]int64, len(table.Specs))
	}
	for node := range table.ListChangedNodes(s.changeCount) {
		state, shapeCount := table.GetState(node), int32(0)
		for i := 0; i < len(s.shapes) && state.Free.GPUs > 0; i++ {
			if s.shapes[i].isCounted && isStranded(&s.shapes[i].request, &state, &table.Specs[node]) {
				shapeCount++
			}
		}
		s.setShapeCount(node, shapeCount, state.Free.GPUs)
	}
	s.changeCount = table.ChangeCount()
	if !s.hasChangedShapes {
		return
	}
	for i := range s.shapes {
		if shape := &s.shapes[i]; shape.isCounted != (shape.jobCount > 0) {
			s.toggleShape(shape, table)
		}
	}
	s.shapes = slices.DeleteFunc(s.shapes, func(shape taskShape) bool { return shape.jobCount == 0 })
	s.hasChangedShapes = false
}

// toggleShape adds shape to the counts of the nodes, or removes it if it is counted.
func (s *strandingMeter) toggleShape(shape *taskShape, table *profile.NodeTable) {
	increment := int32(1)
	if shape.isCounted {
		increment = -1
	}
	shape.isCounted = !shape.isCounted
	for node := range table.ListNodesWithGPUs(shape.request.PerTask.GPUs) {
		if state := table.GetState(node); isStranded(&shape.request, &state, &table.Specs[node]) {
			s.setShapeCount(node, s.shapeCountByNode[node]+increment, state.Free.GPUs)
		}
	}
}

func (s *strandingMeter) setShapeCount(node int, shapeCount int32, freeGPUs int64) {
	if shapeCount == 0 {
		freeGPUs = 0
	}
	s.strandedTotal += freeGPUs - s.strandedByNode[node]
	s.shapeCountByNode[node], s.strandedByNode[node] = shapeCount, freeGPUs
}

// computeSeconds returns the stranded GPU-seconds from the end of the warm-up to now.
func (s *strandingMeter) computeSeconds(core *sim.Core) float64 {
	elapsedTime := max(core.Now()-max(s.lastUpdateTime, core.Warmup), 0)
	return s.gpuSeconds + resource.GPU.ToNumber(s.strandedTotal)*elapsedTime.Seconds()
}
