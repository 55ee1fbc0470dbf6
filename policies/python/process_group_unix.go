//go:build unix

package python

import (
	"fmt"
	"io"
	"os/exec"
	"syscall"
)

// supervisorScript kills its own process group at the end of its input, which the kernel closes however schedlab exits.
const supervisorScript = "trap '' HUP INT TERM; read line; kill -s KILL 0"

// A processGroup contains a program and all its descendants. They all terminate when schedlab exits.
type processGroup struct {
	// supervisor is the group's leader.
	supervisor *exec.Cmd
	// supervisorInput remains reachable, so that its finalizer does not close it.
	supervisorInput io.WriteCloser
}

// startInGroup starts cmd in a new processGroup.
func startInGroup(cmd *exec.Cmd) (*processGroup, error) {
	supervisor := exec.Command("/bin/sh", "-c", supervisorScript)
	supervisor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	supervisorInput, err := supervisor.StdinPipe()
	if err == nil {
		err = supervisor.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start the supervisor of the process: %w", err)
	}
	group := &processGroup{supervisor: supervisor, supervisorInput: supervisorInput}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: supervisor.Process.Pid}
	if err := cmd.Start(); err != nil {
		group.killProcesses()
		return nil, err
	}
	return group, nil
}

// killProcesses must be called only once, because the group's id may then be reused.
func (g *processGroup) killProcesses() {
	_ = syscall.Kill(-g.supervisor.Process.Pid, syscall.SIGKILL) // Kill fails only if all members have exited.
	_ = g.supervisor.Wait()                                      // The error only reports the signal.
}
