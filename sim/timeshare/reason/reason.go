// Package reason defines the typed reasons of the time-shared machine, and formats them as sentences.
package reason

import (
	"fmt"

	"schedlab/sim"
	"schedlab/sim/format"
)

// Reason codes of a job that has not started.
const (
	CodeBehind    sim.ReasonCode = "behind"
	CodeNeverFits sim.ReasonCode = "never-fits"
)

// Behind is the reason of a waiting job that is not at the head of the FIFO queue.
type Behind struct {
	HeadID     string
	AheadCount int
}

// Words implements sim.Reason.
func (r Behind) Words(sim.Clock) sim.Words {
	return sim.Words{
		Code:    CodeBehind,
		Summary: "behind " + r.HeadID,
		Text: fmt.Sprintf("jobs start in order of arrival, and %s %s ahead of it; the first is %s",
			format.FormatCount(r.AheadCount, "job"), format.PluralizeVerb(r.AheadCount), r.HeadID),
	}
}

// Fields implements sim.StructuredReason.
func (r Behind) Fields() sim.ReasonFields {
	return sim.ReasonFields{sim.NewTextField("head_job", r.HeadID), sim.NewIntField("jobs_ahead", r.AheadCount)}
}

// NeverFits is the reason of a job that is rejected on arrival.
type NeverFits struct{ MachineNodeCount int }

// Words implements sim.Reason.
func (r NeverFits) Words(sim.Clock) sim.Words {
	return sim.Words{
		Code: CodeNeverFits,
		Text: "a timeshare job requires a program with a positive grain, and 1 to " +
			format.FormatCount(r.MachineNodeCount, "node"),
	}
}

// Fields implements sim.StructuredReason.
func (r NeverFits) Fields() sim.ReasonFields {
	return sim.ReasonFields{sim.NewIntField("machine_nodes", r.MachineNodeCount)}
}

// CostsChanged is the note that the os command logs.
type CostsChanged struct{ PresetName string }

// Words implements sim.Reason.
func (r CostsChanged) Words(sim.Clock) sim.Words {
	return sim.Words{Text: "costs set to the " + r.PresetName + " preset"}
}

// An EndCause identifies the cause of a running job's termination.
type EndCause uint8

// End causes.
const (
	WorkFinished EndCause = iota
	CancelledByCommand
	// EvictedForForeground ends a background job whose nodes are required by a waiting foreground job.
	EvictedForForeground
	// NoForegroundJobs ends a background job when no foreground job is active or will arrive.
	NoForegroundJobs
)

// FinalState returns the state of a job that ends for this cause.
func (c EndCause) FinalState() sim.State {
	if c == CancelledByCommand {
		return sim.Cancelled
	}
	return sim.Completed
}

// Ended is the reason of a running job's end event. Its code is the name of the final state.
type Ended struct {
	Cause EndCause
	// HasRun is false if the job ended at its start time, so that the fractions are undefined.
	HasRun bool
	// ComputeFraction and SpinFraction are fractions of the time since the job started.
	ComputeFraction, SpinFraction float64
}

// Words implements sim.Reason.
func (r Ended) Words(clock sim.Clock) sim.Words {
	reasonWords := sim.Words{Code: sim.ReasonCode(r.Cause.FinalState().String())}
	switch r.Cause {
	case WorkFinished:
	case CancelledByCommand:
		reasonWords = sim.CancelledByCommand.Reason.Words(clock)
	case EvictedForForeground:
		reasonWords.Text = "it released its nodes for a job that could not otherwise start"
	case NoForegroundJobs:
		reasonWords.Text = "only background jobs were left"
	}
	if !r.HasRun {
		return reasonWords
	}
	usageText := fmt.Sprintf("it computed for %s of its time, and spun for %s",
		format.FormatPercent(r.ComputeFraction), format.FormatPercent(r.SpinFraction))
	if reasonWords.Text != "" {
		usageText = "; " + usageText
	}
	reasonWords.Text += usageText
	if reasonWords.Continuation != "" {
		reasonWords.Continuation += usageText
	}
	return reasonWords
}

// Fields implements sim.StructuredReason.
func (r Ended) Fields() sim.ReasonFields {
	if !r.HasRun {
		return nil
	}
	return sim.ReasonFields{
		sim.NewFloatField("compute_fraction", r.ComputeFraction),
		sim.NewFloatField("spin_fraction", r.SpinFraction),
	}
}
