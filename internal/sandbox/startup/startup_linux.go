package startup

import "syscall"

func init() {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &limit) != nil || int64(limit.Cur) < 0 {
		return
	}
	AddressSpaceLimit = int64(limit.Cur)
	nullDevice, err := syscall.Open("/dev/null", syscall.O_WRONLY, 0)
	if err != nil {
		return
	}
	defer syscall.Close(nullDevice) //nolint:errcheck // Nothing is written to it.
	originalStderr, err := syscall.Dup(syscall.Stderr)
	if err != nil {
		return
	}
	// If a redirection fails, the warning is printed.
	_ = syscall.Dup3(nullDevice, syscall.Stderr, 0)
	RestoreStderr = func() {
		_ = syscall.Dup3(originalStderr, syscall.Stderr, 0)
		_ = syscall.Close(originalStderr)
	}
}
