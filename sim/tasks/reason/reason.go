// Package reason defines the reasons of the tasks machine: why a job started, waits, runs or completed.
// Each is a struct of typed values that implements sim.StructuredReason.
package reason

import (
	"fmt"

	"schedlab/sim"
)

// Reason codes for a job's start.
const (
	CodeRandom      sim.ReasonCode = "random"
	CodeRoundRobin  sim.ReasonCode = "in-turn"
	CodeLeastLoaded sim.ReasonCode = "least-loaded"
	CodeLeastWork   sim.ReasonCode = "least-work"
	CodeFreeSlot    sim.ReasonCode = "free-slot"
	CodeSpeculative sim.ReasonCode = "speculative"
	CodeLateBinding sim.ReasonCode = "late-binding"
	CodeClaimed     sim.ReasonCode = "claimed"
	CodeOffered     sim.ReasonCode = "offered"
	CodeLocal       sim.ReasonCode = "local"
	CodeNonLocal    sim.ReasonCode = "non-local"
	CodeMinCost     sim.ReasonCode = "min-cost"
)

// Reason codes for an active job.
const (
	CodeCentralQueue   sim.ReasonCode = "central-queue"
	CodeQueuedAtWorker sim.ReasonCode = "behind"
	CodeProbing        sim.ReasonCode = "probing"
	CodeSlotRequest    sim.ReasonCode = "asking"
	CodeInFlight       sim.ReasonCode = "in-flight"
	CodeStraggler      sim.ReasonCode = "straggler"
	CodeDependencies   sim.ReasonCode = "needs"
	CodeSharing        sim.ReasonCode = "sharing"
	CodeRunning        sim.ReasonCode = "running"
	CodeHedged         sim.ReasonCode = "hedged"
)

// Reason codes for a job's completion.
const (
	CodeRequiredCountReached sim.ReasonCode = "enough"
	CodeLastTask             sim.ReasonCode = "last-task"
)

func newWords(code sim.ReasonCode, summary, formatString string, args ...any) sim.Words {
	return sim.Words{Code: code, Summary: summary, Text: fmt.Sprintf(formatString, args...)}
}

// formatTaskCopy returns "task 3", or "a copy of task 3" if copyIndex is positive.
func formatTaskCopy(task int32, copyIndex uint8) string {
	if copyIndex > 0 {
		return fmt.Sprintf("a copy of task %d", task)
	}
	return fmt.Sprintf("task %d", task)
}

func newTaskField(task int32) sim.ReasonField      { return sim.NewIntField("task", int(task)) }
func newWorkerField(worker int32) sim.ReasonField  { return sim.NewIntField("worker", int(worker)) }
func newDelayField(delay sim.Time) sim.ReasonField { return sim.NewTimeField("message_delay", delay) }
