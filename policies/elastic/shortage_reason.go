package elastic

import (
	"fmt"
	"slices"
	"strings"

	"schedlab/sim"
	"schedlab/sim/batch"
)

// A shortageReason extends the machine's reason for a job with insufficient nodes by the causes that prevent running
// jobs from shrinking. It classifies the running jobs lazily, when it is formatted.
type shortageReason struct {
	shortage sim.Reason
	job      *batch.Job
	state    *dryRunState
}

// A shrinkDiagnosis classifies the running jobs by the cause that prevents shrinking them for one waiting job.
type shrinkDiagnosis struct {
	shrinkableJobs, cooldownJobs, protectedJobs, minSizeJobs, rigidJobs []*batch.Job
	// missingCount is the waiting job's node shortage, and reclaimableCount is the surplus node count of
	// shrinkableJobs.
	missingCount     int
	reclaimableCount int
	// firstCooldownEnd is the cooldown end time of cooldownJobs[0].
	firstCooldownEnd sim.Time
	// sufficientCooldownEnd is the time at which missingCount nodes become reclaimable, or sim.Never.
	sufficientCooldownEnd sim.Time
}

func (r shortageReason) classifyRunningJobs() shrinkDiagnosis {
	sharedState, rules := r.state, &r.state.rules
	diagnosis := shrinkDiagnosis{
		missingCount:          rules.sizer.ComputeMinSize(r.job) - sharedState.freeCount,
		sufficientCooldownEnd: sim.Never,
	}
	var cooldownAllocations []*batch.Allocation
	for _, allocation := range sharedState.allocations {
		switch surplusCount := rules.countSurplusNodes(allocation); {
		case !isElastic(allocation):
			diagnosis.rigidJobs = append(diagnosis.rigidJobs, allocation.Job)
		case surplusCount == 0:
			diagnosis.minSizeJobs = append(diagnosis.minSizeJobs, allocation.Job)
		case rules.isProtected(allocation, r.job):
			diagnosis.protectedJobs = append(diagnosis.protectedJobs, allocation.Job)
		case sharedState.isInCooldown(allocation):
			diagnosis.cooldownJobs = append(diagnosis.cooldownJobs, allocation.Job)
			cooldownAllocations = append(cooldownAllocations, allocation)
		default:
			diagnosis.shrinkableJobs = append(diagnosis.shrinkableJobs, allocation.Job)
			diagnosis.reclaimableCount += surplusCount
		}
	}
	if len(cooldownAllocations) > 0 {
		diagnosis.firstCooldownEnd = sharedState.computeCooldownEnd(cooldownAllocations[0])
	}
	remainingCount := diagnosis.missingCount - diagnosis.reclaimableCount
	for i := 0; i < len(cooldownAllocations) && remainingCount > 0; i++ {
		remainingCount -= rules.countSurplusNodes(cooldownAllocations[i])
		if remainingCount <= 0 {
			diagnosis.sufficientCooldownEnd = sharedState.computeCooldownEnd(cooldownAllocations[i])
		}
	}
	return diagnosis
}

func (r shortageReason) Words(clock sim.Clock) sim.Words {
	reasonWords, diagnosis := r.shortage.Words(clock), r.classifyRunningJobs()
	if diagnosis.sufficientCooldownEnd != sim.Never {
		reasonWords.Summary = "cooldown ends " + clock.Format(diagnosis.sufficientCooldownEnd)
	}
	clauses := []string{reasonWords.Text}
	if diagnosis.reclaimableCount >= diagnosis.missingCount {
		clauses = append(clauses, fmt.Sprintf("%s could release %d, but %s",
			formatJobIDs(diagnosis.shrinkableJobs), diagnosis.reclaimableCount, r.formatAdmissionDelay(clock)))
	} else if diagnosis.reclaimableCount > 0 {
		clauses = append(clauses, fmt.Sprintf("%s could release only %d, so no job shrinks",
			formatJobIDs(diagnosis.shrinkableJobs), diagnosis.reclaimableCount))
	}
	appendClause := func(jobs []*batch.Job, singular, plural, suffix string) {
		if len(jobs) > 0 {
			clauses = append(clauses, formatJobIDs(jobs)+" "+selectPluralForm(len(jobs), singular, plural)+suffix)
		}
	}
	appendClause(diagnosis.cooldownJobs, "is in its cooldown until ", "are in their cooldowns, the first until ",
		clock.Format(diagnosis.firstCooldownEnd))
	singular, plural := r.state.rules.formatProtection(r.job)
	appendClause(diagnosis.protectedJobs, singular, plural, "")
	appendClause(diagnosis.minSizeJobs, "is at its min", "are at their mins", "")
	appendClause(diagnosis.rigidJobs, "is rigid", "are rigid", "")
	reasonWords.Text = strings.Join(clauses, "; ")
	return reasonWords
}

// formatAdmissionDelay formats the cause of the job's wait when enough nodes are reclaimable.
func (r shortageReason) formatAdmissionDelay(clock sim.Clock) string {
	sharedState := r.state
	if sharedState.hasAdvanceReservation {
		return "a lock prevents it"
	}
	if allocationIndex := slices.IndexFunc(sharedState.allocations, sharedState.isInCooldown); allocationIndex >= 0 {
		cooldownEnd := sharedState.computeCooldownEnd(sharedState.allocations[allocationIndex])
		return "admission is retried only when the next cooldown ends, at " + clock.Format(cooldownEnd)
	}
	return "admission is retried only when a cooldown ends"
}

func (r shortageReason) Fields() sim.ReasonFields {
	diagnosis := r.classifyRunningJobs()
	fields := slices.Concat(
		sim.GetReasonFields(r.shortage),
		sim.ReasonFields{sim.NewIntField("reclaimable_nodes", diagnosis.reclaimableCount)},
		buildJobListFields("shrinkable", diagnosis.shrinkableJobs),
		buildJobListFields("cooldown", diagnosis.cooldownJobs),
		buildJobListFields("protected", diagnosis.protectedJobs),
		buildJobListFields("min_size", diagnosis.minSizeJobs),
		buildJobListFields("rigid", diagnosis.rigidJobs),
	)
	if len(diagnosis.cooldownJobs) > 0 {
		fields = append(fields, sim.NewTimeField("first_cooldown_end", diagnosis.firstCooldownEnd))
	}
	if diagnosis.sufficientCooldownEnd != sim.Never {
		fields = append(fields, sim.NewTimeField("sufficient_cooldown_end", diagnosis.sufficientCooldownEnd))
	}
	return fields
}
