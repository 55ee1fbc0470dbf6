package scenarios_test

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/scenarios"
	"schedlab/scenarios/workload"
	"schedlab/sim"
)

func TestDocsListEveryKeyAndState(t *testing.T) {
	page, err := os.ReadFile("../docs/reference/scenarios.md")
	testkit.RequireNoError(t, err)
	scenario := testkit.ParseScenario(t, jobTOML)
	keys := slices.Concat(scenarios.Keys.ListKeyInfos(),
		workload.Keys(), scenario.ExpectationKeys().ListKeyInfos())
	for _, keyName := range append(keys.ListNames(), sim.StateNames...) {
		if !regexp.MustCompile("`\\[*" + keyName + "\\]*`").Match(page) {
			t.Errorf("docs/reference/scenarios.md does not document %s", keyName)
		}
	}
}

func TestDocsListEveryReasonCode(t *testing.T) {
	page, err := os.ReadFile("../docs/reference/reasons.md")
	testkit.RequireNoError(t, err)
	declarationPattern := regexp.MustCompile(`ReasonCode += "([^"]+)"`)
	module := os.DirFS("..")
	testkit.RequireNoError(t, fs.WalkDir(module, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(module, path)
		for _, match := range declarationPattern.FindAllStringSubmatch(string(source), -1) {
			if !strings.Contains(string(page), "`"+match[1]+"`") {
				t.Errorf("docs/reference/reasons.md does not document %s, which %s declares", match[1], path)
			}
		}
		return err
	}))
}
