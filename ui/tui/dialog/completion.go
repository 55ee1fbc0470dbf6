package dialog

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"schedlab/scenarios/analysis/condition"
	"schedlab/scenarios/command"
	"schedlab/scenarios/config"
	"schedlab/scenarios/lessons"
	"schedlab/ui/tui/frame"
)

// A completer derives completions from the command specs and the jobs of a frame.
type completer struct {
	host  Host
	frame *frame.Frame
}

// listCompletions returns the prefix of line that remains unchanged, and the candidates for the remainder.
func (c completer) listCompletions(line string) (linePrefix string, candidates []string) {
	linePrefix = line[:strings.LastIndexByte(line, ' ')+1]
	commands := c.frame.ListCommands()
	switch parsedCommand, err := commands.Split(linePrefix); {
	case linePrefix == "":
		for _, spec := range commands {
			candidates = append(candidates, spec.Name+" ")
		}
	case err != nil:
	case parsedCommand.Spec.Operand == command.OperandPolicy:
		var policyPrefix string
		policyPrefix, candidates = c.listPolicyCompletions(line[len(linePrefix):])
		linePrefix += policyPrefix
	case parsedCommand.Spec.Fields != nil:
		for _, name := range parsedCommand.Spec.Fields.ListNames() {
			candidates = append(candidates, name+"=")
		}
	case parsedCommand.Spec.Operand == command.OperandFilter:
		for _, key := range c.frame.Filter.Keys {
			candidates = append(candidates, key+"=")
		}
	case parsedCommand.Arguments == "":
		candidates = c.listOperands(parsedCommand.Spec, line[len(linePrefix):])
	}
	return linePrefix, slices.DeleteFunc(candidates, func(candidate string) bool {
		return !strings.HasPrefix(candidate, line[len(linePrefix):])
	})
}

// listOperands returns the values of the first argument of spec. token is the part that has been typed.
func (c completer) listOperands(spec *command.Spec, token string) []string {
	var operands []string
	switch spec.Operand {
	case command.OperandJob:
		for _, job := range c.frame.Queue.Jobs {
			operands = append(operands, config.NewString(job.ID).FormatInline())
		}
	case command.OperandColumn:
		operands = slices.Concat(c.frame.Filter.Keys, spec.Choices)
	case command.OperandFile:
		operands = c.listPaths(token, "")
	case command.OperandScenario:
		operands = append(lessons.ListNames(), c.listPaths(token, "")...)
	case command.OperandCondition:
		for _, preset := range condition.Presets {
			operands = append(operands, preset.Text)
		}
	default:
		operands = slices.Clone(spec.Choices)
	}
	return operands
}

// listPolicyCompletions completes a policy's name, then its parameters, then their values.
func (c completer) listPolicyCompletions(token string) (tokenPrefix string, candidates []string) {
	scenario := c.frame.Scenario
	if scenario == nil {
		return "", nil
	}
	registry := scenario.Registry.FilterByModel(scenario.Model.Name)
	name, _, hasParameters := strings.Cut(token, ":")
	policyIndex := slices.Index(registry.Names(), name)
	if !hasParameters || policyIndex < 0 {
		candidates = registry.Names()
		for _, spec := range scenario.Registry {
			if spec.Extension != "" && spec.Model == scenario.Model.Name {
				candidates = append(candidates, c.listPaths(token, spec.Extension)...)
			}
		}
		return "", candidates
	}
	tokenPrefix = token[:strings.LastIndexAny(token, ":,=")+1]
	typedKey, _, hasKey := strings.Cut(token[strings.LastIndexAny(token, ":,")+1:], "=")
	for _, parameter := range registry[policyIndex].Params {
		if !hasKey {
			candidates = append(candidates, parameter.Name+"=")
		} else if strings.EqualFold(typedKey, parameter.Name) {
			candidates = slices.Clone(parameter.Choices)
		}
	}
	return tokenPrefix, candidates
}

// listPaths returns the files with extension in the directory part of token. It includes subdirectories, unless
// extension is set and token is empty.
func (c completer) listPaths(token, extension string) []string {
	directory, _ := filepath.Split(token)
	directoryEntries, _ := os.ReadDir(c.host.ExpandPath(directory + ".")) // An unreadable directory has no candidates.
	var paths []string
	for _, directoryEntry := range directoryEntries {
		switch name := directoryEntry.Name(); {
		case name[0] == '.':
		case directoryEntry.IsDir() && (extension == "" || token != ""):
			paths = append(paths, directory+name+"/")
		case !directoryEntry.IsDir() && strings.HasSuffix(name, extension):
			paths = append(paths, directory+name)
		}
	}
	return paths
}
