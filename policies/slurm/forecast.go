package slurm

import (
	"sort"

	"schedlab/policies/slurm/internal/nodemask"
	"schedlab/policies/slurm/internal/selection"
	"schedlab/sim"
)

// A forecast provides the free resources at future times, assuming that each running job ends at its time limit. The
// predictions of a backfill cycle share it until a job starts.
type forecast struct {
	isValid bool
	// preemptor is the job whose possible victims are omitted from runningJobs, or nil.
	preemptor   *jobRecord
	runningJobs runningList
	// checkpoints[i] is the state after the first i*interval of runningJobs have ended. They are computed on demand,
	// and the first validCount are current.
	checkpoints          []selection.State
	interval, validCount int
	// cursor is the last result of getState between two checkpoints, in which cursorCount jobs have ended.
	cursor      selection.State
	cursorCount int
}

func (f *forecast) reset(state *selection.State, runningJobs runningList, preemptor *jobRecord) {
	// bytesPerRelease is the number of bytes that can be copied in the time that one job is released.
	const bytesPerRelease = 256
	f.isValid, f.preemptor, f.runningJobs = true, preemptor, runningJobs
	f.interval, f.validCount, f.cursorCount = 1+state.CountBytes()/bytesPerRelease, 0, 0
	f.appendCheckpoint(state)
}

func (f *forecast) appendCheckpoint(source *selection.State) *selection.State {
	if f.validCount == len(f.checkpoints) {
		f.checkpoints = append(f.checkpoints, selection.State{})
	}
	f.checkpoints[f.validCount].CopyFrom(source)
	f.validCount++
	return &f.checkpoints[f.validCount-1]
}

func (f *forecast) getCheckpoint(checkpointIndex int) *selection.State {
	for f.validCount <= checkpointIndex {
		removedCount := (f.validCount - 1) * f.interval
		f.releaseJobs(f.appendCheckpoint(&f.checkpoints[f.validCount-1]), removedCount, removedCount+f.interval)
	}
	return &f.checkpoints[checkpointIndex]
}

func (f *forecast) releaseJobs(state *selection.State, startIndex, endIndex int) {
	for i := startIndex; i < endIndex; i++ {
		f.runningJobs[i].releaseGrant(state)
	}
}

// countEndedJobs returns the number of jobs that end at or before simTime.
func (f *forecast) countEndedJobs(simTime sim.Time) int {
	return sort.Search(len(f.runningJobs), func(i int) bool { return f.runningJobs[i].endTime > simTime })
}

// getState returns the state after removedCount jobs have ended. It is read-only, and valid until the next call.
func (f *forecast) getState(removedCount int) *selection.State {
	checkpoint, checkpointCount := f.getCheckpoint(removedCount/f.interval), removedCount-removedCount%f.interval
	if removedCount == checkpointCount {
		return checkpoint
	}
	if f.cursorCount <= checkpointCount || f.cursorCount > removedCount {
		f.cursor.CopyFrom(checkpoint)
		f.cursorCount = checkpointCount
	}
	f.releaseJobs(&f.cursor, f.cursorCount, removedCount)
	f.cursorCount = removedCount
	return &f.cursor
}

// loadLastShortage sets state to the last checkpoint in which fewer than minCount of candidates are idle, or else to
// the first checkpoint. It returns the number of jobs that have ended in state.
func (f *forecast) loadLastShortage(state *selection.State, candidates nodemask.Mask, minCount int) (removedCount int) {
	lo, hi := 0, len(f.runningJobs)/f.interval+1
	for lo+1 < hi {
		// The search extends the valid checkpoints one at a time, because later checkpoints may never be needed.
		if mid := min((lo+hi)/2, f.validCount); candidates.CountCommon(f.getCheckpoint(mid).IdleNodes) < minCount {
			lo = mid
		} else {
			hi = mid
		}
	}
	state.CopyFrom(&f.checkpoints[lo])
	return lo * f.interval
}
