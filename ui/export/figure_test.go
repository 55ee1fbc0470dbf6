package export

import (
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/scenarios"
	"schedlab/sim"
	"schedlab/ui/export/internal/bitmap"
)

const backfillingScenario = `machine.nodes = 4
job = [
  { id = "A", nodes = 2, runtime = 50, limit = 60 },
  { id = "B", submit = 5, nodes = 4, runtime = 30, limit = 40 },
]`

// exportChart returns the image of scenario and alternatives, in the format of extension.
func exportChart(
	t *testing.T, extension string, options ChartOptions,
	scenario *scenarios.Scenario, alternatives ...*scenarios.Scenario,
) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "chart"+extension)
	testkit.RequireNoError(t, WriteFile(t.Context(), path, "", options, scenario, alternatives...))
	content, err := os.ReadFile(path)
	testkit.RequireNoError(t, err)
	return string(content)
}

func TestChartHasPlanOnlyWhileJobsRemain(t *testing.T) {
	scenario := testkit.ParseScenario(t, backfillingScenario)
	for untilTime, hasPlan := range map[sim.Time]bool{20 * sim.Second: true, sim.Hour: false, sim.Never: false} {
		labels := parseSVGText(t, exportChart(t, ".svg", ChartOptions{Until: untilTime}, scenario))
		for _, label := range []string{
			"now 0:20", "A planned, 0:20 to 1:00", "until its time limit", "B reserved", "B reserved, 1:00 to 1:40",
			"2 nodes for 40s", "backfill window", "1 waiting job",
		} {
			if slices.Contains(labels, label) != hasPlan {
				t.Errorf("until %v: presence of %q = %v, expected %v", untilTime, label, !hasPlan, hasPlan)
			}
		}
	}
}

func TestChartOmitsSpansOutsideTimeRange(t *testing.T) {
	options := ChartOptions{Until: sim.Never, From: 55 * sim.Second}
	labels := parseSVGText(t, exportChart(t, ".svg", options, testkit.ParseScenario(t, backfillingScenario)))
	if slices.Contains(labels, "A") || !slices.Contains(labels, "B") {
		t.Errorf("labels = %q, expected B and not A", labels)
	}
}

func TestComparisonColumns(t *testing.T) {
	easy := testkit.ParseScenario(t, backfillingScenario)
	fcfs := testkit.ParseScenario(t, backfillingScenario, "policy=fcfs")
	for _, isStacked := range []bool{false, true} {
		document := exportChart(t, ".svg", ChartOptions{Until: 20 * sim.Second, IsStacked: isStacked}, easy, fcfs)
		if strings.Contains(document, "translate(560 0)") == isStacked || strings.Count(document, ">now 0:20<") != 2 {
			t.Errorf("IsStacked = %v: the columns or the time lines are wrong in:\n%s", isStacked, document)
		}
	}
}

func TestPNGHasColorsAtSVGPositions(t *testing.T) {
	content := exportChart(t, ".PNG", ChartOptions{Until: sim.Never}, testkit.ParseScenario(t, backfillingScenario))
	pixels, err := png.Decode(strings.NewReader(content))
	testkit.RequireNoError(t, err)
	// The plot area spans x = 64 to 944 for 80 seconds, and 28 units for each node from y = 54.
	for position, expected := range map[[2]int]rgb{
		{100, 60}: jobColors[0], {100, 150}: idleColor, {900, 150}: jobColors[1], {950, 5}: 0xffffff,
	} {
		pixel := color.RGBAModel.Convert(pixels.At(pixelsPerUnit*position[0], pixelsPerUnit*position[1])).(color.RGBA)
		if actual := rgb(pixel.R)<<16 | rgb(pixel.G)<<8 | rgb(pixel.B); actual != expected {
			t.Errorf("color at %v = %v, expected %v", position, actual, expected)
		}
	}
}

func TestPlanOfEachModelCanBeRasterized(t *testing.T) {
	for _, lessonName := range []string{"convoy", "pdc-week", "preemption-modes", "stragglers"} {
		scenario := testkit.OpenScenario(t, lessonName)
		run, err := scenario.StartRun(nil)
		testkit.RequireNoError(t, err)
		for run.Machine.Totals().CountActive() == 0 {
			testkit.RequireNoError(t, run.Step())
		}
		document := exportChart(t, ".svg", ChartOptions{Until: run.Now()}, scenario)
		if _, err := bitmap.Render(document, 0.5); err != nil || !strings.Contains(document, ">now ") {
			t.Errorf("%s: error = %v, expected none, and a line at the current time", lessonName, err)
		}
	}
}

func TestChartOmitsUnusedResource(t *testing.T) {
	scenario := testkit.ParseScenario(t, `machine = { nodes = 1, cpus = 4, memory = "8G", gpus = 1 }
job = [{ id = "A", cpus = 1, gpus = 1, runtime = 10 }]`)
	labels := parseSVGText(t, exportChart(t, ".svg", ChartOptions{Until: sim.Never}, scenario))
	if slices.Contains(labels, "memory") || !slices.Contains(labels, "CPUs") || !slices.Contains(labels, "GPUs") {
		t.Errorf("labels = %q, expected CPUs and GPUs, and not memory", labels)
	}
}
