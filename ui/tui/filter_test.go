package tui

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"schedlab/sim"
	"schedlab/ui/tui/canvas"
)

// clickText clicks the first cell of the last occurrence of text on the screen.
func (d driver) clickText(text string) driver {
	d.t.Helper()
	d.assertContains(text)
	precedingLines := strings.Split(d.getScreen()[:strings.LastIndex(d.getScreen(), text)], "\n")
	return d.clickAt(canvas.MeasureWidth(precedingLines[len(precedingLines)-1]), len(precedingLines)-1)
}

// assertMatches checks the screen against the regular expression pattern.
func (d driver) assertMatches(pattern string) driver {
	d.t.Helper()
	if !regexp.MustCompile(pattern).MatchString(d.getScreen()) {
		d.t.Fatalf("expected a match of %q on the screen:\n%s", pattern, d.getScreen())
	}
	return d
}

// assertQueueOrder checks the ids of the first jobs in the queue pane. expectedIDs is separated by spaces.
func (d driver) assertQueueOrder(expectedIDs string) driver {
	d.t.Helper()
	var actualIDs []string
	for _, job := range d.model.frame.Queue.Jobs[:min(len(d.model.frame.Queue.Jobs), 4)] {
		actualIDs = append(actualIDs, job.ID)
	}
	if actual := strings.Join(actualIDs, " "); actual != expectedIDs {
		d.t.Fatalf("queue: expected %q, actual %q:\n%s", expectedIDs, actual, d.getScreen())
	}
	return d
}

func TestFilterAppliesToQueueChartAndEventsWithoutSeeking(t *testing.T) {
	d := openWorkbench(t, labScenario, 40*sim.Second).assertContains("C backfilled", "█A", "«C")
	d.pressKeys("/bi").assertQueueOrder("B D").pressKeys("o", "enter").
		assertContains("paused at 0:40", "/bio", "Queue 2 of 2 · running 0 of 2", "B submitted", "B reserved").
		assertOmits("C backfilled", "█A", "«C")
	d.pressKeys("down", "down", "down").assertContains("Why D waits").
		pressKeys("esc").assertContains("/bio").
		pressKeys("esc").assertOmits("/bio").assertQueueOrder("B D C A")
	d.pressKeys("/backfilled", "enter").assertContains("C backfilled").assertOmits("D submitted")
}

func TestFilterTerms(t *testing.T) {
	d := openWorkbench(t, labScenario, 40*sim.Second)
	for filterText, expectedIDs := range map[string]string{
		"user=bio state=waiting": "B D", "USER = Astro": "C A", "user!=astro": "B D", "!bio": "C A", "running": "C A",
		"job=a,d": "D A", "id=A, D": "D A", "user=*o size>=4": "B A", `user="a*r*"`: "C A", "nodes<2": "C",
		"waited>30": "B", "limit<=1m": "B C", "submit>0:05": "D C", "why=delay": "D", "user=bi": "",
		"": "B D C A", "off": "B D C A",
	} {
		d.runCommand("filter " + filterText).assertQueueOrder(expectedIDs)
	}
}

func TestInvalidFilterPreservesPreviousFilter(t *testing.T) {
	d := openWorkbench(t, labScenario, 40*sim.Second).runCommand("filter bio")
	for filterText, expectedError := range map[string]string{
		"usr=bio": `did you mean "user"`, "size>big": `"big" is not a number`, "user>a": "requires = or !=",
		"state=wating": `did you mean "waiting"`, "user=": "a value is missing", "waited>soon": "not a time",
	} {
		d.runCommand("filter " + filterText).assertContains(expectedError).assertQueueOrder("B D")
	}
	d.pressKeys("/ size>x").assertContains("is not a number").
		pressKeys("enter").assertContains("filter: size>x").assertQueueOrder("B D")
}

func TestStateFilterFollowsClock(t *testing.T) {
	openWorkbench(t, labScenario, 40*sim.Second).runCommand("filter state=completed").assertOmits("«C").
		runCommand("goto 80").assertContains("«C", "C completed").assertOmits("█A").
		runCommand("goto 40").assertOmits("«C")
}

func TestEventSearchFollowsFilter(t *testing.T) {
	openWorkbench(t, labScenario, 0).runCommand("filter user=bio").
		pressKeys("s").assertContains("at 1:40", "Job B").
		pressKeys("b").assertContains("no later backfill that matches user=bio")
}

// The run is long enough for the logs of its first segments to be evicted.
func TestFilterFindsJobInEvictedHistory(t *testing.T) {
	const scenarioText = "machine.nodes = 1\ngenerate = [{ id = \"j\", count = 120000, every = 10, runtime = 5 }]"
	openWorkbench(t, scenarioText, 0).pressKeys("end", "a").runCommand("filter job=j3000").
		assertContains("j3000 completed").assertMatches(`│ 0 ─{1,4}▂─{50}`)
}

func TestEmptySearchesShowMessage(t *testing.T) {
	openWorkbench(t, labScenario, 40*sim.Second).pressKeys("/zzz", "enter").
		assertContains("No waiting or running job matches zzz.", "No event so far matches zzz.").
		pressKeys("r").assertContains("No job matches zzz.").
		pressKeys("esc", "?/zzz").assertContains("No key or command matches zzz.")
}

func TestQueueSortsByKeyCommandAndClick(t *testing.T) {
	d := openWorkbench(t, labScenario, 40*sim.Second)
	d.pressKeys("t").assertContains("job↑").assertQueueOrder("A B C D").
		pressKeys("T").assertContains("job↓").assertQueueOrder("D C B A").
		pressKeys("down", "down").assertContains("Job C: running").
		clickText("waited  why").assertContains("waited↓").assertQueueOrder("B D C A").
		runCommand("sort size asc").assertQueueOrder("C D A B").
		clickText("size↑").assertQueueOrder("B A D C").
		runCommand("sort runtime").assertContains("runtime↓").assertQueueOrder("A D B C").
		runCommand("sort sise").assertContains(`did you mean "size"`).
		runCommand("sort off").assertQueueOrder("B D C A")
}

// Each machine truncates its list of waiting jobs, and the last job is beyond that limit.
func TestFilterAndSortCoverTruncatedQueue(t *testing.T) {
	for _, testCase := range []struct {
		machine, jobKeys string
		jobCount         int
	}{
		{`nodes = 1`, `runtime = 10`, 21_000},
		{`model = "cpu"`, `runtime = 10`, 600},
		{`model = "tasks", nodes = 1`, `runtime = 10`, 600},
		{`model = "timeshare", nodes = 1`, `nodes = 1, work = "1s"`, 5100},
	} {
		scenarioText := fmt.Sprintf("machine = { %s }\ngenerate = [{ id = \"j\", count = %d, %s }]",
			testCase.machine, testCase.jobCount, testCase.jobKeys)
		lastID := fmt.Sprint("j", testCase.jobCount)
		openWorkbench(t, scenarioText, 0).pressKeys("T").assertContains(lastID).
			runCommand("sort off").runCommand("filter job=" + lastID).assertQueueOrder(lastID)
	}
}

const periodicScenario = `
machine.model = "cpu"
policy = "edf"
job = [{ id = "T1", runtime = 1, period = 4 }, { id = "T2", runtime = 3, period = 6 }]`

func TestColumnsFollowScenario(t *testing.T) {
	const siteScenario = `
machine = { nodes = 2, cpus = 8, memory = "32G", partition = [
  { name = "main", nodes = "0", default = true }, { name = "debug", nodes = "1" },
] }
job = [
  { id = "A", cpus = 2, memory = "4G", runtime = 60, user = "ann" },
  { id = "B", cpus = 4, memory = "16G", runtime = 60, user = "bob", partition = "debug", priority = 5 },
]`
	openWorkbench(t, siteScenario, 0).runCommand("view queue").pressKeys("z").
		assertMatches(`job +user +partition +cpus +memory +priority +waited +why`).
		runCommand("filter partition=main").assertQueueOrder("A").
		runCommand("filter memory>8G").assertQueueOrder("B")
	openWorkbench(t, periodicScenario, 0).assertMatches(`job +burst +deadline +waited +why`).assertOmits("size")
}

func TestCPUChartMarksDeadlines(t *testing.T) {
	openWorkbench(t, periodicScenario, 0).assertMatches(`T1\S* due.*T2\S* due`)
}

func TestMachineTablesFitAndSort(t *testing.T) {
	openWorkbench(t, periodicScenario, 4*sim.Second).resizeScreen(80, 24).runCommand("view machine").
		pressKeys("pgdown", "pgdown").assertContains("turnaround", "response").
		pressKeys("z").clickText("burst").assertMatches(`burst↓.*\n. T2`).
		pressKeys("T").assertMatches(`burst↑.*\n. T1`)
}

func TestResultsListIncompleteJobsAndBreakDownWaits(t *testing.T) {
	d := openWorkbench(t, labScenario, 30*sim.Second).runCommand("cancel D")
	d.runCommand("submit id=E user=chem runtime=500 requeue=false").runCommand("goto 170").runCommand("fail 0-7")
	d.pressKeys("r").assertMatches(`cancelled +1`).assertMatches(`failed +1`).
		assertContains("Mean wait by user", "Mean wait by size", "not completed 2").
		pressKeys("tab", "tab", "tab").assertMatches(`bio +2 +1m35s +1m35s +1`).
		clickText("mean wait").assertMatches(`mean wait↓.*\n.*bio`).
		pressKeys("tab").assertMatches(`5-8 +1 +1m35s`).
		pressKeys("/user=astro", "enter").assertOmits("5-8").assertContains("jobs 2").
		pressKeys("/", "esc").clickText("not completed 2").assertMatches(`D +bio.*cancelled.*\n.*E +chem.*failed`).
		pressKeys("enter").assertContains("at 0:30", "Job D: cancelled")
}

func TestResultsSortAllJobsBeyondRowLimit(t *testing.T) {
	const scenarioText = "machine.nodes = 1\ngenerate = [{ id = \"j\", count = 2500, every = 1, runtime = 2 }]"
	openWorkbench(t, scenarioText, 0).pressKeys("r", "tab").assertContains("the first 1,000 of 2,500").
		clickText("waited").assertMatches(`waited↓.*\n.*j2500 .*\n.*j2499 `).
		pressKeys("end").assertContains("j1501")
}

func TestHelpIsModalAndSearchable(t *testing.T) {
	openWorkbench(t, labScenario, 40*sim.Second).runCommand("cancel D").
		pressKeys("?", "un").assertContains("Help").
		pressKeys("/undo", "enter").assertContains("Help /undo", "undo the last command").assertOmits("zoom in").
		pressKeys("esc").assertContains("zoom in").
		pressKeys("esc").assertContains("D cancelled").assertOmits("Help", "Undone").
		runCommand("help").assertContains("Help", "zoom in").
		pressKeys("q").runCommand("help sort").assertContains("reverse the sort").assertOmits("zoom in")
}

func TestTimesHavePrecisionOfScenario(t *testing.T) {
	const scenarioText = `
machine.nodes = 4
generate = [{ count = 200, load = 1.2, nodes = 2, runtime = "uniform(30m,2h)" }]`
	d := openWorkbench(t, scenarioText, 9*sim.Hour).pressKeys("right", "down")
	if fractionalTime := regexp.MustCompile(`:\d\d\.\d+`).FindString(d.getScreen()); fractionalTime != "" {
		t.Errorf("unexpected %q on the screen:\n%s", fractionalTime, d.getScreen())
	}
	d.runCommand("zoom 100ms").assertMatches(`paused at 9:\d\d:\d\d\.\d{3,4} `)
	openWorkbench(t, "machine.nodes = 1\njob = [{ submit = 2.5, runtime = 9000 }]", 2500*sim.Millisecond).
		assertContains("paused at 0:02.5")
}

func TestSmallScreenShowsChartAndQueue(t *testing.T) {
	openWorkbench(t, sharedScenario, 2*sim.Minute).resizeScreen(80, 24).
		pressKeys("n").assertContains("n0", "n1", "▲ now", "runtime", "It would")
	openWorkbench(t, goldenBatchScenario, 40*sim.Second).resizeScreen(80, 24).runCommand("compare fcfs").
		pressKeys("esc").assertMatches(`B .*reserved.*\n.*D .*would delay.*\n.* C `)
}
