package starlark_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"schedlab/internal/testkit"
)

func TestUnreadParameterIsErrorIfKeysAreKnown(t *testing.T) {
	const scheduleSource = "\ndef schedule(s): pass"
	for topLevel, expected := range map[string]string{
		`x = params.get("depth", 1)`:                      `unknown parameter "dpeth" (did you mean "depth"?)`,
		`x = "a" in params and params["b"]`:               `unknown parameter "dpeth" (choose from a, b)`,
		`x = 1 # params["dpeth"]`:                         "the script reads no key of params",
		`x = params["dpeth"]`:                             "<nil>",
		`x = [params.get(key) for key in ["a", "depth"]]`: "<nil>",
	} {
		t.Chdir(t.TempDir())
		testkit.RequireNoError(t, os.WriteFile("mine.star", []byte(topLevel+scheduleSource), 0o600))
		_, err := testkit.ParseScenario(t, fiveJobScenario).BuildPolicy("mine.star:dpeth=2")
		if !strings.Contains(fmt.Sprint(err), expected) {
			t.Errorf("%s: the error is %v, expected %s", topLevel, err, expected)
		}
	}
}

func TestRecordingWithUnreadParameterOpens(t *testing.T) {
	scenario, err := parseWithScript(fiveJobScenario, "mine.star:dpeth=2", "def schedule(s): pass")
	testkit.RequireNoError(t, err)
	if expected := `mine.star does not reference the parameter "dpeth"`; !slices.Contains(scenario.Notices, expected) {
		t.Errorf("the notices are %q, expected %q", scenario.Notices, expected)
	}
}
