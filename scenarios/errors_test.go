package scenarios_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/policies"
	"schedlab/scenarios"
	"schedlab/scenarios/config"
)

// Prefixes of the test scenarios. machineTOML has 1 line; jobTOML and generatorTOML have 3.
const (
	machineTOML   = "machine.nodes = 4\n"
	jobTOML       = machineTOML + "[[job]]\nruntime = 1\n"
	generatorTOML = machineTOML + "[[generate]]\ncount = 5\n"
)

func buildEventTOML(commandText string) string {
	return jobTOML + "[[event]]\ndo = '" + commandText + "'"
}

type loadErrorCase struct {
	scenarioText string
	// lineNumber is the expected line number, or 0 for an error about the entire file.
	lineNumber int
	// message is an expected substring of the error.
	message string
}

func assertLoadErrors(t *testing.T, testCases []loadErrorCase) {
	t.Helper()
	source := config.Source{Name: "lab.toml"}
	for _, testCase := range testCases {
		_, err := scenarios.Parse(testCase.scenarioText, source, policies.Builtin())
		expectedPrefix := config.Position{Source: &source, Line: testCase.lineNumber}.String() + ": "
		if err == nil || !strings.HasPrefix(err.Error(), expectedPrefix) ||
			!strings.Contains(err.Error(), testCase.message) {
			t.Errorf("%.200q: error = %.300v\nexpected %s… %s", testCase.scenarioText, err, expectedPrefix,
				testCase.message)
		}
	}
}

func TestSyntaxErrorsIncludeHints(t *testing.T) {
	assertLoadErrors(t, []loadErrorCase{
		{scenarioText: "# to do", lineNumber: 0, message: "the scenario is empty"},
		{scenarioText: "seed = 1", lineNumber: 0, message: "machine.nodes is required: set it in [machine]"},
		{scenarioText: "seed = 1\rtitle = 'x'\r", lineNumber: 1, message: "line endings"},
		{scenarioText: "seed =\u00a01", lineNumber: 1, message: "non-breaking space"},
		{scenarioText: "```toml\nseed = 1\n```", lineNumber: 1, message: "backticks"},
		{scenarioText: "\x7fELF\x00", lineNumber: 0, message: "the file is binary"},
		{scenarioText: jobTOML + "limit = 10m", lineNumber: 4, message: `as in limit = "10m"`},
		{scenarioText: jobTOML + "limit = 1,5", lineNumber: 4, message: "like 1500 or 0.5"},
		{scenarioText: jobTOML + "limit =\n", lineNumber: 4, message: "limit has no value"},
		{scenarioText: jobTOML + "limit: 5", lineNumber: 4, message: "key = value"},
		{scenarioText: jobTOML + "name = “x”", lineNumber: 4, message: "straight quotes"},
		{scenarioText: jobTOML + "name = \"caf\xe9\"", lineNumber: 4, message: "save the file as UTF-8"},
		{scenarioText: jobTOML + `name = "C:\Users"`, lineNumber: 4, message: "single quotes"},
		{scenarioText: jobTOML + "runtime = 2", lineNumber: 4, message: "runtime is already defined"},
		{scenarioText: jobTOML + "RUNTIME = 2", lineNumber: 4, message: "runtime is specified twice"},
		{scenarioText: "[job]\n[job]", lineNumber: 2, message: "double brackets"},
	})
}

func TestInvalidKeysAndValuesAreReported(t *testing.T) {
	assertLoadErrors(t, []loadErrorCase{
		{scenarioText: jobTOML + "id = 'C'\nnode = 2", lineNumber: 5,
			message: `job "C": unknown key "node" (did you mean "nodes"?)`},
		{scenarioText: machineTOML + "[[jobs]]", lineNumber: 2, message: `did you mean "job"?`},
		{scenarioText: "nodes = 4", lineNumber: 1, message: "it belongs under [machine]"},
		{scenarioText: jobTOML + "policy = 'fcfs'", lineNumber: 4, message: "it belongs at the top of the file"},
		{scenarioText: machineTOML + "job = ''", lineNumber: 2, message: "each under [[job]]"},
		{scenarioText: machineTOML + "files.mine.star = ''", lineNumber: 2, message: "under its name in quotes"},
		{scenarioText: machineTOML + "format = 99", lineNumber: 2, message: "from a newer schedlab"},
		{scenarioText: machineTOML + "trace.file = 'gone.swf'", lineNumber: 2, message: "gone.swf: no such file"},
		{scenarioText: machineTOML + "policy = 'eazy'", lineNumber: 2, message: `did you mean "easy"?`},
		{scenarioText: machineTOML + "policy = 'easy:dept=2'", lineNumber: 2, message: `did you mean "depth"?`},
		{scenarioText: machineTOML + "policy = 'easy depth=2'", lineNumber: 2, message: "as in easy:key=value"},
		{scenarioText: machineTOML + "[[job]]", lineNumber: 2, message: "runtime is required"},
		{scenarioText: jobTOML + "nodes = -3", lineNumber: 4, message: "not an integer from 1 to 10,000,000"},
		{scenarioText: jobTOML + "nodes = 1.5", lineNumber: 4, message: "not an integer"},
		{scenarioText: jobTOML + "priority = nan", lineNumber: 4, message: "not a number from 0"},
		{scenarioText: jobTOML + "submit = -1", lineNumber: 4, message: "is negative"},
		{scenarioText: jobTOML + "limit = 0", lineNumber: 4, message: "must be above 0"},
		{scenarioText: jobTOML + "class = 'bog'\n[class.big]", lineNumber: 4, message: `did you mean "big"?`},
		{scenarioText: jobTOML + "id = 2\n[[job]]\nruntime = 1", lineNumber: 5,
			message: `job "2": another job has this id`},
		{scenarioText: jobTOML + "after = 'Z'", lineNumber: 2, message: `after: unknown job "Z"`},
		{scenarioText: jobTOML + "after = 2\n[[job]]\nruntime = 1\nafter = 1", lineNumber: 5,
			message: "1 waits for 2 waits for 1"},
	})
}

func TestInvalidGeneratorsAreReported(t *testing.T) {
	assertLoadErrors(t, []loadErrorCase{
		{scenarioText: generatorTOML + "runtime = 'expo(1)'", lineNumber: 4, message: `did you mean "exp"?`},
		{scenarioText: generatorTOML + "runtime = 'uniform(1)'", lineNumber: 4,
			message: "not of the form uniform(a,b)"},
		{scenarioText: generatorTOML + "runtime = 'uniform(2,1)'", lineNumber: 4,
			message: "the first bound is above the second"},
		{scenarioText: generatorTOML + "runtime = 'lognormal(10m,5s)'", lineNumber: 4,
			message: "a plain number such as 1.5"},
		{scenarioText: generatorTOML + "runtime = 'lognormal(600,60)'", lineNumber: 4, message: "sigma is above 10"},
		{scenarioText: generatorTOML + "runtime = 'pareto(1,1)'\nload = 1", lineNumber: 2,
			message: "set every instead"},
		{scenarioText: generatorTOML + "runtime = 1\nload = 1\nevery = 1", lineNumber: 2,
			message: "load or every, not both"},
		{scenarioText: generatorTOML + "runtime = 1\nnodes = 'choice(1,0)'", lineNumber: 5,
			message: `nodes: "0" is not`},
		{
			scenarioText: generatorTOML + "class = 'a'\n[class.a]\nruntime = 1\nsubmit = 5",
			lineNumber:   7, message: "move it under [[generate]]",
		},
		{
			scenarioText: jobTOML + "id = 'A'\n[[generate]]\ncount = 2\nruntime = 1\nafter = 'cycle(A,Z)'",
			lineNumber:   5, message: `there is no job "Z"`,
		},
		{
			scenarioText: jobTOML + "id = 'x3'\n[[generate]]\ncount = 5\nruntime = 1\nid = 'x'",
			lineNumber:   5, message: `generated id "x3"`,
		},
		{
			scenarioText: machineTOML + strings.Repeat("[[generate]]\ncount = 5\nruntime = 1\nid = 'x'\n", 2),
			lineNumber:   6, message: `generated id "x1"`,
		},
	})
}

func TestInvalidEventsAndExpectationsAreReported(t *testing.T) {
	assertLoadErrors(t, []loadErrorCase{
		{scenarioText: buildEventTOML("cancle 1"), lineNumber: 5, message: `did you mean "cancel"?`},
		{scenarioText: buildEventTOML("cancel Z"), lineNumber: 5, message: `unknown job "Z"`},
		{scenarioText: buildEventTOML("zoom"), lineNumber: 5, message: "usage: zoom SPAN"},
		{scenarioText: buildEventTOML("submit nodes = 2"), lineNumber: 5, message: "example: submit nodes=2"},
		{scenarioText: buildEventTOML(`submit name="x`), lineNumber: 5, message: "not closed"},
		{scenarioText: buildEventTOML("submit id=1 runtime=1"), lineNumber: 5, message: "another job has this id"},
		{scenarioText: buildEventTOML("fail 3-1"), lineNumber: 5, message: "did you mean 1-3?"},
		{scenarioText: buildEventTOML("fail 4"), lineNumber: 5, message: "numbered from 0 to 3"},
		{scenarioText: jobTOML + "[[event]]\ndo = []", lineNumber: 5, message: "the command is empty"},
		{scenarioText: jobTOML + "[[expect]]\njob = 1", lineNumber: 4,
			message: "requires start, end, wait, turnaround, on, state or why"},
		{scenarioText: jobTOML + "[[expect]]\njob = 1\nwhy = 'nodes'", lineNumber: 4, message: "why requires at"},
		{scenarioText: jobTOML + "[[expect]]\njob = 1\nstart = 0\nat = 5", lineNumber: 4,
			message: "at requires state or why"},
		{scenarioText: jobTOML + "[[expect]]\njob = 1\nstart = 0\nwithin = 0.1", lineNumber: 4,
			message: "within requires value"},
		{scenarioText: jobTOML + "[[expect]]\njob = 1\nstate = 'complete'", lineNumber: 6,
			message: `did you mean "completed"?`},
	})
}

func TestScenarioRejectsCommandsThatAccessFiles(t *testing.T) {
	assertLoadErrors(t, []loadErrorCase{
		{scenarioText: buildEventTOML("save x.toml"), lineNumber: 5, message: "only at the workbench's prompt"},
		{scenarioText: buildEventTOML("export x.svg"), lineNumber: 5, message: "only at the workbench's prompt"},
		{scenarioText: buildEventTOML("OPEN x.toml"), lineNumber: 5, message: "only at the workbench's prompt"},
	})
}

func repeatWithIndex(template string, repeatCount int) string {
	var builder strings.Builder
	for i := range repeatCount {
		fmt.Fprintf(&builder, template, i)
	}
	return builder.String()
}

func TestLimitErrorsIncludeLimit(t *testing.T) {
	const largeGenerator = "[[generate]]\nruntime = 1\nevery = 1\ncount = 60_000_000\n"
	assertLoadErrors(t, []loadErrorCase{
		{scenarioText: "a = " + strings.Repeat("[", 17) + strings.Repeat("]", 17), lineNumber: 1,
			message: "more than 16 deep"},
		{
			scenarioText: "a = " + strings.Repeat("{a=", 17) + "1" + strings.Repeat("}", 17),
			lineNumber:   1, message: "more than 16 deep",
		},
		{scenarioText: "a = " + strings.Repeat("[", 1e6), lineNumber: 1, message: "nested more than"},
		{
			scenarioText: "[a" + strings.Repeat(".a", 9) + "]\na" + strings.Repeat(".a", 9) + " = 1",
			lineNumber:   2, message: "more than 16 deep",
		},
		{scenarioText: repeatWithIndex("k%d = 1\n", 1e5), lineNumber: 2001, message: "more than 2,000 keys"},
		{scenarioText: "a = [" + strings.Repeat("1,", 2e6) + "]", lineNumber: 0, message: "more than 2,000,000 values"},
		{scenarioText: buildEventTOML("fail" + strings.Repeat(" 1", 2001)), lineNumber: 5,
			message: "more than 2,000 arguments"},
		{scenarioText: "machine.nodes = 10_000_001", lineNumber: 1, message: "to 10,000,000"},
		{scenarioText: jobTOML + "limit = '365001d'", lineNumber: 4, message: "1000 years"},
		{scenarioText: jobTOML + "name = '" + strings.Repeat("x", 1001) + "'", lineNumber: 4,
			message: "longer than 1,000 bytes"},
		{
			scenarioText: machineTOML + "files.a = '" + strings.Repeat("x", scenarios.MaxPolicyFileSize+1) + "'",
			lineNumber:   2, message: "limit of 1 MB",
		},
		{
			scenarioText: machineTOML + "policy = 'a.star:" + repeatWithIndex("k%d=1,", 101) + "'",
			lineNumber:   2, message: "more than 100 parameters",
		},
		{
			scenarioText: generatorTOML + "runtime = 'cycle(" + strings.Repeat("1,", 1e4) + "1)'",
			lineNumber:   4, message: "more than 10,000 values",
		},
		{scenarioText: machineTOML + strings.Repeat("[[generate]]\n", 1001), lineNumber: 1002,
			message: "more than 1,000 generators"},
		{scenarioText: machineTOML + largeGenerator + largeGenerator, lineNumber: 6,
			message: "more than 100,000,000 jobs in total"},
		{
			scenarioText: machineTOML + "[[generate]]\nruntime = 1\ncount = 5_000_001",
			lineNumber:   2, message: "requires every or load",
		},
		{
			scenarioText: machineTOML + "[[generate]]\nruntime = 1\ncount = 1e6\nevery = '365d'",
			lineNumber:   2, message: "more than 100,000 years",
		},
	})
}

func TestOversizedFileIsRejectedBeforeReading(t *testing.T) {
	path := filepath.Join(t.TempDir(), "oversized.toml")
	testkit.RequireNoError(t, os.WriteFile(path, nil, 0o600))
	testkit.RequireNoError(t, os.Truncate(path, scenarios.MaxFileSize+1))
	_, err := scenarios.Open(path, policies.Builtin())
	if err == nil || !strings.Contains(err.Error(), "limit of 16 MB") {
		t.Errorf("error = %v, expected the limit of 16 MB", err)
	}
}

func TestInvalidSettingErrorIncludesFlag(t *testing.T) {
	scenario := testkit.ParseScenario(t, "policy = 'easy'\n"+jobTOML)
	for key, expectedError := range map[string]string{
		"policy.dept":     `did you mean "depth"?`,
		"policy.depth":    "not an integer",
		"job.0.nodes":     `job "1": nodes`,
		"job.3.nodes":     "from 0 to 0",
		"generate.0.load": "there is no list",
		"nodes":           "as machine.nodes",
	} {
		_, err := scenario.WithSettings(scenarios.Setting{Key: key, Value: "-1", Source: "--set"})
		if err == nil || !strings.HasPrefix(err.Error(), "--set: ") || !strings.Contains(err.Error(), expectedError) {
			t.Errorf("%s: error = %v, expected %s", key, err, expectedError)
		}
	}
}
