//go:build unix

package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"schedlab/bench/inputs"
	"schedlab/policies"
)

const (
	// growthFactor is the ratio of the two sizes of a row, and maxGrowthRatio the goal for the ratio of their times.
	growthFactor, maxGrowthRatio = 10, 13
	// minNetTime is the resolution of a CPU time from which the start-up time has been subtracted.
	minNetTime = 10 * time.Millisecond
)

// A growthCase is a command line that is measured at size, and at growthFactor times size.
type growthCase struct {
	// command has the syntax of target.command. N is a placeholder for the size, as in ^batch-burst:N.
	command string
	size    int
	// policies, if not empty, lists the values of --policy. Each value produces one row.
	policies []string
	// knownCause, if not empty, states why the model or the policy needs more than linear time.
	knownCause string
}

// listPolicyNames returns the names of the built-in policies of modelName that need no recorded schedule,
// except excludedNames.
func listPolicyNames(modelName string, excludedNames ...string) []string {
	var names []string
	for _, policy := range policies.Builtin().FilterByModel(modelName) {
		if !policy.ReadsRecordedSchedule && !slices.Contains(excludedNames, policy.Name) {
			names = append(names, policy.Name)
		}
	}
	return names
}

// listReaderGrowthCases returns a case that reads each trace format.
func listReaderGrowthCases() []growthCase {
	var cases []growthCase
	for _, input := range inputs.All {
		cases = append(cases, growthCase{command: "run #" + input.FileName + ":N --until 0", size: 20_000})
	}
	return cases
}

func (s *suite) measureGrowth() {
	s.beginTable("Growth with the size of the input",
		"schedlab …", "N", "CPU at N", "CPU at 10 N", "ratio, net of start-up", "memory at 10 N", "cause of growth")
	startUpTime := s.measureCommands(s.expandCommand("run ^batch-burst:1"))[0].cpuTime
	for _, currentCase := range listGrowthCases() {
		if len(currentCase.policies) == 0 {
			s.measureGrowthRow(currentCase.command, currentCase, startUpTime)
		}
		for _, policy := range currentCase.policies {
			s.measureGrowthRow(currentCase.command+" --policy "+policy, currentCase, startUpTime)
		}
	}
}

func (s *suite) measureGrowthRow(command string, currentCase growthCase, startUpTime time.Duration) {
	rowName := formatRowName(strings.ReplaceAll(command, ":N", ""))
	if !s.rowFilter.MatchString("growth " + rowName) {
		return
	}
	expandAtSize := func(size int) []string {
		return append(s.expandCommand(strings.ReplaceAll(command, ":N", ":"+strconv.Itoa(size))), "--seed",
			s.formatSeed())
	}
	usages := s.measureCommandsWithin(s.growthTimeout,
		expandAtSize(growthFactor*currentCase.size), expandAtSize(currentCase.size))
	largeInputUsage, smallInputUsage := usages[0], usages[1]
	ratio := divideDurations(largeInputUsage.cpuTime-startUpTime, max(smallInputUsage.cpuTime-startUpTime, minNetTime))
	ratioText := fmt.Sprintf("%.1f×", ratio)
	if ratio > maxGrowthRatio || largeInputUsage.hasTimedOut {
		ratioText += ", superlinear"
	}
	s.printRow("`"+rowName+"`", strconv.Itoa(currentCase.size), smallInputUsage.formatCPUTime(),
		largeInputUsage.formatCPUTime(), ratioText,
		largeInputUsage.formatPeakMemory(), currentCase.knownCause)
}

func (s *suite) formatSeed() string { return strconv.Itoa(s.seed) }
