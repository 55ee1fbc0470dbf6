// Package gpu reads the public traces of GPU clusters: Alibaba's pod lists, and lists of training jobs.
package gpu

import (
	"cmp"
	"errors"
	"fmt"

	"schedlab/scenarios/trace/internal/scalar"
	"schedlab/scenarios/trace/internal/table"
	"schedlab/scenarios/trace/record"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/format"
	"schedlab/sim/resource"
)

var errBlankCell = errors.New("the cell is blank")

// A reader contains the state common to podReader and trainingReader.
type reader struct {
	record.Builder
	rows *table.Table
	// cellErr is the error of the first invalid cell.
	cellErr error
	// extraIDByRequest deduplicates requests, so that jobs with equal requests share one batch.Detail.
	extraIDByRequest map[resource.Request]uint32
}

func newReader(rows *table.Table) reader {
	return reader{rows: rows, extraIDByRequest: map[resource.Request]uint32{}}
}

// visitJobs calls parseRow for each row except summary rows.
func (r *reader) visitJobs(parseRow func(cells []string) error) error {
	return r.rows.VisitRows(func(cells []string) error {
		// Other summary labels, such as "max", may be job ids.
		if scalar.IsOneOf(cells[0], "Total", "Totals", "Grand Total") {
			return r.OmitRecord("", table.DescribeNonJobRow(cells), record.Row{})
		}
		return parseRow(cells)
	})
}

func (r *reader) setCellError(columnIndex table.Column, err error) {
	r.cellErr = cmp.Or(r.cellErr, r.rows.WrapCellError(columnIndex, err))
}

// normalizeCell returns the cell at columnIndex with "." as the decimal separator. A blank cell is an error.
func (r *reader) normalizeCell(cells []string, columnIndex table.Column) string {
	normalizedCell, err := scalar.NormalizeNumber(columnIndex.GetCell(cells), r.rows.Delimiter)
	if err == nil && normalizedCell == "" {
		err = errBlankCell
	}
	r.setCellError(columnIndex, err)
	return normalizedCell
}

// parseInteger parses the cell at columnIndex as an integer from 0 to maxValue.
func (r *reader) parseInteger(cells []string, columnIndex table.Column, maxValue int) int64 {
	number, err := scalar.ParseNumber(r.normalizeCell(cells, columnIndex))
	if err == nil && (number < 0 || number > float64(maxValue) || number != float64(int64(number))) {
		err = fmt.Errorf("%g is not an integer from 0 to %s", number, format.GroupThousands(maxValue))
	}
	r.setCellError(columnIndex, err)
	return int64(number)
}

// parseDuration parses the cell at columnIndex as seconds, unless the cell or its heading specifies another unit.
func (r *reader) parseDuration(cells []string, columnIndex table.Column) sim.Time {
	normalizedCell := r.rows.GetUnit(columnIndex).Qualify(r.normalizeCell(cells, columnIndex))
	duration, err := sim.ParseTime(scalar.NormalizeDuration(normalizedCell))
	r.setCellError(columnIndex, err)
	return duration
}

// addJob adds a job with row, labels and request. It returns cellErr if a cell was invalid.
func (r *reader) addJob(row record.Row, labels record.Labels, request resource.Request) error {
	if r.cellErr != nil {
		return r.cellErr
	}
	if r.extraIDByRequest[request] == 0 {
		r.extraIDByRequest[request] = r.AddExtra(record.Extra{Priority: 1, Detail: &batch.Detail{Resources: request}})
	}
	row.Start = sim.Never
	row.Nodes = 1
	row.ExtraID = r.extraIDByRequest[request]
	return r.AddJob(row, labels.SanitizeText())
}
