package theory

import (
	"fmt"
	"slices"
	"strings"

	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/view"
)

var symbolByBound = map[string]string{lowerBound: "≥ ", upperBound: "≤ "}

func (p Prediction) formatTitle() string {
	if p.Bound != "" {
		return p.Name + " bound"
	}
	return p.Name
}

// formatValue formats metricValue in the unit of p.Metric.
func (p Prediction) formatValue(metricValue float64) string {
	if p.Metric == localFractionMetric {
		return format.FormatPercent(metricValue)
	}
	if p.Metric == meanJobsMetric {
		return format.FormatNumber(metricValue) + " jobs"
	}
	return sim.Seconds(metricValue).FormatApproximate()
}

func (p Prediction) formatPredicted() string {
	if p.Value == nil {
		return "n/a"
	}
	return symbolByBound[p.Bound] + p.formatValue(*p.Value)
}

// formatMeasured formats the measurement with its relative margin. It returns placeholder if there is no measurement.
func (p Prediction) formatMeasured(placeholder string) string {
	switch {
	case p.Measured == nil:
		return placeholder
	case p.Interval == nil:
		return p.formatValue(*p.Measured)
	}
	marginPercent, decimalCount := 100*sim.DivideOrZero(p.Interval[1]-*p.Measured, *p.Measured), 1
	if marginPercent >= 10 {
		decimalCount = 0
	}
	return fmt.Sprintf("%s ±%.*f%%", p.formatValue(*p.Measured), decimalCount, marginPercent)
}

// FormatAssumptions returns a sentence that lists the violated assumptions or, if there are none, all assumptions.
func (p Prediction) FormatAssumptions() string {
	if p.Value != nil {
		return formatSentence(p.formatTitle() + " assumes " + strings.Join(p.Assumptions, "; "))
	}
	var violations []string
	for _, violation := range p.Violations {
		violations = append(violations, violation.Assumption+" ("+violation.Actual+")")
	}
	return formatSentence(p.formatTitle() + " does not apply. It assumes " + strings.Join(violations, "; "))
}

func formatSentence(sentence string) string { return sim.Words{Text: sentence}.FormatSentence() }

// FormatNotes returns the footnotes of BuildTable: the measurement period if it is not the entire run, and the
// assumptions of each prediction.
func FormatNotes(predictions []Prediction) (notes []string) {
	if len(predictions) > 0 && predictions[0].Since != nil {
		notes = append(notes, fmt.Sprintf("These means, and mean_jobs, are measured since the change of policy at %v.",
			sim.Seconds(*predictions[0].Since)))
	}
	for _, prediction := range predictions {
		notes = append(notes, prediction.FormatAssumptions())
	}
	return notes
}

// BuildTable returns a row for each prediction, with its predicted and measured values.
func BuildTable(predictions []Prediction) view.Table {
	table := view.Table{Header: []string{"theory", "metric", "predicted", "measured"}}
	for _, prediction := range predictions {
		measuredText := prediction.formatMeasured("none")
		if prediction.Since != nil {
			measuredText += " since " + sim.Seconds(*prediction.Since).String()
		}
		row := []string{prediction.formatTitle(), prediction.Metric, prediction.formatPredicted(), measuredText}
		table.Rows = append(table.Rows, row)
	}
	return table
}

// AddPanes returns panes, preceded by a pane of the predicted values and followed by a pane of their assumptions.
func AddPanes(panes []view.Pane, predictions []Prediction) []view.Pane {
	if len(predictions) == 0 {
		return panes
	}
	assumptionsPane := view.Pane{Title: "Assumptions"}
	for _, note := range FormatNotes(predictions) {
		assumptionsPane.Widgets = append(assumptionsPane.Widgets, view.Text(note))
	}
	return slices.Concat([]view.Pane{buildValuesPane(predictions)}, panes, []view.Pane{assumptionsPane})
}

// buildValuesPane returns a pane with a compact table of predictions, and the first violated assumption, if any.
func buildValuesPane(predictions []Prediction) view.Pane {
	table := view.Table{Header: []string{"", "predicted", "measured"}}
	for _, prediction := range predictions {
		row := []string{prediction.Name, prediction.formatPredicted(), prediction.formatMeasured("not yet")}
		table.Rows = append(table.Rows, row)
	}
	metricFamily, _, _ := strings.Cut(predictions[0].Metric, ".")
	title := "Theory: " + strings.ReplaceAll(metricFamily, "_", " ")
	pane := view.Pane{Title: title, Widgets: []view.Widget{table}}
	for _, prediction := range predictions {
		if len(prediction.Violations) > 0 {
			violation := prediction.Violations[0]
			sentence := prediction.formatTitle() + " assumes " + violation.Assumption + ", but " + violation.Actual
			pane.Widgets = append(pane.Widgets, view.Text(formatSentence(sentence)))
			break
		}
	}
	return pane
}
