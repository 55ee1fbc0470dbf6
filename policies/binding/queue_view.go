package binding

import (
	"slices"

	"go.starlark.net/starlark"

	"schedlab/internal/sandbox"
)

// A QueueViewer is a Scheduler that can provide s.queue without copying the whole queue.
type QueueViewer interface {
	// ViewQueue returns a sequence that has the elements of s.queue. It supports only len, truth tests, indexing,
	// slicing and iteration, and is valid for one pass.
	ViewQueue() starlark.Indexable
}

// A queueView is the queue at the start of a pass. It reads the jobs from the machine lazily.
type queueView struct {
	sandbox.OpaqueValue
	readNextJob func() starlark.Value
	jobCount    int
	// readJobs is the prefix that has been read.
	readJobs []starlark.Value
	// list is s.queue as a list, built on first use. The script may modify it.
	list *starlark.List
}

func newQueueView(readNextJob func() starlark.Value) queueView {
	return queueView{OpaqueValue: "list", readNextJob: readNextJob}
}

// resetView prepares v for a pass whose queue has jobCount jobs.
func (v *queueView) resetView(jobCount int) {
	v.jobCount, v.list = jobCount, nil
	v.readJobs = v.readJobs[:0]
}

// readPrefix returns the first jobCount jobs. The result is valid for one pass, and must not be modified.
func (v *queueView) readPrefix(jobCount int) []starlark.Value {
	for len(v.readJobs) < jobCount {
		v.readJobs = append(v.readJobs, v.readNextJob())
	}
	return v.readJobs[:jobCount]
}

func (v *queueView) readAllJobs() []starlark.Value { return v.readPrefix(v.jobCount) }

func (v *queueView) getOrBuildList() *starlark.List {
	if v.list == nil {
		v.list = starlark.NewList(slices.Clone(v.readAllJobs()))
	}
	return v.list
}

// getSequence returns v.list if it has been built, because the script may have modified it, and otherwise v.
func (v *queueView) getSequence() starlark.Indexable {
	if v.list != nil {
		return v.list
	}
	return v
}

func (v *queueView) Len() int                       { return v.jobCount }
func (v *queueView) Truth() starlark.Bool           { return v.jobCount > 0 }
func (v *queueView) Index(index int) starlark.Value { return v.readPrefix(index + 1)[index] }
func (v *queueView) Iterate() starlark.Iterator     { return &viewIterator{view: v} }

func (v *queueView) Slice(startIndex, endIndex, step int) starlark.Value {
	var jobs []starlark.Value
	for index := startIndex; step > 0 && index < endIndex || step < 0 && index > endIndex; index += step {
		jobs = append(jobs, v.Index(index))
	}
	return starlark.NewList(jobs)
}

type viewIterator struct {
	view      *queueView
	nextIndex int
}

func (it *viewIterator) Next(job *starlark.Value) bool {
	if it.nextIndex == it.view.jobCount {
		return false
	}
	*job = it.view.Index(it.nextIndex)
	it.nextIndex++
	return true
}

func (*viewIterator) Done() {}
