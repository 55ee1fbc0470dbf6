package export

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"schedlab/sim"
	"schedlab/sim/format"
)

// The zero-based indexes of the SWF fields that are written. Every other field is -1.
const (
	swfJobNumber           = 0
	swfSubmitTime          = 1
	swfWaitTime            = 2
	swfRunTime             = 3
	swfAllocatedProcessors = 4
	swfRequestedProcessors = 7
	swfRequestedTime       = 8
	swfRequestedMemory     = 9
	swfStatus              = 10
	swfUserID              = 11
	swfPrecedingJob        = 16
	swfThinkTime           = 17
	swfFieldCount          = 18
)

var swfStatusCodes = [sim.Unfinished + 1]string{
	sim.Completed: "1", sim.Killed: "0", sim.Failed: "0", sim.Cancelled: "5", sim.Rejected: "5",
}

// An swfExporter writes a run in the Standard Workload Format. The format requires numeric job IDs and users, so the
// exporter buffers all records before it determines whether to renumber them.
type swfExporter struct {
	outcomeCollector
	*exportContext
	records []swfRecord
	// cpuResource is nil unless the machine declares CPUs. If it does, SWF processors are CPUs instead of lanes.
	cpuResource, memoryResource *sim.Resource
	// userNumbers numbers the users from 1, in order of appearance.
	userNumbers                        map[string]int
	hasNonNumericID, hasNonNumericUser bool
	// indexByID is built for the first record that has dependencies.
	indexByID map[string]int
}

// An swfRecord contains the fields of one job. An unknown duration is sim.Never.
type swfRecord struct {
	jobID, user                              string
	submitTime, waitTime, runtime, timeLimit sim.Time
	processorCount                           int64
	// kilobytesPerProcessor is 0 if the job requests no memory.
	kilobytesPerProcessor int64
	state                 sim.State
	dependencies          *jobDependencies
}

func newSWFExporter(output *exportContext) exporter {
	swfWriter := &swfExporter{exportContext: output, userNumbers: map[string]int{}}
	swfWriter.cpuResource, swfWriter.memoryResource = output.layout.FindResource("cpus"),
		output.layout.FindResource("memory")
	swfWriter.emitOutcome = swfWriter.addRecord
	return swfWriter
}

// isCanonicalInteger reports whether text is a non-negative decimal integer with no sign or leading zeros.
func isCanonicalInteger(text string) bool {
	number, err := strconv.Atoi(text)
	return err == nil && number >= 0 && strconv.Itoa(number) == text
}

func (e *swfExporter) addRecord(outcome sim.Outcome) {
	job := outcome.Job
	e.hasNonNumericID = e.hasNonNumericID || !isCanonicalInteger(job.ID)
	if job.User != "" && e.userNumbers[job.User] == 0 {
		e.userNumbers[job.User] = len(e.userNumbers) + 1
		e.hasNonNumericUser = e.hasNonNumericUser || !isCanonicalInteger(job.User)
	}
	processorCount, kilobytes := e.countProcessors(outcome), 0.0
	if amounts, copyCount := job.GetResourceRequest(); amounts != nil && e.memoryResource != nil {
		kilobytes = 1024 * e.memoryResource.ToNumber(amounts[e.memoryResource.Index]) * float64(copyCount)
	}
	e.records = append(e.records, swfRecord{
		jobID:                 job.ID,
		user:                  job.User,
		submitTime:            job.Submit,
		waitTime:              computeWait(outcome),
		runtime:               outcome.ComputeKeptRunTime(),
		timeLimit:             cmp.Or(job.Limit, sim.Never),
		processorCount:        processorCount,
		kilobytesPerProcessor: int64(math.Ceil(sim.DivideOrZero(kilobytes, float64(processorCount)))),
		state:                 outcome.State,
		dependencies:          getDependencies(e.run.Scenario, job),
	})
}

// countProcessors returns the CPU count of outcome, rounded up, or its lane count on a machine that declares no CPUs.
func (e *swfExporter) countProcessors(outcome sim.Outcome) int64 {
	if e.cpuResource == nil {
		return int64(countJobLanes(outcome))
	}
	amount := e.cpuResource.SumAmounts(outcome.Lanes, nil)
	if amounts, copyCount := outcome.Job.GetResourceRequest(); amounts != nil {
		amount = amounts[e.cpuResource.Index] * int64(copyCount)
	} else if len(outcome.Lanes) == 0 {
		amount = e.cpuResource.GetCapacity(0) * int64(outcome.Job.Nodes)
	}
	return int64(math.Ceil(e.cpuResource.ToNumber(amount)))
}

func (e *swfExporter) finishFile() error {
	e.flushOutcomes()
	e.writeHeader()
	for i, record := range e.records {
		record.jobID = e.formatJobNumber(i)
		if e.hasNonNumericUser && record.user != "" {
			record.user = strconv.Itoa(e.userNumbers[record.user])
		}
		e.writeRecord(record)
	}
	return nil
}

func (e *swfExporter) formatJobNumber(recordIndex int) string {
	if e.hasNonNumericID {
		return strconv.Itoa(recordIndex + 1)
	}
	return e.records[recordIndex].jobID
}

// listPredecessors returns the job numbers of the exported jobs among dependencies, which may be nil.
func (e *swfExporter) listPredecessors(dependencies *jobDependencies) (jobNumbers []string) {
	if dependencies == nil {
		return nil
	}
	if e.indexByID == nil {
		e.indexByID = make(map[string]int, len(e.records))
		for i := range e.records {
			e.indexByID[e.records[i].jobID] = i
		}
	}
	for _, jobID := range slices.Concat(dependencies.after, dependencies.afterAny) {
		if recordIndex, isFound := e.indexByID[jobID]; isFound {
			jobNumbers = append(jobNumbers, e.formatJobNumber(recordIndex))
		}
	}
	return jobNumbers
}

func (e *swfExporter) writeHeader() {
	writeComment := func(key string, value any) {
		e.writeString("; " + key + ": " + format.SanitizeText(fmt.Sprint(value)) + "\n")
	}
	writeComment("Version", "2.2")
	writeComment("Computer", e.run.Scenario.Title)
	writeComment("Note", "simulated by schedlab under "+e.formatPolicySequence())
	if e.command != "" {
		writeComment("Note", e.command)
	}
	writeComment("MaxJobs", len(e.records))
	writeComment("MaxRecords", len(e.records))
	if clock := e.getClock(); clock.HasDates() {
		writeComment("UnixStartTime", clock.Epoch.Unix())
		writeComment("TimeZoneString", "UTC")
	}
	if e.cpuResource == nil {
		writeComment("MaxProcs", e.layout.Capacity())
		return
	}
	writeComment("MaxNodes", e.layout.Capacity())
	writeComment("MaxProcs", int64(math.Ceil(e.cpuResource.ToNumber(e.cpuResource.ComputeTotalCapacity()))))
}

func (e *swfExporter) writeRecord(record swfRecord) {
	fields := [swfFieldCount]string{
		swfJobNumber:           record.jobID,
		swfSubmitTime:          formatSeconds(record.submitTime),
		swfWaitTime:            formatSeconds(record.waitTime),
		swfRunTime:             formatSeconds(record.runtime),
		swfRequestedProcessors: strconv.FormatInt(record.processorCount, 10),
		swfRequestedTime:       formatSeconds(record.timeLimit),
		swfStatus:              swfStatusCodes[record.state],
		swfUserID:              record.user,
	}
	if record.kilobytesPerProcessor > 0 {
		fields[swfRequestedMemory] = strconv.FormatInt(record.kilobytesPerProcessor, 10)
	}
	if record.waitTime != sim.Never {
		fields[swfAllocatedProcessors] = fields[swfRequestedProcessors]
	}
	if predecessors := e.listPredecessors(record.dependencies); len(predecessors) > 0 {
		fields[swfPrecedingJob] = predecessors[len(predecessors)-1]
		fields[swfThinkTime] = formatSeconds(record.dependencies.thinkTime)
		if len(predecessors) > 1 { // the field stores one job, and other readers ignore a comment
			e.writeString("; Dependency: " + record.jobID + " after " + strings.Join(predecessors, " ") + "\n")
		}
	}
	for i, field := range fields {
		if i > 0 {
			e.writeString(" ")
		}
		e.writeString(cmp.Or(field, "-1"))
	}
	e.writeString("\n")
}
