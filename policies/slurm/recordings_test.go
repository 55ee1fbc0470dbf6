package slurm_test

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"schedlab/internal/hostlist"
	"schedlab/internal/testkit"
	"schedlab/scenarios"
	"schedlab/sim"
)

const (
	// startTolerance covers the job launch latency of a real Slurm.
	startTolerance = 5 * sim.Second
	// samplingInterval is the time between the recorded pending reasons.
	samplingInterval = 6 * sim.Second
)

// A jobRun is one row of expected.csv, or the simulated equivalent. startTime and endTime are sim.Never if the job
// never ran.
type jobRun struct {
	startTime, endTime sim.Time
	nodes, state       string
	// reasons lists each change of the pending reason, as in "Priority@18 Resources@36".
	reasons string
}

func parseSeconds(secondsText string) sim.Time {
	seconds, err := strconv.Atoi(secondsText)
	if err != nil {
		return sim.Never
	}
	return sim.Time(seconds) * sim.Second
}

func readExpectedRuns(t *testing.T, directory string) map[string][]jobRun {
	csvBytes, err := os.ReadFile(filepath.Join(directory, "expected.csv"))
	testkit.RequireNoError(t, err)
	rows, err := csv.NewReader(strings.NewReader(string(csvBytes))).ReadAll()
	testkit.RequireNoError(t, err)
	runsByID := map[string][]jobRun{}
	for _, row := range rows[1:] {
		runsByID[row[0]] = append(runsByID[row[0]],
			jobRun{parseSeconds(row[1]), parseSeconds(row[2]), row[3], row[4], row[5]})
	}
	return runsByID
}

var slurmStateNames = map[sim.State]string{
	sim.Completed: "COMPLETED", sim.Failed: "FAILED", sim.Killed: "TIMEOUT", sim.Cancelled: "PREEMPTED",
	sim.Rejected: "REJECTED", sim.Waiting: "PREEMPTED",
}

// simulateRuns returns the runs of each job, and Slurm's pending reason of each job at each sampling time.
func simulateRuns(t *testing.T, scenario *scenarios.Scenario) (map[string][]jobRun, []map[string]string) {
	runsByID := map[string][]jobRun{}
	newRun := jobRun{startTime: sim.Never, endTime: sim.Never, state: "PENDING"}
	run, err := scenario.StartRun(sim.EventFunc(func(event sim.Event) {
		if event.Job == nil {
			return
		}
		jobID := event.Job.ID
		if event.Kind == sim.Submitted {
			runsByID[jobID] = []jobRun{newRun}
		}
		switch lastRun := &runsByID[jobID][len(runsByID[jobID])-1]; {
		case event.IsStart():
			var nodeNames []string
			for nodeIndex := range event.Lanes.All() {
				nodeNames = append(nodeNames, scenario.Model.Site.Nodes[nodeIndex].Name)
			}
			lastRun.startTime, lastRun.nodes = event.At, hostlist.Compress(nodeNames)
		case event.Kind == sim.Requeued:
			lastRun.endTime, lastRun.state = event.At, slurmStateNames[sim.Waiting]
			runsByID[jobID] = append(runsByID[jobID], newRun)
		case event.Kind == sim.Ended:
			lastRun.state = slurmStateNames[event.State]
			if lastRun.startTime != sim.Never {
				lastRun.endTime = event.At
			}
		}
	}))
	testkit.RequireNoError(t, err)
	var samples []map[string]string
	for sampleTime := sim.Time(0); run.NextEventTime() != sim.Never; sampleTime += samplingInterval {
		testkit.RequireNoError(t, run.RunUntil(t.Context(), sampleTime))
		nameByID := map[string]string{}
		for _, row := range run.BuildSnapshot("").Waiting {
			nameByID[row.Job.ID] = scenario.Model.Clock.FormatReason(row.Reason).SlurmName
		}
		samples = append(samples, nameByID)
	}
	return runsByID, samples
}

// timerDependentReasons lists the recordings whose pending reasons depend on the phase of PriorityCalcPeriod.
var timerDependentReasons = map[string]bool{"fair-tree": true}

// isOrderDependent identifies the one sample that was recorded before a backfill start at the same time. Slurm's main
// pass and backfill cycle race, and the other samples of such starts were recorded after the start.
func isOrderDependent(t *testing.T, jobID string, sampleTime sim.Time) bool {
	return strings.HasSuffix(t.Name(), "/mix-shared-2") && jobID == "23" && sampleTime == 246*sim.Second
}

func assertReasons(t *testing.T, jobID string, expected jobRun, samples []map[string]string) {
	changes := strings.Fields(expected.reasons)
	for i, change := range changes {
		reasonName, fromText, _ := strings.Cut(change, "@")
		endTime := expected.startTime - startTolerance
		if i+1 < len(changes) {
			_, untilText, _ := strings.Cut(changes[i+1], "@")
			endTime = parseSeconds(untilText)
		}
		sampledEndTime := min(endTime, sim.Time(len(samples))*samplingInterval)
		for sampleTime := parseSeconds(fromText); sampleTime < sampledEndTime; sampleTime += samplingInterval {
			if actual := samples[sampleTime/samplingInterval][jobID]; actual != reasonName &&
				!isOrderDependent(t, jobID, sampleTime) {
				t.Errorf("job %s at %v: reason %q, expected %s (%s)", jobID, sampleTime, actual, reasonName,
					expected.reasons)
				break
			}
		}
	}
}

// TestSchedulesMatchSlurmRecordings compares each start, end, node list, final state and pending reason with a
// recording of Slurm.
func TestSchedulesMatchSlurmRecordings(t *testing.T) {
	directories, err := filepath.Glob("testdata/recordings/*")
	if err != nil || len(directories) != 40 {
		t.Fatalf("found %d recordings, expected 40: %v", len(directories), err)
	}
	isWithinTolerance := func(a, b sim.Time) bool { return max(a-b, b-a) <= startTolerance }
	for _, directory := range directories {
		t.Run(filepath.Base(directory), func(t *testing.T) {
			actualByID, samples := simulateRuns(t, testkit.OpenScenario(t, filepath.Join(directory, "scenario.toml")))
			for jobID, expectedRuns := range readExpectedRuns(t, directory) {
				if len(actualByID[jobID]) != len(expectedRuns) {
					t.Errorf("job %s: runs %v, expected %v", jobID, actualByID[jobID], expectedRuns)
					continue
				}
				for i, expected := range expectedRuns {
					actual := actualByID[jobID][i]
					if !isWithinTolerance(actual.startTime, expected.startTime) ||
						!isWithinTolerance(actual.endTime, expected.endTime) ||
						actual.nodes != expected.nodes || actual.state != expected.state {
						t.Errorf("job %s: run %v, expected %v", jobID, actual, expected)
					}
					if !timerDependentReasons[filepath.Base(directory)] {
						assertReasons(t, jobID, expected, samples)
					}
				}
			}
		})
	}
}
