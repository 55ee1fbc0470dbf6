package export

import (
	"os"
	"path/filepath"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/sim"
)

func TestReloadedExportsPreserveDependencies(t *testing.T) {
	scenario := testkit.ParseScenario(t, `machine.nodes = 3
job = [
  {id = "A, first", runtime = 100},
  {id = "B", runtime = 10},
  {id = "C", runtime = 100, after = ["A, first"], after_any = ["B"], think_time = 5},
]`)
	for _, extension := range []string{".swf", ".csv"} {
		path := filepath.Join(t.TempDir(), "jobs"+extension)
		testkit.RequireNoError(t, os.WriteFile(path, []byte(exportText(t, extension, scenario)), 0o644))
		run, err := testkit.OpenScenario(t, path, "machine.nodes=3").Simulate(t.Context(), sim.Never, nil)
		testkit.RequireNoError(t, err)
		if expected := 205 * sim.Second; run.Now() != expected {
			t.Errorf("%s: the run ends at %v, expected %v", extension, run.Now(), expected)
		}
	}
}
