package python

import "os"

// openBlockingPipe is os.Pipe, whose ends are blocking on Windows.
func openBlockingPipe() (reader, writer *os.File, err error) { return os.Pipe() }
