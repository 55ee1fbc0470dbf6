package sacct

import (
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"strconv"

	"schedlab/scenarios/trace/internal/input"
	"schedlab/scenarios/trace/internal/jsonstream"
	"schedlab/scenarios/trace/internal/scalar"
	"schedlab/scenarios/trace/record"
	"schedlab/sim"
)

type jsonReader struct {
	recordMerger
	decoder *jsonstream.Decoder
}

// ReadJSON parses the output of sacct --json in source, in any of its schemas since Slurm 21.08.
func ReadJSON(source *input.Reader) (*record.Set, error) {
	reader := &jsonReader{recordMerger: newRecordMerger(source.Options)}
	if err := jsonstream.ReadObject(source, reader.readSection); err != nil {
		return nil, err
	}
	return reader.buildSet(0)
}

func (r *jsonReader) readSection(decoder *jsonstream.Decoder, key string) {
	r.decoder = decoder
	switch key {
	case "jobs":
		for range decoder.IterateItems {
			r.readJob()
		}
	case "errors":
		for range decoder.IterateItems {
			decoder.SetErrorAt(decoder.FindNextLine(),
				errors.New("sacct reports an error at this line, so the export may be incomplete"))
		}
	default:
		decoder.SkipValue()
	}
}

func (r *jsonReader) readJob() {
	decoder := r.decoder
	lineNumber := decoder.FindNextLine()
	run := accountingRecord{
		runTimes: runTimes{
			submit: sim.Never, eligible: sim.Never, start: sim.Never, end: sim.Never, elapsed: sim.Never,
		},
		priority: unsetValue,
		slurmRun: record.SlurmRecord{Line: lineNumber}, hasSlurmFields: true,
	}
	var jobID, arrayTaskID, componentID string
	for key := range decoder.IterateKeys() {
		switch string(key) {
		case "job_id":
			jobID = decoder.ReadString()
		case "array":
			arrayTaskID = r.readCompositeID("task_id", "_")
		case "het":
			componentID = r.readCompositeID("job_offset", "+")
		case "name":
			run.Name = decoder.ReadString()
		case "user":
			run.User = decoder.ReadString()
		case "partition":
			run.partition = decoder.ReadString()
		case "cluster":
			run.cluster = decoder.ReadString()
		case "account":
			run.slurmRun.Account = decoder.ReadString()
		case "nodes":
			run.slurmRun.NodeList = decoder.ReadString()
		case "qos":
			run.qos = decoder.ReadString()
		case "allocation_nodes":
			run.nodeCount = r.readCount("allocation_nodes")
		case "priority":
			run.priority = r.readOptionalNumber()
		case "state":
			r.readMember("current", func() { run.state = r.readState() })
		case "time":
			r.readTimes(&run)
		case "required":
			r.readMember("CPUs", func() { run.cpuCount = cmp.Or(run.cpuCount, r.readCount("CPUs")) })
		case "tres":
			r.readResources(&run)
		default:
			decoder.SkipValue()
		}
	}
	run.ID = cmp.Or(arrayTaskID, componentID, jobID)
	decoder.SetEntryError(lineNumber, "job", run.ID, r.addRecord(&run))
}

// readMember reads an object, calling readValue for the member with expectedKey and skipping the other members.
func (r *jsonReader) readMember(expectedKey string, readValue func()) {
	for key := range r.decoder.IterateKeys() {
		if string(key) == expectedKey {
			readValue()
		} else {
			r.decoder.SkipValue()
		}
	}
}

// readOptionalNumber reads a plain number or, since Slurm 23.02, an object {set, infinite, number}. It returns
// unsetValue for a missing or infinite value, which the "complex" schema variants encode as null or "Infinity".
func (r *jsonReader) readOptionalNumber() float64 {
	const noValue, infiniteValue = 1<<32 - 2, 1<<32 - 1 // Slurm's NO_VAL and INFINITE
	decoder := r.decoder
	number, isFinite := float64(unsetValue), true
	switch decoder.PeekKind() {
	default:
		number = decoder.ReadNumber()
	case jsontext.KindString:
		if numberText := decoder.ReadString(); !scalar.IsOneOf(numberText, "Infinity", "inf", "NaN") {
			var err error
			number, err = scalar.ParseNumber(numberText)
			decoder.SetError(err)
		}
	case jsontext.KindBeginObject, jsontext.KindNull:
		for key := range decoder.IterateKeys() {
			switch string(key) {
			case "number":
				number = decoder.ReadNumber()
				continue
			case "set":
				isFinite = isFinite && decoder.PeekKind() != jsontext.KindFalse
			case "infinite":
				isFinite = isFinite && decoder.PeekKind() != jsontext.KindTrue
			}
			decoder.SkipValue()
		}
	}
	if !isFinite || number == noValue || number == infiniteValue {
		return unsetValue
	}
	return number
}

// readCount reads a node or CPU count, or returns 0 for a missing value. fieldName is used in the error message.
func (r *jsonReader) readCount(fieldName string) int32 {
	count, err := scalar.ConvertCount(fieldName, max(r.readOptionalNumber(), 0))
	r.decoder.SetError(err)
	return count
}

// readDuration reads a multiple of unit. It returns sim.Never for a missing value.
func (r *jsonReader) readDuration(unit sim.Time) sim.Time {
	unitCount := r.readOptionalNumber()
	if unitCount < 0 {
		return sim.Never
	}
	duration, err := scalar.ConvertSeconds("a time", unitCount*unit.Seconds())
	r.decoder.SetError(err)
	return duration
}

// readTimestamp reads Unix seconds. It returns sim.Never for a missing value or 0.
func (r *jsonReader) readTimestamp() sim.Time { return cmp.Or(r.readDuration(sim.Second), sim.Never) }

func (r *jsonReader) readTimes(run *accountingRecord) {
	for key := range r.decoder.IterateKeys() {
		switch string(key) {
		case "submission":
			run.submit = r.readTimestamp()
		case "eligible":
			run.eligible = r.readTimestamp()
		case "start":
			run.start = r.readTimestamp()
		case "end":
			run.end = r.readTimestamp()
		case "elapsed":
			run.elapsed = r.readDuration(sim.Second)
		case "suspended":
			if suspendedTime := r.readDuration(sim.Second); suspendedTime != sim.Never {
				run.suspended = suspendedTime
			}
		case "limit":
			if limit := r.readDuration(sim.Minute); limit != sim.Never {
				run.limit = limit
			}
		default:
			r.decoder.SkipValue()
		}
	}
}

// readCompositeID returns the id of an array task or heterogeneous component as the text export formats it: the
// leader's id, separator, and the value of indexKey. It returns "" for any other job.
func (r *jsonReader) readCompositeID(indexKey, separator string) string {
	leaderID, componentIndex := float64(unsetValue), float64(unsetValue)
	for key := range r.decoder.IterateKeys() {
		switch string(key) {
		case "job_id":
			leaderID = r.readOptionalNumber()
		case indexKey:
			componentIndex = r.readOptionalNumber()
		default:
			r.decoder.SkipValue()
		}
	}
	if leaderID <= 0 || componentIndex < 0 {
		return ""
	}
	return strconv.Itoa(int(leaderID)) + separator + strconv.Itoa(int(componentIndex))
}

// readState reads a string or, in later schemas, an array of the state and its flags.
func (r *jsonReader) readState() (state string) {
	if r.decoder.PeekKind() != jsontext.KindBeginArray {
		return r.decoder.ReadString()
	}
	for range r.decoder.IterateItems {
		// As in the text export, these flags take precedence over the base state, which is then PENDING.
		stateName := r.decoder.ReadString()
		isOverride := r.revision > input.Revision1 && scalar.IsOneOf(stateName,
			"REQUEUED", "RESIZING", "REQUEUE_HOLD", "REQUEUE_FED", "SPECIAL_EXIT", "REVOKED")
		if state == "" || isOverride {
			state = stateName
		}
	}
	return state
}

// readResources reads the requested and allocated trackable resources into run.
func (r *jsonReader) readResources(run *accountingRecord) {
	for key := range r.decoder.IterateKeys() {
		switch string(key) {
		case "requested":
			r.readTRES(&run.slurmRun.Requested, func(string) {})
		case "allocated":
			run.lacksAllocation = true
			r.readTRES(&run.slurmRun.Allocated, func(resourceName string) {
				run.lacksAllocation = false
				r.recordUnmodelledResource(resourceName)
			})
			cpuCount, err := scalar.ConvertCount("the number of CPUs", float64(run.slurmRun.Allocated.CPUs))
			run.cpuCount = cmp.Or(cpuCount, run.cpuCount)
			r.decoder.SetError(err)
		default:
			r.decoder.SkipValue()
		}
	}
}

// readTRES reads a list of trackable resources into tres, and calls visitResource with each resource name.
func (r *jsonReader) readTRES(tres *record.TRES, visitResource func(resourceName string)) {
	for range r.decoder.IterateItems {
		var tresType, resourceName string
		var count float64
		for key := range r.decoder.IterateKeys() {
			switch string(key) {
			case "type":
				tresType = r.decoder.ReadString()
			case "name":
				resourceName = r.decoder.ReadString()
			case "count":
				count = r.readOptionalNumber()
			default:
				r.decoder.SkipValue()
			}
		}
		if resourceName != "" {
			tresType += "/" + resourceName
		}
		visitResource(tresType)
		addTRES(tres, tresType, count)
	}
}
