package scenarios

import (
	"slices"

	"schedlab/scenarios/command"
)

// A correction is a fixed bug whose schedules no migration reproduces. A file whose format is below toFormat gets
// notice if isAffected is true for its scenario.
type correction struct {
	toFormat   int
	isAffected func(*Scenario) bool
	notice     string
}

var corrections = []correction{
	{
		toFormat: 2, isAffected: hasQueuePerType,
		notice: "this recording is from an earlier schedlab, in which a job of no node type could delay the " +
			"reservation of a typed job; if it has such jobs, the schedule may differ from the recorded one",
	},
	{
		toFormat: 2, isAffected: func(scenario *Scenario) bool { return usesPolicy(scenario, "slurm") },
		notice: "this recording is from an earlier schedlab, whose slurm policy differed from Slurm; " +
			"the schedule now follows the corrected rules, so it may differ from the recorded one",
	},
}

// reportCorrections adds the notice of each correction that applies to the scenario.
func (l *loader) reportCorrections() {
	for _, entry := range corrections {
		if l.scenario.Recording.Format < entry.toFormat && entry.isAffected(l.scenario) {
			l.scenario.Notices = append(l.scenario.Notices, entry.notice)
		}
	}
}

func hasQueuePerType(scenario *Scenario) bool {
	isSet, _ := scenario.Document.Table.Get("machine").Table.Get("queue_per_type").ParseBool()
	return isSet
}

// usesPolicy reports whether policyName is the initial policy of scenario, or the target of a policy switch.
func usesPolicy(scenario *Scenario, policyName string) bool {
	return scenario.Policy.Name == policyName || slices.ContainsFunc(scenario.Events, func(event Event) bool {
		effect, isSwitch := event.Effect.(command.SwitchPolicy)
		return isSwitch && effect.Policy.Name == policyName
	})
}
