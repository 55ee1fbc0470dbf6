package sacct

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"schedlab/internal/sheet"
	"schedlab/scenarios/machines"
	"schedlab/scenarios/trace/internal/column"
	"schedlab/scenarios/trace/internal/input"
	"schedlab/scenarios/trace/internal/scalar"
	"schedlab/scenarios/trace/internal/table"
	"schedlab/scenarios/trace/record"
	"schedlab/sim"
)

// ExportCommand is the sacct command that exports every column that the reader uses.
const ExportCommand = "sacct -a -X -D -P -S START -E END -o JobID,User,Account,Partition,Submit,Eligible,Start,End," +
	"ElapsedRaw,Suspended,TimelimitRaw,NNodes,NCPUS,State,QOS,Priority,ReqTRES,AllocTRES,NodeList,JobName"

// textColumns contains the index of each column that textReader reads.
type textColumns struct {
	id, user, name, partition, qos, state, priority table.Column
	submit, eligible, start, end, elapsed, limit    table.Column
	cluster, account, suspended                     table.Column
	resources                                       resourceColumns
}

type resourceColumns struct {
	nodes, cpus, tres, memory, gres, nodeList     table.Column
	requestedTRES, allocatedTRES, requestedMemory table.Column
}

func findColumns(rows *table.Table) textColumns {
	return textColumns{
		id:        rows.FindField(column.ID, "jobid", "jobidraw"),
		user:      rows.FindField(column.User, "user", "uid"),
		name:      rows.FindField(column.Name, "jobname"),
		partition: rows.FindColumn("partition"),
		cluster:   rows.FindColumn("cluster"),
		account:   rows.FindColumn("account"),
		suspended: rows.FindColumn("suspended"),
		qos:       rows.FindColumn("qos"),
		state:     rows.FindField(column.State, "state"),
		priority:  rows.FindColumn("priority"),
		submit:    rows.FindField(column.Submit, "submit"),
		eligible:  rows.FindColumn("eligible"),
		start:     rows.FindField(column.Start, "start"),
		end:       rows.FindField(column.End, "end"),
		elapsed:   rows.FindField(column.Runtime, "elapsedraw", "elapsed"),
		// The fixed-width table truncates column names without a marker.
		limit: rows.FindField(column.Limit, "timelimitraw", "timelimitra", "timelimitr", "timelimit"),
		resources: resourceColumns{
			nodes:           rows.FindField(column.Nodes, "nnodes", "allocnodes", "reqnodes"),
			cpus:            rows.FindColumn("ncpus", "alloccpus", "reqcpus"),
			tres:            rows.FindColumn("alloctres", "reqtres"),
			allocatedTRES:   rows.FindColumn("alloctres"),
			requestedTRES:   rows.FindColumn("reqtres"),
			requestedMemory: rows.FindColumn("reqmem"),
			nodeList:        rows.FindColumn("nodelist"),
			memory:          rows.FindColumn("reqmem", "maxrss"),
			gres:            rows.FindColumn("allocgres", "reqgres"),
		},
	}
}

func (c *textColumns) checkRequired() error {
	missingColumns := table.FormatMissingColumns([]table.RequiredColumn{
		{Name: "JobID", Column: c.id},
		{Name: "Submit", Column: c.submit},
		{Name: "Start", Column: c.start},
		{Name: "End (or ElapsedRaw)", Column: max(c.end, c.elapsed)},
		{Name: "NNodes", Column: c.resources.nodes},
	})
	if missingColumns == "" {
		return nil
	}
	return fmt.Errorf("the header of this sacct export is missing %s. Export the log, with its header, by:\n  %s",
		missingColumns, ExportCommand)
}

type textReader struct {
	recordMerger
	source    *input.Reader
	rows      *table.Table
	columns   textColumns
	stepCount int
	// knownUsers is the set of user names read so far. It is nil unless multiple columns contain free text.
	knownUsers map[string]bool
	// hasTruncatedNames is true if the fixed-width table has truncated a partition name or user name.
	hasTruncatedNames bool
	// cellErr is the error of the first invalid cell.
	cellErr error
}

// ReadText parses the delimited or fixed-width export in source.
func ReadText(source *input.Reader, layout table.Layout) (*record.Set, error) {
	// sacct does not quote cells, but a spreadsheet that re-saved the output does.
	head := string(source.Head)
	isQuoted := strings.HasPrefix(head, `"`) ||
		strings.ContainsAny(layout.Delimiter, ",;\t") && strings.Contains(head, layout.Delimiter+`"`)
	rows, err := table.Open(source, layout, isQuoted)
	if err != nil {
		return nil, err
	}
	reader := &textReader{
		recordMerger: newRecordMerger(source.Options),
		source:       source,
		rows:         rows,
		columns:      findColumns(rows),
	}
	if err := reader.columns.checkRequired(); err != nil {
		return nil, source.WrapError(err)
	}
	if !isQuoted && strings.Trim(layout.Delimiter, " ") != "" {
		rows.AllowFreeText(reader.describeFreeText(source.Revision))
	}
	reader.Preallocate(source.EstimateLineCount(), 0)
	if err := rows.VisitRows(reader.parseRow); err != nil {
		return nil, err
	}
	if reader.stepCount > 0 && reader.firstSubmit == sim.Never {
		return nil, fmt.Errorf("every JobID has a dot, which marks a job step. Export the jobs by:\n  %s",
			ExportCommand)
	}
	if reader.hasTruncatedNames {
		reader.Set.AddNotice("the table truncates partition or user names with +, so names with the same prefix " +
			"count as one; export with -P to keep them")
	}
	return reader.buildSet(rows.Timestamps.UTCOffset)
}

// parseCell converts the cell in column with parseValue, or returns defaultValue if column is absent. An error is
// stored in r.cellErr.
func (r *textReader) parseCell[T any](
	cells []string, column table.Column, defaultValue T, parseValue func(string) (T, error),
) T {
	if column == table.Absent {
		return defaultValue
	}
	parsedValue, err := parseValue(cells[column])
	if err != nil && r.cellErr == nil {
		r.cellErr = r.rows.WrapCellError(column, err)
	}
	return parsedValue
}

// parseTimestamp parses the cell in column as a time since the Unix epoch. It returns sim.Never if the cell is unset or
// the column is absent.
func (r *textReader) parseTimestamp(cells []string, column table.Column) sim.Time {
	return r.parseCell(cells, column, sim.Never, func(cell string) (sim.Time, error) {
		timestamp, err := r.rows.Timestamps.Parse(cell)
		if err != nil && isUnsetTimestamp(cell) {
			return sim.Never, nil
		}
		return timestamp, scalar.WrapTimestampError(cell, err)
	})
}

// isUnsetTimestamp reports whether cell is a placeholder that sacct or pandas writes for a missing time.
func isUnsetTimestamp(cell string) bool { return scalar.IsOneOf(cell, "Unknown", "None", "NaT", "") }

func (r *textReader) parseRow(cells []string) error {
	columns := &r.columns
	id := cells[columns.id]
	if !isJobID(id) && (strings.HasPrefix(cells[0], "#") || sheet.HasSummaryLabel(cells)) {
		return r.OmitRecord(id, table.DescribeNonJobRow(cells), record.Row{})
	}
	if strings.Contains(id, ".") {
		r.stepCount++
		return nil
	}
	run := accountingRecord{
		Labels:    record.Labels{ID: id, User: columns.user.GetCell(cells), Name: columns.name.GetCell(cells)},
		partition: columns.partition.GetCell(cells),
		qos:       columns.qos.GetCell(cells),
		state:     r.parseCell(cells, columns.state, "", parseState),
		cluster:   columns.cluster.GetCell(cells),
		runTimes: runTimes{
			submit:   r.parseTimestamp(cells, columns.submit),
			eligible: r.parseTimestamp(cells, columns.eligible),
			start:    r.parseTimestamp(cells, columns.start),
			end:      r.parseTimestamp(cells, columns.end),
			elapsed:  r.parseCell(cells, columns.elapsed, sim.Never, r.parseElapsed),
		},
		limit:     r.parseCell(cells, columns.limit, 0, r.parseLimit),
		nodeCount: r.parseCell(cells, columns.resources.nodes, 0, parseCount),
		cpuCount:  r.parseCell(cells, columns.resources.cpus, 0, parseCount),
		priority:  r.parseCell(cells, columns.priority, unsetValue, r.parsePriority),
	}
	if r.revision > input.Revision1 {
		r.parseSlurmFields(cells, &run)
	}
	switch {
	case r.cellErr != nil:
		return r.cellErr
	case id == "" || !scalar.IsDigits(id[:1]):
		return fmt.Errorf("%.40q is not a job id like 7, 7_3 or 7+1", id)
	case strings.HasSuffix(id, "+") && run.hasRun():
		return fmt.Errorf("the id %q is truncated, so a job cannot be distinguished from its steps; "+
			"export with -P, or with JobID%%30", id)
	}
	run.hasLocalTimes = !r.rows.Timestamps.IsAbsolute
	run.lacksAllocation = columns.resources.lacksAllocation(cells)
	r.recordUnmodelledResources(cells)
	if r.knownUsers != nil && !r.knownUsers[run.User] {
		r.knownUsers[strings.Clone(run.User)] = true
	}
	if r.rows.Delimiter == "" && (strings.HasSuffix(run.partition, "+") || strings.HasSuffix(run.User, "+")) {
		r.hasTruncatedNames = true
	}
	return r.addRecord(&run)
}

// parseSlurmFields sets the fields of run that describe its request and its allocation.
func (r *textReader) parseSlurmFields(cells []string, run *accountingRecord) {
	columns, resources := &r.columns, &r.columns.resources
	run.hasSlurmFields = max(columns.account, columns.suspended, resources.tres, resources.nodeList) != table.Absent
	run.suspended = r.parseCell(cells, columns.suspended, 0, r.parseSuspended)
	run.slurmRun = record.SlurmRecord{
		Line:      r.source.Position.Line,
		Account:   columns.account.GetCell(cells),
		NodeList:  resources.nodeList.GetCell(cells),
		Requested: r.parseCell(cells, resources.requestedTRES, record.TRES{}, parseTRES),
		Allocated: r.parseCell(cells, resources.allocatedTRES, record.TRES{}, parseTRES),
	}
	if memory := resources.requestedMemory.GetCell(cells); memory != "" && run.slurmRun.Requested.MemoryMiB == 0 {
		run.slurmRun.Requested.MemoryMiB = parseRequestedMemory(memory, run.cpuCount, run.nodeCount)
	}
}

// parseSuspended parses cell as the suspended time. It returns 0 for a missing or truncated value.
func (r *textReader) parseSuspended(cell string) (sim.Time, error) {
	if cell == "00:00:00" || cell == "INVALID" || cell == "" || strings.HasSuffix(cell, "+") {
		return 0, nil
	}
	return scalar.ParseDuration(r.qualifyDuration(cell, r.columns.suspended), sim.Second)
}

// lacksAllocation reports whether cells record no allocated resources, as for a job that sbatch rejected.
func (c *resourceColumns) lacksAllocation(cells []string) bool {
	return c.allocatedTRES != table.Absent && cells[c.allocatedTRES] == "" ||
		strings.HasPrefix(c.nodeList.GetCell(cells), "None assi")
}

func (r *textReader) recordUnmodelledResources(cells []string) {
	columns := &r.columns.resources
	for resource := range strings.SplitSeq(columns.tres.GetCell(cells), ",") {
		tresType, _, _ := strings.Cut(resource, "=")
		r.recordUnmodelledResource(tresType)
	}
	if strings.ContainsAny(columns.memory.GetCell(cells), "123456789") {
		r.recordUnmodelledResource("mem")
	}
	if gres := columns.gres.GetCell(cells); gres != "" {
		r.recordUnmodelledResource("gres/" + gres)
	}
}

// parseState returns the element of stateNames that matches cell. It also accepts "CANCELLED by 1000" and the truncated
// "OUT_OF_ME+".
func parseState(cell string) (string, error) {
	stateName, _, _ := strings.Cut(cell, " ")
	stateName, isTruncated := strings.CutSuffix(strings.ToUpper(stateName), "+")
	stateIndex := slices.IndexFunc(stateNames, func(state string) bool {
		return state == stateName || isTruncated && strings.HasPrefix(state, stateName)
	})
	if stateIndex < 0 {
		return "", fmt.Errorf("%.40q is not a state of a Slurm job", cell)
	}
	return stateNames[stateIndex], nil
}

// parseElapsed parses cell as the elapsed time. It returns sim.Never for a missing or truncated value, so that the
// runtime is computed from the timestamps.
func (r *textReader) parseElapsed(cell string) (sim.Time, error) {
	if cell == "INVALID" || cell == "" || strings.HasSuffix(cell, "+") {
		return sim.Never, nil
	}
	return scalar.ParseDuration(r.qualifyDuration(cell, r.columns.elapsed), sim.Second)
}

// parseLimit parses cell as a time limit, and returns 0 for unlimited. An integer is in minutes.
func (r *textReader) parseLimit(cell string) (sim.Time, error) {
	if cell == "" || !scalar.IsDigits(cell[:1]) &&
		scalar.IsOneOf(cell, "UNLIMITED", "INFINITE", "Partition_Limit", "Partition+", "INVALID", "NaT") {
		return 0, nil
	}
	if prefix, isTruncated := strings.CutSuffix(cell, "+"); isTruncated {
		// A limit is a multiple of a minute, so truncation of the seconds loses no information.
		if colonIndex := strings.IndexByte(prefix, ':'); colonIndex >= 0 && len(prefix) >= colonIndex+len(":MM") {
			cell = prefix[:colonIndex+len(":MM")] + ":00"
		}
	}
	return scalar.ParseDuration(r.qualifyDuration(cell, r.columns.limit), sim.Minute)
}

// qualifyDuration applies the unit in the heading at columnIndex, if any, to cell.
func (r *textReader) qualifyDuration(cell string, columnIndex table.Column) string {
	if number, err := scalar.NormalizeNumber(cell, r.rows.Delimiter); err == nil {
		cell = number
	}
	return r.rows.GetUnit(columnIndex).Qualify(cell)
}

// parseCount parses cell as a count such as 64, 1K or 1.50K.
func parseCount(cell string) (int32, error) {
	mantissa, multiplier := cell, 1.0
	if prefix, hasSuffix := strings.CutSuffix(cell, "K"); hasSuffix {
		mantissa, multiplier = prefix, 1<<10
	} else if prefix, hasSuffix := strings.CutSuffix(cell, "M"); hasSuffix {
		mantissa, multiplier = prefix, 1<<20
	}
	number, err := scalar.ParseNumber(mantissa)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a count like 64 or 1.50K", cell)
	}
	return scalar.ConvertCount("the count", number*multiplier)
}

// parsePriority parses cell as a priority. It returns unsetValue for an empty cell.
func (r *textReader) parsePriority(cell string) (float64, error) {
	if number, err := scalar.NormalizeNumber(cell, r.rows.Delimiter); err == nil {
		cell = number
	}
	priority, err := scalar.ParseNumber(cmp.Or(cell, "-1"))
	if priority > machines.MaxPriority {
		return 0, fmt.Errorf("%g exceeds the maximum priority, %g", priority, float64(machines.MaxPriority))
	}
	return priority, err
}
