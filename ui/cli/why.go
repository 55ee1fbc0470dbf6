package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"schedlab/scenarios"
	"schedlab/scenarios/analysis/study"
	"schedlab/sim"
	"schedlab/sim/view"
)

func (a *app) newWhyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "why SCENARIO JOB",
		Short: "Print a job's history, or its pending reason at one time",
		Args:  requireArgCount(2, 2),
	}
	flags := a.addScenarioFlags(cmd)
	isJSON := cmd.Flags().Bool("json", false, "print JSON")
	timeText := cmd.Flags().String("at", "", "print the job's state and reason after the events at time `T`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		scenario, err := a.openScenario(args[0], flags)
		if err != nil {
			return err
		}
		untilTime, err := parseTimeFlag(scenario, "--at", *timeText)
		if err != nil {
			return err
		}
		history, err := scenario.BuildJobHistory(cmd.Context(), args[1], untilTime)
		if err != nil {
			return err
		}
		a.writeStderr(history.PrintBuffer.FormatLines(scenario.Model.Clock)...)
		if *isJSON {
			return a.printJSON(newJobHistoryJSON(scenario, history))
		}
		return a.printText(formatJobHistory(scenario, history, untilTime) + formatTraceRecord(scenario, &history.Job))
	}
	return cmd
}

func formatJobHistory(scenario *scenarios.Scenario, history *scenarios.JobHistory, untilTime sim.Time) string {
	clock := scenario.Model.Clock
	outcome := history.Outcome
	policyNames := study.FormatPolicySequence(scenario, min(untilTime, outcome.End))
	properties := append(view.ListJobProperties(&history.Job, clock), history.Properties...)
	outputText := joinLines(fmt.Sprintf("Job %s under %s: %s", history.Job.ID, policyNames,
		formatProperties(properties)))
	if untilTime != sim.Never {
		return outputText + joinLines("At "+clock.Format(untilTime)+" "+formatJobState(history))
	}
	var rows [][]string
	for _, event := range history.Events {
		rows = append(rows, []string{"", clock.Format(event.At), event.Format(clock)})
	}
	outputText += formatColumns(rows, alignAllLeft)
	if outcome.State == sim.Unfinished {
		outputText += joinLines("It is unfinished when the run ends. " + history.Reason.FormatSentence())
	} else if outcome.Start != sim.Never {
		outputText += fmt.Sprintf("It waited %s, and ran for %s.\n",
			clock.FormatDuration(outcome.Wait()), clock.FormatDuration(outcome.ComputeRunTime()))
	}
	return outputText
}

func formatJobState(history *scenarios.JobHistory) string {
	if history.Outcome.State == sim.Future {
		return "it is " + history.Reason.Text + "."
	}
	return fmt.Sprintf("it is %s. %s", history.Outcome.State, history.Reason.FormatSentence())
}

func formatProperties(properties []view.Property) string {
	propertyTexts := make([]string, len(properties))
	for i, property := range properties {
		propertyTexts[i] = property.Name + " " + property.Value
	}
	return strings.Join(propertyTexts, ", ")
}

// formatTraceRecord describes the recorded outcome of job in the trace, separately from its simulated outcome.
func formatTraceRecord(scenario *scenarios.Scenario, job *sim.Job) string {
	record := job.TraceRecord
	if !record.HasStart {
		return ""
	}
	lines := []string{"The log records its actual start at " + scenario.Model.Clock.Format(record.Start) + "."}
	recordedOutcome := scenario.Trace.FindRecordedOutcome(job.ID)
	if recordedOutcome.State != "" && recordedOutcome.State != "COMPLETED" {
		lines = append(lines, "Its state in the log is "+recordedOutcome.State+"; only its runtime is modelled.")
	}
	if recordedOutcome.NextRunID != "" {
		lines = append(lines, "The log records a later run of it, as the job "+recordedOutcome.NextRunID+".")
	}
	if record.InitialState != sim.Future {
		lines = append(lines, "It was "+record.InitialState.String()+
			" at the start of the time window, and all other times here count from that start.")
	}
	return joinLines(lines...)
}

type jobHistoryJSON struct {
	Job    string     `json:"job"`
	State  string     `json:"state"`
	Reason reasonJSON `json:"reason"`
	Submit *float64   `json:"submit,omitzero"`
	Start  *float64   `json:"start,omitzero"`
	End    *float64   `json:"end,omitzero"`
	// RecordedStart is the start time in the trace, and Start is the simulated start time.
	RecordedStart *float64          `json:"recorded_start,omitzero"`
	RecordedState string            `json:"recorded_state,omitempty"`
	NextRunID     string            `json:"recorded_rerun,omitempty"`
	Properties    map[string]string `json:"facts,omitempty"`
	Events        []eventJSON       `json:"events"`
}

type reasonJSON struct {
	Code   sim.ReasonCode   `json:"code"`
	Slurm  string           `json:"slurm,omitempty"`
	Text   string           `json:"text"`
	Fields sim.ReasonFields `json:"fields,omitempty"`
}

type eventJSON struct {
	At     float64          `json:"at"`
	Code   sim.ReasonCode   `json:"code,omitempty"`
	Text   string           `json:"text"`
	Fields sim.ReasonFields `json:"fields,omitempty"`
}

func newJobHistoryJSON(scenario *scenarios.Scenario, history *scenarios.JobHistory) jobHistoryJSON {
	clock := scenario.Model.Clock
	recordedOutcome := scenario.Trace.FindRecordedOutcome(history.Job.ID)
	convertToOptionalSeconds := func(t sim.Time) *float64 {
		if t == sim.Never || history.Outcome.State == sim.Future {
			return nil
		}
		return new(t.Seconds())
	}
	historyDocument := jobHistoryJSON{
		Job:   history.Job.ID,
		State: history.Outcome.State.String(),
		Reason: reasonJSON{
			Code: history.Reason.Code, Text: history.Reason.Text, Fields: sim.GetReasonFields(history.TypedReason),
			Slurm: history.Reason.SlurmName,
		},
		Submit:        convertToOptionalSeconds(history.Job.Submit),
		Start:         convertToOptionalSeconds(history.Outcome.Start),
		End:           convertToOptionalSeconds(history.Outcome.End),
		RecordedState: recordedOutcome.State,
		NextRunID:     recordedOutcome.NextRunID,
		Properties:    map[string]string{},
		Events:        []eventJSON{},
	}
	if history.Job.TraceRecord.HasStart {
		historyDocument.RecordedStart = new(history.Job.TraceRecord.Start.Seconds())
	}
	for _, property := range history.Properties {
		historyDocument.Properties[property.Name] = property.Value
	}
	for _, event := range history.Events {
		historyDocument.Events = append(historyDocument.Events, eventJSON{
			At:     event.At.Seconds(),
			Code:   clock.FormatReason(event.Reason).Code,
			Text:   event.Format(clock),
			Fields: sim.GetReasonFields(event.Reason),
		})
	}
	return historyDocument
}
