package sbatch

import (
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"schedlab/sim"
	"schedlab/sim/batch/site"
)

// Format returns options that Parse converts back to request. The array option of a task contains only that task's
// index.
func Format(request *site.Request) string {
	var arguments []string
	addText := func(optionName, optionValue string) {
		if strings.ContainsAny(optionValue, " \t\"'\\#$`") {
			// Quote fails only for a NUL byte, which labels cannot contain.
			optionValue, _ = syntax.Quote(optionValue, syntax.LangBash)
		}
		if optionValue != "" {
			arguments = append(arguments, "--"+optionName+"="+optionValue)
		}
	}
	addCount := func(optionName, prefix string, optionCount int) {
		if optionCount != 0 {
			addText(optionName, fmt.Sprint(prefix, optionCount))
		}
	}
	switch {
	case request.MaxNodes > request.MinNodes:
		addText("nodes", fmt.Sprintf("%d-%d", request.MinNodes, request.MaxNodes))
	case request.MaxNodes > 0:
		addCount("nodes", "", request.MaxNodes)
	case request.MinNodes > 0 && request.TasksPerNode == 0:
		addText("nodes", fmt.Sprintf("%d-%d", request.MinNodes,
			max(request.Tasks, request.TotalGPUs, request.MinNodes)))
	}
	gpuPrefix := strings.TrimPrefix(request.GPUType+":", ":")
	addCount("ntasks", "", request.Tasks)
	addCount("ntasks-per-node", "", request.TasksPerNode)
	addCount("cpus-per-task", "", request.CPUsPerTask)
	addCount("cpus-per-gpu", "", request.CPUsPerGPU)
	addCount("gpus-per-node", gpuPrefix, request.GPUsPerNode)
	addCount("gpus", gpuPrefix, request.TotalGPUs)
	if memory := request.Memory; memory.Scope != site.MemoryUnset {
		addText([...]string{"", "mem", "mem-per-cpu", "mem-per-gpu"}[memory.Scope], fmt.Sprint(memory.MiB))
	}
	addText("partition", strings.Join(request.Partitions, ","))
	addText("account", request.Account)
	addText("qos", request.QOS)
	addText("reservation", request.Reservation)
	addText("constraint", formatConstraint(request.Constraint))
	addText("dependency", formatDependencies(request.Dependencies))
	if request.ArrayID != "" && request.Array != nil {
		addText("array", strings.TrimSuffix(fmt.Sprintf("%d%%%d", request.ArrayIndex, request.Array.MaxRunning), "%0"))
	}
	addCount("nice", "", request.Nice)
	addCount("begin", "now+", int(request.BeginDelay/sim.Second))
	if parsedOptions, err := Parse(request.Options); err == nil {
		addText("nodelist", parsedOptions.RequiredHosts)
		addText("exclude", parsedOptions.ExcludedHosts)
	}
	if request.IsExclusive {
		arguments = append(arguments, "--exclusive")
	}
	if request.IsHeld {
		arguments = append(arguments, "--hold")
	}
	return strings.Join(arguments, " ")
}

func formatConstraint(constraint site.Constraint) string {
	var alternatives []string
	for _, features := range constraint {
		alternatives = append(alternatives, strings.Join(features, "&"))
	}
	return strings.Join(alternatives, "|")
}

func formatDependencies(dependencies site.Dependencies) string {
	var dependencyTexts []string
	for _, dependency := range dependencies.List {
		dependencyText := strings.TrimSuffix(site.DependencyTypeNames[dependency.Type]+":"+dependency.JobID, ":")
		if dependency.Delay > 0 {
			dependencyText += fmt.Sprintf("+%d", dependency.Delay/sim.Minute)
		}
		dependencyTexts = append(dependencyTexts, dependencyText)
	}
	if dependencies.IsAnySufficient {
		return strings.Join(dependencyTexts, "?")
	}
	return strings.Join(dependencyTexts, ",")
}
