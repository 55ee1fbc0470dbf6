package trace_test

import (
	"strings"
	"testing"

	"schedlab/bench/inputs"
	"schedlab/internal/testkit"
	"schedlab/policies"
	"schedlab/scenarios"
	"schedlab/sim"
	"schedlab/sim/format"
)

// assertValidOrRejected checks the invariant for arbitrary content: either the error names the file, or the jobs are
// valid, have unique ids, and all finish.
func assertValidOrRejected(t *testing.T, formatName, content string) {
	scenario, err := scenarios.Open(writeTempFile(t, "input", content), policies.Builtin(),
		scenarios.Setting{Key: "trace.format", Value: formatName},
		scenarios.Setting{Key: "trace.partitions", Value: "pool"},
		scenarios.Setting{Key: "machine.nodes", Value: "64"})
	if err != nil {
		if !strings.Contains(err.Error(), "input") {
			t.Fatalf("%q: the error names no file: %v", content, err)
		}
		return
	}
	seenIDs, previousSubmit := map[string]bool{}, sim.Time(0)
	var job sim.Job
	for workload := scenario.NewWorkload(); workload.PeekSubmitTime() != sim.Never; {
		testkit.RequireNoError(t, workload.ReadJob(&job))
		if !isValidJob(&job) || seenIDs[job.ID] || job.Submit < previousSubmit {
			t.Fatalf("%q has the invalid job %+v", content, job)
		}
		seenIDs[job.ID] = true
		previousSubmit = job.Submit
	}
	if scenario.Trace.HasStarts {
		recordedPolicy, err := scenario.BuildPolicy("recorded")
		testkit.RequireNoError(t, err)
		scenario = scenario.WithPolicy(recordedPolicy)
	}
	run, err := scenario.Simulate(t.Context(), sim.Never, nil)
	testkit.RequireNoError(t, err)
	if counts := run.Result().Jobs; counts.Unfinished > 0 || counts.Read != len(seenIDs)+counts.Skipped {
		t.Fatalf("%q has jobs that are unaccounted for: %+v", content, counts)
	}
}

func isValidJob(job *sim.Job) bool {
	labels := job.ID + job.User + job.Name
	return job.ID != "" && labels == format.SanitizeText(labels) && job.Nodes >= 1 &&
		min(job.Runtime, job.Limit) >= 0 && max(job.Submit, job.Runtime, job.Limit) <= sim.MaxSimulationTime
}

// buildSeedCorpus returns valid traces in the format named formatName.
func buildSeedCorpus(t testing.TB, formatName string) []string {
	corpus := map[string][]string{
		"sacct": {edgeCaseExport, partitionedExport},
		"csv":   {"id;nodes;runtime;after;runtimes\nA;2;1,5;;\n\"B\";;;A;{2=4,4=3}\n"},
	}[formatName]
	for _, input := range inputs.All {
		if input.FormatName == formatName {
			corpus = append(corpus, generateTrace(t, input.Write, 3))
		}
	}
	return corpus
}

func fuzzFormat(f *testing.F, formatName string) {
	for _, traceText := range buildSeedCorpus(f, formatName) {
		f.Add(traceText, false)
	}
	f.Fuzz(func(t *testing.T, content string, autodetect bool) {
		assertValidOrRejected(t, formatName, content)
		if autodetect {
			assertValidOrRejected(t, "auto", content)
		}
	})
}

func FuzzSWF(f *testing.F)      { fuzzFormat(f, "swf") }
func FuzzSacct(f *testing.F)    { fuzzFormat(f, "sacct") }
func FuzzCSV(f *testing.F)      { fuzzFormat(f, "csv") }
func FuzzJobTable(f *testing.F) { fuzzFormat(f, "evalys") }
func FuzzBatsim(f *testing.F)   { fuzzFormat(f, "batsim") }

var mutationTokens = []string{
	"", "", "-", "-1", "0", "9", "1e99", "99999999999", ".", "|", ",", ";", " ", "\n", `"`, "{", "]", "\x1b", "\xff",
	"null", "None", "K",
}

// TestMutatedTraces is a quick, deterministic form of the fuzz tests.
func TestMutatedTraces(t *testing.T) {
	random := sim.NewRandStream(1, "mutations")
	for _, formatName := range []string{"swf", "csv", "evalys", "sacct", "batsim"} {
		for _, originalText := range buildSeedCorpus(t, formatName) {
			for iteration := range 200 {
				traceText := originalText
				for range 1 + random.IntN(2) {
					offset, token := random.IntN(len(traceText)), mutationTokens[random.IntN(len(mutationTokens))]
					traceText = traceText[:offset] + token + traceText[min(offset+random.IntN(4), len(traceText)):]
				}
				if iteration%10 == 0 {
					traceText = traceText[:random.IntN(len(traceText))]
				}
				assertValidOrRejected(t, []string{formatName, "auto"}[iteration%2], traceText)
			}
		}
	}
}
