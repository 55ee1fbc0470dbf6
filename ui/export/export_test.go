package export

import (
	"cmp"
	"encoding/csv"
	"encoding/json/v2"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/scenarios"
	"schedlab/scenarios/lessons"
	"schedlab/sim"
)

// exportText exports scenario and alternatives to a file with extension, and returns its content.
func exportText(
	t *testing.T, extension string, scenario *scenarios.Scenario, alternatives ...*scenarios.Scenario,
) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "out"+extension)
	command, options := "schedlab "+scenario.Title, ChartOptions{Until: sim.Never}
	testkit.RequireNoError(t, WriteFile(t.Context(), path, command, options, scenario, alternatives...))
	content, err := os.ReadFile(path)
	testkit.RequireNoError(t, err)
	return string(content)
}

// parseSVGText parses document as strict XML, and returns its character data.
func parseSVGText(t *testing.T, document string) []string {
	t.Helper()
	if strings.Contains(document, "NaN") && !strings.Contains(document, "base64") || strings.Contains(document, "%!") {
		t.Errorf("NaN or a formatting error in:\n%.2000s", document)
	}
	var textNodes []string
	for decoder := xml.NewDecoder(strings.NewReader(document)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return textNodes
		}
		testkit.RequireNoError(t, err)
		if content, ok := token.(xml.CharData); ok {
			textNodes = append(textNodes, string(content))
		}
	}
}

// parseCSV returns each row of content after the header, as a map from column name to field.
func parseCSV(t *testing.T, content string) []map[string]string {
	t.Helper()
	records, err := csv.NewReader(strings.NewReader(content)).ReadAll()
	testkit.RequireNoError(t, err)
	var rows []map[string]string
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, column := range records[0] {
			row[column] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

type traceEvent struct {
	Phase     string   `json:"ph"`
	Name      string   `json:"name"`
	ProcessID int      `json:"pid"`
	ThreadID  int      `json:"tid"`
	Start     sim.Time `json:"ts"`
	Duration  sim.Time `json:"dur"`
}

// parseTraceSlices returns the complete events in content, in order of start time. It fails the test if two slices of
// one track partially overlap, because viewers drop such slices.
func parseTraceSlices(t *testing.T, content string) []traceEvent {
	t.Helper()
	var trace struct {
		Events []traceEvent `json:"traceEvents"`
	}
	testkit.RequireNoError(t, json.Unmarshal([]byte(content), &trace))
	events := slices.DeleteFunc(trace.Events, func(event traceEvent) bool { return event.Phase != "X" })
	slices.SortFunc(events, func(a, b traceEvent) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.Duration, a.Duration))
	})
	outermostByTrack := map[[2]int]traceEvent{}
	for _, event := range events {
		track := [2]int{event.ProcessID, event.ThreadID}
		if outermostEvent := outermostByTrack[track]; event.Start >= outermostEvent.Start+outermostEvent.Duration {
			outermostByTrack[track] = event
		} else if event.Start+event.Duration > outermostEvent.Start+outermostEvent.Duration {
			t.Fatalf("%+v overlaps %+v", event, outermostEvent)
		}
	}
	return events
}

const timeshareScenario = `
machine = { model = "timeshare", nodes = 2 }
generate = [{ count = 2, nodes = 2, work = "30ms", grain = "5ms" }]
`

// listSmallScenarios returns the lessons and test cases that have at most 3,000 steps and 200 lanes.
func listSmallScenarios(t *testing.T) []*scenarios.Scenario {
	casePaths, err := filepath.Glob(filepath.Join(testkit.FindModuleRoot(), "scenarios/testdata/cases/*/*.toml"))
	testkit.RequireNoError(t, err)
	var smallScenarios []*scenarios.Scenario
	for _, name := range append(casePaths, lessons.ListNames()...) {
		scenario := testkit.OpenScenario(t, name)
		run, err := scenario.StartRun(nil)
		testkit.RequireNoError(t, err)
		for stepCount := 0; stepCount < 3000 && run.NextEventTime() != sim.Never; stepCount++ {
			testkit.RequireNoError(t, run.Step())
		}
		if run.NextEventTime() == sim.Never && run.Machine.Layout().Lanes <= 200 {
			smallScenarios = append(smallScenarios, scenario)
		}
	}
	emptyScenario := testkit.ParseScenario(t, "[machine]\nnodes = 4")
	return append(smallScenarios, testkit.ParseScenario(t, timeshareScenario), emptyScenario)
}

func TestEveryFormatIsValidOnEveryMachine(t *testing.T) {
	for _, scenario := range listSmallScenarios(t) {
		t.Run(filepath.Base(scenario.Name), func(t *testing.T) {
			run, err := scenario.Simulate(t.Context(), sim.Never, nil)
			testkit.RequireNoError(t, err)
			rows := parseCSV(t, exportText(t, ".csv", scenario))
			swfRecordCount := strings.Count(exportText(t, ".swf", scenario), "\n")
			swfRecordCount -= 1 + strings.Count(exportText(t, ".swf", scenario), "\n;") // the comments
			if expected := run.Machine.Totals().ArrivedCount; len(rows) != expected || swfRecordCount != expected {
				t.Errorf("%d CSV rows and %d SWF records, expected %d", len(rows), swfRecordCount, expected)
			}
			hasSlice := map[string]bool{}
			for _, event := range parseTraceSlices(t, exportText(t, ".json", scenario)) {
				hasSlice[event.Name] = true
			}
			for _, row := range rows {
				hasRun := row["success"] == "1" && row["execution_time"] != "0"
				if hasRun && (!hasSlice[row["job_id"]] || row["allocated_resources"] == "") {
					t.Errorf("completed job has no trace slice or no allocated_resources: %v", row)
				}
			}
			parseSVGText(t, exportText(t, ".svg", scenario))
			for _, afterCaption := range strings.Split(exportText(t, ".html", scenario), "</figcaption>")[1:] {
				image, _, _ := strings.Cut(afterCaption, "</figure>")
				parseSVGText(t, image)
			}
		})
	}
}

func TestSWFRoundTripPreservesSchedule(t *testing.T) {
	const generatedScenario = `
machine.nodes = 12

[[generate]]
count = 60
load = 0.8
nodes = "choice(1,2,3,8,12)"
runtime = "exp(10m)"
overestimate = "uniform(1,3)"
user = "choice(a,b)"

[[generate]]
count = 20
load = 0.2
nodes = "choice(1,4)"
runtime = "exp(10m)"
limit = "8m"

[[generate]]
count = 20
load = 0.2
nodes = 2
runtime = "exp(10m)"`
	hasSameAllocation := func(a, b map[string]string) bool {
		return a["starting_time"] == b["starting_time"] && a["finish_time"] == b["finish_time"] &&
			a["allocated_resources"] == b["allocated_resources"]
	}
	for seed := range 12 {
		policySetting := "policy=" + []string{"fcfs", "sjf", "easy", "conservative"}[seed%4]
		scenario := testkit.ParseScenario(t, generatedScenario, policySetting, "seed="+strconv.Itoa(seed))
		path := filepath.Join(t.TempDir(), "out.swf")
		testkit.RequireNoError(t, WriteFile(t.Context(), path, "", ChartOptions{Until: sim.Never}, scenario))
		expected := parseCSV(t, exportText(t, ".csv", scenario))
		actual := parseCSV(t, exportText(t, ".csv", testkit.OpenScenario(t, path, policySetting)))
		if !slices.EqualFunc(expected, actual, hasSameAllocation) {
			t.Errorf("seed %d, %s: the schedule differs after the round trip", seed, policySetting)
		}
	}
}

// namesWithMetacharacters contains syntax of HTML, XML, spreadsheets, fmt, templates, shells and CSV.
var namesWithMetacharacters = []string{
	`<script>alert(1)</script>`, `"><b x='`, `a&b]]>`, `=1+2`, ` @SUM(A1)`, `-2+3`, `%s%[9]d`, `{{.Title}}`,
	`$(touch x)`, "`id` it's", `a,"b"`, `名前`,
}

func TestUserTextIsEscapedInEveryFormat(t *testing.T) {
	for _, name := range namesWithMetacharacters {
		scenario := testkit.ParseScenario(t, fmt.Sprintf(`title = %q
about = %[1]q
machine.nodes = 1
job = [
  { id = "first", nodes = 1, runtime = 1 },
  { id = "second", user = %[1]q, name = %[1]q, nodes = 1, runtime = 9 },
]`, name))
		// A scenario restricts the characters of a job ID, but a trace does not.
		scenario.Jobs[1].ID = name
		for _, alternatives := range [][]*scenarios.Scenario{nil, {scenario}} {
			textNodes := parseSVGText(t, exportText(t, ".svg", scenario, alternatives...))
			if !slices.Contains(textNodes, name) || !slices.Contains(textNodes, scenario.Title) {
				t.Errorf("SVG text = %q, expected it to contain %q", textNodes, name)
			}
			page := exportText(t, ".html", scenario, alternatives...)
			if html.EscapeString(name) != name && strings.Contains(page, name) || strings.Contains(page, "%!") {
				t.Errorf("%q is not escaped in the report", name)
			}
			if !strings.Contains(html.UnescapeString(page), "<h1>"+scenario.Title+"</h1>") {
				t.Errorf("the report's heading is not %q", scenario.Title)
			}
		}
		if actual := parseTraceSlices(t, exportText(t, ".json", scenario))[1].Name; actual != name {
			t.Errorf("trace slice name = %q, expected %q", actual, name)
		}
		for column, field := range parseCSV(t, exportText(t, ".csv", scenario))[1] {
			isFormula := strings.IndexAny(strings.TrimSpace(field), "=+-@") == 0 && field != "-1"
			if isFormula || column == "job_id" && strings.TrimPrefix(field, "'") != name {
				t.Errorf("name %q: CSV column %s = %q", name, column, field)
			}
		}
	}
}

func TestControlCharactersAndInvalidUTF8AreReplaced(t *testing.T) {
	scenario := testkit.ParseScenario(t, "machine.nodes = 1\njob = [{ id = \"A\", runtime = 9 }]")
	scenario.Title = "a\x1b[31m\xff"
	scenario.Jobs[0].ID = scenario.Title
	for _, fileFormat := range FileFormats {
		content := exportText(t, fileFormat.Extension, scenario)
		if strings.Contains(content, "\x1b") || strings.ToValidUTF8(content, "") != content {
			t.Errorf("the %s file contains an escape character or invalid UTF-8", fileFormat.Extension)
		}
	}
}

func TestWriteJSONSortsKeysAndPreservesNull(t *testing.T) {
	var actual strings.Builder
	testkit.RequireNoError(t, WriteJSON(&actual, map[string]any{"c": "<\xff>", "b": []int{}, "a": []int(nil)}))
	const expected = "{\n  \"a\": null,\n  \"b\": [],\n  \"c\": \"<\ufffd>\"\n}\n"
	if actual.String() != expected {
		t.Errorf("JSON = %q, expected %q", actual.String(), expected)
	}
}

func TestJobArrayScriptPreservesArguments(t *testing.T) {
	directory := filepath.Join(t.TempDir(), "it's $(here)\n#SBATCH")
	testkit.RequireNoError(t, os.Mkdir(directory, 0o755))
	arguments := append(slices.Clone(namesWithMetacharacters), "", "a\nb", "~", "*", `\`)
	jobArray := SlurmJobArray{
		TaskCount: 5, WorkingDirectory: directory,
		Program: "printf", Args: append([]string{"[%s]"}, arguments...),
	}
	var script strings.Builder
	testkit.RequireNoError(t, jobArray.WriteScript(t.Context(), &script))
	shell := exec.CommandContext(t.Context(), "sh", "-c", script.String())
	shell.Env = append(os.Environ(), "SLURM_ARRAY_TASK_ID=2", "SCHEDLAB=")
	actual, err := shell.CombinedOutput()
	expected := "[" + strings.Join(arguments, "][") + "][--shard][2/5]"
	if err != nil || string(actual) != expected {
		t.Errorf("output = %s (error: %v), expected %s", actual, err, expected)
	}
}

func TestRasterizedChartsStayUnder4MB(t *testing.T) {
	// One-node jobs of about one pixel each produce noise, which is the worst case for PNG compression.
	scenario := testkit.ParseScenario(t, `
machine.nodes = 340
generate = [{ count = 300000, load = 0.99, nodes = 1, runtime = "exp(1m)" }]`)
	for _, extension := range []string{".svg", ".html"} {
		content := exportText(t, extension, scenario)
		if len(content) > 4<<20 || !strings.Contains(content, "data:image/png") {
			t.Errorf("the %s file has %d bytes, expected at most 4 MiB with an embedded PNG", extension, len(content))
		}
	}
}
