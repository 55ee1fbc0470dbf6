//go:build unix

package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/charmbracelet/colorprofile"

	"schedlab/bench/inputs"
	"schedlab/internal/testkit"
	"schedlab/policies"
	"schedlab/scenarios"
	"schedlab/sim"
	"schedlab/ui/tui"
)

// writeTrace writes jobCount generated jobs in the format of input, and returns the path of the file.
func writeTrace(b *testing.B, input inputs.Input, jobCount int) string {
	b.Helper()
	path := filepath.Join(b.TempDir(), input.FileName)
	file, err := os.Create(path)
	testkit.RequireNoError(b, err)
	testkit.RequireNoError(b, input.Write(file, jobCount))
	testkit.RequireNoError(b, file.Close())
	return path
}

// streamJobCounts is the size of a typical workload for each machine model.
var streamJobCounts = map[string]int{"batch": 20_000, "tasks": 20_000, "timeshare": 500, "cpu": 20_000, "network": 500}

// writeStream writes the scenario of a typical workload for modelName, and returns the path of the file.
func writeStream(b *testing.B, modelName string) string {
	b.Helper()
	writeScenario := func(output io.Writer, jobCount int) error {
		return loadShapeTemplate("shapes", modelName+"-stream").Execute(output, jobCount)
	}
	return writeTrace(b, inputs.Input{FileName: "stream.toml", Write: writeScenario}, streamJobCounts[modelName])
}

// benchmarkSimulation measures a complete run of scenario with no sink.
func benchmarkSimulation(b *testing.B, scenario *scenarios.Scenario) {
	b.ReportAllocs()
	for b.Loop() {
		_, err := scenario.Simulate(b.Context(), sim.Never, nil)
		testkit.RequireNoError(b, err)
	}
}

// BenchmarkPolicy runs each built-in policy on a generated workload for its machine model.
func BenchmarkPolicy(b *testing.B) {
	for _, spec := range policies.Builtin().FilterByModel("") {
		b.Run(spec.Model+"/"+spec.Name, func(b *testing.B) {
			path := writeStream(b, spec.Model)
			if spec.ReadsRecordedSchedule {
				path = writeTrace(b, inputs.SWF, streamJobCounts[spec.Model])
			}
			benchmarkSimulation(b, testkit.OpenScenario(b, path, "policy="+spec.Name))
		})
	}
}

// BenchmarkStarlarkPolicy runs the Starlark implementation of EASY.
func BenchmarkStarlarkPolicy(b *testing.B) {
	const setting = "policy=../examples/policies/easy.star"
	benchmarkSimulation(b, testkit.OpenScenario(b, writeStream(b, "batch"), setting))
}

// BenchmarkMillionJobEASY runs EASY on an SWF trace of 1,000,000 jobs. Reading the trace is not measured.
func BenchmarkMillionJobEASY(b *testing.B) {
	benchmarkSimulation(b, testkit.OpenScenario(b, writeTrace(b, inputs.SWF, 1_000_000), "policy=easy"))
}

// BenchmarkReader loads 100,000 jobs in each trace format.
func BenchmarkReader(b *testing.B) {
	for _, input := range inputs.All {
		b.Run(input.FileName, func(b *testing.B) {
			path := writeTrace(b, input, 100_000)
			fileInfo, err := os.Stat(path)
			testkit.RequireNoError(b, err)
			b.SetBytes(fileInfo.Size())
			b.ReportAllocs()
			for b.Loop() {
				testkit.OpenScenario(b, path, fmt.Sprint("machine.nodes=", inputs.NodeCount))
			}
		})
	}
}

// BenchmarkWorkbenchFrame seeks to a random simulation time and renders a 200×60 frame, for each machine model.
func BenchmarkWorkbenchFrame(b *testing.B) {
	options := tui.Options{At: sim.Never, Width: 200, Height: 60, Profile: colorprofile.TrueColor}
	for _, modelName := range []string{"batch", "tasks", "timeshare"} {
		b.Run(modelName, func(b *testing.B) {
			scenario := testkit.OpenScenario(b, writeStream(b, modelName))
			workbench, err := tui.New(b.Context(), scenario, options)
			testkit.RequireNoError(b, err)
			testkit.RequireNoError(b, workbench.RunCommand("goto end"))
			endTime := workbench.Now()
			random := sim.NewRandStream(1, "seek times")
			b.ReportAllocs()
			for b.Loop() {
				seekTime := sim.Time(random.IntN(int(endTime)))
				testkit.RequireNoError(b, workbench.RunCommand(fmt.Sprint("goto ", seekTime)))
				workbench.View()
			}
		})
	}
}

// BenchmarkProfile is the training run for default.pgo: the hot paths of the most common commands.
func BenchmarkProfile(b *testing.B) {
	const jobCount = 1_000_000
	tracePath := writeTrace(b, inputs.SWF, jobCount)
	runs := [][]string{
		{tracePath, "policy=conservative", "trace.first=50000"},
		{tracePath, "policy=pdc", "trace.first=100000"},
		{tracePath, "policy=slurm", "trace.first=30000"},
		{tracePath, "policy=../examples/policies/easy.star", "trace.first=50000"},
		{"scenarios/elastic-amdahl.toml", "policy=elastic-gain"},
		{"scenarios/cpu-stream.toml", "policy=mlfq:quanta=1/1/1"},
		{"scenarios/cpu-stream.toml", "policy=cfs:latency=1,min_granularity=1"},
		{"scenarios/tasks-sparrow.toml"},
		{"scenarios/tasks-locality.toml"},
	}
	// The cost of EASY is spread over many small functions, each of which needs enough samples to be inlined.
	runs = append(runs, slices.Repeat([][]string{{tracePath}}, 12)...)
	for b.Loop() {
		for _, args := range runs {
			_, err := testkit.OpenScenario(b, args[0], args[1:]...).Simulate(b.Context(), sim.Never, nil)
			testkit.RequireNoError(b, err)
		}
	}
}
