// Package python runs a policy in a child process: a Python file, or any program that implements the same protocol.
// The process is not sandboxed, so a program runs only after spec.Spec.Authorize has received its name.
package python

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"schedlab/internal/shellwords"
	"schedlab/internal/textenc"
	"schedlab/policies/binding"
	"schedlab/policies/spec"
	"schedlab/sim"
)

// Extension is the file name extension of a Python policy.
const Extension = ".py"

// CommandPrefix precedes the command line of a policy in any other language.
const CommandPrefix = "exec:"

// Specs declares the Python policy and the command policy of each model. They share one empty allowlist.
func Specs() (specs []spec.Spec) {
	authorizedPrograms := &allowlist{}
	for _, model := range binding.ListModels() {
		specs = append(specs, spec.Spec{
			Name: "command", Model: model.Name, Prefix: CommandPrefix, Summary: "a custom policy, in any language",
			Authorize: authorizedPrograms.addName,
			New: func(args *spec.Args) (sim.Policy, error) {
				return authorizedPrograms.buildCommandPolicy(model, args)
			},
		}, spec.Spec{
			Name: "python", Model: model.Name, Extension: Extension, Summary: "a custom policy, in Python",
			Authorize: func(path string) { authorizedPrograms.addName(makeAbsolute(path)) },
			New: func(args *spec.Args) (sim.Policy, error) {
				return authorizedPrograms.buildPythonPolicy(model, args)
			},
		})
	}
	return specs
}

// An allowlist contains the programs that the user has authorized: absolute paths, and command lines with
// CommandPrefix.
type allowlist struct{ names sync.Map }

func (a *allowlist) addName(name string) { a.names.Store(name, nil) }

// checkName returns an error unless name is in the allowlist. policyText is the flag argument that would add name.
func (a *allowlist) checkName(name, policyText string) error {
	if _, isAuthorized := a.names.Load(name); isAuthorized {
		return nil
	}
	return fmt.Errorf("a program has no sandbox, and runs only if --policy, --allow-program or the prompt names it; "+
		"if you trust it, pass --allow-program %q", policyText)
}

// makeAbsolute resolves path against the working directory. It returns path itself if that directory is unknown.
func makeAbsolute(path string) string {
	if absolutePath, err := filepath.Abs(path); err == nil {
		return absolutePath
	}
	return path
}

func (a *allowlist) buildPythonPolicy(model binding.Model, args *spec.Args) (sim.Policy, error) {
	if args.LocateFile == nil {
		return nil, errors.New("a script cannot be used here")
	}
	path := args.LocateFile(args.Name).Path
	if err := a.checkName(makeAbsolute(path), path); err != nil {
		return nil, err
	}
	// ReadFile validates the file, and registers it for live reload. It may return the text that a recording embeds,
	// which must not run.
	recordedSource, err := args.ReadFile(args.Name)
	if err != nil {
		return nil, err
	}
	source, err := readSourceFile(path)
	if err != nil {
		return nil, err
	}
	if args.LocateFile(args.Name).IsEmbedded && source != recordedSource {
		args.ReportNotice(path + " differs from the text in the recording, so the schedule may differ too")
	}
	return newPythonProgram(path, source).buildPolicy(model, args)
}

func readSourceFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close() //nolint:errcheck // The file is read-only.
	source, err := io.ReadAll(textenc.NewReader(file))
	return string(source), err
}

func (a *allowlist) buildCommandPolicy(model binding.Model, args *spec.Args) (sim.Policy, error) {
	if err := a.checkName(args.Name, args.Name); err != nil {
		return nil, err
	}
	command, err := shellwords.Split(strings.TrimPrefix(args.Name, CommandPrefix))
	if err != nil {
		return nil, err
	}
	if len(command) == 0 {
		return nil, fmt.Errorf("expected a command after %s", CommandPrefix)
	}
	args.Fingerprint = computeFingerprint(command)
	return (&program{command: command, path: args.Name}).buildPolicy(model, args)
}

// computeFingerprint returns the size and the modification time of each file that a word of command names.
func computeFingerprint(command []string) (fingerprint string) {
	executablePath, _ := exec.LookPath(command[0]) // Starting the process reports a missing executable.
	for _, path := range append([]string{executablePath}, command[1:]...) {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			fingerprint += fmt.Sprintln(path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return fingerprint
}
