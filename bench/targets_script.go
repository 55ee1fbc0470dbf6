//go:build unix

package main

import (
	"io"
	"os"
	"os/exec"
	"strings"
)

const easyScriptPath = "examples/policies/easy.star"

// listScriptTargets returns the targets of EASY as a script. It omits Python if python3 is not installed.
func (s *suite) listScriptTargets() []target {
	const traceRun, burstRun = "run @kth-sp2", "run ^batch-burst:20000"
	scriptTargets := []target{
		{command: traceRun + " --policy " + easyScriptPath, baselineCommand: traceRun, maxRatio: 4},
		{command: burstRun + " --policy " + easyScriptPath, baselineCommand: burstRun, maxRatio: 4},
	}
	if _, err := exec.LookPath("python3"); err != nil {
		return scriptTargets
	}
	return append(scriptTargets,
		target{command: traceRun + " --policy +easy.py", baselineTrace: "kth-sp2", maxRatio: 170})
}

// preparePythonPolicy returns the path of a copy of the example that has the base name of fileName.
func (s *suite) preparePythonPolicy(fileName string) string {
	return s.prepareFile(fileName, func(output io.Writer) error {
		source, err := os.ReadFile("examples/policies/" + strings.TrimSuffix(fileName, ".py") + ".star")
		if err == nil {
			_, err = output.Write(source)
		}
		return err
	})
}
