package machines

import (
	"regexp"

	"schedlab/sim"
	"schedlab/sim/view"
)

// A JobExpander is an Adapter on which one listed job can expand to several jobs, such as a periodic task.
type JobExpander interface {
	IsTemplate(job *sim.Job) bool
	// ExpandJobs returns the jobs to run for jobs, the listed jobs in input order. It may modify jobs.
	ExpandJobs(jobs []sim.Job) ([]sim.Job, error)
}

// A RunSummarizer is an Adapter that adds a model-specific summary to the printed result of a run.
type RunSummarizer interface {
	BuildRunSummary(machine sim.Machine) view.RunSummary
}

// A UnitDetector is an Adapter whose times are displayed without units if the input has none.
type UnitDetector interface {
	// HasUnitlessTimes reports whether all times of the jobs built so far are unitless numbers.
	HasUnitlessTimes() bool
}

var timeUnitPattern = regexp.MustCompile(`\d ?(?i:[:µμumsdh])`)

// HasTimeUnit reports whether text contains a number that is followed by a time unit or a colon.
func HasTimeUnit(text string) bool { return timeUnitPattern.MatchString(text) }
