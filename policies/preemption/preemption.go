// Package preemption selects the running jobs that a waiting job preempts.
package preemption

import (
	"cmp"
	"slices"

	"schedlab/policies/spec"
	"schedlab/sim/batch"
	"schedlab/sim/batch/reason"
)

// disabledName is the value of the parameter preempt that disables preemption.
const disabledName = "none"

// DeclareParam returns the parameter preempt, whose default is defaultName: "none" or the name of a mode.
func DeclareParam(defaultName string) spec.Param {
	return spec.Param{
		Name: "preempt", Default: defaultName, Choices: append([]string{disabledName}, batch.PreemptionModeNames...),
		Help: "the preemption mode for the lower-priority victims of a blocked job",
	}
}

// ReadMode returns the value of the parameter from DeclareParam.
func ReadMode(args *spec.Args) (mode batch.PreemptionMode, isEnabled bool) {
	choiceIndex := args.Choice("preempt")
	return batch.PreemptionMode(max(choiceIndex-1, 0)), choiceIndex > 0
}

// SelectVictims returns the candidates that RemoveVictims leaves removed. isFeasible observes the trial state through
// the queries of pass, which is unchanged on return. isFound is false if removing all candidates is insufficient.
func SelectVictims(
	pass *batch.Pass, mode batch.PreemptionMode, candidates []*batch.Allocation, isFeasible func() bool,
) (victims []*batch.Allocation, isFound bool) {
	trial := pass.Preemptor().BeginTrial(mode)
	return selectVictims(trial, candidates, isFeasible)
}

// allocationTrial is the Trial of running jobs in a pass.
type allocationTrial struct {
	batchTrial *batch.Trial
	candidates []*batch.Allocation
	isFeasible func() bool
}

func (t *allocationTrial) IsFeasible() bool { return t.isFeasible() }

func (t *allocationTrial) RemoveCandidate(index int) bool {
	if index == len(t.candidates) {
		return false
	}
	t.batchTrial.Remove(t.candidates[index])
	return true
}

func (t *allocationTrial) RestoreIfFeasible(index int) {
	t.batchTrial.Restore(t.candidates[index])
	if !t.isFeasible() {
		t.batchTrial.Remove(t.candidates[index])
	}
}

// selectVictims is SelectVictims on the open batchTrial, which it closes.
func selectVictims(
	batchTrial *batch.Trial, candidates []*batch.Allocation, isFeasible func() bool,
) (victims []*batch.Allocation, isFound bool) {
	isFound = RemoveVictims(&allocationTrial{batchTrial: batchTrial, candidates: candidates, isFeasible: isFeasible})
	victims = batchTrial.Close()
	if !isFound {
		return nil, false
	}
	return victims, true
}

// ListCandidates returns the running jobs of strictly lower priority than job: by lowest priority, then latest start,
// then latest arrival.
func ListCandidates(pass *batch.Pass, job *batch.Job) (candidates []*batch.Allocation) {
	if job.Priority() <= pass.Preemptor().FindMinRunningPriority() {
		return nil
	}
	for allocation := range pass.Allocations() {
		if allocation.Job.Priority() < job.Priority() {
			candidates = append(candidates, allocation)
		}
	}
	slices.SortFunc(candidates, func(a, b *batch.Allocation) int {
		if a.Job.Priority() != b.Job.Priority() {
			return cmp.Compare(a.Job.Priority(), b.Job.Priority())
		}
		return cmp.Or(cmp.Compare(b.StartTime(), a.StartTime()), b.Job.Index()-a.Job.Index())
	})
	return candidates
}

// StartByPreemption starts the blocked job if it fits after preempting jobs of lower priority in mode, and reports
// whether job started. An open batch.Scan must then be rewound.
func StartByPreemption(pass *batch.Pass, job *batch.Job, mode batch.PreemptionMode) bool {
	candidates := ListCandidates(pass, job)
	if len(candidates) == 0 {
		return false
	}
	trial := pass.Preemptor().BeginTrial(mode)
	victims, isFound := selectVictims(trial, candidates, func() bool { return trial.Fits(job) })
	if !isFound {
		return false
	}
	var victimIDs []string
	for _, victim := range victims {
		victimIDs = append(victimIDs, victim.Job.ID())
		victimReason := reason.HigherPriority{JobID: job.ID(), Priority: job.Priority(),
			VictimPriority: victim.Job.Priority()}
		pass.Preemptor().Preempt(victim, mode, victimReason)
	}
	pass.StartBecause(job, reason.StartedByPreemption{VictimIDs: victimIDs})
	return true
}
