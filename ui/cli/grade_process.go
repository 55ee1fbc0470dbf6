package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"schedlab/scenarios/exercise"
	"schedlab/sim"
)

// gradingChildFlag selects the mode in which check grades one file in a child process, and prints the grade as JSON.
const gradingChildFlag = "grading-child"

const allowPythonFlag = "allow-python"

// A submission's timeout is baseGradingTimeout plus, for each seed, gradingTimeoutFactor times the duration of its
// key's validation.
const (
	baseGradingTimeout   = time.Minute
	gradingTimeoutFactor = 200
)

// childExitTimeout bounds the wait for the output pipes of an exited child process, which its descendants may have
// inherited.
const childExitTimeout = time.Second

// A grader grades files against key sets, each in a child process, so that a failing submission does not affect the
// others.
type grader struct {
	flags        *checkFlags
	keySets      []*exercise.KeySet
	timeoutByKey map[*exercise.AnswerKey]time.Duration
	// rankMetric has the name, unit and direction of --rank. Its Name is empty without that flag.
	rankMetric sim.Metric
}

// gradeFile returns the total grade of the file at path over all key sets.
func (g *grader) gradeFile(ctx context.Context, path string) exercise.Grade {
	var grades []exercise.Grade
	for _, keySet := range g.keySets {
		key, err := keySet.FindKey(path)
		if err != nil {
			grades = append(grades, keySet.NewUnmatchedGrade(path, err))
			continue
		}
		grade, err := g.runChild(ctx, key, path)
		if err != nil {
			grade = key.NewFailedGrade(path, err)
		}
		grades = append(grades, grade)
	}
	return exercise.SumGrades(grades, g.flags.keyPaths)
}

func (g *grader) runChild(ctx context.Context, key *exercise.AnswerKey, path string) (grade exercise.Grade, err error) {
	if exercise.IsProgram(path) && !g.flags.allowsPython {
		return grade, fmt.Errorf("%s was not run: Python has no sandbox; to run it, pass --%s", path, allowPythonFlag)
	}
	timeout := g.timeoutByKey[key]
	program, err := os.Executable()
	if err != nil {
		return grade, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	child := exec.CommandContext(ctx, program, g.flags.listChildArgs(key.Scenario().Name)...)
	child.Args = append(child.Args, "--", path)
	var stderr bytes.Buffer
	child.Stderr, child.WaitDelay = &stderr, childExitTimeout
	output, err := child.Output()
	switch {
	case err == nil:
		return grade, json.Unmarshal(output, &grade, jsontext.AllowInvalidUTF8(true))
	case ctx.Err() != nil:
		return grade, fmt.Errorf("%s: grading exceeded the timeout of %v", path, timeout.Round(time.Second))
	}
	firstLine, _, _ := strings.Cut(stderr.String(), "\n")
	return grade, fmt.Errorf("the grading process failed: %s", cmp.Or(firstLine, err.Error()))
}

// listChildArgs returns the arguments with which a child process opens keyPath with the settings of this process.
func (f *checkFlags) listChildArgs(keyPath string) []string {
	args := []string{
		"check", "--" + gradingChildFlag, "--key=" + keyPath,
		"--nodes=" + f.nodeCountText, "--seed=" + f.seedText, "--format=" + f.traceFormat,
		"--slurm-conf=" + f.slurmConfPath, "--seeds=" + strconv.Itoa(f.seedCount), "--rank=" + f.rankText,
		"--" + allowPythonFlag + "=" + strconv.FormatBool(f.allowsPython),
	}
	for _, policy := range f.policies {
		args = append(args, "--policy="+policy)
	}
	for _, override := range f.overrides {
		args = append(args, "--set="+override)
	}
	for _, program := range f.allowedPrograms {
		args = append(args, "--allow-program="+program)
	}
	return args
}

// gradeAsChild prints the grade of path. The parent process has validated the key, and printed its notices.
func (a *app) gradeAsChild(ctx context.Context, path string, flags *checkFlags) error {
	if flags.allowsPython && exercise.IsProgram(path) {
		a.registry.AuthorizeProgram(path)
	}
	key, err := a.loadAnswerKey(flags.keyPaths[0], flags)
	if err != nil {
		return err
	}
	return a.printJSON(key.GradeFile(ctx, path))
}
