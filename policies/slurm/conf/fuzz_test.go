package conf_test

import (
	"errors"
	"reflect"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/policies/slurm/conf"
	"schedlab/policies/spec"
	"schedlab/sim/batch/site"
)

// newEnv returns an environment whose only file contains fileText, and that stores the embedded form in *embeddedText.
func newEnv(fileText string, embeddedText *string) spec.Env {
	return spec.Env{
		ReadFile:            func(string) (string, error) { return fileText, nil },
		ReadIncludedFiles:   func(_, _ string) ([]spec.File, error) { return nil, errors.New("no such file") },
		ReplaceEmbeddedFile: func(_, fileText string) { *embeddedText = fileText },
		ReportNotice:        func(string) {},
	}
}

// fuzzReader checks that readSite never panics, and that a recording's copy of a valid file declares the same site.
func fuzzReader(f *testing.F, seedText string, readSite func(spec.Env) (*site.Site, error)) {
	if _, err := readSite(newEnv(seedText, new(string))); err != nil {
		f.Fatal(err)
	}
	testkit.FuzzText(f, []string{seedText}, 200, func(t *testing.T, fileText string) {
		var embeddedText string
		expected, err := readSite(newEnv(fileText, &embeddedText))
		if err != nil {
			return
		}
		if actual, err := readSite(newEnv(embeddedText, new(string))); err != nil ||
			!reflect.DeepEqual(actual, expected) {
			t.Errorf("%q is embedded as %q: %+v (%v), expected %+v", fileText, embeddedText, actual, err, expected)
		}
	})
}

func FuzzReadSite(f *testing.F) {
	fuzzReader(f, `SchedulerParameters=bf_window=60,bf_continue
PriorityWeightTRES=CPU=10,Mem=2G
NodeName=DEFAULT Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=9000
NodeName=r[1-2]n[01-03] Gres=gpu:a100:2 Feature="a,b"
NodeSet=s Feature=a
PartitionName=p Nodes=s,r1n01 MaxTime=1-12 Default=YES
`, func(env spec.Env) (*site.Site, error) { return conf.ReadSite(env, "slurm.conf") })
}

func FuzzReadAccounts(f *testing.F) {
	fuzzReader(f, `QOS - 'high':Preempt='low':Priority=100
Cluster - 'c':Fairshare=1:QOS='normal'
Parent - 'root'
Account - 'physics':Description='a:b':GrpTRES=cpu=12,mem=4G:MaxWall=1:30:00
Parent - 'physics'
User - 'ana':DefaultAccount='physics':Fairshare=parent:QOS='+high'
`, func(env spec.Env) (*site.Site, error) {
		targetSite := &site.Site{}
		return targetSite, conf.ReadAccounts(env, "accounts.cfg", targetSite)
	})
}

func FuzzReadQOS(f *testing.F) {
	fuzzReader(f, "Name|Priority|GraceTime|Preempt|MaxTRESPU\nhigh|10|00:01:00|low|gres/gpu=2\nlow|1|||\n",
		func(env spec.Env) (*site.Site, error) {
			targetSite := &site.Site{}
			return targetSite, conf.ReadQOS(env, "qos.txt", targetSite)
		})
}
