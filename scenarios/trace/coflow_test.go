package trace_test

import (
	"os"
	"path/filepath"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/policies"
	"schedlab/scenarios"
	"schedlab/sim"
)

func FuzzCoflowTrace(f *testing.F) {
	examples := []string{"3 2\n1 0 2 0 1 1 2:256.0\n2 1000 1 0 2 2:64 1:0\n"}
	testkit.FuzzText(f, examples, 100, func(t *testing.T, traceText string) {
		path := filepath.Join(t.TempDir(), "trace.txt")
		testkit.RequireNoError(t, os.WriteFile(path, []byte(traceText), 0o644))
		scenario, err := scenarios.Open(path, policies.Builtin(),
			scenarios.Setting{Key: "trace.format", Value: "coflow"})
		if err != nil {
			return
		}
		run, err := scenario.Simulate(t.Context(), sim.Never, nil)
		if err == nil && run.Result().Jobs.Completed != run.Result().Jobs.Read {
			t.Errorf("%q: expected every job to complete, actual %v", traceText, run.Result().Jobs)
		}
	})
}
