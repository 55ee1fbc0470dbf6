package sacct

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"schedlab/policies/slurm/sbatch"
	"schedlab/scenarios/machines"
	"schedlab/scenarios/trace/record"
	"schedlab/sim"
	"schedlab/sim/batch/site"
	"schedlab/sim/format"
)

var (
	// gpuPattern matches the type and the count in "gres/gpu:a100:2", "gres:gpu=2" or "gpu:2(IDX:0-1)".
	gpuPattern = regexp.MustCompile(`\bgpu(?::([^:=,(]*[^:=,(\d][^:=,(]*))?(?:[:=](\d{1,9}))?(?:$|[,(])`)
	// dependencyPattern matches the type, the job and the delay in "after:7_*+5(unfulfilled)".
	dependencyPattern = regexp.MustCompile(`(after\w*):([\d_*]+)(\+\d+)?|singleton`)
)

// parseGPUs returns the type and count of the first GPU entry in tresText. gpuCount is 0 if there is none.
func parseGPUs(tresText string) (gpuType string, gpuCount int) {
	match := gpuPattern.FindStringSubmatch(tresText)
	if match == nil {
		return "", 0
	}
	gpuCount, err := strconv.Atoi(match[2])
	if err != nil {
		gpuCount = 1
	}
	return strings.ToLower(match[1]), gpuCount
}

func (j *queuedJob) getCount(key string) int { return int(min(j.numberFields[key], sim.MaxNodes)) }

// buildShape returns the job's resource request.
func (j *queuedJob) buildShape(requestedTRES record.TRES) site.Shape {
	flags := j.listFields["flags"]
	shape := site.Shape{
		MinNodes: max(int(min(requestedTRES.Nodes, sim.MaxNodes)), 1), TasksPerNode: j.getCount("tasks_per_node"),
		CPUsPerTask: j.getCount("cpus_per_task"),
		IsExclusive: slices.Contains(j.listFields["shared"], "none") ||
			slices.Contains(j.listFields["exclusive"], "true"),
	}
	if !slices.Contains(flags, "JOB_IMPLICIT_MAX_NODES") {
		shape.MaxNodes = j.getCount("max_nodes")
	}
	if requestedTRES.Nodes == 0 {
		shape.MinNodes = max(j.getCount("node_count"), 1)
	}
	taskCount := j.getCount("tasks")
	if slices.Contains(flags, "EXACT_TASK_COUNT_REQUESTED") || taskCount > shape.MinNodes {
		shape.Tasks = taskCount
	}
	var perNodeType, perTaskType string
	perNodeType, shape.GPUsPerNode = parseGPUs(j.stringFields["tres_per_node"])
	shape.GPUType, shape.TotalGPUs = parseGPUs(j.stringFields["tres_per_job"])
	perTaskType, gpusPerTask := parseGPUs(j.stringFields["tres_per_task"])
	if shape.GPUsPerNode+shape.TotalGPUs == 0 {
		shape.GPUType, shape.TotalGPUs = perTaskType, gpusPerTask*max(shape.Tasks, shape.MinNodes)
	} else if shape.GPUsPerNode > 0 {
		shape.GPUType = perNodeType
	}
	_, shape.CPUsPerGPU = parseGPUs(j.stringFields["cpus_per_tres"])
	if shape.CPUsPerGPU > 0 || shape.CPUsPerTask == 1 {
		shape.CPUsPerTask = 0
	}
	_, memoryPerGPU := parseGPUs(j.stringFields["memory_per_tres"])
	memoryPerNode, hasMemoryPerNode := j.numberFields["memory_per_node"]
	switch {
	case memoryPerGPU > 0:
		shape.Memory = site.Memory{MiB: int64(memoryPerGPU), Scope: site.MemoryPerGPU}
	case j.numberFields["memory_per_cpu"] > 0:
		shape.Memory = site.Memory{MiB: j.numberFields["memory_per_cpu"], Scope: site.MemoryPerCPU}
	case hasMemoryPerNode:
		shape.Memory = site.Memory{MiB: memoryPerNode, Scope: site.MemoryPerNode}
	}
	return shape
}

// formatDependencies converts dependencyText to the value of --dependency, omitting conditions on jobs that are no
// longer active.
func (r *queueReader) formatDependencies(dependencyText string) string {
	var conditions []string
	for _, match := range dependencyPattern.FindAllStringSubmatch(dependencyText, -1) {
		if id, isActive := r.activeIDs[match[2]]; isActive {
			conditions = append(conditions, match[1]+":"+id+match[3])
		} else if match[0] == "singleton" {
			conditions = append(conditions, match[0])
		}
	}
	if strings.Contains(dependencyText, "?") {
		return strings.Join(conditions, "?")
	}
	return strings.Join(conditions, ",")
}

// parseOptions parses the fields of job that use the syntax of sbatch options.
func (r *queueReader) parseOptions(job *queuedJob) (sbatch.Options, error) {
	var arguments []string
	for _, option := range [...][2]string{
		{"array", job.stringFields["array_task_string"]},
		{"constraint", job.stringFields["features"]},
		{"dependency", r.formatDependencies(job.stringFields["dependency"])},
	} {
		if option[1] != "" && !job.isRunning() {
			arguments = append(arguments, "--"+option[0]+"='"+strings.ReplaceAll(option[1], "'", "")+"'")
		}
	}
	return sbatch.Parse(strings.Join(arguments, " "))
}

func (r *queueReader) buildSlurmRun(job *queuedJob) (run record.SlurmRecord, err error) {
	run = record.SlurmRecord{Line: job.lineNumber, Account: format.SanitizeText(job.stringFields["account"])}
	if run.Requested, err = parseTRES(job.stringFields["tres_req_str"]); err != nil {
		return run, fmt.Errorf("tres_req_str: %w", err)
	}
	if run.Allocated, err = parseTRES(job.stringFields["tres_alloc_str"]); err != nil {
		return run, fmt.Errorf("tres_alloc_str: %w", err)
	}
	options, err := r.parseOptions(job)
	if err != nil {
		return run, err
	}
	run.Options = &options
	options.Options, options.Shape = "", job.buildShape(run.Requested)
	options.Account, options.QOS = run.Account, job.stringFields["qos"]
	options.FixedPriority = job.numberFields["priority"]
	if partitions := job.stringFields["partition"]; partitions != "" {
		options.Partitions = strings.Split(partitions, ",")
	}
	if arrayID := job.numberFields["array_job_id"]; arrayID > 0 {
		options.ArrayID, options.ArrayIndex = strconv.FormatInt(arrayID, 10), job.getCount("array_task_id")
		if options.Array == nil {
			options.Array = &site.Array{Indexes: []int{options.ArrayIndex}, MaxRunning: job.getCount("array_max_tasks")}
		}
	}
	if job.stringFields["resv_name"] != "" {
		r.AddUnmodelledResource("advance reservations")
	}
	if job.stringFields["licenses"] != "" {
		r.AddUnmodelledResource("licences")
	}
	if job.isRunning() {
		run.NodeList, run.AllocatedByHost = job.stringFields["nodes"], job.allocatedByHost
		for i, gresDetail := range job.listFields["gres_detail"] {
			if _, gpuCount := parseGPUs(gresDetail); i < len(run.AllocatedByHost) {
				run.AllocatedByHost[i].GPUs = int64(gpuCount)
			}
		}
		return run, nil
	}
	options.RequiredHosts, options.ExcludedHosts = job.stringFields["required_nodes"],
		job.stringFields["excluded_nodes"]
	if job.hasState("SUSPENDED") {
		options.RequiredHosts = job.stringFields["nodes"]
	}
	options.IsHeld = strings.HasPrefix(job.stringFields["state_reason"], "JobHeld")
	if job.stringFields["state_reason"] == "BeginTime" {
		options.BeginDelay = max(job.getTime("eligible_time")-r.now, 0)
	}
	return run, nil
}

// addArrayTasks calls addRow for each pending array task that run represents.
func (r *queueReader) addArrayTasks(
	run record.SlurmRecord, addRow func(id string, run record.SlurmRecord) error,
) error {
	arrayOptions := run.Options
	if arrayOptions.Array == nil {
		return addRow(arrayOptions.ArrayID, run)
	}
	if len(r.Set.Rows)+len(arrayOptions.Array.Indexes) > machines.MaxArrayTasks {
		return machines.ErrTooManyTasks
	}
	for _, taskIndex := range arrayOptions.Array.Indexes {
		run.Options = new(*arrayOptions)
		run.Options.ArrayIndex = taskIndex
		if err := addRow(arrayOptions.ArrayID+"_"+strconv.Itoa(taskIndex), run); err != nil {
			return err
		}
	}
	return nil
}
