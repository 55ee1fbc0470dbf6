package study

import (
	"context"
	"encoding/json/v2"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/sim"
)

func TestStoreKeyCoversAllInputs(t *testing.T) {
	directory := t.TempDir()
	store, err := OpenStore(filepath.Join(directory, "results"))
	testkit.RequireNoError(t, err)
	tracePath := writeFile(t, directory, "jobs.csv", csvTrace)
	scriptPath := writeFile(t, directory, "mine.star", "def rank(job, now):\n    return job.submit\n")
	assertCached := func(isCacheHitExpected bool, caseName string, settings ...string) {
		t.Helper()
		settings = append([]string{"machine.nodes=1", "policy=" + scriptPath}, settings...)
		replication := runStudy(t, testkit.OpenScenario(t, tracePath, settings...), Plan{}, store).Runs[0]
		if replication.IsCached != isCacheHitExpected {
			t.Errorf("%s: IsCached is %v, expected %v", caseName, replication.IsCached, isCacheHitExpected)
		}
	}
	assertCached(false, "first run")
	assertCached(true, "second run")
	assertCached(true, "different title", "title=Another")
	tracePath = writeFile(t, directory, "moved.csv", csvTrace)
	assertCached(true, "different trace path")
	for _, setting := range []string{
		"machine.nodes=2", "seed=2", "warmup=20", "trace.first=3", "policy=easy", "policy=easy:depth=2",
	} {
		assertCached(false, setting, setting)
	}
	writeFile(t, directory, "moved.csv", strings.Replace(csvTrace, "100", "101", 1))
	assertCached(false, "different trace contents")
	writeFile(t, directory, "mine.star", "def rank(job, now):\n    return -job.submit\n")
	assertCached(false, "different script")
	store.executableHash = "another build"
	assertCached(false, "different executable")
}

func TestInterruptedStudyResumes(t *testing.T) {
	store, err := OpenStore(t.TempDir())
	testkit.RequireNoError(t, err)
	baseScenario, plan := testkit.ParseScenario(t, generatedScenario), Plan{SeedCount: 200}
	interruptedStudy, err := New(baseScenario, plan)
	testkit.RequireNoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err = interruptedStudy.RunReplications(ctx, interruptedStudy.Runs, store, func(float64) { cancel() })
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("error is %v, expected context.Canceled", err)
	}
	files, err := os.ReadDir(store.directory)
	testkit.RequireNoError(t, err)
	writeFile(t, store.directory, files[0].Name(), `{"Key":`)

	referenceStudy, cachedCount := runStudy(t, baseScenario, plan, nil), 0
	for i, replication := range runStudy(t, baseScenario, plan, store).Runs {
		if expectedRecord := referenceStudy.Runs[i].Record; !reflect.DeepEqual(replication.Record, expectedRecord) {
			t.Fatalf("resumed record is %+v, expected %+v", replication.Record, expectedRecord)
		}
		if replication.IsCached {
			cachedCount++
		}
	}
	if cachedCount != len(files)-1 || len(files) == plan.SeedCount {
		t.Errorf("%d of %d files were loaded, expected all except the corrupt one", cachedCount, len(files))
	}
}

// TestReleasedResultsLoadAndResume uses files written by the released executable; see testdata/released/README.md. A
// key includes the executable's hash, so the store is configured with the released executable's hash.
func TestReleasedResultsLoadAndResume(t *testing.T) {
	fixtureDirectory := filepath.Join("testdata", "released")
	executableHash, err := os.ReadFile(filepath.Join(fixtureDirectory, "executable.sha256"))
	testkit.RequireNoError(t, err)
	for _, testCase := range []struct {
		scenarioFile        string
		plan                Plan
		expectedCachedCount int
	}{
		{
			scenarioFile: "batch.toml", plan: Plan{Policies: []string{"fcfs", "easy"}, SeedCount: 2},
			expectedCachedCount: 2,
		},
		{scenarioFile: "tasks.toml", plan: Plan{SeedCount: 2}, expectedCachedCount: 1},
		{scenarioFile: "timeshare.toml", plan: Plan{SeedCount: 2}, expectedCachedCount: 1},
	} {
		t.Run(testCase.scenarioFile, func(t *testing.T) {
			store := &Store{directory: t.TempDir(), executableHash: strings.TrimSpace(string(executableHash))}
			testkit.RequireNoError(t, os.CopyFS(store.directory, os.DirFS(filepath.Join(fixtureDirectory, "results"))))
			baseScenario := testkit.OpenScenario(t, filepath.Join(fixtureDirectory, testCase.scenarioFile))
			referenceStudy, cachedCount := runStudy(t, baseScenario, testCase.plan, nil), 0
			resumedStudy := runStudy(t, baseScenario, testCase.plan, store)
			for i, replication := range resumedStudy.Runs {
				// Metrics may have been corrected since the release. The set of measured jobs must be the same.
				actualRecord, expectedRecord := replication.Record, referenceStudy.Runs[i].Record
				if actualRecord.Jobs != expectedRecord.Jobs ||
					actualRecord.MeasuredJobsChecksum != expectedRecord.MeasuredJobsChecksum {
					t.Errorf("replication %d: record is\n%+v\nexpected\n%+v", i, actualRecord, expectedRecord)
				}
				if replication.IsCached {
					cachedCount++
					variant, err := resumedStudy.BuildVariant(replication)
					testkit.RequireNoError(t, err)
					assertSaveReproducesFile(t, store, store.computeKey(variant, replication.Slice), replication.Record)
				}
			}
			if cachedCount != testCase.expectedCachedCount {
				t.Errorf("%d replications were loaded, expected %d", cachedCount, testCase.expectedCachedCount)
			}
		})
	}
}

// The released executable defined some metrics differently, so its results must load but must not be reused in a study.
func TestReleasedResultsArePreservedButNotReused(t *testing.T) {
	fixtureDirectory := filepath.Join("testdata", "released")
	store, err := OpenStore(t.TempDir())
	testkit.RequireNoError(t, err)
	testkit.RequireNoError(t, os.CopyFS(store.directory, os.DirFS(filepath.Join(fixtureDirectory, "results"))))
	releasedFiles, err := os.ReadDir(store.directory)
	testkit.RequireNoError(t, err)
	for fileName, plan := range map[string]Plan{"tasks.toml": {SeedCount: 2}, "trace.swf": {SliceLength: sim.Minute}} {
		resumedStudy := runStudy(t, testkit.OpenScenario(t, filepath.Join(fixtureDirectory, fileName)), plan, store)
		for i, replication := range resumedStudy.Runs {
			if replication.IsCached {
				t.Errorf("%s: replication %d uses a released result", fileName, i)
			}
		}
	}
	for _, file := range releasedFiles {
		record, isLoaded := store.loadRecord(strings.TrimSuffix(file.Name(), ".json"))
		if !isLoaded || record.Metrics == nil {
			t.Errorf("%s does not load: record = %+v", file.Name(), record)
		}
	}
}

// assertSaveReproducesFile saves record under key, and checks that the JSON value of the existing file is unchanged.
func assertSaveReproducesFile(t *testing.T, store *Store, key string, record Record) {
	t.Helper()
	decodeFile := func() (decodedJSON any) {
		fileContent, err := os.ReadFile(store.getRecordPath(key))
		testkit.RequireNoError(t, err)
		testkit.RequireNoError(t, json.Unmarshal(fileContent, &decodedJSON))
		return decodedJSON
	}
	expectedJSON := decodeFile()
	testkit.RequireNoError(t, store.saveRecord(key, record))
	if actualJSON := decodeFile(); !reflect.DeepEqual(actualJSON, expectedJSON) {
		t.Errorf("saved JSON is\n%v\nexpected\n%v", actualJSON, expectedJSON)
	}
}
