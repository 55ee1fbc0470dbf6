package warehouse

import (
	"fmt"

	"schedlab/sim"
	"schedlab/sim/format"
)

// The reason codes of the speculator.
const (
	CodeCopied     sim.ReasonCode = "copied"
	CodeNotCopied  sim.ReasonCode = "not-copied"
	CodeCloned     sim.ReasonCode = "cloned"
	CodeNotCloned  sim.ReasonCode = "not-cloned"
	CodeAllocation sim.ReasonCode = "allocation"
)

// A stragglerTest identifies the quantity that determines a testResult.
type stragglerTest string

const (
	testCopyCount   stragglerTest = "copies"
	testAge         stragglerTest = "age"
	testProgress    stragglerTest = "progress"
	testRate        stragglerTest = "projected_runtime"
	testSampleCount stragglerTest = "finished_tasks"
	testProbability stragglerTest = "probability"
	testSaving      stragglerTest = "saving"
)

func (v testResult) formatTest() string {
	formatDuration := func(seconds float64) string { return sim.Seconds(max(seconds, 0)).FormatApproximate() }
	switch v.test {
	case testCopyCount:
		return fmt.Sprintf("it already has %d copies", v.copyCount)
	case testAge:
		return fmt.Sprintf("it has run for %s, and min_age is %s", formatDuration(v.value), formatDuration(v.threshold))
	case testProgress:
		return fmt.Sprintf("its progress is %.2f, and a straggler's is below %.2f", v.value, max(v.threshold, 0))
	case testRate:
		return fmt.Sprintf("at its rate it takes %s, and the job's slowest quarter takes over %s",
			formatDuration(v.value), formatDuration(v.threshold))
	case testProbability:
		return fmt.Sprintf("a copy saves slot time with probability %.2f, and that must exceed %.2f", v.value,
			v.threshold)
	case testSaving:
		return fmt.Sprintf("a copy is expected to save %s, and that must exceed %s",
			formatDuration(v.value), formatDuration(v.threshold))
	default:
		return "no task of the job has finished, so a copy's runtime is unknown"
	}
}

// stragglerReason is the note of a speculative copy, or the reason why a running task is not copied.
type stragglerReason struct {
	testResult
	isCopied   bool
	copyWorker int32
	// reachedCopyLimit is the maximum number of copies if that many are running, and otherwise 0.
	freeCount, reachedCopyLimit int
}

func (r stragglerReason) Words(sim.Clock) sim.Words {
	subjectText := fmt.Sprintf("task %d (%s left)", r.Index, r.report.RemainingTime.FormatApproximate())
	if r.report.ElapsedTime == 0 {
		subjectText = fmt.Sprintf("task %d", r.Index)
	}
	if r.isCopied {
		return newWords(CodeCopied, "copied", "%s is copied to worker %d: %s", subjectText, r.copyWorker,
			r.formatTest())
	}
	reasonWords := newWords(CodeNotCopied, "not copied", "%s gets no copy: %s", subjectText, r.formatTest())
	if !r.isStraggler {
		return reasonWords
	}
	conditionText := "a heartbeat at which an eligible slot is idle"
	if r.reachedCopyLimit > 0 {
		conditionText = fmt.Sprintf("a copy to end, because the cap is %d", r.reachedCopyLimit)
	} else if r.freeCount == 0 {
		conditionText = "a free slot"
	}
	reasonWords.Text = fmt.Sprintf("%s is a straggler: %s; its copy waits for %s", subjectText, r.formatTest(),
		conditionText)
	return reasonWords
}

func (r stragglerReason) Fields() sim.ReasonFields {
	fields := sim.ReasonFields{
		sim.NewIntField("task", int(r.Index)), sim.NewTimeField("remaining_time", r.report.RemainingTime),
		sim.NewFloatField(string(r.test), r.value), sim.NewFloatField("threshold", r.threshold),
	}
	if r.isCopied {
		fields = append(fields, sim.NewIntField("worker", int(r.copyWorker)))
	}
	return fields
}

// cloneReason is Dolly's decision for a job. cloneFraction and utilization include the job's clones.
type cloneReason struct {
	taskCount, copyCount                                    int
	cloneFraction, maxFraction, utilization, maxUtilization float64
	isGranted                                               bool
}

func (r cloneReason) Clone() cloneReason { return r }

func (r cloneReason) Words(sim.Clock) sim.Words {
	taskCount := format.FormatCount(r.taskCount, "task")
	if r.copyCount == 1 {
		return newWords(CodeNotCloned, "not cloned", "not cloned: one copy is sufficient for %s", taskCount)
	}
	code, verb := CodeNotCloned, "not cloned"
	if r.isGranted {
		code, verb = CodeCloned, "cloned"
	}
	return newWords(code, verb,
		"%s: with %d copies of its %s, clones hold %s of the slots (budget %s) and utilization is %s (ceiling %s)",
		verb, r.copyCount, taskCount, format.FormatPercent(r.cloneFraction), format.FormatPercent(r.maxFraction),
		format.FormatPercent(r.utilization), format.FormatPercent(r.maxUtilization))
}

func (r cloneReason) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		sim.NewIntField("tasks", r.taskCount), sim.NewIntField("copies", r.copyCount),
		sim.NewFloatField("clone_fraction", r.cloneFraction), sim.NewFloatField("budget", r.maxFraction),
		sim.NewFloatField("utilization", r.utilization), sim.NewFloatField("ceiling", r.maxUtilization),
	}
}

// allocationReason is Hopper's allocation for a job.
type allocationReason struct {
	virtualSize, totalSize           float64
	slotCount, allocation, heldCount int
}

func (r allocationReason) Words(sim.Clock) sim.Words {
	rule := "the smallest jobs are served first"
	if float64(r.slotCount) > r.totalSize {
		rule = "the slots are divided in proportion"
	}
	return newWords(CodeAllocation, fmt.Sprintf("holds %d of %d", r.heldCount, r.allocation),
		"it is allocated %s and holds %d: its virtual size is %s of %s in total, on %s, so %s",
		format.FormatCount(r.allocation, "slot"), r.heldCount, format.FormatNumber(r.virtualSize),
		format.FormatNumber(r.totalSize), format.FormatCount(r.slotCount, "slot"), rule)
}

func (r allocationReason) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		sim.NewIntField("allocation", r.allocation), sim.NewIntField("held_slots", r.heldCount),
		sim.NewFloatField("virtual_size", r.virtualSize), sim.NewFloatField("total_virtual_size", r.totalSize),
		sim.NewIntField("slots", r.slotCount),
	}
}
