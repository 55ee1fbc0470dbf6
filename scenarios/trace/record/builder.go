package record

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"schedlab/internal/container"
	"schedlab/scenarios/machines"
	"schedlab/sim"
	"schedlab/sim/format"
)

const (
	// MaxJobs is the maximum number of records in a trace, including omitted records.
	MaxJobs = 20_000_000
	// maxNames is the maximum number of partition names, and of QOS names.
	maxNames = 10_000
)

// A Builder collects the records that a reader parses. The zero Builder is empty.
type Builder struct {
	// Set is incomplete until Finish: it is unsorted, and has no labels.
	Set Set
	// CompareIDs, if not nil, orders jobs with equal submit times. Otherwise file order is preserved.
	CompareIDs func(left, right string) int

	labelText strings.Builder
	// ids is nil while the ids are strictly increasing, as in most traces, because that excludes duplicates.
	ids                  *idIndex
	partitionIDs, qosIDs nameIndex
	runIndexByKey        map[slurmRunKey]uint32
	internedTexts        map[string]string
	// endTime is the maximum timestamp in the trace.
	endTime sim.Time
}

// Labels are the text fields of a job.
type Labels struct{ ID, User, Name string }

// SanitizeText returns the labels with unprintable characters replaced.
func (l Labels) SanitizeText() Labels {
	return Labels{ID: format.SanitizeText(l.ID), User: format.SanitizeText(l.User), Name: format.SanitizeText(l.Name)}
}

// Preallocate reserves capacity for rowCount rows with labelBytes of labels each.
func (b *Builder) Preallocate(rowCount, labelBytes int) {
	b.Set.Rows = make([]Row, 0, min(rowCount, MaxJobs))
	b.labelText.Grow(labelBytes * cap(b.Set.Rows))
}

// GetID returns the job id of the row at rowIndex.
func (b *Builder) GetID(rowIndex int) string {
	row := &b.Set.Rows[rowIndex]
	return b.labelText.String()[row.labelOffset:][:row.idLength]
}

// GetUser returns the user name of the row at rowIndex.
func (b *Builder) GetUser(rowIndex int) string {
	row := &b.Set.Rows[rowIndex]
	return b.labelText.String()[row.labelOffset:][row.idLength:][:row.userLength]
}

// FindRow returns the index of the row with the given id, and whether it exists.
func (b *Builder) FindRow(id string) (rowIndex int, exists bool) {
	if b.ids == nil {
		if len(b.Set.Rows) == 0 {
			return 0, false
		}
		lastID := b.GetID(len(b.Set.Rows) - 1)
		if len(id) > len(lastID) || len(id) == len(lastID) && id > lastID {
			return 0, false
		}
		b.ids = newIDIndex(len(b.Set.Rows))
		for i := range b.Set.Rows {
			b.ids.addRow(b.GetID(i), i)
		}
	}
	return b.ids.findRow(id, b.GetID)
}

// AddJob appends row with labels. row.Runtime is sim.Never for a job that is still running at the end of the trace.
func (b *Builder) AddJob(row Row, labels Labels) error {
	switch _, isDuplicate := b.FindRow(labels.ID); {
	case labels.ID == "":
		return errors.New("the job has no id")
	case isDuplicate:
		// The clone prevents labels from escaping to the heap, so callers convert bytes to a string without allocating.
		return fmt.Errorf("duplicate job id %.60q", strings.Clone(labels.ID))
	case max(len(labels.ID), len(labels.User), len(labels.Name)) > machines.MaxLabelLength:
		return errors.New("the job's id, user or name is longer than 1,000 bytes")
	case b.labelText.Len() > math.MaxUint32-3*machines.MaxLabelLength:
		return errors.New("the total size of the job ids, users and names exceeds the limit of 4 GB")
	}
	b.Set.Rows = container.AppendDoubling(b.Set.Rows, row)
	storedRow := &b.Set.Rows[len(b.Set.Rows)-1]
	storedRow.labelOffset = uint32(b.labelText.Len())
	storedRow.idLength = uint16(len(labels.ID))
	storedRow.userLength = uint16(len(labels.User))
	storedRow.nameLength = uint16(len(labels.Name))
	// Grow doubles the capacity, whereas WriteString would grow it by only 25%.
	b.labelText.Grow(len(labels.ID) + len(labels.User) + len(labels.Name))
	b.labelText.WriteString(labels.ID)
	b.labelText.WriteString(labels.User)
	if labels.Name != "" {
		b.labelText.WriteString(labels.Name)
	}
	if b.ids != nil {
		b.ids.addRow(labels.ID, len(b.Set.Rows)-1)
	}
	if row.Start != sim.Never {
		b.Set.HasStarts = true
		b.ExtendEndTime(row.Start)
		if row.Runtime != sim.Never {
			b.ExtendEndTime(row.Start + row.Runtime)
		}
	}
	return b.CheckJobCount(0)
}

// ExtendEndTime raises the end time of the trace to at least endTime.
func (b *Builder) ExtendEndTime(endTime sim.Time) { b.endTime = max(b.endTime, endTime) }

// ConvertEndTime applies convertTime to the end time of the trace.
func (b *Builder) ConvertEndTime(convertTime func(sim.Time) sim.Time) {
	b.endTime = convertTime(b.endTime)
}

// OmitRecord adds an Omission with id and cause, and with the submit time and partition of row.
func (b *Builder) OmitRecord(id, cause string, row Row) error {
	b.Set.Omissions = append(b.Set.Omissions, Omission{
		ID:          strings.Clone(id[:min(len(id), machines.MaxLabelLength)]),
		Cause:       cause,
		Submit:      row.Submit,
		PartitionID: row.PartitionID,
	})
	b.ExtendEndTime(row.Submit)
	return b.CheckJobCount(0)
}

// FormatNeverRanCause returns the omission cause for a job that never started and has the recorded state.
func FormatNeverRanCause(state string) string {
	if state == "" {
		return "never ran"
	}
	return fmt.Sprintf("never ran (%.30s)", format.SanitizeText(strings.ToLower(state)))
}

// CheckJobCount returns an error if the number of records plus pendingCount exceeds MaxJobs.
func (b *Builder) CheckJobCount(pendingCount int) error {
	if len(b.Set.Rows)+len(b.Set.Omissions)+pendingCount > MaxJobs {
		return errTooManyJobs
	}
	return nil
}

var errTooManyJobs = fmt.Errorf("the trace has more than %s jobs, which is the limit", format.GroupThousands(MaxJobs))

// AddExtra stores extra, and returns its Row.ExtraID.
func (b *Builder) AddExtra(extra Extra) uint32 {
	if b.Set.Extras == nil && len(b.Set.Rows) == 0 {
		b.Set.Extras = make([]Extra, 0, cap(b.Set.Rows)) // if the first job has an Extra, most jobs have one
	}
	b.Set.Extras = container.AppendDoubling(b.Set.Extras, extra)
	return uint32(len(b.Set.Extras))
}

// InternPartition returns the Row.PartitionID of name, which is 0 for "".
func (b *Builder) InternPartition(name string) (uint16, error) {
	return b.partitionIDs.internName(name, &b.Set.PartitionNames, "partitions")
}

// InternQOS returns the Metadata.QOSID of name, which is 0 for "".
func (b *Builder) InternQOS(name string) (uint16, error) {
	return b.qosIDs.internName(name, &b.Set.QOSNames, "QOS")
}

// AddUnmodelledResource records that a job requests resource, which the simulation ignores.
func (b *Builder) AddUnmodelledResource(resource string) {
	if !slices.Contains(b.Set.UnmodelledResources, resource) {
		b.Set.UnmodelledResources = append(b.Set.UnmodelledResources, resource)
	}
}

// Finish returns the sorted Set, which may have no rows. The Builder must not be used afterwards.
func (b *Builder) Finish() *Set {
	isSortedBySubmit := true
	for i, rows := 0, b.Set.Rows; i < len(rows); i++ {
		if rows[i].Runtime == sim.Never {
			b.endRunningJob(&rows[i])
		}
		isSortedBySubmit = isSortedBySubmit && (i == 0 || rows[i-1].Submit <= rows[i].Submit)
	}
	jobSet := b.Set
	jobSet.labelText = b.labelText.String()
	compareRows := func(left, right Row) int {
		if left.Submit != right.Submit {
			return cmp.Compare(left.Submit, right.Submit)
		}
		if b.CompareIDs != nil {
			return b.CompareIDs(jobSet.ID(&left), jobSet.ID(&right))
		}
		// Labels are stored in file order, so comparing labelOffset is equivalent to a stable sort, and faster.
		return cmp.Compare(left.labelOffset, right.labelOffset)
	}
	if !isSortedBySubmit || b.CompareIDs != nil && !slices.IsSortedFunc(jobSet.Rows, compareRows) {
		slices.SortFunc(jobSet.Rows, compareRows)
	}
	return &jobSet
}

// endRunningJob sets row, a job that is still running, to end at b.endTime, so that it contributes to the load until
// then.
func (b *Builder) endRunningJob(row *Row) {
	extra := b.Set.Extra(row)
	extra.Flags |= RunningAtEnd
	row.ExtraID = b.AddExtra(extra)
	row.Runtime = 0
	row.Runtime = max(b.endTime-b.Set.ComputeEnd(row), 0)
}
