package csv

import (
	"math"
	"slices"
	"strings"

	"schedlab/internal/sheet"
	"schedlab/scenarios/trace/internal/scalar"
)

// A summaryDetector detects rows that aggregate the preceding job rows.
type summaryDetector struct {
	// previousCells contains the cells of the most recent job row.
	previousCells []string
	// These fields aggregate the runtime cells that contain plain numbers.
	runtimeCount, runtimeSum, minRuntime, maxRuntime float64
}

func (d *summaryDetector) addJobRow(cells []string, columns *columnBinding) {
	d.previousCells = append(d.previousCells[:0], cells...)
	if cell := columns.runtimeColumn.GetCell(cells); scalar.IsDigits(strings.Replace(cell, ".", "", 1)) {
		runtime, _ := scalar.ParseNumber(cell)
		if d.runtimeCount == 0 {
			d.minRuntime = runtime
		}
		d.runtimeCount, d.runtimeSum = d.runtimeCount+1, d.runtimeSum+runtime
		d.minRuntime, d.maxRuntime = min(d.minRuntime, runtime), max(d.maxRuntime, runtime)
	}
}

// isSummaryRow reports whether cells form a summary row. A label such as "sum" or "max" may also be a job id, so a
// labeled row is a summary only if it omits the submit time or its runtime equals that aggregate. The same rule applies
// to a blank id.
func (d *summaryDetector) isSummaryRow(cells []string, columns *columnBinding) bool {
	if sheet.HasSummaryLabel(cells[:1]) || cells[0] == "" && sheet.HasSummaryLabel(cells) {
		return len(d.previousCells) > 0 || slices.Contains(cells, "")
	}
	labelColumn := max(columns.idColumn, 0)
	label := cells[labelColumn]
	if len(d.previousCells) == 0 || len(label) > len("maximum:") || label == "" && d.previousCells[labelColumn] == "" {
		return false
	}
	var aggregates []float64
	switch strings.ToLower(strings.TrimSuffix(label, ":")) {
	case "":
		aggregates = []float64{d.runtimeSum, d.runtimeSum / d.runtimeCount}
	case "sum", "σ", "all":
		aggregates = []float64{d.runtimeSum}
	case "mean":
		aggregates = []float64{d.runtimeSum / d.runtimeCount}
	case "min", "minimum":
		aggregates = []float64{d.minRuntime}
	case "max", "maximum":
		aggregates = []float64{d.maxRuntime}
	case "count":
		aggregates = []float64{d.runtimeCount}
	default:
		return false
	}
	omitsNumber := slices.ContainsFunc(columns.keyColumns, func(column keyColumn) bool {
		isExpected := column.isSubmit || column.Column == columns.runtimeColumn
		return isExpected && column.GetCell(cells) == "" && column.GetCell(d.previousCells) != ""
	})
	runtime, err := scalar.ParseNumber(columns.runtimeColumn.GetCell(cells))
	isAggregate := err == nil && d.runtimeCount > 1 && slices.ContainsFunc(aggregates, func(aggregate float64) bool {
		const roundingTolerance = 0.005
		return math.Abs(runtime-aggregate) <= roundingTolerance*aggregate
	})
	if label == "" {
		return isAggregate && (omitsNumber || runtime > d.maxRuntime)
	}
	return isAggregate || omitsNumber
}
