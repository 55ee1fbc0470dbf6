// Package inputs writes the same synthetic jobs in every trace format, for benchmarks and tests.
package inputs

import (
	"bufio"
	"fmt"
	"io"
	"iter"
	"time"

	"schedlab/sim"
)

// NodeCount is the size of the machine on which the jobs have an offered load of about 70%.
const NodeCount = 128

const (
	// epoch is the Unix time of the first job, in the formats that have dates.
	epoch       = 1_700_000_000
	cpusPerNode = 32
)

// A WriteFunc writes a trace of jobCount jobs to output.
type WriteFunc func(output io.Writer, jobCount int) error

// An Input is one variant of a trace format.
type Input struct {
	FileName string
	// FormatName is the value of --format.
	FormatName string
	Write      WriteFunc
}

// SWF is the Input in the Standard Workload Format.
var SWF = Input{FileName: "jobs.swf", FormatName: "swf", Write: WriteSWF}

// All lists every variant of every format.
var All = []Input{
	SWF,
	{FileName: "sheet.csv", FormatName: "csv", Write: WriteCSV},
	{FileName: "table.csv", FormatName: "evalys", Write: WriteJobTable},
	{FileName: "sacct.txt", FormatName: "sacct", Write: WriteSacct},
	{FileName: "sacct-table.txt", FormatName: "sacct", Write: WriteSacctTable},
	{FileName: "sacct.json", FormatName: "sacct", Write: WriteSacctJSON},
	{FileName: "batsim.json", FormatName: "batsim", Write: WriteBatsim},
}

// A syntheticJob is a generated job. Its times are in seconds, and limit is a multiple of 60.
type syntheticJob struct{ id, userID, nodeCount, submitTime, startTime, endTime, runtime, limit int }

// generateJobs yields jobCount jobs, with the start times of an FCFS schedule on NodeCount nodes.
func generateJobs(jobCount int) iter.Seq[syntheticJob] {
	return func(yield func(syntheticJob) bool) {
		random := sim.NewRandStream(1, "inputs")
		var releases sim.EventQueue[int] // the node count of each running job, at its end time
		var submitTime, startTime int
		freeNodeCount := NodeCount
		for id := 1; id <= jobCount; id++ {
			job := syntheticJob{id: id, submitTime: submitTime}
			job.userID = 1 + random.IntN(200)
			job.nodeCount = 1 << random.IntN(6)
			job.runtime = 1 + random.IntN(60<<random.IntN(9))
			job.limit = (job.runtime*(1+random.IntN(4))/60 + 1) * 60
			startTime = max(startTime, submitTime)
			for freeNodeCount < job.nodeCount {
				startTime = max(startTime, int(releases.NextTime()))
				freeNodeCount += releases.Pop()
			}
			job.startTime, job.endTime = startTime, startTime+job.runtime
			freeNodeCount -= job.nodeCount
			releases.Add(sim.Time(job.endTime), job.nodeCount)
			submitTime += random.IntN(400)
			if !yield(job) {
				return
			}
		}
	}
}

// getJSONSeparator returns the text before the job's item in a JSON array or object.
func (j syntheticJob) getJSONSeparator() string {
	if j.id == 1 {
		return "\n"
	}
	return ",\n"
}

// A printer is buffered output. Flush returns its first error.
type printer struct{ *bufio.Writer }

func newPrinter(output io.Writer) printer { return printer{bufio.NewWriterSize(output, 1<<16)} }

func (p printer) printf(format string, args ...any) { _, _ = fmt.Fprintf(p, format, args...) }

func formatTimestamp(seconds int) string {
	return time.Unix(int64(epoch+seconds), 0).UTC().Format("2006-01-02T15:04:05")
}

func formatDuration(seconds int) string {
	return fmt.Sprintf("%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
}

// WriteSWF writes the Standard Workload Format.
func WriteSWF(output io.Writer, jobCount int) error {
	writer := newPrinter(output)
	writer.printf("; MaxProcs: %d\n", NodeCount)
	for job := range generateJobs(jobCount) {
		writer.printf("%d %d %d %d %d -1 -1 %d %d -1 1 %d 1 -1 -1 -1 -1 -1\n",
			job.id, job.submitTime, job.startTime-job.submitTime, job.runtime, job.nodeCount, job.nodeCount,
			job.limit, job.userID)
	}
	return writer.Flush()
}

// WriteCSV writes a sheet whose columns are job keys.
func WriteCSV(output io.Writer, jobCount int) error {
	writer := newPrinter(output)
	writer.printf("id,submit,nodes,runtime,limit,user\n")
	for job := range generateJobs(jobCount) {
		writer.printf("%d,%d,%d,%d,%dm,u%d\n", job.id, job.submitTime, job.nodeCount, job.runtime, job.limit/60,
			job.userID)
	}
	return writer.Flush()
}

// WriteJobTable writes the table of finished jobs that evalys reads.
func WriteJobTable(output io.Writer, jobCount int) error {
	writer := newPrinter(output)
	writer.printf("job_id,workload_name,submission_time,requested_number_of_resources,requested_time," +
		"success,final_state,starting_time,execution_time,finish_time,waiting_time,turnaround_time\n")
	for job := range generateJobs(jobCount) {
		writer.printf("%d,w0,%d.000000,%d,%d.000000,1,COMPLETED_SUCCESSFULLY,", job.id, job.submitTime, job.nodeCount,
			job.limit)
		writer.printf("%d.000000,%d.000000,%d.000000,%d.000000,%d.000000\n",
			job.startTime, job.runtime, job.endTime, job.startTime-job.submitTime, job.endTime-job.submitTime)
	}
	return writer.Flush()
}

// WriteSacct writes the output of sacct -P.
func WriteSacct(output io.Writer, jobCount int) error {
	writer := newPrinter(output)
	writer.printf("JobID|User|Account|Partition|Submit|Eligible|Start|End|" +
		"ElapsedRaw|TimelimitRaw|NNodes|NCPUS|State|Priority|AllocTRES|JobName\n")
	for job := range generateJobs(jobCount) {
		submitTime, cpuCount := formatTimestamp(job.submitTime), job.nodeCount*cpusPerNode
		writer.printf("%d|u%d|lab|main|%s|%s|%s|%s|",
			job.id, job.userID, submitTime, submitTime, formatTimestamp(job.startTime), formatTimestamp(job.endTime))
		writer.printf("%d|%d|%d|%d|COMPLETED|%d|cpu=%d,node=%d|run-%d\n",
			job.runtime, job.limit/60, job.nodeCount, cpuCount, 1000+job.userID, cpuCount, job.nodeCount, job.id)
	}
	return writer.Flush()
}

// WriteSacctTable writes sacct's fixed-width table.
func WriteSacctTable(output io.Writer, jobCount int) error {
	const rowFormat = "%-12v %9v %19v %19v %19v %10v %10v %8v %10v \n"
	writer := newPrinter(output)
	writer.printf(rowFormat, "JobID", "User", "Submit", "Start", "End", "Elapsed", "Timelimit", "NNodes", "State")
	writer.printf("------------ --------- ------------------- ------------------- ------------------- " +
		"---------- ---------- -------- ---------- \n")
	for job := range generateJobs(jobCount) {
		writer.printf(rowFormat, job.id, fmt.Sprint("u", job.userID),
			formatTimestamp(job.submitTime), formatTimestamp(job.startTime), formatTimestamp(job.endTime),
			formatDuration(job.runtime), formatDuration(job.limit), job.nodeCount, "COMPLETED")
	}
	return writer.Flush()
}

// WriteSacctJSON writes the fields of sacct --json that affect scheduling. A real export has ten times as many.
func WriteSacctJSON(output io.Writer, jobCount int) error {
	const numberFormat = `{"set":true,"infinite":false,"number":%d}`
	writer := newPrinter(output)
	writer.printf(`{"meta":{},"jobs":[`)
	for job := range generateJobs(jobCount) {
		writer.printf(`%s{"job_id":%d,"name":"run-%d","user":"u%d",`, job.getJSONSeparator(), job.id, job.id,
			job.userID)
		writer.printf(`"account":"lab","partition":"main","allocation_nodes":%d,"steps":[],`, job.nodeCount)
		writer.printf(`"priority":`+numberFormat+`,"state":{"current":["COMPLETED"],"reason":"None"},`, 1000+job.userID)
		writer.printf(`"time":{"submission":%d,"eligible":%d,"start":%d,"end":%d,"elapsed":%d,"limit":`+
			numberFormat+`},`,
			epoch+job.submitTime, epoch+job.submitTime, epoch+job.startTime, epoch+job.endTime, job.runtime,
			job.limit/60)
		writer.printf(`"tres":{"allocated":[{"type":"cpu","name":"","id":1,"count":%d},`, job.nodeCount*cpusPerNode)
		writer.printf(`{"type":"node","name":"","id":4,"count":%d}]}}`, job.nodeCount)
	}
	writer.printf("\n],\"errors\":[],\"warnings\":[]}\n")
	return writer.Flush()
}

// WriteBatsim writes a Batsim 5 workload with one profile for each job.
func WriteBatsim(output io.Writer, jobCount int) error {
	writer := newPrinter(output)
	writer.printf(`{"nb_res":%d,"jobs":[`, NodeCount)
	for job := range generateJobs(jobCount) {
		writer.printf(`%s{"id":%d,"subtime":%d,"res":%d,"walltime":%d,"profile":"p%d"}`,
			job.getJSONSeparator(), job.id, job.submitTime, job.nodeCount, job.limit, job.id)
	}
	writer.printf("\n],\"profiles\":{")
	for job := range generateJobs(jobCount) {
		writer.printf(`%s"p%d":{"type":"DelayProfile","delay":%d}`, job.getJSONSeparator(), job.id, job.runtime)
	}
	writer.printf("\n}}\n")
	return writer.Flush()
}
