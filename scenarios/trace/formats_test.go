package trace_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"schedlab/bench/inputs"
	"schedlab/internal/testkit"
)

func TestAllFormatsProduceSameSchedule(t *testing.T) {
	const jobCount = 2000
	expectedByPolicy := map[string][]string{}
	for _, input := range inputs.All {
		traceText := generateTrace(t, input.Write, jobCount)
		windowsText := "\uFEFF" + strings.ReplaceAll(traceText, "\n", "\r\n")
		for encoding, content := range map[string]string{"plain": traceText, "gzipped": gzipText(t, windowsText)} {
			scenario := openTrace(t, content, fmt.Sprint("machine.nodes=", inputs.NodeCount))
			policyNames := []string{"easy", "fcfs"}
			if scenario.Trace.HasStarts {
				policyNames = append(policyNames, "recorded")
			}
			for _, policyName := range policyNames {
				policy, err := scenario.BuildPolicy(policyName)
				testkit.RequireNoError(t, err)
				actualSchedule := simulateSchedule(t, scenario.WithPolicy(policy))
				if expectedByPolicy[policyName] == nil {
					expectedByPolicy[policyName] = actualSchedule
				}
				if len(actualSchedule) != jobCount || !slices.Equal(actualSchedule, expectedByPolicy[policyName]) {
					t.Errorf("%s, %s: the schedule under %s differs", input.FileName, encoding, policyName)
				}
			}
		}
	}
	// The generated traces record an FCFS schedule.
	if !slices.Equal(expectedByPolicy["recorded"], expectedByPolicy["fcfs"]) ||
		slices.Equal(expectedByPolicy["easy"], expectedByPolicy["fcfs"]) {
		t.Error("expected the schedule of fcfs to equal that of recorded, and to differ from that of easy")
	}
}

func TestDigestDependsOnlyOnTheJobs(t *testing.T) {
	computeDigest := func(traceText string, settings ...string) string {
		return openTrace(t, traceText, settings...).Trace.RunDigest()
	}
	traceText := formatSWFLine(1, 0, 0, 10, 2, 20) + formatSWFLine(2, 5, 0, 10, 2, 20)
	digest := computeDigest(traceText)
	if computeDigest(gzipText(t, "; a comment\n"+traceText)) != digest {
		t.Error("equal jobs have different digests")
	}
	editedText := strings.Replace(traceText, " 10 ", " 11 ", 1)
	if computeDigest(editedText) == digest || computeDigest(traceText, "trace.first=1") == digest {
		t.Error("different jobs have equal digests")
	}
}

// Recordings store the digest, so a changed value would invalidate existing recordings.
func TestDigestIsStable(t *testing.T) {
	expectedDigests := map[string]string{
		"jobs.swf":        "3ab3c27ecf7362a5a59c2eeafa036dc0",
		"sheet.csv":       "013b4a7002bdc9fdc205d8340362f4e9",
		"table.csv":       "bdfbb91e36f4da8824eb7457c1ce0e36",
		"sacct.txt":       "a5f4035752b39d03e088fbe65f73df9f",
		"sacct-table.txt": "6911d8e33f81f62fc8f3e689dcf06275",
		"sacct.json":      "a5f4035752b39d03e088fbe65f73df9f",
		"batsim.json":     "b2c2d5f53cdadcd21ce8dfbe16f2a1ae",
	}
	for _, input := range inputs.All {
		log := openTrace(t, generateTrace(t, input.Write, 100)).Trace
		if !log.MatchesDigest(expectedDigests[input.FileName]) {
			t.Errorf("%s: digest = %s, expected %s", input.FileName, log.Digest(), expectedDigests[input.FileName])
		}
	}
}

func TestUnreadableFileErrors(t *testing.T) {
	compressedSWF := gzipText(t, generateTrace(t, inputs.WriteSWF, 5000))
	compressedLine := gzipText(t, formatSWFLine(1, 0, 0, 10, 1, 20))
	compressedJSON := gzipText(t, generateTrace(t, inputs.WriteBatsim, 5000))
	assertErrors(t, "log", []errorCase{
		{" \n", "log: the file is empty"},
		{"\x7fELF\x00\x01", "log: the file is binary"},
		{compressedSWF[:len(compressedSWF)/2], "the gzipped file is truncated"},
		{compressedSWF[:len(compressedSWF)-4], "the gzipped file is truncated"},
		{compressedLine[:len(compressedLine)-4], "the gzipped file is truncated"},
		{compressedJSON[:len(compressedJSON)/2], "the gzipped file is truncated"},
		{compressedJSON[:len(compressedJSON)-4], "the gzipped file is truncated"},
		{"dear all,\nthe machine is down\n", "set --format"},
	})
}

func TestPublicTraceJobCounts(t *testing.T) {
	for fileName, expectedCount := range map[string]int{
		"batsim/workload-old.json": 10, "batsim/workload-v5.json": 250, "batsim/evalys-jobs.csv": 250,
		"llnl-atlas.swf.gz": 39_190, "ctc-sp2.swf.gz": 77_222, "nasa-ipsc.swf.gz": 42_264,
	} {
		scenario := testkit.OpenScenario(t, testkit.RequireSharedFile(t, "traces/"+fileName))
		if actualCount := scenario.NewWorkload().RemainingCount(); actualCount != expectedCount {
			t.Errorf("%s has %d jobs, expected %d", fileName, actualCount, expectedCount)
		}
	}
}
