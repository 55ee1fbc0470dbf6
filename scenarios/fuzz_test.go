package scenarios_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/policies"
	"schedlab/scenarios"
	"schedlab/scenarios/config"
	"schedlab/scenarios/machines"
	"schedlab/sim"
	"schedlab/sim/format"
)

const labTOML = `title = "Lab"
seed = 3
policy = "easy:depth=2"
warmup = 1
[machine]
nodes = 8
[class.big]
nodes = 6
[[job]]
id = "A"
class = "big"
runtime = "1m"
limit = "1:30"
[[job]]
id = "E"
runtimes = { 2 = 120, 4 = 68 }
after_any = ["A"]
[[generate]]
count = 5
load = 0.8
nodes = "choice(1,2,4)"
runtime = "exp(10s)"
overestimate = "uniform(1,3)"
[[event]]
at = 5
do = ["lock id=L from=20 until=30 nodes=2", "unlock L"]
[[expect]]
metric = "mean_wait"
below = 900
`

// assertRunInvariants simulates the first steps of scenario, and builds snapshots as the workbench does. It skips a
// large scenario. Failure messages include inputText.
func assertRunInvariants(t *testing.T, scenario *scenarios.Scenario, inputText string) {
	t.Helper()
	for _, generator := range scenario.Generators {
		if generator.JobCount > 3000 {
			return
		}
	}
	if scenario.Model.Nodes > 2000 {
		return
	}
	run, err := scenario.StartRun(sim.EventFunc(func(event sim.Event) {
		if eventText := event.Format(scenario.Model.Clock); eventText != format.SanitizeText(eventText) {
			t.Fatalf("%q: event text %q is not sanitized", inputText, eventText)
		}
	}))
	for stepIndex := 0; err == nil && stepIndex < 40 && run.NextEventTime() != sim.Never; stepIndex++ {
		previousTime := run.Now()
		err = run.Step()
		if run.Now() < previousTime {
			t.Fatalf("%q: time decreased from %v to %v", inputText, previousTime, run.Now())
		}
		if stepIndex%8 == 0 && err == nil {
			run.BuildSnapshot("A")
		}
	}
	// A sampled value may be invalid, or may exceed the maximum simulation time.
	if _, isInputError := errors.AsType[*config.Error](err); isInputError || errors.Is(err, sim.ErrTimeOverflow) {
		return
	}
	if err != nil {
		t.Fatalf("%q: the scenario loaded, but the run failed: %v", inputText, err)
	}
	counts := run.Result().Jobs
	endedCount := counts.Rejected + counts.Completed + counts.Killed + counts.Cancelled + counts.Failed
	if counts.Read != counts.Skipped+endedCount+counts.Unfinished {
		t.Fatalf("%q: the job counts do not add up to Read: %+v", inputText, counts)
	}
}

func FuzzScenario(f *testing.F) {
	seedTexts := []string{labTOML, labTOML, labTOML, labTOML}
	casePaths, err := filepath.Glob("testdata/cases/*/*.toml")
	testkit.RequireNoError(f, err)
	for _, path := range casePaths {
		content, err := os.ReadFile(path)
		testkit.RequireNoError(f, err)
		seedTexts = append(seedTexts, stripFreeText(string(content)))
	}
	source := config.Source{Name: "lab.toml", Dir: f.TempDir()}
	testkit.FuzzText(f, seedTexts, 40, func(t *testing.T, scenarioText string) {
		scenario, err := scenarios.Parse(scenarioText, source, policies.Builtin())
		if err == nil {
			assertRunInvariants(t, scenario, scenarioText)
		} else if !strings.HasPrefix(err.Error(), "lab.toml") {
			t.Fatalf("%q: the error has no position: %v", scenarioText, err)
		}
	})
}

// stripFreeText removes comments and the about key, in which mutations have no effect.
func stripFreeText(scenarioText string) string {
	var strippedText strings.Builder
	for line := range strings.Lines(scenarioText) {
		if !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "about") {
			strippedText.WriteString(line)
		}
	}
	return strippedText.String()
}

func FuzzCommand(f *testing.F) {
	scenario := testkit.ParseScenario(f, labTOML)
	seedTexts := []string{
		`submit id=F nodes=2 runtime=10m limit=15m name="a b"`, "submit runtimes={2=4, 4=3} after=A,E",
		"submit class=big runtime=0", "cancel A", "hold E", "release 'E'", "policy conservative",
		"policy steal-random:partitions=2", "resize E 4", "fail 0-3,7", "repair 1",
		"lock id=M from=9 until=1m on=0-2 job=E", "unlock L", "select A", "view why", "speed 2x", "zoom 5m",
		"say hello", "pause",
	}
	testkit.FuzzText(f, seedTexts, 40, func(t *testing.T, commandText string) {
		extendedScenario, event, err := scenario.WithCommand(7*sim.Second, commandText)
		if err != nil {
			return
		}
		// A recording stores the formatted command, so formatting and parsing must round-trip.
		_, reparsedEvent, err := scenario.WithCommand(7*sim.Second, event.String())
		if err != nil || reparsedEvent.String() != event.String() {
			t.Fatalf("%q formats as %q, which parses to %q, %v", commandText, event, reparsedEvent.Arguments, err)
		}
		assertRunInvariants(t, extendedScenario, commandText)
	})
}

// openScenarioPerModel returns one small scenario for each machine model.
func openScenarioPerModel(f *testing.F) []*scenarios.Scenario {
	var baseScenarios []*scenarios.Scenario
	for _, modelName := range machines.ListNames() {
		paths, err := filepath.Glob("testdata/cases/" + modelName + "/*.toml")
		testkit.RequireNoError(f, err)
		baseScenarios = append(baseScenarios, testkit.OpenScenario(f, paths[0]))
	}
	return baseScenarios
}

func listBoundaryValues() []string { return []string{"0", "1e-6", "1000000000"} }

// FuzzSetting seeds its corpus with boundary values for every machine key and job key.
func FuzzSetting(f *testing.F) {
	baseScenarios := append(openScenarioPerModel(f), testkit.ParseScenario(f, labTOML))
	var seedTexts []string
	for _, baseScenario := range baseScenarios {
		for _, boundaryValue := range append(listBoundaryValues(), "365000d", "[]", "{}", "''", "pareto(1,1e-9)") {
			for _, key := range baseScenario.Model.MachineKeys {
				seedTexts = append(seedTexts, "machine."+key.Name+"="+boundaryValue)
			}
			for _, key := range baseScenario.Model.JobKeys {
				seedTexts = append(seedTexts, "job.0."+key.Name+"="+boundaryValue,
					"generate.0."+key.Name+"="+boundaryValue)
			}
		}
	}
	testkit.FuzzText(f, seedTexts, 0, func(t *testing.T, settingText string) {
		setting, err := scenarios.ParseSetting(settingText, "--set")
		if err != nil {
			return
		}
		for _, baseScenario := range baseScenarios {
			if scenario, err := baseScenario.WithSettings(setting); err == nil {
				assertRunInvariants(t, scenario, scenario.Name+" with "+settingText)
			}
		}
	})
}

// FuzzPolicy seeds its corpus with the default and the boundary values of every parameter of every policy.
func FuzzPolicy(f *testing.F) {
	baseScenarios := openScenarioPerModel(f)
	var seedTexts []string
	for _, policy := range policies.Builtin().FilterByModel("") {
		for _, param := range policy.Params {
			for _, boundaryValue := range append(listBoundaryValues(), param.Default) {
				seedTexts = append(seedTexts, fmt.Sprintf("%s:%s=%s", policy.Name, param.Name, boundaryValue))
			}
		}
	}
	testkit.FuzzText(f, seedTexts, 1, func(t *testing.T, policyText string) {
		for _, baseScenario := range baseScenarios {
			policy, err := baseScenario.BuildPolicy(policyText)
			if err != nil {
				continue
			}
			reparsedPolicy, err := baseScenario.BuildPolicy(policy.String())
			if err != nil || reparsedPolicy.String() != policy.String() {
				t.Fatalf("%q formats as %q, which parses to %q, %v", policyText, policy, reparsedPolicy, err)
			}
			assertRunInvariants(t, baseScenario.WithPolicy(policy), policyText)
		}
	})
}
