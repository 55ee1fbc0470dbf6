package python

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"go.starlark.net/starlark"

	"schedlab/policies/binding"
	"schedlab/policies/spec"
	"schedlab/sim"
)

// A program is an immutable description of a child process and of the script that it loads.
type program struct {
	command, environment []string
	// source is empty unless the program is a Python file.
	path, source string
	params       *starlark.Dict
	creationTick int64
}

// buildPolicy completes p from args, loads it once, and returns its policy on model.
func (p *program) buildPolicy(model binding.Model, args *spec.Args) (sim.Policy, error) {
	p.params = binding.BuildParams(args)
	p.creationTick = runningProcesses.clock.Add(1)
	args.CanPrint = true // Any module that the program imports can print.
	firstLoadArgs := args
	return model.BuildPolicy(args, p.source, func(
		signatures []binding.Signature, handlePrint func(string),
	) (binding.Function, error) {
		function, err := p.loadFunction(signatures, handlePrint)
		if function == nil {
			return nil, err
		}
		if firstLoadArgs != nil {
			function.importedSource = p.readModules(firstLoadArgs, function.loadResult.Modules)
			err = binding.ValidateParams(firstLoadArgs, p.source, function.loadResult.ParamNames)
			firstLoadArgs = nil
		}
		return function, err
	})
}

// readModules returns the concatenated text of the modules of a Python policy. Reading them makes them inputs of the
// scenario, for live reload and stored results.
func (p *program) readModules(args *spec.Args, relativePaths []string) string {
	var moduleSources []string
	for _, relativePath := range relativePaths {
		if p.source != "" && filepath.IsLocal(relativePath) {
			// A module that is too large to read still runs.
			moduleSource, _ := args.ReadFile(filepath.Join(filepath.Dir(args.Name), relativePath))
			moduleSources = append(moduleSources, moduleSource)
		}
	}
	return strings.Join(moduleSources, "\n")
}

// loadFunction returns nil and no error if the program defines none of signatures.
func (p *program) loadFunction(signatures []binding.Signature, handlePrint func(string)) (*remoteFunction, error) {
	function := &remoteFunction{program: p, signatures: signatures, handlePrint: handlePrint}
	function.mutex.Lock()
	defer function.mutex.Unlock()
	var err error
	if function.loadResult, err = function.startProgram(); function.loadResult == nil {
		return nil, err
	}
	return function, nil
}

func (p *program) startProcess() (*process, error) {
	child, err := startProcess(p.command, p.environment)
	if errors.Is(err, exec.ErrNotFound) {
		return nil, fmt.Errorf("cannot run %q: the program is not in any directory of PATH", p.command[0])
	}
	return child, err
}

// isNewerVersionOf reports whether p is an edited version of the file of previousProgram.
func (p *program) isNewerVersionOf(previousProgram *program) bool {
	return p.path == previousProgram.path && p.source != previousProgram.source &&
		p.creationTick > previousProgram.creationTick
}
