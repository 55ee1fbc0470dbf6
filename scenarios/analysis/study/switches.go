package study

import (
	"slices"
	"strings"

	"schedlab/scenarios"
	"schedlab/scenarios/command"
	"schedlab/sim"
	"schedlab/sim/format"
)

// maxListedSwitches is the maximum number of switches that FormatPolicySequence lists individually.
const maxListedSwitches = 2

// ListPolicySwitches returns the events of scenario that switch its policy at or before endTime.
func ListPolicySwitches(scenario *scenarios.Scenario, endTime sim.Time) []scenarios.Event {
	return slices.DeleteFunc(slices.Clone(scenario.Events), func(event scenarios.Event) bool {
		return !event.Spec.Has(command.SwitchesPolicy) || event.At > endTime
	})
}

// FormatPolicySequence lists the policies that scenario uses up to endTime, for example "fcfs, then easy", so that
// results are not attributed only to the initial policy.
func FormatPolicySequence(scenario *scenarios.Scenario, endTime sim.Time) string {
	policyNames := []string{scenario.Policy.String()}
	if switchEvents := ListPolicySwitches(scenario, endTime); len(switchEvents) > maxListedSwitches {
		policyNames = append(policyNames, format.FormatCount(len(switchEvents), "change")+" of policy")
	} else {
		for _, event := range switchEvents {
			policyNames = append(policyNames, event.Arguments)
		}
	}
	return strings.Join(policyNames, ", then ")
}
