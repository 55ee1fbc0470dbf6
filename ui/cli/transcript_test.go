package cli_test

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"schedlab/internal/testkit"
	"schedlab/policies"
	"schedlab/ui/cli"
)

var shouldUpdate = flag.Bool("update", false, "rewrite the expected output of transcripts and docs/reference/README.md")

// TestMain adds the test binary to the PATH as schedlab.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"schedlab": func() { os.Exit(cli.Main(policies.Builtin())) }})
}

// TestTranscripts runs testdata/*.txt, which can use $ROOT, $SHARED, the condition [shared], and the
// command "status N PROGRAM…", which checks an exit status.
func TestTranscripts(t *testing.T) {
	sharedDirectory := filepath.Join(testkit.FindModuleRoot(), "..", "shared")
	testscript.Run(t, testscript.Params{
		Dir: "testdata", UpdateScripts: *shouldUpdate, ContinueOnError: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("ROOT", testkit.FindModuleRoot())
			env.Setenv("SHARED", sharedDirectory)
			env.Setenv("XDG_STATE_HOME", filepath.Join(env.WorkDir, "state"))
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "shared" {
				return false, errors.New("unknown condition " + name)
			}
			_, err := os.Stat(sharedDirectory)
			return err == nil, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": assertExitStatus},
	})
}

func assertExitStatus(ts *testscript.TestScript, _ bool, args []string) {
	exitStatus := 0
	err := ts.Exec(args[1], args[2:]...)
	if exitErr, ok := errors.AsType[*exec.ExitError](err); ok {
		exitStatus = exitErr.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(exitStatus) != args[0] {
		ts.Fatalf("exit status %d, expected %s", exitStatus, args[0])
	}
}
