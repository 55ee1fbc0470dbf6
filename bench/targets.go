//go:build unix

package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"schedlab/bench/inputs"
)

// A target is a command line with a performance goal.
type target struct {
	// command refers to a public trace as @kth-sp2, to a file of bench/scenarios as %tasks-sparrow, to a file of
	// bench/shapes at a size as ^batch-burst:2000, to generated jobs in one format as #sacct.txt:2000, and to an
	// example
	// policy as a Python file as +easy.py.
	command       string
	baselineTrace string
	// baselineCommand, if set, is a schedlab command that replaces the baseline program.
	baselineCommand string
	// maxRatio is the goal for the command's CPU time, as a multiple of the baseline's. 0 means no goal.
	maxRatio float64
	// maxMegabytes is the goal for the peak resident memory. 0 means no goal.
	maxMegabytes int64
}

const weightedSlurm = "slurm:PriorityWeightAge=1000,PriorityWeightJobSize=1000,PriorityWeightFairshare=10000"

var targets = []target{
	{command: "list", baselineTrace: "kth-sp2", maxRatio: 1},
	{command: "run @kth-sp2", baselineTrace: "kth-sp2"},
	{command: "run @tile", baselineTrace: "tile", maxRatio: 1.2},
	{command: "run @tile --gantt /dev/null", baselineTrace: "tile"},
	{command: "run @tile --report /dev/null", baselineTrace: "tile"},
	{command: "compare @tile --vary policy.depth=1,2 --vary machine.nodes=100,110,120,130", baselineTrace: "tile"},
	{command: "run @ricc", baselineTrace: "ricc", maxRatio: 0.5},
	{command: "run @cea-curie", baselineTrace: "cea-curie", maxRatio: 2},
	{command: "run @kth-sp2 --policy conservative", baselineTrace: "kth-sp2", maxRatio: 20},
	{command: "run @kth-sp2 --policy pdc", baselineTrace: "kth-sp2", maxRatio: 20},
	{command: "run @kth-sp2 --policy slurm", baselineTrace: "kth-sp2", maxRatio: 20},
	{command: "run @ctc-sp2 --policy conservative", baselineTrace: "ctc-sp2", maxRatio: 20},
	{command: "run @ctc-sp2 --policy pdc", baselineTrace: "ctc-sp2", maxRatio: 20},
	{command: "run @ctc-sp2 --policy slurm", baselineTrace: "ctc-sp2", maxRatio: 20},
	{command: "run @kth-sp2 --policy " + weightedSlurm, baselineTrace: "kth-sp2", maxRatio: 20},
	{command: "run @ctc-sp2 --policy " + weightedSlurm, baselineTrace: "ctc-sp2", maxRatio: 20},
	{command: "run %slurm-month", baselineTrace: "tile", maxRatio: 30},
	{command: "run %site-weekly-lock --set trace.file=@kth-sp2", baselineTrace: "kth-sp2", maxRatio: 20},
	{
		command:       "run %site-weekly-lock --set trace.file=@kth-sp2 --policy conservative",
		baselineTrace: "kth-sp2",
		maxRatio:      20,
	},
	{command: "shrink @kth-sp2 --policy examples/policies/faulty.star --while delayed", baselineTrace: "kth-sp2"},
	{command: "run %stealing-burst", baselineTrace: "tile", maxRatio: 0.25},
	{command: "run @kth-sp2 --policy steal-monitored --set trace.first=2000", baselineTrace: "tile", maxRatio: 10},
	{command: "run %elastic-stream", baselineTrace: "tile", maxRatio: 1},
	{command: "run %elastic-stream --policy elastic-gain", baselineTrace: "tile", maxRatio: 1},
	{command: "run %elastic-amdahl", baselineTrace: "tile", maxRatio: 1},
	{command: "run %elastic-amdahl --policy elastic-gain", baselineTrace: "tile", maxRatio: 1},
	{command: "run %timeshare-mixed", baselineTrace: "tile", maxRatio: 0.5},
	{command: "run %tasks-sparrow", baselineTrace: "tile", maxRatio: 2},
	{command: "run %shared-nodes", baselineTrace: "tile", maxRatio: 8},
}

var slowTargets = []target{
	{command: "run @ricc --policy slurm", baselineTrace: "ricc"},
	{command: "run @ricc --policy " + weightedSlurm, baselineTrace: "ricc"},
	{command: "run @ricc --policy pdc", baselineTrace: tileName, maxRatio: 8},
	{command: "run @ricc --policy conservative", baselineTrace: tileName, maxRatio: 16},
}

// listReaderTargets returns a target that reads a million jobs for each trace format.
func listReaderTargets() []target {
	var readerTargets []target
	for _, input := range inputs.All {
		readerTarget := target{
			command: "run #" + input.FileName + ":1000000 --until 0", baselineTrace: tileName, maxRatio: 4,
		}
		if strings.HasSuffix(input.FileName, ".json") {
			readerTarget.maxRatio = 10
		}
		readerTargets = append(readerTargets, readerTarget)
	}
	return readerTargets
}

func (s *suite) measureTargets() {
	if !s.hasPublicTraces() {
		return
	}
	allTargets := slices.Concat(
		targets, scaleTargets, warehouseTargets, cpuTargets, s.listScriptTargets(), listReaderTargets(),
		s.listClusterTargets())
	if s.includeSlowRows {
		allTargets = append(allTargets, slowTargets...)
	}
	s.beginTable("The command line, relative to the baseline",
		"schedlab …", "baseline on", "ratio", "goal", "CPU", "memory")
	for _, target := range allTargets {
		rowName := formatRowName(target.command)
		if !s.rowFilter.MatchString("targets " + rowName) {
			continue
		}
		baselineName, baselineArgs := s.resolveBaseline(target)
		usages := s.measureCommands(s.expandCommand(target.command), baselineArgs)
		usage, baseline := usages[0], usages[1]
		ratio := divideDurations(usage.cpuTime, baseline.cpuTime)
		s.printRow("`"+rowName+"`", baselineName, formatRatio(ratio), target.formatGoal(ratio, usage),
			usage.formatCPUTime(), usage.formatPeakMemory())
	}
}

// resolveBaseline returns the label and the command line of the baseline program of measuredTarget.
func (s *suite) resolveBaseline(measuredTarget target) (label string, args []string) {
	if measuredTarget.baselineCommand != "" {
		return "`" + formatRowName(measuredTarget.baselineCommand) + "`",
			s.expandCommand(measuredTarget.baselineCommand)
	}
	return measuredTarget.baselineTrace, s.buildBaselineCommand(measuredTarget.baselineTrace)
}

// formatRowName removes the markers of input references from command.
func formatRowName(command string) string {
	return strings.NewReplacer("@", "", "%", "", "#", "", "^", "", "+", "").Replace(command)
}

// formatGoal returns the goal, and marks it if measuredRatio or usage exceeds it.
func (t target) formatGoal(measuredRatio float64, usage resourceUsage) string {
	switch {
	case t.maxMegabytes > 0 && usage.peakMegabytes > t.maxMegabytes:
		return fmt.Sprintf("%d MB, missed", t.maxMegabytes)
	case t.maxMegabytes > 0:
		return fmt.Sprintf("%d MB", t.maxMegabytes)
	case t.maxRatio == 0:
		return ""
	case measuredRatio > t.maxRatio:
		return fmt.Sprintf("%g×, missed", t.maxRatio)
	}
	return fmt.Sprintf("%g×", t.maxRatio)
}

// expandCommand splits a target's command into a command line, and replaces each input reference with a path.
func (s *suite) expandCommand(command string) []string {
	args := strings.Fields("schedlab " + command)
	for i, arg := range args {
		if prefix, traceName, hasMarker := strings.Cut(arg, "@"); hasMarker {
			args[i] = prefix + s.preparePublicTrace(traceName)
		} else if scenarioName, hasMarker := strings.CutPrefix(arg, "%"); hasMarker {
			args[i] = getScenarioPath(scenarioName)
		} else if fileName, hasMarker := strings.CutPrefix(arg, "+"); hasMarker {
			args[i] = s.preparePythonPolicy(fileName)
		} else if reference, hasMarker := strings.CutPrefix(arg, "^"); hasMarker {
			args[i] = s.prepareShape(splitSizedReference(reference))
		} else if reference, hasMarker := strings.CutPrefix(arg, "#"); hasMarker {
			fileName, jobCount := splitSizedReference(reference)
			inputIndex := slices.IndexFunc(inputs.All,
				func(input inputs.Input) bool { return input.FileName == fileName })
			args[i] = s.prepareGeneratedTrace(inputs.All[inputIndex], jobCount)
		}
	}
	return args
}

// splitSizedReference splits a reference of the form NAME:SIZE.
func splitSizedReference(reference string) (name string, size int) {
	name, sizeText, _ := strings.Cut(reference, ":")
	return name, requireValue(strconv.Atoi(sizeText))
}
