// Package reason defines the typed pending, start and termination reasons of the batch machine. A reason stores values.
// Its Words method formats them, and its Fields method lists them for JSON output. In reasons, "lock" is the
// user-facing name of an advance reservation.
package reason

import (
	"slices"

	"schedlab/sim"
)

// The codes of pending reasons.
const (
	CodeHeld       sim.ReasonCode = "held"
	CodeDependency sim.ReasonCode = "dependency"
	CodePeriod     sim.ReasonCode = "period"
	CodeNodes      sim.ReasonCode = "nodes"
	CodeResources  sim.ReasonCode = "resources"
	CodeSuspended  sim.ReasonCode = "suspended"
	CodeLock       sim.ReasonCode = "lock"
	CodeBehind     sim.ReasonCode = "behind"
	CodeWouldDelay sim.ReasonCode = "would-delay"
	CodeNextPass   sim.ReasonCode = "next-pass"
	CodePolicy     sim.ReasonCode = "policy"
	CodeError      sim.ReasonCode = "error"
)

// The codes of start reasons, in addition to sim.CodeInOrder. A job that starts in its own advance reservation has
// CodeLock.
const (
	CodeOutOfOrder    sim.ReasonCode = "out-of-order"
	CodeBackfillShort sim.ReasonCode = "backfill-short"
	CodeBackfillSpare sim.ReasonCode = "backfill-spare"
	CodeDelays        sim.ReasonCode = "delays"
	CodeCarriedOver   sim.ReasonCode = "carried-over"
	CodePreempts      sim.ReasonCode = "preempts"
	CodeResumed       sim.ReasonCode = "resumed"
)

// The codes of termination and requeue reasons. A job whose dependency failed has CodeDependency.
const (
	CodeRejected  sim.ReasonCode = "rejected"
	CodeLimit     sim.ReasonCode = "limit"
	CodeFailure   sim.ReasonCode = "failure"
	CodePreempted sim.ReasonCode = "preempted"
)

// The codes that appear only in the decision trace of a pass.
const (
	CodeFits     sim.ReasonCode = "fits"
	CodeReserved sim.ReasonCode = "reserved"
	CodeResized  sim.ReasonCode = "resized"
	CodeHolds    sim.ReasonCode = "holds"
	CodeReleases sim.ReasonCode = "releases"
)

// mergeFields concatenates fieldLists. If a name occurs more than once, only its first field is included.
func mergeFields(fieldLists ...sim.ReasonFields) sim.ReasonFields {
	var mergedFields sim.ReasonFields
	for _, field := range slices.Concat(fieldLists...) {
		if !slices.ContainsFunc(mergedFields,
			func(otherField sim.ReasonField) bool { return otherField.Name == field.Name }) {
			mergedFields = append(mergedFields, field)
		}
	}
	return mergedFields
}
