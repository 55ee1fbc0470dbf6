package slurm_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/policies"
	"schedlab/policies/slurm"
	"schedlab/scenarios"
	"schedlab/sim"
)

const twoNodeConf = "DefMemPerCPU=1000\nNodeName=n[1-2] CPUs=8 RealMemory=16000\n" +
	"PartitionName=lo Nodes=ALL Default=YES\n"

// openSite writes files, adds a scenario that names slurm.conf and has jobsTOML, and opens it.
func openSite(t *testing.T, files map[string]string, jobsTOML string, settings ...string) (*scenarios.Scenario, error) {
	directory := t.TempDir()
	files["s.toml"] = "machine.slurm_conf = 'slurm.conf'\n" + jobsTOML
	for fileName, contentText := range files {
		filePath := filepath.Join(directory, "site", fileName)
		testkit.RequireNoError(t, os.MkdirAll(filepath.Dir(filePath), 0o700))
		testkit.RequireNoError(t, os.WriteFile(filePath, []byte(contentText), 0o600))
	}
	var parsedSettings []scenarios.Setting
	for _, contentText := range settings {
		setting, err := scenarios.ParseSetting(contentText, "--set")
		testkit.RequireNoError(t, err)
		parsedSettings = append(parsedSettings, setting)
	}
	return scenarios.Open(filepath.Join(directory, "site", "s.toml"), policies.Builtin(), parsedSettings...)
}

// formatJobs converts lines of "SUBMIT RUNTIME OPTIONS" to [[job]] entries with the ids 1, 2, 3….
func formatJobs(lines ...string) (jobsTOML string) {
	for _, line := range lines {
		jobFields := strings.SplitN(line, " ", 3)
		jobsTOML += fmt.Sprintf("[[job]]\nsubmit = %s\nruntime = %s\nsbatch = %q\n", jobFields[0], jobFields[1],
			jobFields[2])
	}
	return jobsTOML
}

// formatSchedule returns "ID@START/NODES" for each job that started, and "ID:STATE" for every other job.
func formatSchedule(t *testing.T, scenario *scenarios.Scenario) string {
	var outcomes sim.Outcomes
	_, err := scenario.Simulate(t.Context(), sim.Never, &outcomes)
	testkit.RequireNoError(t, err)
	var jobTexts []string
	for _, outcome := range outcomes {
		if outcome.Start == sim.Never {
			jobTexts = append(jobTexts, fmt.Sprintf("%s:%v", outcome.Job.ID, outcome.State))
		} else {
			jobTexts = append(jobTexts, fmt.Sprintf("%s@%g/%v", outcome.Job.ID, outcome.Start.Seconds(), outcome.Lanes))
		}
	}
	return strings.Join(jobTexts, " ")
}

func TestRulesWithoutRecordings(t *testing.T) {
	const tierConf = "PartitionName=hi Nodes=ALL PriorityTier=2\n"
	for _, testCase := range []struct {
		name, conf, jobs, expected string
		settings                   []string
	}{
		{
			name: "least loaded node", conf: "SelectTypeParameters=CR_Core_Memory,CR_LLN",
			jobs: formatJobs("0 9 -c2", "0 9 -c2"), expected: "1@0/0 2@0/1",
		},
		{name: "node weight", jobs: formatJobs("0 9 -c2"), settings: []string{"machine.node.n1.Weight=5"},
			expected: "1@0/1"},
		{
			name: "host options", jobs: formatJobs("0 9 -w n2", "0 9 -x n2", "0 9 -C big"),
			expected: "1@0/1 2@0/0 3:rejected",
		},
		{
			name: "partition limits", conf: "PartitionName=p Nodes=ALL MaxTime=5 MaxNodes=1",
			jobs: formatJobs("0 9 -p p -t6", "0 9 -p p -N2", "0 9 -p p"), expected: "1:waiting 2:waiting 3@0/0",
		},
		{
			name: "tier override", conf: tierConf, jobs: formatJobs("0 9 -n16", "1 9 -n16", "2 9 -n16 -p hi"),
			settings: []string{"machine.partition.lo.PriorityTier=3"}, expected: "1@0/0-1 2@9/0-1 3@18/0-1",
		},
		{
			name: "grace time", conf: tierConf + "PreemptType=preempt/partition_prio\nPreemptMode=CANCEL",
			jobs:     formatJobs("0 900 -n16", "10 9 -n16 -p hi"),
			settings: []string{"machine.partition.lo.GraceTime=45"}, expected: "1@0/0-1 2@55/0-1",
		},
		{
			name: "array dependencies",
			jobs: formatJobs("0 10 -a 1-2%1", "0 5 -a 1-2 -d aftercorr:1", "0 5 -d afterok:1", "0 5 -d after:3+1",
				"0 5 -d afternotok:1?afterany:3", "0 5 -d afterok:99", "0 5 --begin=now+2minutes"),
			expected: "1_1@0/0 1_2@10/0 2_1@10/0 2_2@20/0 3@20/0 4@80/0 5@25/0 6:rejected 7@120/0",
		},
		{
			name: "exported tasks keep their throttle", expected: "7_1@0/0 7_2@5/0",
			jobs: `job = [{ id = "7_1", runtime = 5, sbatch = "-a 1%1" },
				{ id = "7_2", runtime = 5, sbatch = "-a 2%1" }]`,
		},
		{
			name: "kill_invalid_depend", conf: "DependencyParameters=kill_invalid_depend",
			jobs: formatJobs("0 5 -n1", "0 5 -d afternotok:1"), expected: "1@0/0 2:cancelled",
		},
		{
			name: "QOS limit for each user", conf: "AccountingStorageEnforce=limits",
			jobs:     formatJobs("0 9 -c4", "0 9 -c4", "0 9 -c2"),
			settings: []string{"machine.qos.normal.MaxTRESPU=cpu=6"}, expected: "1@0/0 2@9/0 3@0/0",
		},
		{
			name: "sbatch command and reservation under easy", settings: []string{"policy=easy"},
			jobs: `event = [{ at = 0, do = ["lock id=r from=20 until=900 on=n2 users=root",
				"sbatch -a 1-2 -c8 -t1 --reservation=r runtime=5"] }]`,
			expected: "new1_1@20/1 new1_2@25/1",
		},
	} {
		t.Run(testCase.name, func(t *testing.T) {
			files := map[string]string{"slurm.conf": twoNodeConf + testCase.conf}
			scenario, err := openSite(t, files, testCase.jobs, testCase.settings...)
			testkit.RequireNoError(t, err)
			if actual := formatSchedule(t, scenario); actual != testCase.expected {
				t.Errorf("actual %s, expected %s", actual, testCase.expected)
			}
		})
	}
}

func TestInvalidSiteErrorsNameFileAndLine(t *testing.T) {
	for _, testCase := range []struct{ conf, options, expected string }{
		{conf: "NodeName=m[1-", expected: "slurm.conf:4: NodeName: host list"},
		{conf: "NodeName=m[1-999999999]", expected: "limit of 200,000 hosts"},
		{conf: "PartitionName=p Nodes=m7", expected: `slurm.conf:4: PartitionName: unknown node "m7"`},
		{conf: "Include loop.conf", expected: "loop.conf:1: Include cycle"},
		{conf: "Include ../outside.conf", expected: "slurm.conf:4: Include: ../outside.conf is not a file within"},
		{options: "-p lp", expected: `s.toml:2: job "1": unknown partition "lp"`},
		{options: "-q high", expected: `unknown QOS "high"`},
		{options: "--licenses=x", expected: "--licenses affects scheduling, and is not modelled"},
		{options: "--array=0-1001", expected: "MaxArraySize=1001"},
	} {
		files := map[string]string{
			"slurm.conf": twoNodeConf + testCase.conf, "loop.conf": "Include slurm.conf",
			"../outside.conf": "PriorityType=private",
		}
		_, err := openSite(t, files, formatJobs("0 1 "+testCase.options))
		if message := fmt.Sprint(err); !strings.Contains(message, testCase.expected) ||
			strings.Contains(message, "private") {
			t.Errorf("error %v, expected %s", err, testCase.expected)
		}
	}
}

func TestEmbeddedFileContainsOnlyModelledFields(t *testing.T) {
	scenario, err := openSite(t, map[string]string{
		"slurm.conf": "Include /etc/slurm/all.conf\n",
		"all.conf": "SlurmctldHost=private\rPriorityFavorSmall=true\rPriorityMaxAge=0\r" +
			"SchedulerParameters==default_queue_depth=0\rNodeName=DEFAULT CPUs=4 NodeAddr=private Feature=a\r" +
			"NodeName=n[9-10]\rNodeSet=s Feature=a\rPartitionName=p Nodes=s Default=YES\r",
	}, formatJobs("0 5 -n8 -o /out"))
	testkit.RequireNoError(t, err)
	embeddedFiles := scenario.EmbedPolicyFiles(nil).Get("files").Table
	if len(embeddedFiles) != 1 || strings.Contains(embeddedFiles[0].Value.Text, "private") {
		t.Fatalf("unexpected embedded files %v", embeddedFiles)
	}
	reopenedScenario, err := openSite(t, map[string]string{"slurm.conf": embeddedFiles[0].Value.Text},
		formatJobs("0 5 -n8"))
	testkit.RequireNoError(t, err)
	if actual := formatSchedule(t, reopenedScenario); actual != "1@0/0-1" {
		t.Errorf("actual %s, expected 1@0/0-1", actual)
	}
}

func TestRecordingOfFirstFormatHasNotice(t *testing.T) {
	scenario := testkit.ParseScenario(t, "format = 1\npolicy = 'slurm'\nmachine.nodes = 1\njob = [{ runtime = 1 }]")
	if !strings.Contains(fmt.Sprint(scenario.Notices), "corrected rules") {
		t.Errorf("unexpected notices %q", scenario.Notices)
	}
}

// generateSite returns a random site with overlapping partitions, and its jobs.
func generateSite(rng *rand.Rand) (confText, jobsTOML string) {
	sampleOption := func(choices ...string) string { return choices[rng.IntN(len(choices))] }
	confText = strings.Join([]string{
		"DefMemPerCPU=1000", "PriorityCalcPeriod=1", sampleOption("", "SelectType=select/linear", ""),
		"SchedulerParameters=" + sampleOption("bf_interval=3,bf_resolution=1", "bf_interval=7,bf_window=3",
			"bf_interval=5,bf_resolution=20,bf_max_job_test=4,default_queue_depth=1"),
		sampleOption("", "PriorityWeightAge=90 PriorityMaxAge=4 PriorityWeightJobSize=50",
			"PriorityWeightFairshare=100"),
		sampleOption("", "PreemptType=preempt/partition_prio PreemptMode="+sampleOption("REQUEUE", "SUSPEND,GANG",
			"CANCEL")),
		"NodeName=n[1-3] CPUs=8 RealMemory=16000 Gres=gpu:4", "NodeName=n[4-5] CPUs=8 RealMemory=16000",
		"PartitionName=lo Nodes=ALL Default=YES", "PartitionName=hi Nodes=n[2-4] PriorityTier=2",
	}, "\n")
	var lines []string
	for i := range 25 {
		lines = append(lines, fmt.Sprintf("%d %d -t%d -A %s %s %s", 9*i, 10+rng.IntN(100), 1+rng.IntN(4),
			sampleOption("a", "b", "c"), sampleOption("", "", "-p hi", "-p hi,lo"),
			sampleOption("-c2", "-c6 --mem=9000", "-n10", "-n20", "-N2 --gres=gpu:2", "--gpus=5", "-N2 --exclusive",
				"-a 1-3%2")))
	}
	return confText, formatJobs(lines...)
}

func TestSkippedPassesHaveNoEffect(t *testing.T) {
	for seed := range uint64(60) {
		confText, jobsTOML := generateSite(rand.New(rand.NewPCG(seed, 0)))
		scenario, err := openSite(t, map[string]string{"slurm.conf": confText}, jobsTOML)
		testkit.RequireNoError(t, err)
		var skippingOutcomes, pollingOutcomes sim.Outcomes
		_, err = scenario.Simulate(t.Context(), sim.Never, &skippingOutcomes)
		testkit.RequireNoError(t, err)
		run, err := scenario.StartRun(&pollingOutcomes)
		testkit.RequireNoError(t, err)
		instance, err := scenario.Policy.NewInstance()
		testkit.RequireNoError(t, err)
		testkit.RequireNoError(t, run.Machine.SetPolicy("polling", slurm.NewPollingPolicy(instance, 30*sim.Minute)))
		testkit.RequireNoError(t, run.RunUntil(t.Context(), sim.Never))
		for i, expected := range pollingOutcomes {
			actual := skippingOutcomes[i]
			if actual.Start != expected.Start || !slices.Equal(actual.Lanes, expected.Lanes) ||
				!actual.State.IsFinal() {
				t.Errorf("seed %d, job %s: %v from %v on %v, expected from %v on %v\n%s", seed, actual.Job.ID,
					actual.State, actual.Start, actual.Lanes, expected.Start, expected.Lanes, confText)
				break
			}
		}
	}
}
