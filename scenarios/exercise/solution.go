package exercise

import (
	"context"
	"fmt"
	"slices"

	"schedlab/scenarios"
	"schedlab/scenarios/config"
	"schedlab/sim"
)

// A Solution is the schedule of an exercise under one policy.
type Solution struct {
	// Scenario is the exercise's scenario under that policy.
	Scenario *scenarios.Scenario
	Jobs     []JobSolution
	EndTime  sim.Time
}

// A JobSolution contains the answers for one job, and the events that explain them.
type JobSolution struct {
	JobID string
	// Answers is parallel to Template.AnswerColumns.
	Answers    config.Table
	EventLines []string
}

// computeAnswer returns the value of c in outcome: a time in seconds, or the index of a node.
func (c AnswerColumn) computeAnswer(outcome *sim.Outcome) float64 {
	switch c.Key {
	case fieldStart:
		return outcome.Start.Seconds()
	case fieldWait:
		return outcome.Wait().Seconds()
	case fieldTurnaround:
		return (outcome.End - outcome.Job.Submit).Seconds()
	case fieldNodes:
		return float64(outcome.Lanes[0].Lo)
	}
	return outcome.End.Seconds()
}

// Solve returns the solution under each policy, in the order of the request.
func (e *Exercise) Solve(ctx context.Context) ([]Solution, error) {
	var solutions []Solution
	for _, policy := range e.generator.policies {
		solution := Solution{Scenario: e.Scenario.WithPolicy(policy)}
		for _, job := range e.Scenario.Jobs {
			history, err := solution.Scenario.BuildJobHistory(ctx, job.ID, sim.Never)
			if err != nil {
				return nil, err
			}
			solution.EndTime = max(solution.EndTime, history.Outcome.End)
			jobSolution := JobSolution{JobID: job.ID, EventLines: e.formatEvents(history)}
			for _, column := range e.Template().AnswerColumns {
				answer := newNumberField(column.Key, column.computeAnswer(&history.Outcome))
				jobSolution.Answers = append(jobSolution.Answers, answer)
			}
			solution.Jobs = append(solution.Jobs, jobSolution)
		}
		solutions = append(solutions, solution)
	}
	return solutions, nil
}

// formatEvents returns a line for each event of history after the submission. It omits the job's end unless the
// sheet requests it.
func (e *Exercise) formatEvents(history *scenarios.JobHistory) []string {
	const maxLineCount = 30
	requestsEnd := slices.ContainsFunc(e.Template().AnswerColumns, func(column AnswerColumn) bool {
		return column.Key == fieldEnd
	})
	clock := e.Scenario.Model.Clock
	var lines []string
	for _, event := range history.Events[1:] {
		if event.Kind != sim.Ended || requestsEnd {
			line := fmt.Sprintf("at %s, %s %s", clock.Format(event.At), history.Job.ID, event.Format(clock))
			lines = append(lines, line)
		}
	}
	if len(lines) > maxLineCount {
		lines = slices.Replace(lines, maxLineCount-2, len(lines)-1, "…")
	}
	return lines
}
