// Package sbatch parses the options of Slurm's sbatch command.
package sbatch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"schedlab/internal/shellwords"
	"schedlab/internal/suggest"
	"schedlab/sim"
	"schedlab/sim/batch/site"
)

// Options is the result of parsing one command line.
type Options struct {
	site.Request
	JobName string
	// TimeLimit is 0 if -t is absent or unlimited.
	TimeLimit sim.Time
	NoRequeue bool
	// BeginTime is the value of --begin if that is not relative to the submit time.
	BeginTime string
	// RequiredHosts and ExcludedHosts are the host lists of -w and -x. The caller resolves them.
	RequiredHosts, ExcludedHosts string

	gpusPerTask int
}

// Parse parses the options in optionsText. It skips a leading "sbatch", and stops at the script's name.
func Parse(optionsText string) (Options, error) {
	options := Options{Request: site.Request{Options: optionsText}}
	words, err := shellwords.Split(optionsText)
	if len(words) > 0 && words[0] == "sbatch" {
		words = words[1:]
	}
	for err == nil && len(words) > 0 && strings.HasPrefix(words[0], "-") && words[0] != "--" {
		words, err = options.parseOption(words)
	}
	if err != nil {
		return options, err
	}
	if len(words) > 0 && !strings.ContainsAny(words[0], "./") && slices.ContainsFunc(words[1:], isOption) {
		return options, fmt.Errorf("%.40q is not an option, and sbatch would ignore the options after it", words[0])
	}
	return options, options.reconcileCounts()
}

func isOption(word string) bool { return strings.HasPrefix(word, "-") }

// parseOption applies the option at the start of words, and returns the remaining words.
func (o *Options) parseOption(words []string) ([]string, error) {
	var declaredOption *option
	var valueText string
	var hasValue bool
	var err error
	word, words := words[0], words[1:]
	if optionName, isLong := strings.CutPrefix(word, "--"); isLong {
		optionName, valueText, hasValue = strings.Cut(optionName, "=")
		declaredOption, err = findLongOption(optionName)
	} else {
		declaredOption, err = findShortOption(word)
		valueText, hasValue = word[min(len(word), 2):], len(word) > 2
		if err == nil && hasValue && !declaredOption.requiresValue &&
			declaredOption.shortName != 'k' { // Combined flags, as in -HQ.
			words, valueText = append([]string{"-" + valueText}, words...), ""
		}
	}
	switch {
	case err != nil:
		return nil, err
	case declaredOption.applyValue == nil:
		return nil, fmt.Errorf("--%s affects scheduling, and is not modelled", declaredOption.name)
	case declaredOption.requiresValue && !hasValue && len(words) == 0:
		return nil, fmt.Errorf("%s requires a value", word)
	case declaredOption.requiresValue && !hasValue:
		valueText, words = words[0], words[1:]
	}
	if err := declaredOption.applyValue(o, valueText); err != nil {
		return nil, fmt.Errorf("--%s: %w", declaredOption.name, err)
	}
	return words, nil
}

func findShortOption(word string) (*option, error) {
	for i := range knownOptions {
		if len(word) > 1 && knownOptions[i].shortName == word[1] && word[1] != 0 {
			return &knownOptions[i], nil
		}
	}
	return nil, fmt.Errorf("unknown option %.40q", word)
}

// findLongOption returns the option optionName. Like getopt_long, it also accepts an unambiguous prefix.
func findLongOption(optionName string) (*option, error) {
	var matches []*option
	for i := range knownOptions {
		if candidate := &knownOptions[i]; candidate.name == optionName {
			return candidate, nil
		} else if strings.HasPrefix(candidate.name, optionName) {
			matches = append(matches, candidate)
		}
	}
	if len(matches) == 1 {
		return matches[0], nil
	}
	var knownNames []string
	for _, candidate := range knownOptions {
		knownNames = append(knownNames, "--"+candidate.name)
	}
	return nil, suggest.NewUnknownNameError("option", "--"+optionName, knownNames)
}

// reconcileCounts derives the counts that sbatch derives, and rejects contradictory counts.
func (o *Options) reconcileCounts() error {
	if o.Tasks > 0 && o.TasksPerNode > 0 && o.MinNodes == 0 {
		o.MinNodes = (o.Tasks + o.TasksPerNode - 1) / o.TasksPerNode
	}
	if o.Tasks > 0 && o.Tasks < o.MinNodes { // sbatch warns, and reduces the node count.
		o.MinNodes, o.MaxNodes = o.Tasks, o.Tasks
	}
	switch {
	case o.gpusPerTask > 0 && o.TasksPerNode > 0:
		o.GPUsPerNode = o.gpusPerTask * o.TasksPerNode
	case o.gpusPerTask > 0 && (o.Tasks == 0 || o.Tasks == o.MinNodes):
		o.GPUsPerNode = o.gpusPerTask
	case o.gpusPerTask > 0:
		o.TotalGPUs = o.gpusPerTask * o.Tasks
	}
	if o.GPUsPerNode > 0 && o.TotalGPUs > 0 {
		nodeCount := (o.TotalGPUs + o.GPUsPerNode - 1) / o.GPUsPerNode
		o.MinNodes = nodeCount
		o.MaxNodes = nodeCount
		o.TotalGPUs = 0
	}
	switch {
	case o.TotalGPUs > 0 && o.TotalGPUs < o.MinNodes:
		return fmt.Errorf("--gpus=%d is less than --nodes=%d", o.TotalGPUs, o.MinNodes)
	case o.TasksPerNode > 0 && o.Tasks > o.TasksPerNode*cmp.Or(o.MaxNodes, o.MinNodes):
		return fmt.Errorf("--ntasks=%d exceeds --ntasks-per-node=%d times --nodes", o.Tasks, o.TasksPerNode)
	case o.CPUsPerGPU > 0 && o.CPUsPerTask > 0:
		return errors.New("--cpus-per-gpu and --cpus-per-task are mutually exclusive")
	}
	return nil
}
