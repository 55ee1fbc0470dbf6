package python

import (
	"errors"
	"os/exec"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A processGroup is a job object that contains a program and all its descendants. Windows kills them when the job's
// last handle is closed, so they all terminate when schedlab exits.
type processGroup struct{ job windows.Handle }

// startInGroup starts cmd in a new processGroup.
func startInGroup(cmd *exec.Cmd) (*processGroup, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	group := &processGroup{job}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		group.killProcesses()
		return nil, err
	}
	var assignErr error
	err = cmd.Process.WithHandle(func(handle uintptr) {
		assignErr = windows.AssignProcessToJobObject(job, windows.Handle(handle))
	})
	if err := errors.Join(err, assignErr); err != nil {
		group.killProcesses()
		return nil, errors.Join(err, cmd.Process.Kill())
	}
	return group, nil
}

// killProcesses must be called only once.
func (g *processGroup) killProcesses() {
	_ = windows.CloseHandle(g.job) // The handle is valid.
}
