// Package sacct reads the accounting exports of Slurm's sacct command: delimited text, fixed-width text and JSON.
package sacct

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"schedlab/scenarios/trace/internal/input"
	"schedlab/scenarios/trace/record"
	"schedlab/sim"
)

// unsetValue represents a number that is missing from the export.
const unsetValue = -1

var stateNames = []string{
	"COMPLETED", "FAILED", "TIMEOUT", "CANCELLED", "PENDING", "RUNNING", "SUSPENDED", "NODE_FAIL", "BOOT_FAIL",
	"OUT_OF_MEMORY", "PREEMPTED", "DEADLINE", "REQUEUED", "RESIZING", "REVOKED", "COMPLETING", "CONFIGURING",
	"SPECIAL_EXIT", "STOPPED", "LAUNCH_FAILED", "REQUEUE_HOLD", "REQUEUE_FED", "RESV_DEL_HOLD", "SIGNALING",
	"STAGE_OUT",
}

// GetStateName returns Slurm's name for a record.Metadata.StateID, or "" for 0.
func GetStateName(stateID uint8) string {
	if stateID == 0 {
		return ""
	}
	return stateNames[stateID-1]
}

// An accountingRecord is one run of a job, parsed from text or JSON.
type accountingRecord struct {
	record.Labels
	cluster, partition, qos, state string
	runTimes
	// hasLocalTimes is true if the timestamps have no time zone.
	hasLocalTimes bool
	// lacksAllocation is true if the export has a field for allocated resources, and the field is empty for this job.
	lacksAllocation     bool
	limit               sim.Time
	nodeCount, cpuCount int32
	// priority is negative if it is missing from the export.
	priority float64
	// slurmRun is stored only if hasSlurmFields is true.
	slurmRun       record.SlurmRecord
	hasSlurmFields bool
}

// hasRun reports whether the job started. Before version 22.05, Slurm records a start time for a job that is cancelled
// while pending.
func (a *accountingRecord) hasRun() bool {
	if a.start == sim.Never || a.state == "PENDING" {
		return false
	}
	isZeroLength := a.elapsed == 0 || a.elapsed == sim.Never && a.end == a.start
	wasRejected := a.lacksAllocation && a.state != "COMPLETED" && a.state != "RUNNING"
	return !isZeroLength ||
		a.nodeCount != 0 && !wasRejected && !slices.Contains([]string{"CANCELLED", "DEADLINE", "REVOKED"}, a.state)
}

// computeArrivalAndStart returns the time at which the job became eligible, and its start time. arrival is never after
// start.
func (t runTimes) computeArrivalAndStart() (arrival, start sim.Time) {
	if t.start < t.submit || t.eligible == sim.Never {
		return t.submit, max(t.start, t.submit)
	}
	return min(max(t.submit, t.eligible), t.start), t.start
}

// computeRuntime returns the runtime, or sim.Never for a job that is still running. elapsed takes precedence over end -
// start, because local times are discontinuous at a daylight saving transition.
func (a *accountingRecord) computeRuntime() (sim.Time, error) {
	isActive := a.state == "RUNNING" || a.state == "SUSPENDED" || a.state == "" && a.elapsed == sim.Never
	switch {
	case isActive && a.end == sim.Never:
		return sim.Never, nil
	case a.elapsed != sim.Never:
		return a.elapsed, nil
	case a.end == sim.Never:
		return 0, errors.New("the job has finished, but has neither an end time nor an elapsed time")
	case a.end < a.start:
		return 0, errors.New("the job ends before it starts (if daylight saving time ended, set trace.timezone)")
	}
	return max(a.end-a.start-a.suspended, 0), nil
}

// completeSlurmRun returns a.slurmRun with a missing Allocated derived from Requested, or the reverse.
func (a *accountingRecord) completeSlurmRun() record.SlurmRecord {
	run := a.slurmRun
	run.SuspendedTime = a.suspended
	if run.Allocated == (record.TRES{}) {
		run.Allocated = run.Requested
		run.Allocated.CPUs = cmp.Or(int64(a.cpuCount), run.Requested.CPUs)
	}
	run.Allocated.Nodes = int64(a.nodeCount)
	if run.Requested.CPUs == 0 {
		run.Requested = run.Allocated
		run.Requested.GPUType = ""
	}
	return run
}

// A recordMerger converts accounting records to rows. It numbers the runs of a job, and drops duplicate records.
type recordMerger struct {
	record.Builder
	// firstSubmit is the earliest submit time, which is mapped to time 0.
	firstSubmit sim.Time
	// runCounts has an entry for each job id with more than one run.
	runCounts map[string]int
	revision  input.Revision
	clusters  clusterFilter
	// converter has a zone only if the option trace.timezone is set.
	converter zoneConverter
	// contradictoryTimes stores, by row index, inconsistent local times that may be caused by a daylight saving
	// transition.
	contradictoryTimes map[int]runTimes
}

func newRecordMerger(options input.Options) recordMerger {
	return recordMerger{
		// Slurm assigns ids in submission order, which some exports do not preserve.
		Builder:     record.Builder{CompareIDs: record.CompareNumericIDs, Set: record.Set{TimeZone: options.TimeZone}},
		revision:    options.Revision,
		firstSubmit: sim.Never,
		runCounts:   map[string]int{},
		clusters:    clusterFilter{selectedName: options.Cluster},
		converter:   zoneConverter{zone: options.TimeZone},

		contradictoryTimes: map[int]runTimes{},
	}
}

func (m *recordMerger) addRecord(run *accountingRecord) (err error) {
	if run.submit == sim.Never {
		return errors.New("the job has no submit time")
	}
	if run.hasLocalTimes && m.converter.zone != nil {
		run.runTimes = m.converter.convertTimes(run.runTimes)
	}
	if m.revision == input.Revision1 {
		run.cluster = ""
		run.lacksAllocation = false
		run.hasSlurmFields = false
		run.suspended = 0
	}
	if !m.clusters.includesCluster(run.cluster) {
		return m.OmitRecord(run.ID, "in another cluster", record.Row{Submit: run.submit})
	}
	m.firstSubmit = min(m.firstSubmit, run.submit)
	row := record.Row{Submit: run.submit, Start: run.start, Limit: run.limit, Nodes: run.nodeCount, CPUs: run.cpuCount}
	if !run.hasRun() {
		// A pending job may list several partitions. It is counted in the first.
		partition, _, _ := strings.Cut(run.partition, ",")
		row.PartitionID, err = m.InternPartition(partition)
		if err != nil {
			return err
		}
		return m.OmitRecord(run.ID, record.FormatNeverRanCause(run.state), row)
	}
	row.PartitionID, err = m.InternPartition(run.partition)
	if err != nil {
		return err
	}
	row.Runtime, err = run.computeRuntime()
	switch {
	case err != nil:
		return err
	case run.nodeCount == 0:
		return errors.New("the job ran on no nodes")
	case run.start < run.submit-sim.Hour:
		return errors.New("the job starts more than an hour before it is submitted")
	}
	row.Submit, row.Start = run.computeArrivalAndStart()
	if run.elapsed != sim.Never {
		m.ExtendEndTime(row.Start + run.elapsed + run.suspended)
	}
	return m.addRun(row, run)
}

// addRun adds row under the id of the job's next run, unless it duplicates an earlier run.
func (m *recordMerger) addRun(row record.Row, run *accountingRecord) error {
	metadata, err := m.buildMetadata(run)
	if err != nil {
		return err
	}
	labels := run.SanitizeText()
	if _, hasEarlierRun := m.FindRow(labels.ID); hasEarlierRun {
		runCount := max(m.runCounts[labels.ID], 1)
		if duplicateRow := m.findDuplicateRun(labels.ID, runCount, row); duplicateRow != nil {
			// In concatenated overlapping exports, the later record may contain the end of the run.
			if duplicateRow.Runtime == sim.Never {
				duplicateRow.Runtime = row.Runtime
				m.Set.Extras[duplicateRow.ExtraID-1].Metadata = metadata
			}
			return m.OmitRecord(run.ID, "a repeat of an earlier record", row)
		}
		if previousIndex, _ := m.FindRow(record.FormatRunID(labels.ID, runCount)); !m.isRerun(run, previousIndex) {
			metadata.Flags |= record.ReusesID
		}
		m.runCounts[strings.Clone(labels.ID)] = runCount + 1
		labels.ID = record.FormatRunID(labels.ID, runCount+1)
	}
	infersTimeZone := run.hasLocalTimes && m.converter.zone == nil && m.revision > input.Revision1
	if infersTimeZone && (run.hasElapsedMismatch() || run.start < run.submit) {
		m.contradictoryTimes[len(m.Set.Rows)] = run.runTimes
	}
	extra := record.Extra{Priority: 1, Metadata: metadata}
	if run.hasSlurmFields {
		extra.SlurmRecordID = m.AddSlurmRecord(run.completeSlurmRun())
	}
	row.ExtraID = m.AddExtra(extra)
	m.Set.HasLimits = m.Set.HasLimits || row.Limit > 0
	return m.AddJob(row, labels)
}

// isRerun reports whether run is a rerun of the job at previousIndex. Otherwise Slurm has reused the id, after a
// wraparound or a reset. A requeue or a resize resets the submit time to the end of the previous run.
func (m *recordMerger) isRerun(run *accountingRecord, previousIndex int) bool {
	const maxRequeueDelay = 30 * sim.Day // a requeued job may be held, and requeued again, without a record
	previousRow := &m.Set.Rows[previousIndex]
	maxDelay := sim.Day
	switch GetStateName(m.Set.Extra(previousRow).StateID) {
	case "REQUEUED", "RESIZING", "PREEMPTED", "NODE_FAIL":
		maxDelay = maxRequeueDelay
	}
	isWithinDelay := run.submit <= previousRow.Start+previousRow.Runtime+maxDelay &&
		run.end >= previousRow.Submit-maxRequeueDelay
	return isWithinDelay && m.GetUser(previousIndex) == run.SanitizeText().User
}

func (m *recordMerger) buildMetadata(run *accountingRecord) (metadata record.Metadata, err error) {
	metadata.StateID = uint8(slices.Index(stateNames, run.state) + 1)
	if run.priority >= 0 {
		metadata.LoggedPriority = uint32(min(run.priority, math.MaxUint32))
		metadata.Flags |= record.HasLoggedPriority
	}
	if run.start < run.submit {
		metadata.Flags |= record.StartsBeforeSubmit
	}
	metadata.QOSID, err = m.InternQOS(run.qos)
	return metadata, err
}

// findDuplicateRun searches the last maxComparedRuns runs of jobID for the submit time, start time and node count of
// row. It returns nil if none matches.
func (m *recordMerger) findDuplicateRun(jobID string, runCount int, row record.Row) *record.Row {
	const maxComparedRuns = 20
	for runNumber := runCount; runNumber > max(runCount-maxComparedRuns, 0); runNumber-- {
		rowIndex, _ := m.FindRow(record.FormatRunID(jobID, runNumber))
		earlierRow := &m.Set.Rows[rowIndex]
		if earlierRow.Submit == row.Submit && earlierRow.Start == row.Start && earlierRow.Nodes == row.Nodes {
			return earlierRow
		}
	}
	return nil
}

// recordUnmodelledResource records that a job has a trackable resource (TRES) of tresType, if that type is not
// modelled.
func (m *recordMerger) recordUnmodelledResource(tresType string) {
	switch {
	case tresType == "mem":
		m.AddUnmodelledResource("memory")
	case strings.Contains(tresType, "gpu"):
		m.AddUnmodelledResource("GPUs")
	case strings.HasPrefix(tresType, "gres"):
		m.AddUnmodelledResource("generic resources")
	case strings.HasPrefix(tresType, "license"):
		m.AddUnmodelledResource("licences")
	}
}

// buildSet returns the jobs, with the first submit time as the epoch. utcOffset is applied to the epoch if the time
// zone is unknown.
func (m *recordMerger) buildSet(utcOffset sim.Time) (*record.Set, error) {
	if err := m.clusters.validateSelection(); err != nil {
		return nil, err
	}
	m.inferTimeZone()
	jobSet := m.Finish()
	if jobSet.TimeZone != nil {
		utcOffset = record.GetUTCOffset(jobSet.TimeZone, m.firstSubmit)
	}
	jobSet.Epoch = time.UnixMicro(int64(m.firstSubmit + utcOffset)).UTC()
	jobSet.ShiftTimes(-m.firstSubmit)
	return jobSet, nil
}
