package sacct

import (
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"schedlab/scenarios/trace/internal/input"
	"schedlab/scenarios/trace/internal/jsonstream"
	"schedlab/scenarios/trace/record"
	"schedlab/sim"
)

// unlimitedRuntime is the runtime of a job without a time limit. Slurm's backfill scheduler uses the same value.
const unlimitedRuntime = 365 * sim.Day

var (
	queueTextKeys = []string{
		"account", "array_task_string", "cpus_per_tres", "dependency", "excluded_nodes", "features", "memory_per_tres",
		"name", "nodes", "partition", "qos", "required_nodes", "resv_name", "state_reason", "tres_alloc_str",
		"tres_per_job", "tres_per_node", "tres_per_task", "tres_req_str", "user_name", "licenses",
	}
	queueNumberKeys = []string{
		"array_job_id", "array_max_tasks", "array_task_id", "cpus", "cpus_per_task", "job_id", "max_nodes",
		"memory_per_cpu", "memory_per_node", "node_count", "priority", "tasks", "tasks_per_node", "time_limit",
		"user_id", "eligible_time", "end_time", "last_sched_evaluation", "pre_sus_time", "start_time", "submit_time",
	}
	queueListKeys = []string{"job_state", "flags", "shared", "exclusive", "gres_detail"}
)

// A queuedJob contains the fields of one job in the output of squeue --json.
type queuedJob struct {
	lineNumber   int
	stringFields map[string]string
	numberFields map[string]int64
	listFields   map[string][]string
	// allocatedByHost contains the CPUs and memory allocated on each node of a running job.
	allocatedByHost []record.TRES
}

// getTime returns the field with key, interpreted as seconds, or 0 if it is missing.
func (j *queuedJob) getTime(key string) sim.Time {
	return sim.Time(min(j.numberFields[key], int64(sim.MaxInputTime/sim.Second))) * sim.Second
}

func (j *queuedJob) hasState(stateNames ...string) bool {
	return slices.ContainsFunc(j.listFields["job_state"],
		func(state string) bool { return slices.Contains(stateNames, state) })
}

func (j *queuedJob) isRunning() bool { return j.hasState("RUNNING", "CONFIGURING") }

func (j *queuedJob) isActive() bool { return j.isRunning() || j.hasState("PENDING", "SUSPENDED") }

// formatID returns the id of a job, or of a task of an array, as squeue prints it.
func (j *queuedJob) formatID() string {
	if taskID, isTask := j.numberFields["array_task_id"]; isTask && j.numberFields["array_job_id"] > 0 {
		return fmt.Sprintf("%d_%d", j.numberFields["array_job_id"], taskID)
	}
	return strconv.FormatInt(j.numberFields["job_id"], 10)
}

type queueReader struct {
	jsonReader
	jobs []*queuedJob
	// now is the time of the snapshot, since the Unix epoch.
	now sim.Time
	// activeIDs maps each id that a dependency may use for an active job or array to the simulation's job id.
	activeIDs map[string]string
}

// ReadQueue parses the output of squeue --json. Time 0 is the time of the snapshot, so running jobs start before it.
func ReadQueue(source *input.Reader) (*record.Set, error) {
	reader := &queueReader{activeIDs: map[string]string{}}
	reader.CompareIDs = record.CompareNumericIDs
	if err := jsonstream.ReadObject(source, reader.readQueueSection); err != nil {
		return nil, err
	}
	for _, job := range reader.jobs {
		if err := reader.addQueuedJob(job); err != nil {
			source.Position.Line = job.lineNumber
			return nil, source.Position.WrapError("job "+job.formatID(), err)
		}
	}
	jobSet := reader.Finish()
	jobSet.Epoch, jobSet.HasLimits = time.UnixMicro(int64(reader.now)).UTC(), true
	if zone := source.TimeZone; zone != nil {
		jobSet.Epoch = jobSet.Epoch.Add(time.Duration(record.GetUTCOffset(zone, reader.now)) * time.Microsecond)
	}
	return jobSet, nil
}

func (r *queueReader) readQueueSection(decoder *jsonstream.Decoder, key string) {
	r.decoder = decoder
	switch key {
	case "jobs":
		for range decoder.IterateItems {
			r.readQueuedJob()
		}
	case "last_update", "last_backfill":
		r.now = max(r.now, r.readTimestamp()%sim.Never)
	default:
		r.readSection(decoder, key)
	}
}

func (r *queueReader) readQueuedJob() {
	decoder := r.decoder
	job := &queuedJob{
		lineNumber: decoder.FindNextLine(), stringFields: map[string]string{}, numberFields: map[string]int64{},
		listFields: map[string][]string{},
	}
	for keyBytes := range decoder.IterateKeys() {
		switch key := string(keyBytes); {
		case decoder.PeekKind() == jsontext.KindNull:
			decoder.SkipValue()
		case slices.Contains(queueTextKeys, key):
			job.stringFields[key] = decoder.ReadString()
		case slices.Contains(queueNumberKeys, key):
			if number := r.readOptionalNumber(); number >= 0 {
				job.numberFields[key] = int64(min(number, maxTRESCount))
			}
		case slices.Contains(queueListKeys, key):
			job.listFields[key] = r.readStrings()
		case key == "job_resources":
			r.readMember("nodes", func() { r.readHostAllocations(job) })
		default:
			decoder.SkipValue()
		}
	}
	if job.numberFields["job_id"] == 0 || job.listFields["job_state"] == nil {
		decoder.SetErrorAt(job.lineNumber, errors.New("a job of squeue --json requires job_id and job_state"))
	}
	r.now = max(r.now, job.getTime("submit_time"), job.getTime("last_sched_evaluation"))
	if job.isRunning() {
		r.now = max(r.now, job.getTime("start_time"))
	}
	if id, arrayID := job.formatID(), strconv.FormatInt(job.numberFields["array_job_id"], 10); job.isActive() {
		r.activeIDs[id], r.activeIDs[strconv.FormatInt(job.numberFields["job_id"], 10)] = id, id
		r.activeIDs[arrayID+"_*"] = arrayID
	}
	r.jobs = append(r.jobs, job)
	decoder.SetError(r.CheckJobCount(len(r.jobs)))
}

// readStrings reads an array of strings or, in earlier schemas, one string.
func (r *queueReader) readStrings() (elements []string) {
	switch r.decoder.PeekKind() {
	case jsontext.KindString:
		return []string{r.decoder.ReadString()}
	case jsontext.KindBeginArray:
		for range r.decoder.IterateItems {
			elements = append(elements, r.decoder.ReadString())
		}
	default:
		r.decoder.SkipValue()
	}
	return elements
}

// readHostAllocations reads job_resources.nodes. Before Slurm 24.05, that is only a host list.
func (r *queueReader) readHostAllocations(job *queuedJob) {
	if r.decoder.PeekKind() != jsontext.KindBeginObject {
		r.decoder.SkipValue()
		return
	}
	r.readMember("allocation", func() {
		for range r.decoder.IterateItems {
			var tres record.TRES
			for key := range r.decoder.IterateKeys() {
				switch string(key) {
				case "cpus":
					r.readMember("count", func() { addTRES(&tres, "cpu", r.readOptionalNumber()) })
				case "memory":
					r.readMember("allocated", func() { addTRES(&tres, "mem", r.readOptionalNumber()) })
				default:
					r.decoder.SkipValue()
				}
			}
			job.allocatedByHost = append(job.allocatedByHost, tres)
		}
	})
}

func (r *queueReader) addQueuedJob(job *queuedJob) (err error) {
	limit := min(job.getTime("time_limit")*60, sim.MaxInputTime)
	row := record.Row{Start: sim.Never, Limit: limit, Runtime: cmp.Or(limit, unlimitedRuntime)}
	row.Nodes = int32(min(max(job.numberFields["node_count"], 1), sim.MaxNodes))
	row.CPUs = int32(min(job.numberFields["cpus"], sim.MaxNodes))
	partition, _, _ := strings.Cut(job.stringFields["partition"], ",")
	if row.PartitionID, err = r.InternPartition(partition); err != nil {
		return err
	}
	switch {
	case !job.isActive():
		return r.OmitRecord(job.formatID(), "already ended", row)
	case job.stringFields["state_reason"] == "DependencyNeverSatisfied":
		return r.OmitRecord(job.formatID(), "its dependency can never be satisfied", row)
	case job.isRunning():
		row.Start = cmp.Or(job.getTime("start_time"), r.now) - r.now
		if endTime := job.getTime("end_time"); limit > 0 && endTime > 0 {
			row.Start = min(endTime-limit-r.now, 0) // accounts for the end time being extended by a suspension
		}
		row.Submit = row.Start - sim.Second
		row.Runtime = max(row.Runtime, sim.Second-row.Start)
		row.Limit = min(limit, 1) * row.Runtime
	case job.hasState("SUSPENDED") && limit > 0:
		row.Limit = max(limit-job.getTime("pre_sus_time"), sim.Second)
		row.Runtime = row.Limit
	}
	run, err := r.buildSlurmRun(job)
	if err != nil {
		return err
	}
	extra := record.Extra{Priority: 1}
	if extra.QOSID, err = r.InternQOS(job.stringFields["qos"]); err != nil {
		return err
	}
	user := cmp.Or(job.stringFields["user_name"], strconv.FormatInt(job.numberFields["user_id"], 10))
	addRow := func(id string, run record.SlurmRecord) error {
		extra.SlurmRecordID = r.AddSlurmRecord(run)
		row.ExtraID = r.AddExtra(extra)
		return r.AddJob(row, record.Labels{ID: id, User: user, Name: job.stringFields["name"]}.SanitizeText())
	}
	if job.stringFields["array_task_string"] == "" {
		return addRow(job.formatID(), run)
	}
	return r.addArrayTasks(run, addRow)
}
