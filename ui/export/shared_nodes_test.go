package export

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"schedlab/internal/testkit"
)

const sharedScenario = `
policy = "easy:preempt=suspend"
machine = { nodes = 2, cpus = 8, memory = "32G", gpus = 2, gpu_model = "a100" }
job = [
  { id = "A", cpus = 6, memory = "12G", runtime = 100 },
  { id = "B", cpus = 7.5, gpus = 0.25, gpu_model = ["v100", "a100"], runtime = 90, submit = 1 },
  { id = "C", cpus = 8, memory = 1500, runtime = 20, submit = 40, priority = 5 },
  { id = "D", tasks = 10, runtime = 10, after = ["A"] },
  { id = "E", tasks = 4, nodes = 2, runtime = 30, submit = 125 },
  { id = "F", nodes = 1, runtime = 5, submit = 130 },
]
`

func TestJobTableContainsRequestsAndPreemptions(t *testing.T) {
	rows := parseCSV(t, exportText(t, ".csv", testkit.ParseScenario(t, sharedScenario)))
	expectedByRow := map[int]map[string]string{
		0: {"cpus": "6", "memory": "12G", "preemptions": "0", "node_names": "n0"},
		2: {"gpus": "0.25", "preemptions": "1", "waiting_time": "20", "execution_time": "90", "finish_time": "111"},
		1: {"tasks": "10", "task_nodes": "", "node_names": "n0 n1"},
		4: {"tasks": "4", "task_nodes": "2"},
		5: {"cpus": "", "memory": ""},
	}
	for rowIndex, expectedCells := range expectedByRow {
		for column, expected := range expectedCells {
			if actual := rows[rowIndex][column]; actual != expected {
				t.Errorf("job %s: %s = %q, expected %q", rows[rowIndex]["job_id"], column, actual, expected)
			}
		}
	}
}

func TestJobTableOfSharedNodesReloadsToSameSchedule(t *testing.T) {
	originalCSV := exportText(t, ".csv", testkit.ParseScenario(t, sharedScenario, "title=shared"))
	path := filepath.Join(t.TempDir(), "jobs.csv")
	testkit.RequireNoError(t, os.WriteFile(path, []byte(originalCSV), 0o644))
	reloadedScenario := testkit.OpenScenario(t, path, "title=shared", "policy=easy:preempt=suspend", "machine.nodes=2",
		"machine.cpus=8", "machine.memory=32G", "machine.gpus=2", "machine.gpu_model=a100")
	actualRows, expectedRows := strings.Split(exportText(t, ".csv", reloadedScenario), "\n"),
		strings.Split(originalCSV, "\n")
	if !slices.Equal(actualRows, expectedRows) {
		t.Errorf("reloaded:\n%s\nexpected:\n%s", strings.Join(actualRows, "\n"), originalCSV)
	}
}

func TestSharedNodesHaveOneChartForEachResource(t *testing.T) {
	scenario := testkit.ParseScenario(t, sharedScenario)
	textNodes := parseSVGText(t, exportText(t, ".svg", scenario))
	for _, expected := range []string{"CPUs", "memory", "GPUs", "n1", "preempted", "suspended"} {
		if !slices.Contains(textNodes, expected) {
			t.Errorf("the chart lacks the text %q", expected)
		}
	}
	if report := exportText(t, ".html", scenario); !strings.Contains(report, "Utilization of GPUs") {
		t.Error("the report lacks the utilization of GPUs")
	}
}

func TestJobsThatShareNodeUseSeparateTraceTracks(t *testing.T) {
	scenario := testkit.ParseScenario(t, `machine = { nodes = 2, cpus = 8 }
generate = [{ count = 100, load = 0.9, cpus = "choice(1,2,4)", runtime = "exp(10m)" }]`)
	if sliceCount := len(parseTraceSlices(t, exportText(t, ".json", scenario))); sliceCount != 100 {
		t.Errorf("the trace has %d slices, expected 100", sliceCount)
	}
}

func TestSWFCountsCPUsAsProcessors(t *testing.T) {
	swfText := exportText(t, ".swf", testkit.ParseScenario(t, sharedScenario))
	for _, expected := range []string{"; MaxProcs: 16\n", "\n1 0 0 100 6 -1 -1 6 -1 2097152 1 "} {
		if !strings.Contains(swfText, expected) {
			t.Errorf("expected %q in:\n%s", expected, swfText)
		}
	}
}
