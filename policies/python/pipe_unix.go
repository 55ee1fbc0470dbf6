//go:build unix

package python

import (
	"os"
	"syscall"
)

// openBlockingPipe is os.Pipe without the runtime's poller, which would double the cost of a round trip.
func openBlockingPipe() (reader, writer *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	var descriptors [2]int
	if err := syscall.Pipe(descriptors[:]); err != nil {
		return nil, nil, os.NewSyscallError("pipe", err)
	}
	syscall.CloseOnExec(descriptors[0])
	syscall.CloseOnExec(descriptors[1])
	return os.NewFile(uintptr(descriptors[0]), "|0"), os.NewFile(uintptr(descriptors[1]), "|1"), nil
}
