package warehouse

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"schedlab/sim"
	"schedlab/sim/tasks"
)

// A handleRecorder collects the handles of the arriving jobs.
type handleRecorder struct {
	tasks.NoopPolicy
	jobs []tasks.JobHandle
}

func (r *handleRecorder) Clone() sim.Policy { return r }

func (*handleRecorder) Rules() tasks.Rules { return tasks.Rules{} }

func (r *handleRecorder) OnTasksReady(_ tasks.PolicyContext, job tasks.JobHandle, _ []int32) {
	r.jobs = append(r.jobs, job)
}

func createJobHandles(t *testing.T, jobCount int) []tasks.JobHandle {
	t.Helper()
	recorder := &handleRecorder{}
	machine := tasks.New(tasks.Config{WorkerCount: 1, SlotsPerWorker: 1},
		sim.Setup{Workload: &sim.JobList{Jobs: make([]sim.Job, jobCount)}})
	if err := cmp.Or(machine.SetPolicy("recorder", recorder), machine.Step()); err != nil {
		t.Fatal(err)
	}
	return recorder.jobs
}

func TestSizeTreeScanEqualsFilteredSortedList(t *testing.T) {
	var tree sizeTree
	handles, rng := createJobHandles(t, 200), rand.New(rand.NewPCG(1, 2))
	stateByJob := map[tasks.JobHandle]*speculativeJob{}
	for arrivalIndex := range 1500 {
		job := handles[rng.IntN(len(handles))]
		if rng.IntN(4) == 0 {
			delete(stateByJob, job)
			tree.removeJob(job)
			continue
		}
		changedState := cmp.Or(stateByJob[job], &speculativeJob{arrivalIndex: arrivalIndex})
		changedState.unfinishedCount, changedState.slotCount = rng.IntN(4), rng.IntN(9)
		stateByJob[job] = changedState
		tree.setJob(job, changedState)

		sortedJobs := slices.SortedFunc(maps.Keys(stateByJob), func(a, b tasks.JobHandle) int {
			return cmp.Or(stateByJob[a].unfinishedCount-stateByJob[b].unfinishedCount,
				stateByJob[a].arrivalIndex-stateByJob[b].arrivalIndex)
		})
		var expectedPositions, actualPositions []int
		for position, sortedJob := range sortedJobs {
			if jobState := stateByJob[sortedJob]; jobState.slotCount < jobState.unfinishedCount {
				expectedPositions = append(expectedPositions, position)
			}
		}
		position := 0
		tree.scanJobs(&sizeScan{
			skipGroup: func(jobCount, unfinishedCount, minSlotCount int) bool {
				if minSlotCount >= unfinishedCount {
					position += jobCount
				}
				return minSlotCount >= unfinishedCount
			},
			visitJob: func(visitedJob tasks.JobHandle) (int, bool) {
				jobState := stateByJob[visitedJob]
				if visitedJob == sortedJobs[position] && jobState.slotCount < jobState.unfinishedCount {
					actualPositions = append(actualPositions, position)
				}
				position++
				jobState.slotCount += rng.IntN(2)
				return jobState.slotCount, true
			},
		})
		precedingCount := len(slices.Collect(tree.iterateSizesBefore(job)))
		if !slices.Equal(actualPositions, expectedPositions) || precedingCount != slices.Index(sortedJobs, job) {
			t.Fatalf("visited positions %v; expected %v", actualPositions, expectedPositions)
		}
	}
}
