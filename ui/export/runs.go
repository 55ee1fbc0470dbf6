package export

import (
	"context"
	"encoding/csv"
	"encoding/json/jsontext"
	"io"
	"slices"
	"strconv"

	"schedlab/scenarios"
	"schedlab/scenarios/analysis/study"
)

type replicationJSON struct {
	scenarios.Result
	VariedValues map[string]jsontext.Value `json:"vary"`
	TraceSlice   *traceSliceJSON           `json:"slice,omitzero"`
	Notes        []string                  `json:"notes,omitempty"`
	Error        string                    `json:"error,omitempty"`
}

type traceSliceJSON struct {
	FromSeconds  float64 `json:"from"`
	UntilSeconds float64 `json:"until"`
}

// WriteRunsJSON writes a JSON array with the result and the varied values of each of replications, which belong to
// sourceStudy. A varied value is a JSON number if its text is numeric, and otherwise a string.
func WriteRunsJSON(w io.Writer, sourceStudy *study.Study, replications []*study.Replication) error {
	elements := make([]replicationJSON, len(replications))
	for i, replication := range replications {
		element := replicationJSON{Result: replication.Result, VariedValues: map[string]jsontext.Value{}}
		element.Notes = slices.Concat(sourceStudy.Scenario.Notices, replication.Notices)
		if err := replication.Row.Err; err != nil {
			element.Error = err.Error()
		}
		for axisIndex, valueText := range replication.Row.Values {
			if _, err := strconv.ParseFloat(valueText, 64); err != nil || !jsontext.Value(valueText).IsValid() {
				valueText = quoteJSON(valueText)
			}
			element.VariedValues[sourceStudy.Axes[axisIndex].Key] = jsontext.Value(valueText)
		}
		if traceSlice := replication.Slice; traceSlice != nil {
			element.TraceSlice = &traceSliceJSON{FromSeconds: traceSlice.From.Seconds(),
				UntilSeconds: traceSlice.Until.Seconds()}
		}
		elements[i] = element
	}
	return WriteJSON(w, elements)
}

// WriteCSV writes a row for each replication, with its job counts and all its metrics. If a row of the
// study has failed, the last column is the error.
func (c Comparison) WriteCSV(_ context.Context, w io.Writer) error {
	metricNames := c.ListMetrics().Names()
	header := []string{"policy"}
	for _, axis := range c.Axes {
		header = append(header, escapeCSVFormula(axis.Key))
	}
	if c.SliceLength > 0 {
		header = append(header, "slice_from", "slice_until")
	}
	header = append(header,
		"seed", "nodes", "read", "skipped", "rejected", "completed", "killed", "cancelled", "failed", "unfinished")
	header = append(header, metricNames...)
	if c.JoinRowErrors() != nil {
		header = append(header, "error")
	}
	rows := [][]string{header}
	for _, replication := range c.Runs {
		row := make([]string, len(header))
		copy(row, formatReplicationRow(replication, metricNames))
		if err := replication.Row.Err; err != nil {
			row[len(row)-1] = escapeCSVFormula(err.Error())
		}
		rows = append(rows, row)
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// formatReplicationRow returns the fields of one row of WriteCSV. The field of a metric that is missing from
// replication is empty.
func formatReplicationRow(replication *study.Replication, metricNames []string) []string {
	row := []string{escapeCSVFormula(replication.Row.Policy)}
	for _, variedValue := range replication.Row.Values {
		row = append(row, escapeCSVFormula(variedValue))
	}
	if traceSlice := replication.Slice; traceSlice != nil {
		row = append(row, formatSeconds(traceSlice.From), formatSeconds(traceSlice.Until))
	}
	row = append(row, strconv.FormatUint(replication.Seed, 10))
	if replication.Row.Err != nil {
		return row
	}
	row = append(row, strconv.Itoa(replication.Nodes))
	jobCounts := replication.Jobs
	for _, jobCount := range []int{
		jobCounts.Read, jobCounts.Skipped, jobCounts.Rejected,
		jobCounts.Completed, jobCounts.Killed, jobCounts.Cancelled, jobCounts.Failed, jobCounts.Unfinished,
	} {
		row = append(row, strconv.Itoa(jobCount))
	}
	for _, metricName := range metricNames {
		var field string
		if metric, isFound := replication.Metrics.Find(metricName); isFound {
			field = formatDecimal(metric.Value)
		}
		row = append(row, field)
	}
	return row
}
