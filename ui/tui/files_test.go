package tui

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/sim"
	"schedlab/ui/tui/engine"
)

func assertFileContains(t *testing.T, path string, expectedTexts ...string) {
	t.Helper()
	content, err := os.ReadFile(path)
	testkit.RequireNoError(t, err)
	for _, expectedText := range expectedTexts {
		if !strings.Contains(string(content), expectedText) {
			t.Errorf("expected %q in %s", expectedText, path)
		}
	}
}

func TestSaveConfirmsOverwrite(t *testing.T) {
	const originalContent = "original"
	path := filepath.Join(t.TempDir(), "work.toml")
	writeFile(t, path, originalContent)
	d := openWorkbench(t, labScenario, 40*sim.Second).runCommand("cancel B")
	d.runCommand("save " + path).assertContains("Replace?").pressKeys("n")
	if content, _ := os.ReadFile(path); string(content) != originalContent {
		t.Fatalf("file content: expected %q, actual %q", originalContent, content)
	}
	d.runCommand("save "+path).pressKeys("y").assertContains("Saved").
		pressKeys("home").runCommand("open "+path).assertContains("at 0:40", "B cancelled")
}

func TestReloadPreservesTimeAndCommands(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lab.toml")
	writeFile(t, path, labScenario)
	d := openWorkbench(t, labScenario, 0).runCommand("open " + path)
	d.runCommand("goto 30").runCommand("submit id=E runtime=500")
	writeFile(t, path, strings.Replace(labScenario, "nodes = 8", "nodes = 16", 1))
	d.applyRequest(engine.Reload{}).assertContains("at 0:30", "Reloaded", "The first is B", "Job E")
	writeFile(t, path, labScenario+"nodez = 1")
	d.applyRequest(engine.Reload{}).assertContains(`unknown key "nodez"`, "not reloaded", "run)", "Job E")
}

func TestOpenAcceptsSettings(t *testing.T) {
	openWorkbench(t, labScenario, 0).runCommand("open demo --set policy=sjf").assertContains("A busy afternoon", "sjf")
}

func TestExportsIncludeInteractiveCommandsAndComparison(t *testing.T) {
	t.Chdir(t.TempDir())
	d := openWorkbench(t, labScenario, 20*sim.Second)
	d.runCommand("submit id=late nodes=1 runtime=500").runCommand("policy sjf")
	assertExportContains := func(path string, expectedTexts ...string) {
		t.Helper()
		d.runCommand("export " + path).assertContains("Wrote " + path)
		assertFileContains(t, path, expectedTexts...)
	}
	assertExportContains("one.csv", "\nlate,Lab,20,")
	assertExportContains("one.html", "easy, then sjf on 8 nodes, 5 jobs", "submit id=late")
	d.runCommand("compare fcfs")
	assertExportContains("two.svg", ">easy, then sjf<", ">fcfs<")
	assertFileContains(t, "two.svg", ">now 0:20<", "waiting job", ">until its time limit<")
	assertExportContains("two.png", "\x89PNG")
	assertExportContains("two.html", "2 policies on 8 nodes, 5 jobs", `<td class="label">fcfs`)
	assertExportContains("two.swf", "under easy, then sjf")
	d.runCommand("export two.pdf").assertContains("must end in one of")
}

func TestImageExportFollowsFilterAndLaneZoom(t *testing.T) {
	t.Chdir(t.TempDir())
	d := openWorkbench(t, labScenario, 20*sim.Second)
	assertDrawnJobs := func(path, expected string) {
		t.Helper()
		d.runCommand("export " + path).assertContains("Wrote " + path)
		content, err := os.ReadFile(path)
		testkit.RequireNoError(t, err)
		actual := ""
		for _, jobID := range []string{"A", "B", "C", "D"} {
			if strings.Contains(string(content), "<title>"+jobID+" ") {
				actual += jobID
			}
		}
		if actual != expected {
			t.Errorf("%s has the jobs %q, expected %q", path, actual, expected)
		}
	}
	assertDrawnJobs("all.svg", "ABC")
	d.runCommand("filter user=astro")
	assertDrawnJobs("user.svg", "AC")
	assertFileContains(t, "user.svg", "does not match user=astro", "0 of 2 waiting jobs")
	d.runCommand("export jobs.csv")
	assertFileContains(t, "jobs.csv", "\nB,Lab,")
	d.runCommand("filter state=waiting")
	assertDrawnJobs("state.svg", "B")
	d.runCommand("filter off").pressKeys("}")
	assertDrawnJobs("top.svg", "AB")
	d.pressKeys("pgdown", "pgdown", "pgdown", "pgdown", "pgdown")
	assertDrawnJobs("bottom.svg", "BC")
	d.runCommand("compare fcfs").runCommand("filter state=running")
	assertDrawnJobs("two.svg", "C")
}
