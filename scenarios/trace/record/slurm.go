package record

import (
	"strings"

	"schedlab/internal/container"
	"schedlab/policies/slurm/sbatch"
	"schedlab/sim"
)

// TRES is the trackable resources of a job, summed over its nodes. A field is 0 if the log does not record it.
type TRES struct {
	CPUs, Nodes, GPUs, MemoryMiB int64
	// GPUType is empty unless all GPUs are of one named type.
	GPUType string
}

// A SlurmRecord contains the fields of a Slurm record that Row does not store.
type SlurmRecord struct {
	SlurmRun
	// Line is the line number of the record.
	Line int
	// NodeList is the host list of the allocation, or "".
	NodeList string
}

// A SlurmRun contains the fields of a SlurmRecord that are equal for many jobs, which then share one value.
type SlurmRun struct {
	Account              string
	Requested, Allocated TRES
	// SuspendedTime is the total time for which the run was suspended. Row.Runtime excludes it.
	SuspendedTime sim.Time
	// Options is the complete request, if the export contains it. Otherwise the request is derived from Requested and
	// Allocated.
	Options *sbatch.Options
	// AllocatedByHost is the allocation on each host of NodeList, or nil if the export does not contain it.
	AllocatedByHost []TRES
}

// A slurmRunKey contains the comparable fields of a SlurmRun.
type slurmRunKey struct {
	account              string
	requested, allocated TRES
	suspendedTime        sim.Time
}

// A storedSlurmRecord is the compact form of a SlurmRecord. runIndex is an index of Set.SlurmRuns.
type storedSlurmRecord struct {
	nodeList       string
	line, runIndex uint32
}

// SlurmRun returns the shared Slurm fields of row, or nil. The caller must not modify them.
func (s *Set) SlurmRun(row *Row) *SlurmRun {
	if id := s.Extra(row).SlurmRecordID; id > 0 {
		return &s.SlurmRuns[s.slurmRecords[id-1].runIndex]
	}
	return nil
}

// GetSlurmLine returns SlurmRecord.Line of row, or 0 if it has no record.
func (s *Set) GetSlurmLine(row *Row) int { return int(s.getSlurmRecord(row).line) }

// GetNodeList returns SlurmRecord.NodeList of row, or "" if it has no record.
func (s *Set) GetNodeList(row *Row) string { return s.getSlurmRecord(row).nodeList }

func (s *Set) getSlurmRecord(row *Row) storedSlurmRecord {
	if id := s.Extra(row).SlurmRecordID; id > 0 {
		return s.slurmRecords[id-1]
	}
	return storedSlurmRecord{}
}

// AddSlurmRecord stores slurmRecord, and returns its Extra.SlurmRecordID. It copies the strings, which may alias a
// read buffer.
func (b *Builder) AddSlurmRecord(slurmRecord SlurmRecord) uint32 {
	if b.Set.slurmRecords == nil {
		b.Set.slurmRecords = make([]storedSlurmRecord, 0, cap(b.Set.Rows))
	}
	b.Set.slurmRecords = container.AppendDoubling(b.Set.slurmRecords, storedSlurmRecord{
		nodeList: b.internText(slurmRecord.NodeList),
		line:     uint32(slurmRecord.Line),
		runIndex: b.internSlurmRun(&slurmRecord.SlurmRun),
	})
	return uint32(len(b.Set.slurmRecords))
}

// internSlurmRun returns the index in b.Set.SlurmRuns of a value that equals run. It may modify run.
func (b *Builder) internSlurmRun(run *SlurmRun) uint32 {
	// This limit bounds the index of a log in which most runs differ.
	const maxIndexedRunCount = 1 << 16
	isComparable := run.Options == nil && run.AllocatedByHost == nil
	if runIndex, exists := b.runIndexByKey[run.buildKey()]; exists && isComparable {
		return runIndex
	}
	for _, stringField := range [...]*string{&run.Account, &run.Requested.GPUType, &run.Allocated.GPUType} {
		*stringField = b.internText(*stringField)
	}
	runIndex := uint32(len(b.Set.SlurmRuns))
	b.Set.SlurmRuns = container.AppendDoubling(b.Set.SlurmRuns, *run)
	if b.runIndexByKey == nil || len(b.runIndexByKey) == maxIndexedRunCount {
		b.runIndexByKey = map[slurmRunKey]uint32{}
	}
	if isComparable {
		b.runIndexByKey[run.buildKey()] = runIndex
	}
	return runIndex
}

func (r *SlurmRun) buildKey() slurmRunKey {
	return slurmRunKey{
		account: r.Account, requested: r.Requested, allocated: r.Allocated, suspendedTime: r.SuspendedTime,
	}
}

func (b *Builder) internText(text string) string {
	internedText, exists := b.internedTexts[text]
	if !exists && text != "" {
		if b.internedTexts == nil {
			b.internedTexts = map[string]string{}
		}
		internedText = strings.Clone(text)
		b.internedTexts[internedText] = internedText
	}
	return internedText
}

// ComputeEnd returns the recorded end of row, which must have a recorded start.
func (s *Set) ComputeEnd(row *Row) sim.Time {
	if run := s.SlurmRun(row); run != nil {
		return row.Start + row.Runtime + run.SuspendedTime
	}
	return row.Start + row.Runtime
}
