// Package record is the compact storage of a trace's jobs. The reader of each format fills a Builder, which returns
// a Set; package trace transforms the Set for a scenario.
package record

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"schedlab/sim"
)

// A Set contains the jobs of a trace, ordered by submit time.
type Set struct {
	Rows []Row
	// Omissions lists the records that are not simulated.
	Omissions []Omission
	Notices   []string
	// HasStarts is true if the trace records start times, and HasLimits if it records time limits.
	HasStarts, HasLimits bool
	// NodeCount is the size of the machine, or 0 if the trace does not specify it.
	NodeCount int
	// Epoch is the date of time 0, or zero if the trace has no dates.
	Epoch time.Time
	// TimeZone is the zone of the site, or nil if it is unknown.
	TimeZone *time.Location
	// PartitionNames is indexed by Row.PartitionID-1, and QOSNames by Metadata.QOSID-1.
	PartitionNames, QOSNames []string
	// Extras is indexed by Row.ExtraID-1.
	Extras []Extra
	// SlurmRuns holds the values that slurmRecords refer to. slurmRecords is indexed by Extra.SlurmRecordID-1.
	SlurmRuns    []SlurmRun
	slurmRecords []storedSlurmRecord
	// UnmodelledResources lists the requested resources that Rows do not represent.
	UnmodelledResources []string
	// labelText is the concatenated labels of all rows.
	labelText string
}

// A Row is one job. It contains no pointers, so the garbage collector does not scan Set.Rows.
type Row struct {
	Submit, Runtime, Limit sim.Time
	// Start is the recorded start time, or sim.Never.
	Start sim.Time
	// CPUs is 0 if the trace does not record it.
	Nodes, CPUs int32
	// The id, user and name are consecutive in Set.labelText, starting at labelOffset.
	labelOffset                      uint32
	idLength, userLength, nameLength uint16
	// PartitionID and ExtraID are 1-based; 0 means none.
	PartitionID uint16
	ExtraID     uint32
}

// An Extra contains the job fields that are absent from most traces.
type Extra struct {
	Priority float64
	Seed     uint64
	Detail   sim.Detail
	Metadata
	// SlurmRecordID is 1-based; 0 means none.
	SlurmRecordID uint32
}

// Metadata contains the recorded job fields that are not simulation inputs. Its size is 8 bytes.
type Metadata struct {
	// LoggedPriority is Slurm's total priority: the sum of all factors, including age and fair share.
	LoggedPriority uint32
	// QOSID and StateID are 1-based; 0 means none. The format's reader defines the states.
	QOSID   uint16
	StateID uint8
	Flags   Flags
}

// Flags is a bit set of a job's boolean metadata.
type Flags uint8

const (
	// HasLoggedPriority means that Metadata.LoggedPriority is set.
	HasLoggedPriority Flags = 1 << iota
	// RunningAtEnd means that the job is still running at the end of the trace.
	RunningAtEnd
	// StartsBeforeSubmit means that the recorded start time precedes the submit time.
	StartsBeforeSubmit
	// ReusesID means that the job is unrelated to the earlier job with its id.
	ReusesID
)

// An Omission is a record that is not simulated.
type Omission struct {
	// Cause is printed in JSON results and is part of the key of a stored result, so its text must not change.
	ID, Cause   string
	Submit      sim.Time
	PartitionID uint16
}

// ID returns the job id of row.
func (s *Set) ID(row *Row) string { return s.labelText[row.labelOffset:][:row.idLength] }

// User returns the user name of row.
func (s *Set) User(row *Row) string {
	return s.labelText[row.labelOffset:][row.idLength:][:row.userLength]
}

// Name returns the job name of row.
func (s *Set) Name(row *Row) string {
	return s.labelText[row.labelOffset:][row.idLength+row.userLength:][:row.nameLength]
}

// Partition returns the partition name of row, or "".
func (s *Set) Partition(row *Row) string {
	if row.PartitionID == 0 {
		return ""
	}
	return s.PartitionNames[row.PartitionID-1]
}

// Extra returns the extra fields of row, or their defaults.
func (s *Set) Extra(row *Row) Extra {
	if row.ExtraID == 0 {
		return Extra{Priority: 1}
	}
	return s.Extras[row.ExtraID-1]
}

// AddNotice appends a formatted notice. It does not modify the notices of a Set that s was copied from.
func (s *Set) AddNotice(format string, args ...any) {
	s.Notices = append(slices.Clip(s.Notices), fmt.Sprintf(format, args...))
}

// ShiftTimes adds offset to every submit and start time, in place.
func (s *Set) ShiftTimes(offset sim.Time) {
	for i := range s.Rows {
		row := &s.Rows[i]
		row.Submit += offset
		if row.Start != sim.Never {
			row.Start += offset
		}
	}
	for i := range s.Omissions {
		s.Omissions[i].Submit = max(s.Omissions[i].Submit+offset, 0)
	}
}

// GetUTCOffset returns the offset of zone at timestamp, a time since the Unix epoch.
func GetUTCOffset(zone *time.Location, timestamp sim.Time) sim.Time {
	_, offsetSeconds := time.UnixMicro(int64(timestamp)).In(zone).Zone()
	return sim.Time(offsetSeconds) * sim.Second
}

// GetLocalUTCOffset returns the offset of zone at the wall-clock time localDate, which is represented as UTC.
func GetLocalUTCOffset(zone *time.Location, localDate time.Time) sim.Time {
	localTime := sim.Time(localDate.UnixMicro())
	return GetUTCOffset(zone, localTime-GetUTCOffset(zone, localTime))
}

// CompareNumericIDs orders job ids by their leading number, and then by the remainder: 9, 10_2, 10_11.
func CompareNumericIDs(leftID, rightID string) int {
	leftNumber, rightNumber := GetJobNumber(leftID), GetJobNumber(rightID)
	return cmp.Or(
		cmp.Compare(len(leftNumber), len(rightNumber)), strings.Compare(leftNumber, rightNumber),
		cmp.Compare(len(leftID), len(rightID)), strings.Compare(leftID, rightID))
}

// GetJobNumber returns the leading digits of id.
func GetJobNumber(id string) string { return id[:len(id)-len(strings.TrimLeft(id, "0123456789"))] }

// FormatRunID returns the id of run runNumber of the job with jobID: 7 for the first run, 7#2 for the second.
func FormatRunID(jobID string, runNumber int) string {
	if runNumber == 1 {
		return jobID
	}
	return jobID + "#" + strconv.Itoa(runNumber)
}
