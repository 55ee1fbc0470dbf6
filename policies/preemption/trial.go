package preemption

// A Trial is a tentative state of a cluster or a node, from which candidates for preemption can be removed.
// The candidates are indexed from 0 in ascending order of importance.
type Trial interface {
	// IsFeasible reports whether the preemptor fits in the current state.
	IsFeasible() bool
	// RemoveCandidate removes the candidate at candidateIndex, or returns false if that index is out of range.
	// Successive calls have consecutive indexes.
	RemoveCandidate(candidateIndex int) bool
	// RestoreIfFeasible restores the candidate at candidateIndex if the state remains feasible.
	RestoreIfFeasible(candidateIndex int)
}

// RemoveVictims removes candidates, in order, until trial is feasible. It then restores, in reverse order, each
// candidate whose removal is unnecessary. The candidates that remain removed are the victims. It returns false if
// removing all candidates is insufficient.
func RemoveVictims(trial Trial) bool {
	removedCount := 0
	for !trial.IsFeasible() {
		if !trial.RemoveCandidate(removedCount) {
			return false
		}
		removedCount++
	}
	// The candidate that was removed last is necessarily a victim.
	for candidateIndex := removedCount - 2; candidateIndex >= 0; candidateIndex-- {
		trial.RestoreIfFeasible(candidateIndex)
	}
	return true
}
