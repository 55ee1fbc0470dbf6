package stealing

import (
	"fmt"
	"strconv"

	"schedlab/sim"
	"schedlab/sim/format"
)

// unknownCapacity is the remainingCapacity of a reason for which it was not computed.
const unknownCapacity = -1

// An acquisitionReason is a copy of an acquisition at the time now. Its code depends on the phase.
type acquisitionReason struct {
	acquisition
	strategy        strategy
	controllerIndex int32
	maxFailures     int
	now             sim.Time
	// remainingCapacity is parkingList.capacity minus the older eligible acquisitions, or unknownCapacity.
	remainingCapacity int
}

func (c *cluster) newAcquisitionReason(jobAcquisition *acquisition, remainingCapacity int) *acquisitionReason {
	return &acquisitionReason{
		acquisition:       *jobAcquisition,
		strategy:          c.config.strategy,
		controllerIndex:   c.findHomeController(jobAcquisition.job),
		maxFailures:       c.config.maxFailures,
		now:               c.network.now,
		remainingCapacity: remainingCapacity,
	}
}

func (r *acquisitionReason) Words(clock sim.Clock) sim.Words {
	switch r.phase {
	case phaseRequesting:
		return r.formatAcquiring("queries "+r.formatShortTarget(), r.formatCurrentAttempt())
	case phaseSleeping:
		return r.formatSleeping()
	case phaseReleasing:
		return r.formatReleasing()
	case phaseParked:
		return r.formatParked()
	default:
		return r.buildLaunchReason().Words(clock)
	}
}

func (r *acquisitionReason) buildLaunchReason() launchReason {
	return launchReason{controllerIndex: r.controllerIndex, nodeCount: r.job.Nodes(), interval: r.launch, now: r.now}
}

// formatAcquiring prefixes summary and detailText with the number of held nodes.
func (r *acquisitionReason) formatAcquiring(summary, detailText string) sim.Words {
	return sim.Words{
		Code:    CodeAcquiring,
		Summary: fmt.Sprintf("holds %d/%d, %s", r.heldCount, r.job.Nodes(), summary),
		Text: fmt.Sprintf("holds %s of %s%s; %s", format.GroupThousands(r.heldCount),
			format.FormatCount(r.job.Nodes(), "node"), r.formatPreviousAttempt(), detailText),
	}
}

func (r *acquisitionReason) formatSleeping() sim.Words {
	delayText := (r.retryTime - r.now).FormatApproximate()
	if r.isRetrying() {
		return r.formatAcquiring("failure "+strconv.Itoa(r.failureCount), "it retries in "+delayText)
	}
	return sim.Words{
		Code:    CodeAborted,
		Summary: "aborted, sleeps",
		Text:    fmt.Sprintf("it has aborted %s, and restarts in %s", formatRepetitions(r.abortCount), delayText),
	}
}

func (r *acquisitionReason) formatReleasing() sim.Words {
	reasonText := fmt.Sprintf("needs %s%s; it aborts for the %s time",
		format.FormatCount(r.job.Nodes(), "node"), r.formatPreviousAttempt(), format.FormatOrdinal(r.abortCount))
	if r.heldCount > 0 || r.pendingReleaseCount > 0 {
		reasonText += ", and releases all its nodes"
	}
	return sim.Words{Code: CodeAborted, Summary: "releases nodes", Text: reasonText}
}

func (r *acquisitionReason) formatParked() sim.Words {
	reasonText := fmt.Sprintf("it has aborted %s, so it is parked until it is eligible",
		formatRepetitions(r.abortCount))
	if r.remainingCapacity != unknownCapacity {
		reasonText += fmt.Sprintf(": it needs %s, and launched jobs and older eligible jobs leave %s",
			format.FormatCount(r.job.Nodes(), "node"), format.GroupThousands(r.remainingCapacity))
	}
	return sim.Words{Code: CodeParked, Summary: fmt.Sprintf("parked, needs %d", r.job.Nodes()), Text: reasonText}
}

func (r *acquisitionReason) formatRecord(recordIndex int32) string {
	if r.strategy == strategyStrict {
		return "the store"
	}
	return "partition " + strconv.Itoa(int(recordIndex))
}

func (r *acquisitionReason) formatShortTarget() string {
	if r.strategy == strategyStrict {
		return "store"
	}
	return "p" + strconv.Itoa(int(r.currentAttempt.recordIndex))
}

// formatCurrentAttempt formats the record of the current attempt, and how it was selected.
func (r *acquisitionReason) formatCurrentAttempt() string {
	currentAttempt := r.currentAttempt
	reasonText := "it queries " + r.formatRecord(currentAttempt.recordIndex)
	switch {
	case currentAttempt.isFromView:
		return reasonText + fmt.Sprintf(" (its view, %s old, shows %s)",
			currentAttempt.viewAge.FormatApproximate(), format.GroupThousands(int(currentAttempt.viewFreeCount)))
	case r.strategy == strategyStrict:
		return reasonText
	case r.isRetrying():
		return reasonText + ", at random"
	}
	return reasonText + ", its home"
}

// formatPreviousAttempt returns the result of the previous attempt as a clause that begins with "; ", or "".
func (r *acquisitionReason) formatPreviousAttempt() string {
	previousAttempt := r.previousAttempt
	recordName := r.formatRecord(previousAttempt.recordIndex)
	var reasonText string
	switch {
	case !previousAttempt.isFinished:
		return ""
	case previousAttempt.acquiredCount > 0:
		return fmt.Sprintf("; %s supplied %s", recordName, format.GroupThousands(int(previousAttempt.acquiredCount)))
	case previousAttempt.recordIndex == noRecord:
		reasonText = fmt.Sprintf("; its view, %s old, showed no free nodes",
			previousAttempt.viewAge.FormatApproximate())
	case previousAttempt.remainingCount > 0:
		reasonText = fmt.Sprintf("; %s had only %s", recordName,
			format.GroupThousands(int(previousAttempt.remainingCount)))
	case previousAttempt.isFromView:
		reasonText = fmt.Sprintf("; %s was empty (its view, %s old, showed %s)",
			recordName, previousAttempt.viewAge.FormatApproximate(),
			format.GroupThousands(int(previousAttempt.viewFreeCount)))
	default:
		reasonText = "; " + recordName + " was empty"
	}
	return reasonText + r.formatFailureCount()
}

func (r *acquisitionReason) formatFailureCount() string {
	switch {
	case r.failureCount == 0:
		return ""
	case r.failureCount < r.maxFailures, r.failureCount == r.maxFailures && r.phase == phaseReleasing:
		return fmt.Sprintf("; failure %d of %d", r.failureCount, r.maxFailures)
	case r.phase == phaseReleasing:
		return fmt.Sprintf("; failure %d, and it is no longer eligible", r.failureCount)
	}
	return fmt.Sprintf("; failure %d, but it is eligible, so it does not abort", r.failureCount)
}

func (r *acquisitionReason) Fields() sim.ReasonFields {
	if r.phase == phaseLaunching {
		return r.buildLaunchReason().Fields()
	}
	fields := sim.ReasonFields{
		newControllerField(r.controllerIndex),
		sim.NewIntField("required_nodes", r.job.Nodes()),
		sim.NewIntField("held_nodes", r.heldCount),
		sim.NewIntField("failures", r.failureCount),
		sim.NewIntField("max_failures", r.maxFailures),
		sim.NewIntField("aborts", r.abortCount),
	}
	switch {
	case r.phase == phaseRequesting:
		fields = r.currentAttempt.appendFields(fields, "")
	case r.phase == phaseSleeping:
		fields = append(fields, sim.NewTimeField("retry_time", r.retryTime))
	case r.phase == phaseParked && r.remainingCapacity != unknownCapacity:
		fields = append(fields, sim.NewIntField("remaining_nodes", r.remainingCapacity))
	}
	if r.isRetrying() {
		fields = r.previousAttempt.appendFields(fields, "previous_")
	}
	return fields
}

// appendFields appends the values of a to fields, with prefix before each name.
func (a attempt) appendFields(fields sim.ReasonFields, prefix string) sim.ReasonFields {
	if a.recordIndex != noRecord {
		fields = append(fields, sim.NewIntField(prefix+"partition", int(a.recordIndex)))
	}
	if a.isFromView {
		fields = append(fields,
			sim.NewTimeField(prefix+"view_age", a.viewAge),
			sim.NewIntField(prefix+"view_free_nodes", int(a.viewFreeCount)))
	}
	if a.isFinished {
		fields = append(fields,
			sim.NewIntField(prefix+"taken_nodes", int(a.acquiredCount)),
			sim.NewIntField(prefix+"free_nodes", int(a.remainingCount)))
	}
	return fields
}
