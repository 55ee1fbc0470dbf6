package recorded

import (
	"fmt"
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/batch/reason"
	"schedlab/sim/format"
)

// The reason codes of the policy. A trace does not record its scheduler's decisions, so the reasons report the state
// of the machine, and no cause.
const (
	CodeRecorded   sim.ReasonCode = "recorded"
	CodeOvertaken  sim.ReasonCode = "overtaken"
	CodeLate       sim.ReasonCode = "late"
	CodeUnrecorded sim.ReasonCode = "unrecorded"
)

// dryRunState is the state that all wait reasons of one dry run share.
type dryRunState struct {
	now sim.Time
	// runningJobs is in order of arrival.
	runningJobs []*batch.Job
}

func (r *Replay) explainQueue(pass *batch.Pass) {
	explainer := pass.Explainer()
	explainer.DisableWindows()
	if r.lateness.jobCount > 0 {
		explainer.SetStatus(format.FormatCount(r.lateness.jobCount, "late start"))
	}
	sharedState := &dryRunState{now: pass.Now()}
	for allocation := range pass.Allocations() {
		sharedState.runningJobs = append(sharedState.runningJobs, allocation.Job)
	}
	slices.SortFunc(sharedState.runningJobs, func(a, b *batch.Job) int { return a.Index() - b.Index() })
	for job := range pass.Queue() {
		if targetStart, isRecorded := r.findTargetStart(job); isRecorded {
			explainer.SetReason(job, waitReason{
				dryRunState:  sharedState,
				job:          job,
				targetStart:  targetStart,
				availability: explainer.ComputeAvailability(job),
			})
		}
	}
}

// A waitReason is the pending reason of a job that has a recorded start.
type waitReason struct {
	*dryRunState
	job          *batch.Job
	targetStart  sim.Time
	availability reason.Availability
}

// listOvertakingJobs returns the running jobs that arrived after r.job.
func (r waitReason) listOvertakingJobs() []*batch.Job {
	firstIndex, _ := slices.BinarySearchFunc(r.runningJobs, r.job.Index(), func(job *batch.Job, jobIndex int) int {
		return job.Index() - jobIndex
	})
	return r.runningJobs[firstIndex:]
}

func (r waitReason) Words(clock sim.Clock) sim.Words {
	startText := "the log starts it at " + clock.Format(r.targetStart)
	if r.targetStart <= r.now {
		return sim.Words{
			Code:    CodeLate,
			Summary: (r.now - r.targetStart).FormatApproximate() + " past its logged start",
			Text:    fmt.Sprintf("%s, but here it does not fit: %s", startText, r.availability),
		}
	}
	reasonWords := sim.Words{
		Code:    CodeRecorded,
		Summary: "the log starts it in " + (r.targetStart - r.now).FormatApproximate(),
		Text:    fmt.Sprintf("%s; %s", startText, r.availability),
	}
	if overtakingJobs := r.listOvertakingJobs(); len(overtakingJobs) > 0 {
		reasonWords.Code = CodeOvertaken
		reasonWords.Text += fmt.Sprintf("; %s arrived later and %s running",
			formatJobIDs(overtakingJobs), format.PluralizeVerb(len(overtakingJobs)))
	}
	return reasonWords
}

func (r waitReason) Fields() sim.ReasonFields {
	fields := append(r.availability.Fields(), sim.NewTimeField("recorded_start", r.targetStart))
	if r.targetStart <= r.now {
		return append(fields, sim.NewTimeField("lateness", r.now-r.targetStart))
	}
	if overtakingJobs := r.listOvertakingJobs(); len(overtakingJobs) > 0 {
		fields = append(fields,
			sim.NewIntField("overtaking_jobs", len(overtakingJobs)),
			sim.NewTextField("first_overtaking_job", overtakingJobs[0].ID()))
	}
	return fields
}

func formatJobIDs(overtakingJobs []*batch.Job) string {
	jobIDs := make([]string, len(overtakingJobs))
	for i, job := range overtakingJobs {
		jobIDs[i] = job.ID()
	}
	return format.TruncateList(jobIDs)
}

// A startReason compares a start with the recorded start.
type startReason struct {
	targetStart  sim.Time
	now          sim.Time
	isRecorded   bool
	availability reason.Availability
	// otherJobCount is the number of other waiting jobs.
	otherJobCount int
}

func (r startReason) Words(clock sim.Clock) sim.Words {
	stateText := fmt.Sprintf("with %s free and %s waiting",
		r.availability.FormatFreeCount(), format.FormatCount(r.otherJobCount, "other job"))
	switch {
	case !r.isRecorded:
		return sim.NewVerbWords(CodeUnrecorded, "not in the log", "started",
			" as soon as it fitted, since the log has no start for it, "+stateText)
	case r.now > r.targetStart:
		latenessText := (r.now - r.targetStart).FormatApproximate()
		return sim.NewVerbWords(CodeLate, latenessText+" late", "started", fmt.Sprintf(
			" %s after the log's %s, when it did not fit here, %s",
			latenessText, clock.Format(r.targetStart), stateText))
	}
	return sim.NewVerbWords(CodeRecorded, "as logged", "started", " at its logged time, "+stateText)
}

func (r startReason) Fields() sim.ReasonFields {
	fields := append(r.availability.Fields(), sim.NewIntField("other_waiting_jobs", r.otherJobCount))
	if r.isRecorded {
		fields = append(fields,
			sim.NewTimeField("recorded_start", r.targetStart),
			sim.NewTimeField("lateness", r.now-r.targetStart))
	}
	return fields
}
