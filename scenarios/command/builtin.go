package command

import (
	"slices"
	"strings"

	"schedlab/scenarios/config"
)

// ViewNames lists the arguments of the view command.
var ViewNames = []string{"chart", "queue", "running", "why", "events", "use", "nodes", "machine", "results"}

// NewSet returns the common commands and machineSpecs, in help order. The submit command accepts jobKeys.
func NewSet(jobKeys config.KeyInfos, machineSpecs []Spec) Set {
	return slices.Concat(listSimulationSpecs(jobKeys), machineSpecs, presentationSpecs, promptSpecs)
}

func listSimulationSpecs(jobKeys config.KeyInfos) []Spec {
	return []Spec{
		{
			Name: "submit", Usage: "KEY=VALUE…", Help: "inject a job; accepts any job key",
			Fields: jobKeys, Traits: SubmitsJob, Parse: parseSubmit,
		},
		{
			Name: "cancel", Usage: "JOB", Help: "cancel a waiting or running job",
			Operand: OperandJob, Parse: parseCancel,
		},
		{
			Name: "policy", Usage: "SPEC", Help: "switch policy, and keep the queue and the running jobs",
			Traits: SwitchesPolicy, Operand: OperandPolicy, Parse: requireArguments(parsePolicy),
		},
	}
}

var presentationSpecs = withScope(ScopePresentation, []Spec{
	{Name: "pause", Help: "stop playback", Parse: parsePause},
	{Name: "say", Usage: "TEXT", Help: "show a caption", Traits: Narrates, Parse: requireArguments(parseCaption)},
	{
		Name: "ask", Usage: "QUESTION", Help: "pause, and hide the decisions at this time until the user continues",
		Traits: Narrates | HidesDecisions, Parse: requireArguments(parseQuestion),
	},
	{
		Name: quizCommandName, Usage: "KEY=VALUE…", Help: "ask a question, and check the answer",
		Fields: quizKeys.ListKeyInfos(), Traits: Narrates | HidesDecisions, Parse: requireArguments(parseQuiz),
	},
	{
		Name: "compare", Usage: "SPEC", Help: "run another policy side by side; off ends it",
		Traits: Transient, Operand: OperandPolicy, Parse: requireArguments(parseComparison),
	},
	{Name: "select", Usage: "JOB", Help: "select a job", Traits: Transient, Operand: OperandJob, Parse: parseSelect},
	{
		Name: "node", Usage: "NAME", Help: "select a shared node, by name or index",
		Traits: Transient, Parse: requireArguments(parseNode),
	},
	{
		Name: "resource", Usage: "NAME", Help: "divide the chart by a resource, such as memory",
		Traits: Transient, Parse: requireArguments(parseResource),
	},
	{
		Name: "view", Usage: "NAME", Help: "show a pane: " + strings.Join(ViewNames, ", "),
		Traits: Transient, Choices: ViewNames, Parse: parseView,
	},
	{
		Name: "speed", Usage: "X", Help: "play X simulated seconds per second, or auto",
		Traits: Transient, Choices: []string{"auto"}, Parse: requireArguments(parseSpeed),
	},
	{
		Name: "zoom", Usage: "SPAN", Help: "set the visible time span, or all",
		Traits: Transient, Choices: []string{"all", "auto"}, Parse: requireArguments(parseZoom),
	},
})

var promptSpecs = withScope(ScopePrompt, []Spec{
	{
		Name: "goto", Usage: "T", Help: "go to a time, or to start or end",
		Request: RequestGoto, Choices: []string{"start", "end"},
	},
	{
		Name: "find", Usage: "TEXT", Help: "go to the next job with this id or user",
		Request: RequestFind, Operand: OperandJob,
	},
	{
		Name: "filter", Usage: "[TERM…]",
		Help:    "show only the jobs that match, like user=chem state=waiting; off clears it",
		Request: RequestFilter, Operand: OperandFilter,
	},
	{
		Name: "sort", Usage: "COLUMN [asc|desc]", Help: "sort the queue by a column; off restores the policy's order",
		Request: RequestSort, Operand: OperandColumn, Choices: []string{"off"},
	},
	{
		Name: "restart", Usage: "SPEC", Help: "rerun from time 0 to the current time under another policy",
		Request: RequestRestart, Operand: OperandPolicy,
	},
	{Name: "answer", Usage: "TEXT", Help: "answer the open question", Request: RequestAnswer},
	{
		Name: "break", Usage: "CONDITION", Request: RequestBreak, Operand: OperandCondition,
		Help: "stop when a condition becomes true, or at FILE:LINE [if CONDITION]; off clears it",
	},
	{Name: "print", Usage: "EXPRESSION", Help: "evaluate it in the debugger's frame", Request: RequestPrint},
	{
		Name: "display", Usage: "EXPRESSION", Help: "show its value at each step of the debugger; off clears all",
		Request: RequestDisplay,
	},
	{Name: "undo", Help: "undo the last command", Request: RequestUndo},
	{Name: "redo", Help: "redo the last undone command", Request: RequestRedo},
	{
		Name: "open", Usage: "FILE", Help: "open a scenario, a trace or a lesson; --set KEY=VALUE may follow",
		Request: RequestOpen, Operand: OperandScenario,
	},
	{Name: "save", Usage: "FILE", Help: "write a recording", Request: RequestSave, Operand: OperandFile},
	{
		Name: "export", Usage: "FILE", Help: "write .svg, .png, .html, .csv, .json or .swf",
		Request: RequestExport, Operand: OperandFile,
	},
	{Name: "help", Usage: "[TEXT]", Help: "list the keys and commands, or those that match", Request: RequestHelp},
	{Name: "quit", Help: "exit the workbench", Request: RequestQuit},
})

func withScope(scope Scope, specs []Spec) []Spec {
	for i := range specs {
		specs[i].Scope = scope
	}
	return specs
}
