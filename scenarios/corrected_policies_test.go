package scenarios_test

import (
	"strings"
	"testing"

	"schedlab/internal/testkit"
)

func TestFormat1WithQueuePerTypeHasNotice(t *testing.T) {
	const machineTOML = `machine = { queue_per_type = true, type = [{ name = "a", nodes = 4 }] }`
	for formatLine, expectsNotice := range map[string]bool{"format = 1\n": true, "format = 2\n": false, "": false} {
		notices := testkit.ParseScenario(t, formatLine+machineTOML).Notices
		if strings.Contains(strings.Join(notices, "\n"), "a job of no node type") != expectsNotice {
			t.Errorf("with %q, the notices are %q", formatLine, notices)
		}
	}
}
