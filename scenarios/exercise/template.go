package exercise

import (
	"schedlab/scenarios/config"
	"schedlab/sim"
)

// A Template declares one type of exercise: its machine, its random jobs and its questions.
type Template struct {
	// Name is the value of exercise --model.
	Name string
	// Defaults contains the default node count, job count and policies.
	Defaults Request
	// Prompt is the question on the sheet, and Rules lists the conventions that determine the answer.
	Prompt string
	Rules  []string
	// AnswerColumns lists the values that the sheet requests for each job.
	AnswerColumns []AnswerColumn
	// TimeResolution divides every generated time.
	TimeResolution sim.Time

	// machineKeys contains the keys of [machine], and nodeCountKey names the additional key for the node count.
	machineKeys  config.Table
	nodeCountKey string
	// arrivalKey names the submit time. maxComplexity is the last complexity that sampleJob distinguishes.
	arrivalKey    string
	maxComplexity complexity
	// sampleJob returns the keys of one job, except id. The order of its samples defines the exercise of each seed.
	sampleJob func(sampler *jobSampler) config.Table
	// omittedParameters lists the policy parameters whose defaults have no effect, so that the sheet omits them.
	omittedParameters []string
	// optionalKeys lists the job keys that an exercise has only if they affect one of its policies.
	optionalKeys []optionalKey
}

// An AnswerColumn is a key of [[expect]], with its heading on a printed sheet.
type AnswerColumn struct{ Key, Heading string }

// A complexity selects which job keys vary. Each value includes the variations of the lower values.
type complexity int

const (
	exactLimits complexity = iota
	overestimatedLimits
	variedPriorities
)

// An optionalKey is a job key whose value is sampled from choices. rule explains it on the sheet.
type optionalKey struct {
	name, rule string
	choices    []config.Value
}

func listNumbers(numbers ...float64) []config.Value {
	values := make([]config.Value, len(numbers))
	for i, number := range numbers {
		values[i] = config.NewNumber(number)
	}
	return values
}

const (
	limitRule = "A policy plans with a job's limit, and cannot read its runtime."
	orderRule = "At equal times, jobs first end, then arrive in the order listed, and then the policy runs its " +
		"scheduling pass."
	sharingRule = "A job runs on one node, which it shares with other jobs. Nodes are numbered from 0. " +
		"For a preempted job, give the first start whose work is not lost, and the last node."
	sharingPrompt = "When does each job start under each policy, and on which node?"
	freeShareRule = "free fraction after the start, averaged over its resources. Ties select the lower number."
	kubeScoreRule = "after the start, as a weighted mean over its resources, plus a score for their balance. " +
		"The highest total is selected, and ties select the lower number."
)

var (
	sharingColumns      = []AnswerColumn{{fieldStart, "start"}, {fieldNodes, "node"}}
	sharingOptionalKeys = []optionalKey{
		{name: "priority", rule: "A higher priority is more urgent.", choices: listNumbers(1, 2, 3)},
		{name: "user", choices: []config.Value{config.NewString("ann"), config.NewString("bo")}},
	}
)

// parameterRules defines the parameter values whose names do not determine the answer. A sheet includes a rule if one
// of its policies has that setting.
var parameterRules = []struct{ setting, rule string }{
	{"placement=first-fit", "first-fit selects the lowest-numbered node on which the job fits."},
	{"placement=best-fit", "best-fit selects the node with the lowest " + freeShareRule},
	{"placement=spread", "spread selects the node with the highest " + freeShareRule},
	{"score=least-allocated", "least-allocated scores a node by the free percentage " + kubeScoreRule},
	{"score=most-allocated", "most-allocated scores a node by the allocated percentage " + kubeScoreRule},
}

// Templates lists the types of exercise. The first is the default.
var Templates = []Template{
	{
		Name:     "batch",
		Defaults: Request{NodeCount: 4, JobCount: 6, Policies: []string{"fcfs", "conservative", "easy"}},
		Prompt:   "When does each job start under each policy?",
		Rules:    []string{limitRule, orderRule},

		AnswerColumns: []AnswerColumn{{fieldStart, "start"}}, TimeResolution: 10 * sim.Second,
		nodeCountKey: "nodes", arrivalKey: "submit", maxComplexity: variedPriorities,
		sampleJob: sampleWholeNodeJob, omittedParameters: []string{"placement"},
	},
	{
		Name:     "cpu",
		Defaults: Request{NodeCount: 1, JobCount: 5, Policies: []string{"fcfs", "sjf", "srtf", "rr:quantum=2"}},
		Prompt:   "What are the completion (end), turnaround and waiting times of each process under each policy?",
		Rules: []string{
			"Turnaround time is completion minus arrival. Waiting time is turnaround minus burst.",
			"At equal times, a process first ends, then new processes join the ready queue in the order listed, and " +
				"then a process whose quantum has expired (under mlfq or tie=expired-first, before them).",
			"Of equal processes, the one that joined the queue first runs. A context switch takes no time.",
		},

		AnswerColumns: []AnswerColumn{
			{fieldEnd, "completion"}, {fieldTurnaround, "turnaround"}, {fieldWait, "waiting"},
		},
		TimeResolution: sim.Second,
		machineKeys:    config.Table{{Key: "model", Value: config.NewString("cpu")}},
		nodeCountKey:   "cpus", arrivalKey: "arrival", sampleJob: sampleProcess,
		optionalKeys: []optionalKey{
			{name: "priority", rule: "A lower priority number is more urgent.", choices: listNumbers(1, 2, 3, 4)},
			{name: "tickets", choices: listNumbers(50, 100, 200)},
			{
				name: "nice", rule: "Nice −5, 0 and 5 have the weights 3121, 1024 and 335.",
				choices: listNumbers(-5, 0, 5),
			},
			{name: "deadline", rule: "A deadline is relative to the arrival.", choices: listNumbers(8, 12, 16, 20, 24)},
		},
	},
	{
		Name:     "shared",
		Defaults: Request{NodeCount: 2, JobCount: 6, Policies: []string{"fcfs", "easy", "easy:placement=spread"}},
		Prompt:   sharingPrompt,
		Rules:    []string{sharingRule, limitRule, orderRule},

		AnswerColumns: sharingColumns, TimeResolution: 10 * sim.Second,
		machineKeys: config.Table{
			newNumberField("cpus", cpusPerNode), {Key: "memory", Value: formatGibibytes(memoryPerNode)},
		},
		nodeCountKey: "nodes", arrivalKey: "submit", maxComplexity: overestimatedLimits,
		sampleJob: sampleSharedNodeJob, optionalKeys: sharingOptionalKeys,
	},
	{
		Name:     "gpu",
		Defaults: Request{NodeCount: 2, JobCount: 6, Policies: []string{"fcfs", "fcfs:placement=spread", "easy"}},
		Prompt:   sharingPrompt,
		Rules:    []string{sharingRule, limitRule, orderRule},

		AnswerColumns: sharingColumns, TimeResolution: 10 * sim.Second,
		machineKeys: config.Table{
			newNumberField("cpus", 2*cpusPerNode), newNumberField("gpus", gpusPerNode),
		},
		nodeCountKey: "nodes", arrivalKey: "submit", maxComplexity: overestimatedLimits,
		sampleJob: sampleGPUJob, optionalKeys: sharingOptionalKeys,
	},
	{
		Name:     "tasks",
		Defaults: Request{NodeCount: 3, JobCount: 4, Policies: []string{"round-robin", "central", "central:order=lpt"}},
		Prompt:   "When does each job end under each policy?",
		Rules: []string{
			"A job has a task for each runtime, and ends with its last task. A worker runs one task at a time.",
			"Messages take no time. At equal times, tasks first end, and then jobs arrive in the order listed.",
			"Unless the policy reorders them, tasks are placed in the order listed, beginning with worker 0.",
		},

		AnswerColumns: []AnswerColumn{{fieldEnd, "end"}}, TimeResolution: sim.Second,
		machineKeys:  config.Table{{Key: "model", Value: config.NewString("tasks")}},
		nodeCountKey: "nodes", arrivalKey: "submit", sampleJob: sampleTasksJob,
		omittedParameters: []string{"quantum", "copies", "identical"},
	},
}

// ListTemplateNames returns the Name of each of Templates.
func ListTemplateNames() []string {
	names := make([]string, len(Templates))
	for i, template := range Templates {
		names[i] = template.Name
	}
	return names
}
