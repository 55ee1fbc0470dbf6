// Package csv reads a spreadsheet whose columns are job keys. Each row is parsed like a [[job]] of a scenario, so
// the meaning of a column depends on the machine model.
package csv

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"schedlab/scenarios/config"
	"schedlab/scenarios/machines"
	"schedlab/scenarios/trace/internal/input"
	"schedlab/scenarios/trace/internal/scalar"
	"schedlab/scenarios/trace/internal/table"
	"schedlab/scenarios/trace/record"
	"schedlab/sim"
	"schedlab/sim/format"
)

// maxSheetBytes is the maximum size of a sheet, whose entire text is stored in memory.
const maxSheetBytes = 1 << 30

// A Sheet is the unparsed text of a CSV file.
type Sheet struct {
	Text    string
	name    string
	layout  table.Layout
	options input.Options
}

// Load reads all of source into a Sheet.
func Load(source *input.Reader, layout table.Layout) (*Sheet, error) {
	var sheetText strings.Builder
	sheetText.Grow(int(min(source.SizeHint, maxSheetBytes)))
	errTooLarge := fmt.Errorf("the text is larger than the limit of a sheet, %d GB", maxSheetBytes>>30)
	limitedReader := &input.QuotaReader{Reader: source, RemainingBytes: maxSheetBytes, Err: errTooLarge}
	if _, err := io.Copy(&sheetText, limitedReader); err != nil {
		source.Position.Line = strings.Count(sheetText.String(), "\n") + 1
		return nil, source.WrapError(err)
	}
	return &Sheet{Text: sheetText.String(), name: source.Position.Source.Name, layout: layout,
		options: source.Options}, nil
}

// A Schema defines how the rows of a Sheet are converted to jobs.
type Schema struct {
	Model   *machines.Model
	Classes machines.Classes
	// DeriveJobSeed returns the random seed of the job with id. It is nil if the model uses no per-job seeds.
	DeriveJobSeed func(id string) uint64
}

type reader struct {
	record.Builder
	schema Schema
	rows   *table.Table
	*columnBinding
	// skipsNonJobs is true if comment rows and summary rows are skipped.
	skipsNonJobs bool
	summaries    summaryDetector
	// datedRowCount is the number of rows whose submit time is a date, on a machine without an epoch.
	datedRowCount int
	// classDefaults caches the initial state of jobBuilder for each class, and for no class under "".
	classDefaults map[string]machines.JobBuilder
	// extraTaskCount is the number of array tasks in excess of the sheet's row count.
	extraTaskCount int
	// jobBuilder and job are reused for every row.
	jobBuilder machines.JobBuilder
	job        sim.Job
}

// ParseJobs parses each row of the sheet as a job, using schema. Keys with a blank cell remain unset.
func (s *Sheet) ParseJobs(schema Schema) (*record.Set, error) {
	jobs, err := s.parseRows(schema, s.options.Revision > input.Revision1)
	if err == nil && len(jobs.Rows) == 0 && len(jobs.Omissions) > 0 && scalar.IsDigits(jobs.Omissions[0].ID) {
		return s.parseRows(schema, false) // the skipped rows are jobs with the ids #1, #2, ...
	}
	return jobs, err
}

func (s *Sheet) parseRows(schema Schema, skipsNonJobs bool) (*record.Set, error) {
	const minRowBytes = 8
	source, err := input.NewReader(strings.NewReader(s.Text), s.name, 0, s.options)
	if err != nil {
		return nil, err
	}
	rows, err := table.Open(source, s.layout, true)
	if err != nil {
		return nil, err
	}
	rows.Timestamps.ReadSample = func() string { return s.Text }
	sheetReader := &reader{
		schema:        schema,
		rows:          rows,
		skipsNonJobs:  skipsNonJobs,
		classDefaults: map[string]machines.JobBuilder{},
		jobBuilder:    schema.Model.NewJobBuilder(),
	}
	sheetReader.columnBinding, err = bindColumns(rows, schema.Model.JobKeys, s.options.Revision)
	if err != nil {
		return nil, source.WrapError(err)
	}
	sheetReader.Preallocate(min(strings.Count(s.Text, "\n"), len(s.Text)/minRowBytes), 0)
	if err := rows.VisitRows(sheetReader.parseRow); err != nil {
		return nil, err
	}
	return sheetReader.buildSet(), nil
}

// buildSet returns the parsed jobs. If the submit times are dates, the earliest date is used as the epoch.
func (r *reader) buildSet() *record.Set {
	r.warnAboutTwoPartTimes()
	if len(r.ignoredNames) > 0 {
		r.Set.AddNotice("columns that are ignored as comments: %s",
			format.SanitizeText(format.TruncateList(r.ignoredNames)))
	}
	jobSet := r.Finish()
	if r.datedRowCount > 0 {
		firstSubmit := jobSet.Rows[0].Submit
		jobSet.Epoch = time.UnixMicro(int64(firstSubmit + r.rows.Timestamps.UTCOffset)).UTC()
		jobSet.ShiftTimes(-firstSubmit)
	}
	return jobSet
}

// resetJobBuilder sets r.jobBuilder to the defaults of className, which may be empty.
func (r *reader) resetJobBuilder(className string) error {
	defaults := r.classDefaults[className]
	if defaults == nil {
		var keys config.Table
		if className != "" {
			keys = keys.With("class", config.NewString(className))
		}
		keys, err := r.schema.Classes.ExpandJob(keys)
		if err != nil {
			return err
		}
		defaults = r.schema.Model.NewJobBuilder()
		if err := r.schema.Model.SetJobKeys(defaults, keys); err != nil {
			return err
		}
		r.classDefaults[className] = defaults
	}
	r.jobBuilder.CopyFrom(defaults)
	return nil
}

func (r *reader) parseRow(cells []string) error {
	isComment := strings.HasPrefix(cells[0], "#") && r.rows.Names[0] != "#"
	if r.skipsNonJobs && (isComment || r.summaries.isSummaryRow(cells, r.columnBinding)) {
		return r.OmitRecord(strings.TrimLeft(cells[0], "# "), table.DescribeNonJobRow(cells), record.Row{})
	}
	r.summaries.addJobRow(cells, r.columnBinding)
	for i, columnName := range r.rows.Names[:min(len(r.rows.Names), len(cells))] {
		isRowNumber := table.Column(i) == r.indexColumn && scalar.IsDigits(cells[i])
		if (columnName == "" || table.Column(i) == r.indexColumn) && cells[i] != "" && !isRowNumber {
			return fmt.Errorf("%.40q is in column %d, which has no name", cells[i], i+1)
		}
	}
	if err := r.resetJobBuilder(r.classColumn.GetCell(cells)); err != nil {
		return err
	}
	for i := range r.keyColumns {
		column := &r.keyColumns[i]
		if err := r.setKey(column, column.GetCell(cells)); err != nil {
			return r.rows.WrapCellError(column.Column, err)
		}
	}
	if r.datedRowCount > 0 && r.datedRowCount != len(r.Set.Rows)+1 {
		return errors.New("some submit times are dates and others are not; make them all dates, or set machine.epoch")
	}
	if r.skipsNonJobs {
		if err := r.checkTimeFormats(r.rows); err != nil {
			return err
		}
	}
	if err := r.jobBuilder.BuildJob(&r.job); err != nil {
		return err
	}
	return r.storeJob(&r.job)
}

func (r *reader) setKey(column *keyColumn, cell string) error {
	switch {
	case cell == "":
		return nil
	case column.isText:
		return r.jobBuilder.SetKey(column.keyIndex, config.NewString(cell))
	case cell[0] == '{' || cell[0] == '[':
		inlineValue, err := config.ParseInlineValue(cell, config.Position{})
		if err != nil {
			return err
		}
		for i, element := range inlineValue.Items {
			inlineValue.Items[i].Text = column.unit.Qualify(element.Text)
		}
		return r.jobBuilder.SetKey(column.keyIndex, inlineValue)
	case column.unit == "":
		column.trackTimeFormat(cell)
	}
	// In a comma-separated file, a quoted cell such as "10,200" is a list if the key accepts a list, and otherwise a
	// number.
	if r.rows.Delimiter == "," && r.setScalar(column, cell) == nil {
		return nil
	}
	normalizedCell, err := scalar.NormalizeNumber(cell, r.rows.Delimiter)
	if err != nil {
		return err
	}
	err = r.setScalar(column, scalar.NormalizeDuration(normalizedCell))
	if err != nil && column.isSubmit {
		return r.setSubmitDate(column, cell, err)
	}
	return err
}

func (r *reader) setScalar(column *keyColumn, cellText string) error {
	return r.jobBuilder.SetKey(column.keyIndex, config.NewString(column.unit.Qualify(cellText)))
}

// setSubmitDate sets the submit time to the date in cell. It returns keyErr if cell is not a date.
func (r *reader) setSubmitDate(column *keyColumn, cell string, keyErr error) error {
	timestamp, err := r.rows.Timestamps.Parse(cell)
	switch {
	case errors.Is(err, scalar.ErrNotTimestamp):
		return keyErr
	case err != nil:
		return scalar.WrapTimestampError(cell, err)
	case r.schema.Model.Clock.HasDates():
		date := time.UnixMicro(int64(timestamp + r.rows.Timestamps.UTCOffset)).UTC()
		return r.setScalar(column, date.Format(time.RFC3339Nano))
	}
	r.datedRowCount++
	return r.jobBuilder.SetKey(column.keyIndex, config.NewNumber(timestamp.Seconds()))
}

func (r *reader) storeJob(job *sim.Job) error {
	if job.ID == "" {
		job.ID = strconv.Itoa(len(r.Set.Rows) - r.extraTaskCount + 1)
	}
	tasks := machines.ExpandArray(job)
	if tasks == nil {
		return r.storeRow(job)
	}
	r.extraTaskCount += len(tasks) - 1
	if r.extraTaskCount > machines.MaxArrayTasks {
		return machines.ErrTooManyTasks
	}
	for i := range tasks {
		if err := r.storeRow(&tasks[i]); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) storeRow(job *sim.Job) error {
	if r.schema.DeriveJobSeed != nil {
		job.Seed = r.schema.DeriveJobSeed(job.ID)
	}
	row := record.Row{
		Submit: job.Submit, Runtime: job.Runtime, Limit: job.Limit, Start: sim.Never, Nodes: int32(job.Nodes),
	}
	if job.Priority != 1 || job.Seed != 0 || job.Detail != nil {
		row.ExtraID = r.AddExtra(record.Extra{Priority: job.Priority, Seed: job.Seed, Detail: job.Detail})
	}
	r.Set.HasLimits = r.Set.HasLimits || job.Limit > 0
	return r.AddJob(row, record.Labels{ID: job.ID, User: job.User, Name: job.Name})
}
