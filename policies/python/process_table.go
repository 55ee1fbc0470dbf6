package python

import (
	"cmp"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// A processTable lists the running child processes. A policy has no Close method, so the table bounds their number: it
// stops the least recently used processes, which are restarted on demand.
type processTable struct {
	mutex             sync.Mutex
	functionByProcess map[*process]*remoteFunction
	// clock orders the uses of functions, and the creation of programs.
	clock atomic.Int64
}

var runningProcesses = processTable{functionByProcess: map[*process]*remoteFunction{}}

// StopProcesses stops the processes of all policies, and returns when they have terminated. A call that is in progress
// fails with context.Canceled. Without StopProcesses they are killed when this process exits, and cannot flush their
// files.
func StopProcesses() {
	runningProcesses.mutex.Lock()
	children := slices.Collect(maps.Keys(runningProcesses.functionByProcess))
	runningProcesses.mutex.Unlock()
	var waitGroup sync.WaitGroup
	for _, child := range children {
		child.isCancelled.Store(true)
		waitGroup.Go(child.stopProcess)
	}
	waitGroup.Wait()
}

// addProcess registers the new process of function, and stops the idle processes that it supersedes.
func (t *processTable) addProcess(child *process, function *remoteFunction) {
	t.mutex.Lock()
	existingFunctions := slices.Collect(maps.Values(t.functionByProcess))
	t.functionByProcess[child] = function
	t.mutex.Unlock()
	slices.SortFunc(existingFunctions, func(a, b *remoteFunction) int {
		return cmp.Compare(b.lastUseTick.Load(), a.lastUseTick.Load())
	})
	// A study runs one simulation on each CPU, and the workbench alternates between a few simulations.
	maxProcessCount := runtime.GOMAXPROCS(0) + 4
	for recencyIndex, existingFunction := range existingFunctions {
		if recencyIndex >= maxProcessCount-1 || function.program.isNewerVersionOf(existingFunction.program) {
			existingFunction.stopProcessIfIdle()
		}
	}
}

func (t *processTable) removeProcess(child *process) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	delete(t.functionByProcess, child)
}
