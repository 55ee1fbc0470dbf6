package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"schedlab/scenarios/exercise"
	"schedlab/sim"
)

// directionBySuffix maps each suffix of --rank to the optimization direction that overrides the metric's direction.
var directionBySuffix = map[string]sim.OptimizationDirection{"min": sim.Minimize, "max": sim.Maximize}

func (a *app) loadAnswerKey(path string, flags *checkFlags) (*exercise.AnswerKey, error) {
	if len(flags.policies) > 1 {
		return nil, errors.New("--policy is given more than once; with --key, it selects the one policy to grade")
	}
	keyFlags := *flags.scenarioFlags
	keyFlags.policies = nil
	scenario, err := a.loadScenario(path, &keyFlags)
	if err != nil {
		return nil, err
	}
	rankMetricName, _, _ := strings.Cut(flags.rankText, ":")
	return exercise.NewAnswerKey(scenario, exercise.KeyOptions{
		Policy: strings.Join(flags.policies, ""), SeedCount: flags.seedCount, RankMetric: rankMetricName,
	})
}

// openGrader loads and validates each key.
func (a *app) openGrader(ctx context.Context, flags *checkFlags) (*grader, error) {
	if flags.seedCount < 1 || flags.seedCount > exercise.MaxSeeds {
		return nil, fmt.Errorf("--seeds: %d is not a seed count from 1 to %d", flags.seedCount, exercise.MaxSeeds)
	}
	newGrader := &grader{flags: flags, timeoutByKey: map[*exercise.AnswerKey]time.Duration{}}
	dependsOnSeed := false
	for _, path := range flags.keyPaths {
		keySet, err := a.openKeySet(ctx, path, newGrader)
		if err != nil {
			return nil, err
		}
		newGrader.keySets = append(newGrader.keySets, keySet)
		dependsOnSeed = dependsOnSeed || keySet.Keys[0].Scenario().DependsOnSeed()
	}
	if flags.seedCount > 1 && !dependsOnSeed {
		a.printNotices("--seeds: no key has random jobs, so every seed produces the same workload")
	}
	if _, suffix, hasSuffix := strings.Cut(flags.rankText, ":"); hasSuffix {
		direction, isKnown := directionBySuffix[suffix]
		if !isKnown {
			return nil, fmt.Errorf("--rank: the suffix %q is neither min nor max", suffix)
		}
		newGrader.rankMetric.Direction = direction
	}
	return newGrader, nil
}

// openKeySet opens path, which is either one key or a directory with the key of each student.
func (a *app) openKeySet(ctx context.Context, path string, targetGrader *grader) (*exercise.KeySet, error) {
	if fileInfo, err := os.Stat(path); err != nil || !fileInfo.IsDir() {
		key, err := a.openAnswerKey(ctx, path, targetGrader)
		return exercise.NewSharedKeySet(path, key), err
	}
	directoryEntries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	directoryEntries = slices.DeleteFunc(directoryEntries, func(directoryEntry os.DirEntry) bool {
		return strings.HasPrefix(directoryEntry.Name(), ".") ||
			!strings.EqualFold(filepath.Ext(directoryEntry.Name()), ".toml")
	})
	var keys []*exercise.AnswerKey
	for _, directoryEntry := range directoryEntries {
		key, err := a.openAnswerKey(ctx, filepath.Join(path, directoryEntry.Name()), targetGrader)
		if err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return exercise.NewStudentKeySet(path, keys)
}

// openAnswerKey loads and validates the key at path, and sets its timeout and the rank metric in targetGrader.
func (a *app) openAnswerKey(ctx context.Context, path string, targetGrader *grader) (*exercise.AnswerKey, error) {
	startTime := time.Now()
	key, err := a.loadAnswerKey(path, targetGrader.flags)
	if err != nil {
		return nil, err
	}
	a.printNotices(key.Scenario().Notices...)
	notices, err := key.ValidateAnswers(ctx)
	a.printNotices(notices...)
	if err == nil && targetGrader.flags.rankText != "" {
		targetGrader.rankMetric, err = key.MeasureRankMetric(ctx)
	}
	runTimeout := gradingTimeoutFactor * time.Since(startTime)
	targetGrader.timeoutByKey[key] = baseGradingTimeout + time.Duration(targetGrader.flags.seedCount)*runTimeout
	return key, err
}
