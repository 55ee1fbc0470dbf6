package warehouse

import (
	"slices"

	"schedlab/sim/tasks"
)

// A replica encodes a worker index in its upper 32 bits and a task index in its lower 32 bits.
type replica int64

func newReplica(worker, task int32) replica { return replica(worker)<<32 | replica(task) }
func (r replica) worker() int32             { return int32(r >> 32) }
func (r replica) task() int32               { return int32(r) }

// A replicaIndex finds the tasks of one job that have input on a worker.
type replicaIndex struct {
	// replicas is sorted, and immutable. It is empty if the job has no input.
	replicas []replica
	// launchedCounts contains, at the index of each worker's first replica, the number of that worker's leading
	// replicas whose tasks have been launched.
	launchedCounts []int32
	// workerFilter has the bit of each replica's worker, modulo its size. For most offers it avoids a search of
	// replicas.
	workerFilter [8]uint64
}

func newReplicaIndex(ctx tasks.PolicyContext, job tasks.JobHandle) *replicaIndex {
	index, jobInfo := &replicaIndex{}, ctx.GetJobInfo(job)
	inputWorkers := make([]int32, 0, 8)
	for task := int32(0); jobInfo.HasInput && int(task) < jobInfo.TaskCount; task++ {
		inputWorkers = ctx.ListInputWorkers(tasks.TaskHandle{Job: job, Index: task}, inputWorkers)
		if task == 0 {
			index.replicas = make([]replica, 0, jobInfo.TaskCount*len(inputWorkers))
		}
		for _, worker := range inputWorkers {
			index.replicas = append(index.replicas, newReplica(worker, task))
			word, bit := index.getFilterBit(worker)
			*word |= bit
		}
	}
	slices.Sort(index.replicas)
	index.launchedCounts = make([]int32, len(index.replicas))
	return index
}

func (x *replicaIndex) Clone() *replicaIndex {
	indexCopy := *x
	indexCopy.launchedCounts = slices.Clone(x.launchedCounts)
	return &indexCopy
}

func (x *replicaIndex) getFilterBit(worker int32) (word *uint64, bit uint64) {
	return &x.workerFilter[int(worker)/64%len(x.workerFilter)], 1 << (worker % 64)
}

// findLocalTask returns the job's first waiting task that has input on worker.
func (x *replicaIndex) findLocalTask(worker int32, stages []taskStage) (task int32, ok bool) {
	if word, bit := x.getFilterBit(worker); *word&bit == 0 {
		return 0, false
	}
	firstIndex, _ := slices.BinarySearch(x.replicas, newReplica(worker, 0))
	if firstIndex == len(x.replicas) || x.replicas[firstIndex].worker() != worker {
		return 0, false
	}
	launchedCount := &x.launchedCounts[firstIndex]
	for i := firstIndex + int(*launchedCount); i < len(x.replicas) && x.replicas[i].worker() == worker; i++ {
		task = x.replicas[i].task()
		if stages[task] == stageWaiting {
			return task, true
		}
		if stages[task] == stageLaunched && i == firstIndex+int(*launchedCount) {
			*launchedCount++
		}
	}
	return 0, false
}
