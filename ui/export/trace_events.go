package export

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"schedlab/sim"
	"schedlab/sim/format"
)

const (
	// maxTrackCount is the largest lane count at which a span has a slice on each of its lanes. Above it, a span has
	// one slice, on its first lane.
	maxTrackCount = 1024
	// maxSliceCount produces about 2 GB, the largest file that Perfetto opens in a browser.
	maxSliceCount = 20_000_000
)

// The process IDs that group the tracks. Advance reservations and failures have separate processes, because their spans
// can partially overlap the spans of jobs.
const (
	jobProcessID = iota + 1
	lockProcessID
	failureProcessID
)

var processNames = [...]string{lockProcessID: "locks", failureProcessID: "failures"}

// A trackID identifies one lane of one process. Its thread ID in the file is lane+1.
type trackID struct{ processID, lane int32 }

// A traceEventExporter streams a run in Chrome's trace event format. It formats records directly instead of marshaling
// structs, because a file can have maxSliceCount records.
type traceEventExporter struct {
	*exportContext
	outcomes          outcomeCollector
	isProcessDeclared [len(processNames)]bool
	isTrackDeclared   map[trackID]bool
	// subtracksByLane contains the additional tracks of each shared lane, and subtrackCount is their total number.
	subtracksByLane map[int][]subtrack
	subtrackCount   int
	sliceCount      int
	// writtenCounts is the value of the last counter record.
	writtenCounts activeJobCounts
	lastEventTime sim.Time
}

func newTraceEventExporter(output *exportContext) exporter {
	traceWriter := &traceEventExporter{
		exportContext: output, isTrackDeclared: map[trackID]bool{}, subtracksByLane: map[int][]subtrack{},
	}
	traceWriter.writeString(`{"displayTimeUnit":"ms","otherData":{"command":` + quoteJSON(traceWriter.command) +
		`},"traceEvents":[` + "\n")
	traceWriter.writeString(formatProcessRecord(jobProcessID,
		traceWriter.run.Scenario.Title+": "+traceWriter.run.Policy))
	traceWriter.isProcessDeclared[jobProcessID] = true
	if traceWriter.layout.Lanes <= maxTrackCount {
		for lane := range int32(traceWriter.layout.Lanes) {
			traceWriter.declareTrack(trackID{processID: jobProcessID, lane: lane})
		}
	}
	return traceWriter
}

func formatProcessRecord(processID int32, name string) string {
	return fmt.Sprintf(`{"ph":"M","name":"process_name","pid":%d,"args":{"name":%s}}`, processID, quoteJSON(name))
}

// writeRecord appends one formatted element to the traceEvents array.
func (e *traceEventExporter) writeRecord(recordFormat string, args ...any) {
	e.writeString(",\n" + fmt.Sprintf(recordFormat, args...))
}

// declareTrack writes the metadata records of track and of its process, unless they have been written.
func (e *traceEventExporter) declareTrack(track trackID) {
	if e.isTrackDeclared[track] {
		return
	}
	e.isTrackDeclared[track] = true
	if !e.isProcessDeclared[track.processID] {
		e.isProcessDeclared[track.processID] = true
		e.writeRecord("%s", formatProcessRecord(track.processID, processNames[track.processID]))
	}
	e.writeThreadRecords(track, int(track.lane)+1, "")
}

// writeThreadRecords names the thread threadID after the lane of track, followed by suffix, and sorts it by that lane.
func (e *traceEventExporter) writeThreadRecords(track trackID, threadID int, suffix string) {
	name := e.layout.Unit + " " + strconv.Itoa(int(track.lane))
	if len(e.layout.Resources) > 0 {
		name = e.layout.FormatLane(int(track.lane))
	}
	for _, band := range e.layout.Bands {
		if band.Lanes.Lo <= track.lane && track.lane < band.Lanes.Hi {
			name += " (" + band.Name + ")"
		}
	}
	e.writeRecord(`{"ph":"M","name":"thread_name","pid":%d,"tid":%d,"args":{"name":%s}}`,
		track.processID, threadID, quoteJSON(name+suffix))
	e.writeRecord(`{"ph":"M","name":"thread_sort_index","pid":%d,"tid":%d,"args":{"sort_index":%d}}`,
		track.processID, threadID, track.lane)
}

// A subtrack is a thread for the spans that share a lane. The slices of one thread must not partially overlap.
type subtrack struct {
	threadID  int
	busyUntil sim.Time
}

// assignSubtrack returns the first thread of lane that is free throughout span. If no thread is free, it declares a new
// thread.
func (e *traceEventExporter) assignSubtrack(lane int, span sim.Span) (threadID int) {
	subtracks := e.subtracksByLane[lane]
	subtrackIndex := slices.IndexFunc(subtracks,
		func(candidate subtrack) bool { return candidate.busyUntil <= span.From })
	if subtrackIndex < 0 {
		subtrackIndex = len(subtracks)
		e.subtrackCount++
		subtracks = append(subtracks, subtrack{threadID: e.layout.Lanes + e.subtrackCount})
		e.subtracksByLane[lane] = subtracks
		track := trackID{processID: jobProcessID, lane: int32(lane)}
		e.writeThreadRecords(track, subtracks[subtrackIndex].threadID, " #"+strconv.Itoa(subtrackIndex+1))
	}
	subtracks[subtrackIndex].busyUntil = span.To
	return subtracks[subtrackIndex].threadID
}

// formatSliceArguments returns the args member of a slice of span with its leading comma, or "".
func (e *traceEventExporter) formatSliceArguments(span sim.Span, listsLanes bool) string {
	var members []string
	if listsLanes {
		members = append(members, fmt.Sprintf(`"count":%d,"lanes":"%v"`, span.Lanes.Len(), span.Lanes))
	}
	for _, resource := range e.layout.Resources {
		if span.Amounts != nil {
			number := formatDecimal(resource.ToNumber(span.Amounts[resource.Index]))
			members = append(members, quoteJSON(resource.Key())+":"+number)
		}
	}
	if members == nil {
		return ""
	}
	return `,"args":{` + strings.Join(members, ",") + "}"
}

func selectProcessID(activity sim.Activity) int32 {
	switch activity {
	case sim.Locked:
		return lockProcessID
	case sim.Down:
		return failureProcessID
	default:
		return jobProcessID
	}
}

func (e *traceEventExporter) RecordSpan(span sim.Span) {
	usesFirstLaneOnly := e.layout.Lanes > maxTrackCount
	lanes, arguments := span.Lanes, e.formatSliceArguments(span, usesFirstLaneOnly)
	if usesFirstLaneOnly {
		lanes, _ = lanes.Split(1)
	}
	e.sliceCount += lanes.Len()
	if e.sliceCount > maxSliceCount {
		e.abortRun(fmt.Errorf("the trace exceeds %s slices, too many for a viewer; shorten the run with --until",
			format.GroupThousands(maxSliceCount)))
		return
	}
	processID, category := selectProcessID(span.Activity), span.Activity.String()
	if span.Interrupted {
		category += ",cut"
	}
	if span.Preempted {
		category += ",preempted"
	}
	recordPrefix := fmt.Sprintf(",\n"+`{"ph":"X","name":%s,"cat":"%s","ts":%d,"dur":%d%s,"pid":%d,"tid":`,
		quoteJSON(formatSliceName(span)), category, span.From, span.To-span.From, arguments, processID)
	for lane := range lanes.All() {
		threadID := lane + 1
		if span.Amounts != nil && processID == jobProcessID {
			threadID = e.assignSubtrack(lane, span)
		} else if processID != jobProcessID || usesFirstLaneOnly {
			e.declareTrack(trackID{processID: processID, lane: int32(lane)})
		}
		e.writeString(recordPrefix)
		e.writeString(strconv.Itoa(threadID))
		e.writeString("}")
	}
}

// formatSliceName returns the job's ID alone for a productive span, because viewers color slices by name.
func formatSliceName(span sim.Span) string {
	switch {
	case span.Job == nil && span.Label != "":
		return span.Label
	case span.Job == nil:
		return span.Activity.String()
	case span.Activity.IsProductive():
		return span.Job.ID
	}
	return span.Job.ID + " " + span.Activity.String()
}

func (e *traceEventExporter) RecordEvent(event sim.Event) {
	if event.At > e.lastEventTime {
		e.writeCounters()
	}
	e.lastEventTime = event.At
	e.outcomes.RecordEvent(event)
	if event.Job == nil {
		e.writeRecord(`{"ph":"i","s":"p","name":%s,"ts":%d,"pid":1}`, quoteJSON(event.Format(e.getClock())), event.At)
	}
}

// writeCounters writes the job counts after all the events of e.lastEventTime, if they have changed.
func (e *traceEventExporter) writeCounters() {
	if jobCounts := e.outcomes.jobCounts; jobCounts != e.writtenCounts {
		e.writtenCounts = jobCounts
		e.writeRecord(`{"ph":"C","name":"jobs","ts":%d,"pid":1,"args":{"waiting":%d,"running":%d}}`,
			e.lastEventTime, jobCounts.waitingCount, jobCounts.runningCount)
	}
}

func (e *traceEventExporter) finishFile() error {
	e.writeCounters()
	e.writeString("\n]}\n")
	return nil
}
