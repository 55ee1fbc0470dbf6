package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/scenarios"
	"schedlab/scenarios/config"
)

var scenarioByPolicy = map[string]string{
	"first-fit": `machine.nodes = 4
job = [{ nodes = 3, runtime = 10 }, { nodes = 4, runtime = 10 }, { nodes = 1, runtime = 50 }]
expect = [{ job = 3, start = 0 }, { job = 2, start = 50 }]`,
	"striped": `machine = { model = "tasks", nodes = 2 }
job = [{ runtime = 10 }, { runtime = 1 }, { runtime = 1 }]
expect = [{ job = 2, start = 0 }, { job = 3, start = 10 }]`,
	"lowest-nodes": `machine = { model = "timeshare", nodes = 4, mpl = 1 }
job = [{ nodes = 2, work = 1 }, { nodes = 2, work = 1 }]
expect = [{ job = 1, start = 0 }, { job = 2, at = 0.5, state = "waiting" }, { job = 2, state = "completed" }]`,
}

func TestExamplePoliciesMeetExpectations(t *testing.T) {
	for policy, scenarioText := range scenarioByPolicy {
		setting := scenarios.Setting{Key: "policy", Value: policy}
		scenario, err := scenarios.Parse(scenarioText, config.Source{Name: "test.toml"}, buildRegistry(), setting)
		testkit.RequireNoError(t, err)
		checkResults, err := scenario.CheckExpectations(t.Context())
		testkit.RequireNoError(t, err)
		for _, checkResult := range checkResults {
			if !checkResult.Passed {
				t.Errorf("%+v", checkResult)
			}
		}
	}
}

func TestArchitecturePageMatchesExampleSources(t *testing.T) {
	paths, err := filepath.Glob("*.go")
	testkit.RequireNoError(t, err)
	var sources strings.Builder
	for _, path := range paths {
		source, err := os.ReadFile(path)
		testkit.RequireNoError(t, err)
		sources.Write(source)
	}
	page, err := os.ReadFile("../../docs/architecture.md")
	testkit.RequireNoError(t, err)
	codeBlocks := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllSubmatch(page, -1)
	if len(codeBlocks) < len(scenarioByPolicy) {
		t.Errorf("the page has %d Go blocks, expected at least %d", len(codeBlocks), len(scenarioByPolicy))
	}
	for _, codeBlock := range codeBlocks {
		if !strings.Contains(sources.String(), string(codeBlock[1])) {
			t.Errorf("this block is not in examples/minimal:\n%s", codeBlock[1])
		}
	}
}
