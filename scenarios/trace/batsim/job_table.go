package batsim

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"strings"
	"time"

	"schedlab/internal/sheet"
	"schedlab/scenarios/machines"
	"schedlab/scenarios/trace/internal/column"
	"schedlab/scenarios/trace/internal/input"
	"schedlab/scenarios/trace/internal/scalar"
	"schedlab/scenarios/trace/internal/table"
	"schedlab/scenarios/trace/record"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/format"
)

// unsetValue represents a blank cell. Batsim also writes -1 for a missing number.
const unsetValue = -1

// jobColumns contains the index of each column that jobTableReader reads.
type jobColumns struct {
	id, workload, user, name, priority, state   table.Column
	submit, start, wait, end, runtime, limit    table.Column
	requestedNodes, allocatedNodes, preemptions table.Column
	after, afterAny, thinkTime                  table.Column
}

func findColumns(rows *table.Table) jobColumns {
	return jobColumns{
		id:        rows.FindField(column.ID, "job_id", "jobid"),
		after:     rows.FindField(column.After),
		afterAny:  rows.FindColumn("after_any"),
		thinkTime: rows.FindColumn("think_time"),
		workload:  rows.FindColumn("workload_name"),
		user:      rows.FindField(column.User, "user"),
		name:      rows.FindField(column.Name, "name"),
		priority:  rows.FindColumn("priority"),
		state:     rows.FindField(column.State, "final_state"),
		submit:    rows.FindField(column.Submit, "submission_time"),
		start:     rows.FindField(column.Start, "starting_time"),
		wait:      rows.FindColumn("waiting_time"),
		end:       rows.FindField(column.End, "finish_time"),
		runtime:   rows.FindField(column.Runtime, "execution_time"),
		limit:     rows.FindField(column.Limit, "requested_time"),
		requestedNodes: rows.FindField(column.Nodes,
			"requested_number_of_resources", "requested_number_of_processors"),
		preemptions:    rows.FindColumn("preemptions"),
		allocatedNodes: rows.FindColumn("allocated_resources", "allocated_processors"),
	}
}

func (c *jobColumns) checkRequired() error {
	missingColumns := table.FormatMissingColumns([]table.RequiredColumn{
		{Name: "job_id", Column: c.id},
		{Name: "submission_time", Column: c.submit},
		{Name: "starting_time (or waiting_time)", Column: max(c.start, c.wait)},
		{Name: "finish_time (or execution_time)", Column: max(c.end, c.runtime)},
		{
			Name:   "requested_number_of_resources (or allocated_resources)",
			Column: max(c.requestedNodes, c.allocatedNodes),
		},
	})
	if missingColumns == "" {
		return nil
	}
	return fmt.Errorf("the job table is missing %s", missingColumns)
}

type jobTableReader struct {
	record.Builder
	rows              *table.Table
	columns           jobColumns
	requestColumns    []requestColumn
	requestByIdentity map[string]*unboundRequest
	// firstWorkload is the workload_name of the first job.
	firstWorkload string
	// cellErr is the error of the first invalid cell.
	cellErr error
}

// ReadJobTable parses the table of finished jobs in source, which Batsim, OAR and `run --jobs` write and evalys reads.
func ReadJobTable(source *input.Reader, layout table.Layout) (*record.Set, error) {
	rows, err := table.Open(source, layout, true)
	if err != nil {
		return nil, err
	}
	reader := &jobTableReader{
		rows: rows, columns: findColumns(rows),
		requestColumns: findRequestColumns(rows), requestByIdentity: map[string]*unboundRequest{},
	}
	if source.Revision == input.Revision1 {
		reader.columns.afterAny = table.Absent
	}
	if err := reader.columns.checkRequired(); err != nil {
		return nil, source.WrapError(err)
	}
	reader.Preallocate(source.EstimateLineCount(), 0)
	if err := rows.VisitRows(reader.parseRow); err != nil {
		return nil, err
	}
	jobSet := reader.Finish()
	// A first submit time beyond ten years is a Unix time from a real machine, not a simulation time.
	if len(jobSet.Rows) > 0 && jobSet.Rows[0].Submit > 10*sim.Year {
		jobSet.Epoch = time.Unix(0, 0).UTC()
	}
	return jobSet, nil
}

func (r *jobTableReader) setCellError(column table.Column, err error) {
	if err != nil && r.cellErr == nil {
		r.cellErr = r.rows.WrapCellError(column, err)
	}
}

// parseNumber parses the cell in column. It returns unsetValue for a blank cell or an absent column.
func (r *jobTableReader) parseNumber(cells []string, column table.Column) float64 {
	cell := column.GetCell(cells)
	if cell == "" {
		return unsetValue
	}
	normalizedCell, err := scalar.NormalizeNumber(cell, r.rows.Delimiter)
	r.setCellError(column, err)
	number, err := scalar.ParseNumber(normalizedCell)
	r.setCellError(column, err)
	return number
}

// parseTime parses the cell in column as seconds. It returns sim.Never if the cell is blank or -1.
func (r *jobTableReader) parseTime(cells []string, column table.Column) sim.Time {
	if cell := column.GetCell(cells); strings.Contains(cell, ":") || r.rows.GetUnit(column) != "" && cell != "-1" {
		return r.parseFormattedTime(cell, column)
	}
	seconds := r.parseNumber(cells, column)
	if seconds == unsetValue {
		return sim.Never
	}
	parsedTime, err := scalar.ConvertSeconds("the value", seconds)
	r.setCellError(column, err)
	return parsedTime
}

// parseFormattedTime parses cell as a timestamp, or as a duration in a unit other than seconds.
func (r *jobTableReader) parseFormattedTime(cell string, columnIndex table.Column) sim.Time {
	if cell == "" {
		return sim.Never
	}
	parsedTime, err := r.rows.Timestamps.Parse(cell)
	if errors.Is(err, scalar.ErrNotTimestamp) {
		parsedTime, err = scalar.ParseDuration(r.rows.GetUnit(columnIndex).Qualify(cell), sim.Second)
	} else {
		err = scalar.WrapTimestampError(cell, err)
	}
	r.setCellError(columnIndex, err)
	return parsedTime
}

// parseNodeCount returns the requested number of nodes or, if that is unset, the size of the allocation.
func (r *jobTableReader) parseNodeCount(cells []string) (int32, error) {
	requestedCount := r.parseNumber(cells, r.columns.requestedNodes)
	allocation := r.columns.allocatedNodes.GetCell(cells)
	if requestedCount != unsetValue || allocation == "" {
		return scalar.ConvertCount("the number of resources", max(requestedCount, 0))
	}
	nodes, err := sim.ParseNodes(allocation)
	return int32(nodes.Len()), r.rows.WrapCellError(r.columns.allocatedNodes, err)
}

// parseTimes returns a row in which only Submit, Start, Runtime and Limit are set.
func (r *jobTableReader) parseTimes(cells []string) record.Row {
	row := record.Row{
		Submit:  r.parseTime(cells, r.columns.submit),
		Start:   r.parseTime(cells, r.columns.start),
		Runtime: r.parseTime(cells, r.columns.runtime),
	}
	wait := r.parseTime(cells, r.columns.wait)
	if row.Start == sim.Never && wait != sim.Never && row.Submit != sim.Never {
		row.Start = row.Submit + wait
	}
	// finish_time overrides execution_time, so that one job's end and the next job's start have the same rounding.
	// Preempted jobs are excluded, because their runtime is less than end - start.
	isPreempted := r.requestColumns != nil && row.Runtime != sim.Never &&
		r.parseNumber(cells, r.columns.preemptions) > 0
	if end := r.parseTime(cells, r.columns.end); end != sim.Never && row.Start != sim.Never && !isPreempted {
		row.Runtime = end - row.Start
	}
	if limit := r.parseTime(cells, r.columns.limit); limit != sim.Never {
		row.Limit = limit
		r.Set.HasLimits = true
	}
	return row
}

func (r *jobTableReader) parseRow(cells []string) error {
	// An id may begin with # or be "total", so only a row without a submit time is skipped.
	if r.columns.submit.GetCell(cells) == "" && (strings.HasPrefix(cells[0], "#") || sheet.HasSummaryLabel(cells)) {
		return r.OmitRecord(cells[0], table.DescribeNonJobRow(cells), record.Row{})
	}
	row, extra := r.parseTimes(cells), record.Extra{Priority: 1, Detail: r.parseDependencies(cells)}
	if priority := r.parseNumber(cells, r.columns.priority); priority >= 0 {
		extra.Priority = min(priority, machines.MaxPriority)
	}
	nodeCount, err := r.parseNodeCount(cells)
	if request := r.parseRequest(cells, nodeCount); request != nil {
		extra.Detail = unboundDetail{request: request, dependencies: extra.Detail}
	}
	if extra.Priority != 1 || extra.Detail != nil {
		row.ExtraID = r.AddExtra(extra)
	}
	row.Nodes, row.CPUs = nodeCount, nodeCount
	switch finalState := r.columns.state.GetCell(cells); {
	case r.cellErr != nil || err != nil:
		return cmp.Or(r.cellErr, err)
	case row.Submit == sim.Never:
		return errors.New("the job has no submission_time")
	case row.Start == sim.Never && finalState == "":
		return errors.New("the job has neither a start time nor a final_state")
	case row.Start == sim.Never || strings.EqualFold(finalState, "REJECTED"):
		return r.OmitRecord(r.columns.id.GetCell(cells), record.FormatNeverRanCause(finalState), row)
	case row.Nodes == 0:
		return errors.New("the job ran on no resources")
	case row.Start < row.Submit || row.Runtime < 0:
		return errors.New("the job starts before it is submitted, or ends before it starts")
	case row.Runtime == sim.Never && !strings.EqualFold(finalState, "RUNNING"):
		return errors.New("the job has a start time and no end time, but its final_state is not RUNNING")
	}
	return r.AddJob(row, r.parseLabels(cells))
}

// parseDependencies parses the after, after_any and think_time cells. It returns nil if the job has no dependencies.
func (r *jobTableReader) parseDependencies(cells []string) sim.Detail {
	after, afterAny := r.parseIDs(cells, r.columns.after), r.parseIDs(cells, r.columns.afterAny)
	if after == nil && afterAny == nil {
		return nil
	}
	detail := &batch.Detail{After: after, AfterAny: afterAny}
	if thinkTime := r.parseTime(cells, r.columns.thinkTime); thinkTime != sim.Never {
		detail.ThinkTime = thinkTime
	}
	return detail
}

// parseIDs parses the cell at columnIndex as a CSV record of job ids.
func (r *jobTableReader) parseIDs(cells []string, columnIndex table.Column) []string {
	cell := unescapeFormula(columnIndex.GetCell(cells))
	if cell == "" {
		return nil
	}
	reader := csv.NewReader(strings.NewReader(format.SanitizeText(cell)))
	reader.TrimLeadingSpace = true
	ids, err := reader.Read()
	r.setCellError(columnIndex, err)
	return ids
}

func (r *jobTableReader) parseLabels(cells []string) record.Labels {
	labels := record.Labels{
		ID:   unescapeFormula(r.columns.id.GetCell(cells)),
		User: unescapeFormula(r.columns.user.GetCell(cells)),
		Name: unescapeFormula(r.columns.name.GetCell(cells)),
	}.SanitizeText()
	// Ids are unique only within a workload, so ids outside firstWorkload are prefixed with "workload!", as in Batsim.
	if workload := r.columns.workload.GetCell(cells); len(r.Set.Rows) == 0 {
		r.firstWorkload = workload
	} else if workload != r.firstWorkload {
		labels.ID = format.SanitizeText(workload) + "!" + labels.ID
	}
	return labels
}

// unescapeFormula removes the leading apostrophe that prevents a spreadsheet from evaluating cell as a formula.
func unescapeFormula(cell string) string {
	if len(cell) > 1 && cell[0] == '\'' && strings.ContainsAny(cell[1:2], "=+-@") {
		return cell[1:]
	}
	return cell
}
