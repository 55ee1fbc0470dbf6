// Package swf reads the Standard Workload Format 2.2 of the Parallel Workloads Archive.
package swf

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"schedlab/scenarios/trace/internal/input"
	"schedlab/scenarios/trace/internal/scalar"
	"schedlab/scenarios/trace/record"
	"schedlab/sim"
	"schedlab/sim/format"
)

// The 0-based indexes of the fields of a line.
const (
	fieldID                  = 0
	fieldSubmit              = 1
	fieldWait                = 2
	fieldRuntime             = 3
	fieldAllocatedProcessors = 4
	fieldUsedMemory          = 6
	fieldRequestedProcessors = 7
	fieldLimit               = 8
	fieldRequestedMemory     = 9
	fieldStatus              = 10
	fieldUser                = 11
	fieldPartition           = 15
	fieldPrecedingJob        = 16
	fieldThinkTime           = 17
	fieldCount               = 18
)

// The values of fieldStatus. The range statusFirstPart to statusLastPart denotes one part of a preempted job.
const (
	statusFirstPart = 2
	statusLastPart  = 4
	statusCancelled = 5
)

type reader struct {
	record.Builder
	relations
	revision input.Revision
	// maxProcs, maxNodes and maxJobs are the header's values, or 0.
	maxProcs, maxNodes, maxJobs int
	highestJobNumber            float64
	fields                      lineFields
}

// IsMatch reports whether the first non-blank, non-comment element of lines, if any, starts with three numbers.
func IsMatch(lines []string) bool {
	minFieldCount := 3
	for _, line := range lines {
		switch fields := strings.Fields(line); {
		case len(fields) == 0 || fields[0][0] == ';':
		case fields[0][0] == '#': // a comment, or the header of a sheet
			minFieldCount = fieldCount
		default:
			return len(fields) >= minFieldCount && strings.Trim(strings.Join(fields[:3], ""), "0123456789.-") == ""
		}
	}
	return minFieldCount < fieldCount
}

// Read parses the SWF text in source.
func Read(source *input.Reader) (*record.Set, error) {
	const typicalLabelBytes = len("1234567" + "123") // a job number and a user number
	swfReader := &reader{
		revision:  source.Revision,
		relations: relations{partIndexByID: map[string]int{}, predecessorsByID: map[string][]string{}},
	}
	swfReader.Preallocate(source.EstimateLineCount(), typicalLabelBytes)
	for {
		line, err := source.ReadNextLine()
		if err == nil {
			err = swfReader.parseLine(line)
		} else if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, source.WrapError(err)
		}
	}
	if err := swfReader.addMultipartJobs(); err != nil {
		return nil, source.WrapError(err)
	}
	// A cleaned log has fewer jobs than MaxJobs, but retains the original job numbers.
	recordCount := len(swfReader.Set.Rows) + len(swfReader.Set.Omissions)
	if recordCount < swfReader.maxJobs && swfReader.highestJobNumber < float64(swfReader.maxJobs) {
		swfReader.Set.AddNotice("the header declares %s jobs, and the file ends after %s; is it truncated?",
			format.GroupThousands(swfReader.maxJobs), format.GroupThousands(recordCount))
	}
	swfReader.Set.NodeCount = cmp.Or(swfReader.maxProcs, swfReader.maxNodes)
	return swfReader.Finish(), nil
}

func (r *reader) parseLine(line []byte) error {
	parsedFieldCount, err := r.fields.splitLine(line)
	switch {
	case parsedFieldCount == 0 && bytes.HasPrefix(line, []byte("#")):
		return r.parseHeaderLine(string(line[1:]))
	case err != nil:
		return err
	case parsedFieldCount == 0:
		return r.parseHeaderLine(string(line))
	case parsedFieldCount < fieldCount:
		return fmt.Errorf("%s, but SWF has %d; is the file truncated?", format.FormatCount(parsedFieldCount, "field"),
			fieldCount)
	}
	return r.parseJob(line)
}

// parseHeaderLine parses a comment of the form "; Key: value", and ignores other comments.
func (r *reader) parseHeaderLine(line string) (err error) {
	key, headerValue, _ := strings.Cut(strings.TrimLeft(line, "; \t"), ":")
	key = strings.TrimSpace(key)
	switch strings.ToLower(key) {
	case "maxprocs":
		r.maxProcs, err = parseMachineSize(key, headerValue, r.maxProcs)
	case "maxnodes":
		r.maxNodes, err = parseMachineSize(key, headerValue, r.maxNodes)
	case "dependency":
		r.parseDependencyComment(headerValue)
	case "maxjobs":
		r.maxJobs = int(min(parseHeaderNumber(headerValue), math.MaxInt32))
	}
	return err
}

// parseMachineSize parses headerValue, the value of key. It returns defaultSize if headerValue contains no number.
func parseMachineSize(key, headerValue string, defaultSize int) (int, error) {
	size, err := scalar.ConvertCount(key, parseHeaderNumber(headerValue))
	return cmp.Or(int(size), defaultSize), err
}

// parseHeaderNumber returns the positive number at the start of headerValue, or 0. Trailing text is ignored.
func parseHeaderNumber(headerValue string) float64 {
	beforeComment, _, _ := strings.Cut(headerValue, "(")
	tokens := strings.Fields(beforeComment)
	if len(tokens) == 0 {
		return 0
	}
	number, _ := scalar.ParseNumber(strings.ReplaceAll(tokens[0], ",", ""))
	return max(number, 0)
}

// parseJob adds or omits the job in line. r.fields must contain the fields of line.
func (r *reader) parseJob(line []byte) error {
	fieldValues := &r.fields.values
	if fieldValues[fieldID] > r.highestJobNumber {
		r.highestJobNumber = fieldValues[fieldID]
	}
	processorCount := fieldValues[fieldRequestedProcessors]
	if processorCount <= 0 {
		processorCount = fieldValues[fieldAllocatedProcessors]
	}
	var row record.Row
	err := r.fillRow(&row, processorCount)
	if err == nil && fieldValues[fieldPartition] >= 0 {
		row.PartitionID, err = r.InternPartition(string(r.fields.getLabel(line, fieldPartition)))
	}
	id := string(r.fields.getLabel(line, fieldID))
	status, isLatestRevision := fieldValues[fieldStatus], r.revision > input.Revision1
	isPart := status >= statusFirstPart && status <= statusLastPart
	switch {
	case err != nil:
		return err
	case processorCount <= 0:
		return r.OmitRecord(id, "no nodes", row)
	case fieldValues[fieldSubmit] < 0:
		return r.OmitRecord(id, "a negative submit time", row)
	case fieldValues[fieldRuntime] < 0:
		return r.OmitRecord(id, "a negative runtime", row)
	case isPart && !isLatestRevision:
		return r.OmitRecord(id, partCause, row)
	case status == statusCancelled && row.Runtime == 0 && fieldValues[fieldAllocatedProcessors] <= 0 &&
		isLatestRevision:
		return r.OmitRecord(id, record.FormatNeverRanCause("cancelled"), row)
	case fieldValues[fieldPrecedingJob] >= 0 && isLatestRevision:
		if err := r.addDependencies(&row, line); err != nil {
			return err
		}
	}
	r.Set.HasLimits = r.Set.HasLimits || fieldValues[fieldLimit] > 0
	if fieldValues[fieldRequestedMemory] > 0 || fieldValues[fieldUsedMemory] > 0 {
		r.AddUnmodelledResource("memory")
	}
	labels := record.Labels{ID: id, User: string(r.fields.getLabel(line, fieldUser))}
	if r.fields.hasNames {
		labels.User = format.SanitizeText(string(r.fields.getLabel(line, fieldUser)))
	}
	if isPart {
		return r.addPart(row, labels)
	}
	return r.AddJob(row, labels)
}

// fillRow sets the times and size of row. A negative field means unknown, and is treated as 0.
func (r *reader) fillRow(row *record.Row, processorCount float64) (err error) {
	convertTime := func(fieldName string, seconds float64) sim.Time {
		if scalar.IsValidSeconds(seconds) {
			return sim.Seconds(seconds)
		}
		if seconds > 0 && err == nil {
			err = scalar.NewTimeRangeError(fieldName, seconds)
		}
		return 0
	}
	values := &r.fields.values
	row.Submit = convertTime("the submit time", values[fieldSubmit])
	row.Start = sim.Never
	if values[fieldWait] >= 0 {
		row.Start = row.Submit + convertTime("the wait", values[fieldWait])
	}
	row.Runtime = convertTime("the runtime", values[fieldRuntime])
	row.Limit = convertTime("the limit", values[fieldLimit])
	if row.Limit == 0 {
		row.Limit = max(row.Runtime, sim.Second)
	}
	if err == nil && processorCount > 0 {
		row.Nodes, err = scalar.ConvertCount("the number of processors", processorCount)
		row.CPUs = row.Nodes
	}
	return err
}
