// Package trace loads the jobs of a trace: an SWF log, a Slurm accounting export, a Batsim workload, a table of
// finished jobs, or a spreadsheet. Each subpackage parses one format. ReadFile returns a File, which contains the
// unmodified trace. Options.BuildLog transforms a File into a scenario's Log.
package trace

import (
	"errors"
	"iter"
	"strconv"
	"strings"

	"schedlab/scenarios/config"
	"schedlab/scenarios/trace/internal/input"
	"schedlab/scenarios/trace/record"
	"schedlab/scenarios/trace/sacct"
	"schedlab/sim"
	"schedlab/sim/format"
)

// Size limits of a trace.
const (
	// MaxJobs is the maximum number of records.
	MaxJobs = record.MaxJobs
	// MaxFileBytes is the maximum size of the text, after decompression.
	MaxFileBytes = input.MaxFileBytes
)

// A Log contains the jobs of a trace that a scenario simulates. It is shared between runs, and must not be modified.
type Log struct {
	record.Set
	Format Format
	// Skipped counts, by cause, the records that are not simulated.
	Skipped []SkipCount
	// DependsOnSeed is true if the jobs depend on the scenario's seed.
	DependsOnSeed bool
	// Machine is the scenario's [machine] table, with defaults from the trace.
	Machine config.Table

	// originalSet is the file's Set, before any transform.
	originalSet *record.Set
	// windowStart is the start of the time window. Rows with an earlier submit time are its initial state.
	windowStart sim.Time
	// partitionSizes is indexed by Row.PartitionID. It is nil unless the partitions are node types.
	partitionSizes []int
	// rowIndexByID is nil unless jobs may depend on each other.
	rowIndexByID map[string]int
	// allowsOverrun is true if a replay of the recorded schedule does not enforce time limits.
	allowsOverrun bool
	// usesSite is true if the jobs have Slurm requests, so that several jobs may share a node.
	usesSite     bool
	textChecksum string
	getRunDigest func() string
}

// A SkipCount is the number of records that are not simulated for one cause.
type SkipCount struct {
	Cause string `json:"cause"`
	Count int    `json:"count"`
}

func (s SkipCount) String() string { return format.GroupThousands(s.Count) + " skipped: " + s.Cause }

// countByCause groups omissions by cause, in order of first occurrence.
func countByCause(omissions []record.Omission) []SkipCount {
	var skipCounts []SkipCount
	indexByCause := map[string]int{}
	for _, omission := range omissions {
		causeIndex, exists := indexByCause[omission.Cause]
		if !exists {
			causeIndex = len(skipCounts)
			indexByCause[omission.Cause] = causeIndex
			skipCounts = append(skipCounts, SkipCount{Cause: omission.Cause})
		}
		skipCounts[causeIndex].Count++
	}
	return skipCounts
}

// checkHasJobs returns an error with message and the skip counts if jobSet has no rows.
func checkHasJobs(jobSet *record.Set, message string) error {
	if len(jobSet.Rows) > 0 {
		return nil
	}
	clauses := []string{message}
	for _, skipCount := range countByCause(jobSet.Omissions) {
		clauses = append(clauses, skipCount.String())
	}
	return errors.New(strings.Join(clauses, "; "))
}

// FillJob overwrites job with the fields of row.
func (l *Log) FillJob(job *sim.Job, row *record.Row) {
	*job = sim.Job{}
	job.ID = l.ID(row)
	job.User = l.User(row)
	job.Name = l.Name(row)
	job.Submit = row.Submit
	job.Nodes = int(row.Nodes)
	job.Runtime = row.Runtime
	job.Limit = row.Limit
	job.Priority = 1
	if row.ExtraID > 0 {
		extra := &l.Extras[row.ExtraID-1]
		job.Priority, job.Seed = extra.Priority, extra.Seed
		job.Detail = extra.Detail
	}
	if l.HasStarts && row.Start != sim.Never {
		job.TraceRecord = sim.TraceRecord{Start: row.Start, HasStart: true, MayOverrun: l.allowsOverrun}
	}
	if row.Submit < l.windowStart {
		l.carryOverJob(job, row)
	}
}

// carryOverJob submits job at the start of the time window, with its remaining runtime and time limit.
func (l *Log) carryOverJob(job *sim.Job, row *record.Row) {
	job.Submit = l.windowStart
	job.TraceRecord.InitialState = sim.Waiting
	if row.Start < l.windowStart || l.Format == Squeue {
		elapsedTime := l.computeAttainedTime(row, l.windowStart)
		job.TraceRecord.InitialState = sim.Running
		job.Runtime -= elapsedTime
		job.Limit = max(job.Limit-elapsedTime, 0)
	}
}

// FindJob returns the job with the given id, and whether it exists.
func (l *Log) FindJob(id string) (job sim.Job, exists bool) {
	rowIndex, exists := l.rowIndexByID[id]
	if l.rowIndexByID == nil {
		rowIndex, exists = scanForRow(&l.Set, id)
	}
	if exists {
		l.FillJob(&job, &l.Rows[rowIndex])
	}
	return job, exists
}

// scanForRow returns the index of the row with id in jobSet, by linear search.
func scanForRow(jobSet *record.Set, id string) (rowIndex int, exists bool) {
	for i := range jobSet.Rows {
		if jobSet.ID(&jobSet.Rows[i]) == id {
			return i, true
		}
	}
	return 0, false
}

// ExplainAbsence returns the reason that the job with id was excluded from l, or "" if the file has no such job. l may
// be nil.
func (l *Log) ExplainAbsence(id string) string {
	if l == nil {
		return ""
	}
	for i := range l.originalSet.Rows {
		if rowID := l.originalSet.ID(&l.originalSet.Rows[i]); rowID == id || isComponentID(rowID, id) {
			return "the selected partition or time window excludes it"
		}
	}
	for _, omission := range l.originalSet.Omissions {
		if omission.ID == id || isComponentID(omission.ID, id) {
			return "it is skipped as " + strconv.Quote(omission.Cause)
		}
	}
	return ""
}

// ListComponentIDs returns the ids of the array tasks or heterogeneous components of jobID. l may be nil.
func (l *Log) ListComponentIDs(jobID string) []string {
	if l == nil {
		return nil
	}
	var componentIDs []string
	for i := range l.Rows {
		if id := l.ID(&l.Rows[i]); isComponentID(id, jobID) {
			componentIDs = append(componentIDs, id)
		}
	}
	return componentIDs
}

// isComponentID reports whether id has the form jobID_N or jobID+N.
func isComponentID(id, jobID string) bool {
	suffix, hasPrefix := strings.CutPrefix(id, jobID)
	return hasPrefix && strings.IndexAny(suffix, "_+") == 0
}

// IterateIDsWithDetail yields the ids of the jobs that may have dependencies. l may be nil.
func (l *Log) IterateIDsWithDetail() iter.Seq[string] {
	return func(yield func(string) bool) {
		if l == nil || l.rowIndexByID == nil {
			return
		}
		for i := range l.Rows {
			if row := &l.Rows[i]; l.Extra(row).Detail != nil && !yield(l.ID(row)) {
				return
			}
		}
	}
}

// A RecordedOutcome is the recorded termination of one run of a job. The simulation models only the runtime.
type RecordedOutcome struct {
	// State is Slurm's final state, or "".
	State string
	// NextRunID is the id of the job's next run, or "".
	NextRunID string
}

// FindRecordedOutcome returns the outcome of the run with id, or the zero value if there is none. l may be nil.
func (l *Log) FindRecordedOutcome(id string) (outcome RecordedOutcome) {
	if l == nil || l.Format != Sacct {
		return outcome
	}
	jobID, runSuffix, _ := strings.Cut(id, "#")
	runNumber, _ := strconv.Atoi(runSuffix) // the first run has no suffix
	nextRunID := record.FormatRunID(jobID, max(runNumber, 1)+1)
	for i := range l.originalSet.Rows {
		switch row := &l.originalSet.Rows[i]; l.originalSet.ID(row) {
		case id:
			outcome.State = sacct.GetStateName(l.originalSet.Extra(row).StateID)
		case nextRunID:
			if l.originalSet.Extra(row).Flags&record.ReusesID == 0 {
				outcome.NextRunID = nextRunID
			}
		}
	}
	return outcome
}

// NewWorkload returns a sim.Workload positioned at the first job.
func (l *Log) NewWorkload() sim.Workload { return &logCursor{log: l, remainingRows: l.Rows} }

type logCursor struct {
	log           *Log
	remainingRows []record.Row
}

func (c *logCursor) PeekSubmitTime() sim.Time {
	if len(c.remainingRows) == 0 {
		return sim.Never
	}
	return max(c.remainingRows[0].Submit, c.log.windowStart)
}

func (c *logCursor) ReadJob(job *sim.Job) error {
	c.log.FillJob(job, &c.remainingRows[0])
	c.remainingRows = c.remainingRows[1:]
	return nil
}

func (c *logCursor) RemainingCount() int { return len(c.remainingRows) }

func (c *logCursor) Clone() sim.Workload { return new(*c) }
