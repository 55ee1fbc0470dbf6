//go:build !windows

package atomicfile

import (
	"os"
	"syscall"
)

// lockFile locks file until unlock is called or the process exits, even if file is closed. If the file system does not
// support locks, lockFile and removeUnlessLocked are no-ops.
func lockFile(file *os.File) (unlock func()) {
	lockHandle, err := os.OpenFile(file.Name(), os.O_WRONLY, 0)
	if err != nil {
		return func() {}
	}
	_ = syscall.Flock(int(lockHandle.Fd()), syscall.LOCK_EX)
	return func() { _ = lockHandle.Close() }
}

func removeUnlessLocked(path string) {
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close() //nolint:errcheck // The file is read-only.
	if syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) == nil {
		_ = os.Remove(path)
	}
}
