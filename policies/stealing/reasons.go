package stealing

import (
	"fmt"
	"strconv"

	"schedlab/sim"
	"schedlab/sim/format"
)

// The reason codes of waiting and started jobs.
const (
	CodeIntake            sim.ReasonCode = "intake"
	CodeBehind            sim.ReasonCode = "behind"
	CodeAcquiring         sim.ReasonCode = "hunting"
	CodeAborted           sim.ReasonCode = "gave-up"
	CodeParked            sim.ReasonCode = "parked"
	CodeLaunching         sim.ReasonCode = "launch"
	CodeInsufficientNodes sim.ReasonCode = "nodes"
	CodeLaunched          sim.ReasonCode = "launched"
)

// The reason codes of logged messages.
const (
	CodeRequest  sim.ReasonCode = "request"
	CodeReply    sim.ReasonCode = "reply"
	CodeConflict sim.ReasonCode = "conflict"
)

// singleControllerIndex is the controller index in the reasons of one-controller.
const singleControllerIndex = -1

func formatController(controllerIndex int32) string {
	if controllerIndex == singleControllerIndex {
		return "the controller"
	}
	return "controller " + strconv.Itoa(int(controllerIndex))
}

func newControllerField(controllerIndex int32) sim.ReasonField {
	return sim.NewIntField("controller", max(int(controllerIndex), 0))
}

// formatRepetitions returns "never", "once", "twice" or "3 times".
func formatRepetitions(repetitionCount int) string {
	if repetitionCount <= 2 {
		return [...]string{"never", "once", "twice"}[repetitionCount]
	}
	return format.FormatCount(repetitionCount, "time")
}

// deepQueueReason is the default reason of the pending jobs beyond maxExplainedJobs.
var deepQueueReason sim.Reason = sim.Words{
	Code:    CodeBehind,
	Summary: "in the queue",
	Text:    "it is in its controller's queue, at an unknown position",
}

// An intakeReason explains a job whose intake has not finished.
type intakeReason struct {
	controllerIndex int32
	intakeEnd       sim.Time
	now             sim.Time
}

func (r intakeReason) Words(clock sim.Clock) sim.Words {
	return sim.Words{
		Code:    CodeIntake,
		Summary: "intake in " + (r.intakeEnd - r.now).FormatApproximate(),
		Text: fmt.Sprintf("%s accepts jobs sequentially, and its intake ends at %s",
			formatController(r.controllerIndex), clock.Format(r.intakeEnd)),
	}
}

func (r intakeReason) Fields() sim.ReasonFields {
	return sim.ReasonFields{newControllerField(r.controllerIndex), sim.NewTimeField("intake_end", r.intakeEnd)}
}

// A controllerBusyReason explains a job whose controller already runs maxAcquisitions acquisitions.
type controllerBusyReason struct {
	controllerIndex int32
	position        int
	maxAcquisitions int
	blockingJobID   string
}

func (r controllerBusyReason) Words(sim.Clock) sim.Words {
	return sim.Words{
		Code:    CodeBehind,
		Summary: fmt.Sprintf("behind %s at c%d", r.blockingJobID, r.controllerIndex),
		Text: fmt.Sprintf(
			"it is %s in the queue of controller %d, which acquires nodes for %s at a time, and is busy with %s",
			format.FormatOrdinal(r.position), r.controllerIndex, format.FormatCount(r.maxAcquisitions, "job"),
			r.blockingJobID),
	}
}

func (r controllerBusyReason) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		newControllerField(r.controllerIndex),
		sim.NewIntField("queue_position", r.position),
		sim.NewIntField("max_acquisitions", r.maxAcquisitions),
		sim.NewTextField("blocking_job", r.blockingJobID),
	}
}

// A headOfLineReason explains a job behind the blocked head of the queue of one-controller.
type headOfLineReason struct {
	position  int
	headJobID string
}

func (r headOfLineReason) Words(sim.Clock) sim.Words {
	return sim.Words{
		Code:    CodeBehind,
		Summary: "behind " + r.headJobID,
		Text: fmt.Sprintf("it is %s in the queue, and the controller allocates no nodes ahead of %s",
			format.FormatOrdinal(r.position), r.headJobID),
	}
}

func (r headOfLineReason) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		sim.NewIntField("queue_position", r.position),
		sim.NewTextField("blocking_job", r.headJobID),
	}
}

// An insufficientNodesReason explains the head of the queue of one-controller.
type insufficientNodesReason struct {
	requiredCount int
	// requiredText is requiredCount with the machine's unit.
	requiredText string
	freeCount    int
}

func (r insufficientNodesReason) Words(sim.Clock) sim.Words {
	return sim.Words{
		Code:    CodeInsufficientNodes,
		Summary: fmt.Sprintf("needs %s, %d free", r.requiredText, r.freeCount),
		Text: fmt.Sprintf("needs %s, %s %s free",
			r.requiredText, format.GroupThousands(r.freeCount), format.PluralizeVerb(r.freeCount)),
	}
}

func (r insufficientNodesReason) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		sim.NewIntField("required_nodes", r.requiredCount),
		sim.NewIntField("free_nodes", r.freeCount),
	}
}

// A launchReason explains a job that has acquired all its nodes, and whose launch has not finished.
type launchReason struct {
	controllerIndex int32
	nodeCount       int
	interval        launchInterval
	now             sim.Time
}

func (r launchReason) Words(clock sim.Clock) sim.Words {
	heldText := "holds its " + format.FormatCount(r.nodeCount, "node")
	controllerName := formatController(r.controllerIndex)
	durationText := r.interval.duration().FormatApproximate()
	if r.interval.startTime > r.now {
		return sim.Words{
			Code:    CodeLaunching,
			Summary: "launch in " + (r.interval.startTime - r.now).FormatApproximate(),
			Text: fmt.Sprintf("%s, but %s launches other jobs until %s; its own launch then takes %s",
				heldText, controllerName, clock.Format(r.interval.startTime), durationText),
		}
	}
	return sim.Words{
		Code:    CodeLaunching,
		Summary: "being launched",
		Text: fmt.Sprintf("%s, and %s launches it, which takes %s, until %s",
			heldText, controllerName, durationText, clock.Format(r.interval.endTime)),
	}
}

func (r launchReason) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		newControllerField(r.controllerIndex),
		sim.NewIntField("held_nodes", r.nodeCount),
		sim.NewTimeField("launch_start", r.interval.startTime),
		sim.NewTimeField("launch_end", r.interval.endTime),
	}
}

// A fifoStartReason explains a start under one-controller.
type fifoStartReason struct {
	nodeCount      int
	launchDuration sim.Time
}

func (r fifoStartReason) Words(sim.Clock) sim.Words {
	textSuffix := fmt.Sprintf(": first in the queue, and the controller took %s to launch it on %s",
		r.launchDuration.FormatApproximate(), format.FormatCount(r.nodeCount, "node"))
	return sim.NewVerbWords(CodeLaunched, "launched in order", "started", textSuffix)
}

func (r fifoStartReason) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		sim.NewIntField("nodes", r.nodeCount),
		sim.NewTimeField("launch_duration", r.launchDuration),
	}
}

// An acquiredStartReason explains a start at the end of an acquisition.
type acquiredStartReason struct {
	controllerIndex int32
	nodeCount       int
	stolenCount     int
	abortCount      int
	launchDuration  sim.Time
	// totalDuration is the time from the first attempt to the start.
	totalDuration sim.Time
}

func (r acquiredStartReason) Words(sim.Clock) sim.Words {
	summary := "by c" + strconv.Itoa(int(r.controllerIndex))
	reasonText := fmt.Sprintf(": controller %d acquired %s", r.controllerIndex, format.FormatCount(r.nodeCount, "node"))
	if r.stolenCount > 0 {
		summary += fmt.Sprintf(", %d stolen", r.stolenCount)
		reasonText += fmt.Sprintf(", %s of them stolen,", format.GroupThousands(r.stolenCount))
	}
	reasonText += fmt.Sprintf(" and launched it, in %s, of which the launch took %s",
		r.totalDuration.FormatApproximate(), r.launchDuration.FormatApproximate())
	if r.abortCount > 0 {
		reasonText += "; it aborted " + formatRepetitions(r.abortCount)
	}
	return sim.NewVerbWords(CodeLaunched, summary, "started", reasonText)
}

func (r acquiredStartReason) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		newControllerField(r.controllerIndex),
		sim.NewIntField("nodes", r.nodeCount),
		sim.NewIntField("stolen_nodes", r.stolenCount),
		sim.NewIntField("aborts", r.abortCount),
		sim.NewTimeField("total_duration", r.totalDuration),
		sim.NewTimeField("launch_duration", r.launchDuration),
	}
}
