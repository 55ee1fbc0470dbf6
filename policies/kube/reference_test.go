package kube_test

import (
	"cmp"
	"math"
	"slices"
)

// This file is a direct implementation of docs/models/cluster.md, with no cache and no index. Times are in seconds.

type referenceNode struct{ cpus, memory, gpuCount int }

type referenceJob struct {
	index, submitTime, runtime, priority int
	// cpus and gpus are in thousandths, for each task.
	cpus, memory, gpus, taskCount int

	startTime, endTime int
	nodes              []int
}

type referenceTask struct {
	job       *referenceJob
	nodeIndex int
	devices   []int
}

type referenceCluster struct {
	nodes             []referenceNode
	jobs              []*referenceJob
	tasks             []referenceTask
	scoreName         string
	protectedPriority int
	preemptionCount   int
}

// A nodeState contains the free resources of a node.
type nodeState struct {
	referenceNode
	freeCPUs, freeMemory, defaultedCPUs, defaultedMemory int
	freeByDevice                                         []int
	gpuRequests                                          []int
}

func (r *referenceCluster) computeState(nodeIndex int, tasks []referenceTask) nodeState {
	node := r.nodes[nodeIndex]
	state := nodeState{referenceNode: node, freeCPUs: node.cpus, freeMemory: node.memory}
	state.freeByDevice = slices.Repeat([]int{1000}, node.gpuCount)
	for _, task := range tasks {
		if task.nodeIndex == nodeIndex {
			state = state.withTask(task.job, task.devices)
		}
	}
	return state
}

func (s nodeState) withTask(job *referenceJob, devices []int) nodeState {
	s.freeCPUs -= job.cpus
	s.freeMemory -= job.memory
	s.defaultedCPUs += cmp.Or(job.cpus, 100)
	s.defaultedMemory += cmp.Or(job.memory, 200)
	s.freeByDevice = slices.Clone(s.freeByDevice)
	for _, deviceIndex := range devices {
		s.freeByDevice[deviceIndex] -= min(job.gpus, 1000)
	}
	if job.gpus > 0 {
		s.gpuRequests = append(slices.Clip(s.gpuRequests), job.gpus)
	}
	return s
}

func (s nodeState) sumFreeGPUs() (totalFree int) {
	for _, freeAmount := range s.freeByDevice {
		totalFree += freeAmount
	}
	return totalFree
}

func (s nodeState) listFeasibleDevices(gpus int) (devices []int) {
	for deviceIndex, freeAmount := range s.freeByDevice {
		if freeAmount >= min(gpus, 1000) {
			devices = append(devices, deviceIndex)
		}
	}
	return devices
}

func countDevices(gpus int) int { return (gpus + 999) / 1000 }

func (s nodeState) fitsJob(job *referenceJob) bool {
	return s.freeCPUs >= job.cpus && s.freeMemory >= job.memory &&
		len(s.listFeasibleDevices(job.gpus)) >= countDevices(job.gpus)
}

// computeFragmentation returns the fragmentation times podCount, the number of typical pods.
func (r *referenceCluster) computeFragmentation(state nodeState) (weightedFragmentation, podCount int) {
	type shape struct{ cpus, gpus, count int }
	var shapes []shape
	totalCount := 0
	for _, job := range r.jobs {
		shapeIndex := slices.IndexFunc(shapes, func(otherShape shape) bool {
			return otherShape.cpus == job.cpus && otherShape.gpus == job.gpus
		})
		if shapeIndex < 0 {
			shapeIndex, shapes = len(shapes), append(shapes, shape{cpus: job.cpus, gpus: job.gpus})
		}
		shapes[shapeIndex].count += job.taskCount
		totalCount += job.taskCount
	}
	slices.SortFunc(shapes, func(a, b shape) int { return cmp.Or(b.count-a.count, b.cpus-a.cpus, b.gpus-a.gpus) })
	for _, typicalShape := range shapes {
		if podCount*100 >= totalCount*95 {
			break
		}
		podCount += typicalShape.count
		canRun := typicalShape.gpus > 0 &&
			state.fitsJob(&referenceJob{cpus: typicalShape.cpus, gpus: typicalShape.gpus})
		for _, freeAmount := range state.freeByDevice {
			if !canRun || freeAmount < min(typicalShape.gpus, 1000) {
				weightedFragmentation += typicalShape.count * freeAmount
			}
		}
	}
	return weightedFragmentation, podCount
}

func (s nodeState) computeBalance() int {
	cpuShare := float64(s.cpus-s.freeCPUs) / float64(s.cpus)
	memoryShare := float64(s.memory-s.freeMemory) / float64(s.memory)
	return int((1 - math.Abs(cpuShare-memoryShare)/2) * 100)
}

// scoreNode returns the score of job on a feasible node in stateBefore, and the devices to allocate.
func (r *referenceCluster) scoreNode(job *referenceJob, stateBefore nodeState) (score int, devices []int) {
	candidates := stateBefore.listFeasibleDevices(job.gpus)
	isShared := job.gpus > 0 && job.gpus < 1000
	if r.scoreName == "fgd" {
		score = -1
		for i := 0; i == 0 || isShared && i < len(candidates); i++ {
			trialDevices := candidates[i:][:countDevices(job.gpus)]
			weightedBefore, podCount := r.computeFragmentation(stateBefore)
			weightedAfter, _ := r.computeFragmentation(stateBefore.withTask(job, trialDevices))
			exponent := float64(weightedAfter-weightedBefore) / float64(1000*podCount)
			if trialScore := int(100 / (1 + math.Exp(exponent))); trialScore > score {
				score, devices = trialScore, trialDevices
			}
		}
		return score, devices
	}
	slices.SortStableFunc(candidates,
		func(a, b int) int { return stateBefore.freeByDevice[a] - stateBefore.freeByDevice[b] })
	devices = candidates[:countDevices(job.gpus)]
	return r.computeScore(job, stateBefore, devices), devices
}

func (r *referenceCluster) computeScore(job *referenceJob, stateBefore nodeState, devices []int) int {
	stateAfter := stateBefore.withTask(job, devices)
	usedCPUs, usedMemory := min(stateAfter.defaultedCPUs, stateAfter.cpus),
		min(stateAfter.defaultedMemory, stateAfter.memory)
	balanceScore := 50 + (50+stateAfter.computeBalance()-stateBefore.computeBalance())/2
	switch {
	case r.scoreName == "least-allocated":
		cpuScore := 100 * (stateAfter.cpus - usedCPUs) / stateAfter.cpus
		memoryScore := 100 * (stateAfter.memory - usedMemory) / stateAfter.memory
		return (cpuScore+memoryScore)/2 + balanceScore
	case r.scoreName == "most-allocated":
		return (100*usedCPUs/stateAfter.cpus+100*usedMemory/stateAfter.memory)/2 + balanceScore
	case r.scoreName == "best-fit":
		return 100 * (256000 - stateAfter.freeCPUs - 16*stateAfter.sumFreeGPUs()) / 256000
	case r.scoreName == "dot-product":
		const denominator = 2 * 128000 * 128000
		dotProduct := stateBefore.freeCPUs*job.cpus + 256*stateBefore.sumFreeGPUs()*job.gpus
		return 100 * (denominator - dotProduct) / denominator
	case job.gpus == 0:
		return 0
	case r.scoreName == "gpu-clustering":
		return 25*(8000-stateBefore.sumFreeGPUs())/8000 + computeClassBonus(job, stateBefore.gpuRequests)
	case stateBefore.sumFreeGPUs() == 1000*stateBefore.gpuCount:
		return 33 - stateBefore.gpuCount
	case stateBefore.freeByDevice[devices[0]] < 1000:
		return 100 - stateBefore.freeByDevice[devices[0]]/100
	}
	return 50 - len(devices)
}

func computeClassBonus(job *referenceJob, gpuRequests []int) int {
	isSameClass := func(gpus int) bool { return gpus/1000 == job.gpus/1000 }
	otherCount := len(slices.DeleteFunc(slices.Clone(gpuRequests), isSameClass))
	switch {
	case len(gpuRequests) == 0:
		return 25
	case otherCount == 0:
		return 75
	case otherCount < len(gpuRequests):
		return 50
	}
	return 0
}

func removeJobs(tasks []referenceTask, jobs []*referenceJob) []referenceTask {
	return slices.DeleteFunc(slices.Clone(tasks), func(task referenceTask) bool {
		return slices.Contains(jobs, task.job)
	})
}

// selectVictims returns the jobs to preempt for job on nodeIndex, or nil if job does not fit even with preemption.
func (r *referenceCluster) selectVictims(job *referenceJob, nodeIndex int, tasks []referenceTask) []*referenceJob {
	var victims []*referenceJob
	for _, task := range tasks {
		isCandidate := task.job.priority < job.priority && task.job.priority < r.protectedPriority
		if task.nodeIndex == nodeIndex && isCandidate && !slices.Contains(victims, task.job) {
			victims = append(victims, task.job)
		}
	}
	if !r.computeState(nodeIndex, removeJobs(tasks, victims)).fitsJob(job) {
		return nil
	}
	slices.SortFunc(victims, func(a, b *referenceJob) int {
		return cmp.Or(b.priority-a.priority, a.startTime-b.startTime, a.index-b.index)
	})
	for _, candidate := range slices.Clone(victims) {
		remainingVictims := slices.DeleteFunc(slices.Clone(victims),
			func(otherVictim *referenceJob) bool { return otherVictim == candidate })
		if r.computeState(nodeIndex, removeJobs(tasks, remainingVictims)).fitsJob(job) {
			victims = remainingVictims
		}
	}
	return victims
}

// scheduleJob starts job if all its tasks can be placed.
func (r *referenceCluster) scheduleJob(job *referenceJob, now int) {
	tasks := r.tasks
	var allVictims []*referenceJob
	var nodes []int
	for range job.taskCount {
		var bestRank []int
		var bestTask referenceTask
		var bestVictims []*referenceJob
		for nodeIndex := range r.nodes {
			var victims []*referenceJob
			if !r.computeState(nodeIndex, tasks).fitsJob(job) {
				victims = r.selectVictims(job, nodeIndex, tasks)
				if victims == nil {
					continue
				}
			}
			score, devices := r.scoreNode(job, r.computeState(nodeIndex, removeJobs(tasks, victims)))
			rank := []int{0, -score}
			if victims != nil {
				prioritySum := 0
				for _, victim := range victims {
					prioritySum += victim.priority
				}
				rank = []int{1, victims[0].priority, len(victims), prioritySum, -victims[0].startTime}
			}
			if bestRank == nil || slices.Compare(rank, bestRank) < 0 {
				bestRank, bestVictims = rank, victims
				bestTask = referenceTask{job: job, nodeIndex: nodeIndex, devices: devices}
			}
		}
		if bestRank == nil {
			return
		}
		tasks = append(removeJobs(tasks, bestVictims), bestTask)
		allVictims = append(allVictims, bestVictims...)
		nodes = append(nodes, bestTask.nodeIndex)
	}
	for _, victim := range allVictims {
		victim.endTime = math.MaxInt
		r.preemptionCount++
	}
	r.tasks = tasks
	job.startTime, job.endTime = now, now+job.runtime
	job.nodes = slices.Compact(slices.Sorted(slices.Values(nodes)))
}

// runSimulation runs until every job has ended. Each job must fit on the empty cluster, and have a positive runtime.
func (r *referenceCluster) runSimulation() {
	jobsByPriority := slices.Clone(r.jobs)
	slices.SortStableFunc(jobsByPriority, func(a, b *referenceJob) int { return b.priority - a.priority })
	for _, job := range r.jobs {
		job.endTime = math.MaxInt
	}
	for now := 0; now != math.MaxInt; {
		r.tasks = slices.DeleteFunc(r.tasks, func(task referenceTask) bool { return task.job.endTime == now })
		for _, job := range jobsByPriority {
			if job.submitTime <= now && job.endTime == math.MaxInt {
				r.scheduleJob(job, now)
			}
		}
		nextEventTime := math.MaxInt
		for _, job := range r.jobs {
			for _, eventTime := range []int{job.submitTime, job.endTime} {
				if eventTime > now {
					nextEventTime = min(nextEventTime, eventTime)
				}
			}
		}
		now = nextEventTime
	}
}
