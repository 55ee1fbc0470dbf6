package conf_test

import (
	"reflect"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/policies/slurm/conf"
	"schedlab/sim/batch/site"
)

func TestQOSTableFromSpreadsheetEqualsExport(t *testing.T) {
	readTable := func(fileText string) *site.Site {
		targetSite := &site.Site{}
		testkit.RequireNoError(t, conf.ReadQOS(newEnv(fileText, new(string)), "qos.txt", targetSite))
		return targetSite
	}
	expected := readTable("Name|Priority|MaxTRESPU\nhigh|10|cpu=4,mem=1G\nlow|1|\n")
	for _, fileText := range []string{
		"Name,Priority,MaxTRESPU\nhigh,10,\"cpu=4,mem=1G\"\n,,\nlow,1,\n",
		"Name\tPriority\tMaxTRESPU\nhigh\t10\tcpu=4,mem=1G\nlow\t1\t\n",
		`"Name";"Priority";"MaxTRESPU"` + "\r\n" + `"high";"10";"cpu=4,mem=1G"` + "\r\nlow;1;",
	} {
		if actual := readTable(fileText); !reflect.DeepEqual(actual, expected) {
			t.Errorf("%q: got %+v; expected %+v", fileText, actual, expected)
		}
	}
}

func TestNodeLineInOnePairOfQuotesIsRejected(t *testing.T) {
	_, err := conf.ReadSite(newEnv(`NodeName="n[1-2] CPUs=8"`, new(string)), "slurm.conf")
	if err == nil || !strings.Contains(err.Error(), "quote each value separately") {
		t.Errorf("error = %v; expected one about the quotes", err)
	}
}
