package machines

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"schedlab/policies/slurm/sbatch"
	"schedlab/scenarios/command"
	"schedlab/scenarios/config"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/batch/site"
	"schedlab/sim/format"
)

// A SubmissionAdapter is an Adapter whose jobs can have a Slurm request.
type SubmissionAdapter interface {
	// ApplySubmission validates request, applies the partition's defaults, and sets the job's size and Detail.
	ApplySubmission(job *sim.Job, request site.Request) error
}

// submissionParams contains the Slurm keys of a job.
type submissionParams struct {
	// options is nil if the key sbatch is not set.
	options                 *sbatch.Options
	partition, qos, account string
	nice, exitCode          int
}

func (a *batchAdapter) declareSubmissionKeys() config.Keys[batchJobBuilder] {
	type builder = batchJobBuilder
	return config.Keys[builder]{
		config.BindKey(config.KeyInfo{Name: "sbatch", Type: "text",
			Help: `the options of sbatch, like "-N2 --gres=gpu:4 -t 90"`},
			a.readSbatchOptions, func(b *builder) **sbatch.Options { return &b.params.submission.options }),
		config.BindKey(config.KeyInfo{Name: "partition", Type: "text",
			Help: "one partition, or several separated by commas; default the site's"},
			readLabel, func(b *builder) *string { return &b.params.submission.partition }),
		config.BindKey(config.KeyInfo{Name: "qos", Type: "text", Help: "the QOS; default that of the association"},
			readLabel, func(b *builder) *string { return &b.params.submission.qos }),
		config.BindKey(config.KeyInfo{Name: "account", Type: "text", Help: "the account; default that of the user",
			IsInteger: true},
			readLabel, func(b *builder) *string { return &b.params.submission.account }),
		config.BindKey(config.KeyInfo{Name: "nice", Type: "integer",
			Help: "is subtracted from the slurm priority; default 0", IsInteger: true},
			config.NewIntParser(-sbatch.MaxNice, sbatch.MaxNice),
			func(b *builder) *int { return &b.params.submission.nice }),
		config.BindKey(config.KeyInfo{Name: "exit_code", Type: "integer, 0 to 255",
			Help: "if not 0, the job ends as failed; default 0", IsInteger: true},
			config.NewIntParser(0, 255), func(b *builder) *int { return &b.params.submission.exitCode }),
	}
}

func (a *batchAdapter) readSbatchOptions(rawValue config.Value) (*sbatch.Options, error) {
	optionsText, err := rawValue.ParseString()
	if err != nil {
		return nil, err
	}
	options, err := sbatch.Parse(optionsText)
	if err != nil {
		return nil, err
	}
	if options.ExcludedNodes, err = a.resolveHosts("--exclude", options.ExcludedHosts); err != nil {
		return nil, err
	}
	if options.RequiredNodes, err = a.resolveHosts("--nodelist", options.RequiredHosts); err != nil {
		return nil, err
	}
	switch hostCount := options.RequiredNodes.Len(); {
	case hostCount > 0 && options.MinNodes > hostCount:
		return nil, errors.New("--nodelist with fewer nodes than --nodes is not modelled")
	case hostCount > 0 && options.MaxNodes == 0:
		options.MinNodes, options.MaxNodes = hostCount, hostCount
	}
	return &options, nil
}

func (a *batchAdapter) resolveHosts(option, hostList string) (sim.NodeSet, error) {
	switch {
	case hostList == "":
		return nil, nil
	case a.config.Site == nil || a.config.Site.Nodes == nil:
		return nil, fmt.Errorf("%s requires machine.slurm_conf", option)
	}
	nodes, err := a.getHostIndex().Resolve(hostList)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", option, err)
	}
	return nodes, nil
}

// completeSubmittedJob calls completeJob, and applies the Slurm keys in params.
func (a *batchAdapter) completeSubmittedJob(job *sim.Job, params *batchJobParams) error {
	if err := prepareSubmission(job, params); err != nil {
		return err
	}
	if err := a.completeJob(job, params); err != nil {
		return err
	}
	return a.completeSubmission(job, params)
}

// prepareSubmission applies the options that the other job keys depend on. The runtime defaults to the time limit.
func prepareSubmission(job *sim.Job, params *batchJobParams) error {
	options := params.submission.options
	if options == nil {
		return nil
	}
	if options.TimeLimit > 0 && (job.Limit > 0 || params.overestimateFactor > 0) {
		return errors.New("set the time limit with -t in sbatch or with a key, not both")
	}
	job.Limit = cmp.Or(job.Limit, options.TimeLimit)
	job.Name = cmp.Or(format.SanitizeText(options.JobName), job.Name)
	params.detail.NoRequeue = params.detail.NoRequeue || options.NoRequeue
	if !params.hasRuntime && params.runtimes == nil && job.Limit > 0 {
		job.Runtime, params.hasRuntime = job.Limit, true
	}
	return nil
}

// completeSubmission sets the Slurm request of job from params. It must be called after completeJob.
func (a *batchAdapter) completeSubmission(job *sim.Job, params *batchJobParams) error {
	submission := params.submission
	if submission.exitCode != 0 {
		detail := copyDetail(job)
		detail.ExitCode, job.Detail = submission.exitCode, detail
	}
	hasPartitions := a.config.Site != nil && len(a.config.Site.Partitions) > 0
	if submission == (submissionParams{exitCode: submission.exitCode}) && !hasPartitions {
		return nil
	}
	options := cmp.Or(submission.options, &sbatch.Options{})
	request := options.Request
	if submission.partition != "" {
		request.Partitions = strings.Split(submission.partition, ",")
	}
	request.QOS, request.Account = cmp.Or(submission.qos, request.QOS), cmp.Or(submission.account, request.Account)
	request.Nice = cmp.Or(submission.nice, request.Nice)
	detail := copyDetail(job)
	hasSizeKeys := params.nodeCount > 0 || detail.Resources.IsShared || detail.Curve != nil
	switch {
	case hasSizeKeys && request.Shape != site.Shape{}:
		return errors.New("set the job's size in sbatch or with keys such as nodes and cpus, not both")
	case !hasSizeKeys && submission.options != nil:
		request.MinNodes = max(request.MinNodes, 1)
	}
	if options.BeginTime != "" {
		beginTime, err := a.clock.Parse(options.BeginTime)
		if err != nil || !strings.Contains(options.BeginTime, "-") {
			return fmt.Errorf("--begin: %.40q is neither now+COUNT[UNIT], nor a date after machine.epoch",
				options.BeginTime)
		}
		request.BeginDelay = max(beginTime-job.Submit, 0)
	}
	return a.ApplySubmission(job, request)
}

// copyDetail returns a copy of job.Detail, or an empty Detail if there is none.
func copyDetail(job *sim.Job) *batch.Detail {
	if detail, ok := job.Detail.(*batch.Detail); ok {
		return new(*detail)
	}
	return new(batch.Detail)
}

// ApplySubmission implements SubmissionAdapter.
func (a *batchAdapter) ApplySubmission(job *sim.Job, request site.Request) error {
	detail := copyDetail(job)
	job.Detail = detail
	return a.getSubmitter().SubmitJob(job, detail, request)
}

// MaxArrayTasks is the maximum job count of a file after array expansion. It bounds memory use.
const MaxArrayTasks = 2_000_000

// ErrTooManyTasks is returned for a file that exceeds MaxArrayTasks.
var ErrTooManyTasks = errors.New("with the tasks of its arrays, the file exceeds the limit of 2,000,000 jobs")

// ExpandArray returns a job for each task of job, with an id such as 7_3. It returns nil if job is not an array.
func ExpandArray(job *sim.Job) []sim.Job {
	detail, ok := job.Detail.(*batch.Detail)
	if !ok || detail.Submission == nil || detail.Submission.Array == nil || detail.Submission.ArrayID != "" {
		return nil
	}
	arrayID, taskIndexes := job.ID, detail.Submission.Array.Indexes
	if len(taskIndexes) == 1 { // An exported task has the id 7_3 and --array=3.
		arrayID = strings.TrimSuffix(arrayID, "_"+strconv.Itoa(taskIndexes[0]))
	}
	var tasks []sim.Job
	for _, taskIndex := range taskIndexes {
		task, taskDetail, request := *job, new(*detail), new(*detail.Submission)
		request.ArrayID, request.ArrayIndex = arrayID, taskIndex
		taskDetail.Submission = request
		task.ID, task.Detail = arrayID+"_"+strconv.Itoa(taskIndex), taskDetail
		tasks = append(tasks, task)
	}
	return tasks
}

// encodeSubmission adds the Slurm keys of detail to jobTable, and removes the keys that the options imply.
func encodeSubmission(jobTable config.Table, detail *batch.Detail) config.Table {
	if detail.ExitCode != 0 {
		jobTable = jobTable.With("exit_code", config.NewNumber(float64(detail.ExitCode)))
	}
	request := detail.Submission
	if request == nil {
		return jobTable
	}
	if request.Shape != (site.Shape{}) {
		jobTable = jobTable.Without("nodes", "cpus", "memory", "gpus", "gpu_model", "tasks")
	}
	if options := sbatch.Format(request); options != "" {
		jobTable = jobTable.With("sbatch", config.NewString(options))
	}
	return jobTable
}

// jobKeyPattern matches a job key that precedes or follows the options of the sbatch command.
var jobKeyPattern = regexp.MustCompile(`(?:^|\s)((?:id|runtime|user|exit_code)=(?:"[^"]*"|\S+))`)

func (a *batchAdapter) declareSbatchCommand() command.Spec {
	parseCommand := func(env command.Environment, sbatchCommand *command.Command) (command.Effect, error) {
		if sbatchCommand.Arguments == "" {
			return nil, command.ErrUsage
		}
		args, err := config.ParseArgs(strings.Join(jobKeyPattern.FindAllString(sbatchCommand.Arguments, -1), " "),
			sbatchCommand.Position)
		if err != nil {
			return nil, err
		}
		options := config.NewString(strings.TrimSpace(jobKeyPattern.ReplaceAllString(sbatchCommand.Arguments, "")))
		return command.BuildSubmission(env, sbatchCommand, args.Fields.With("sbatch", options))
	}
	return command.Spec{
		Name: "sbatch", Usage: "OPTIONS [runtime=T]", Traits: command.SubmitsJob, Parse: parseCommand,
		Help: "inject a job with sbatch's options; it runs to its limit unless runtime is set",
	}
}
