package export

import (
	"encoding/csv"
	"strings"

	"schedlab/scenarios"
	"schedlab/scenarios/config"
	"schedlab/scenarios/machines"
	"schedlab/sim"
)

// jobDependencies stores the keys after, after_any and think_time of a job.
type jobDependencies struct {
	after, afterAny []string
	thinkTime       sim.Time
}

// getDependencies returns the dependencies of job in scenario, or nil if job has no dependencies.
func getDependencies(scenario *scenarios.Scenario, job *sim.Job) *jobDependencies {
	encoder, hasEncoder := scenario.Model.Adapter.(machines.JobEncoder)
	if !hasEncoder || job.Detail == nil || len(scenario.Model.ListDependencies(job)) == 0 {
		return nil
	}
	// The encoder writes only valid values, and a missing think_time is 0.
	jobKeys, dependencies := encoder.EncodeJob(job), &jobDependencies{}
	dependencies.after, _ = jobKeys.Get("after").ParseItems(config.Value.ParseString)
	dependencies.afterAny, _ = jobKeys.Get("after_any").ParseItems(config.Value.ParseString)
	dependencies.thinkTime, _ = jobKeys.Get("think_time").ParseDuration()
	return dependencies
}

// formatCells returns the cells after, after_any and think_time of a job table. d may be nil.
func (d *jobDependencies) formatCells() []string {
	if d == nil {
		return []string{"", "", ""}
	}
	return []string{formatIDList(d.after), formatIDList(d.afterAny), formatSeconds(d.thinkTime)}
}

// formatIDList formats jobIDs as a CSV record, because an id may contain a comma.
func formatIDList(jobIDs []string) string {
	var csvRecord strings.Builder
	_ = csv.NewWriter(&csvRecord).WriteAll([][]string{jobIDs}) // a strings.Builder does not fail
	return escapeCSVFormula(strings.TrimSuffix(csvRecord.String(), "\n"))
}
