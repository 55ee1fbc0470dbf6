package cli

import (
	"os"
	"runtime/debug"
	"sync"
)

// workbenchGCPercent replaces Go's default of 100, which would double the memory of a long history. That history has
// few pointers, so the additional collections are cheap.
const workbenchGCPercent = 20

// workbenchBallast has the same purpose as heapBallastBytes. With it, a small heap is collected as rarely as in other
// commands.
var workbenchBallast []byte //nolint:unused // The reference keeps the allocation live.

// limitHeapGrowth configures the garbage collector for the workbench, unless the user has set GOGC.
var limitHeapGrowth = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		workbenchBallast = make([]byte, heapBallastBytes*(100-workbenchGCPercent)/workbenchGCPercent)
		debug.SetGCPercent(workbenchGCPercent)
	}
})
