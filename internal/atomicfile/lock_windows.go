package atomicfile

import "os"

// lockFile is a no-op, because Windows does not remove a file that is open.
func lockFile(*os.File) (unlock func()) { return func() {} }

func removeUnlessLocked(path string) { _ = os.Remove(path) }
