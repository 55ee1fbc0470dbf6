package warehouse

import (
	"schedlab/internal/container"
	"schedlab/sim/tasks"
)

// A jobMap stores a policy's state for each active job. Clones share the states that neither has accessed.
type jobMap[T interface{ Clone() T }] struct {
	entries container.PagedArray[jobMapEntry[T]]
}

type jobMapEntry[T interface{ Clone() T }] struct {
	job   tasks.JobHandle
	state T
}

func (e *jobMapEntry[T]) isUsed() bool { return e.job != tasks.JobHandle{} }

func (e *jobMapEntry[T]) unshareState() { e.state = e.state.Clone() }

func (m *jobMap[T]) addJob(job tasks.JobHandle, jobState T) {
	if m.entries.Len() == 0 {
		m.entries.UnshareElement = (*jobMapEntry[T]).unshareState
	}
	for int(m.entries.Len()) <= job.Index() {
		m.entries.AppendZero()
	}
	*m.entries.GetMutable(int32(job.Index())) = jobMapEntry[T]{job, jobState}
}

// findJob returns the state of job, or nil if job has ended. The pointer is valid until the end of the step.
func (m *jobMap[T]) findJob(job tasks.JobHandle) *T {
	if m.entries.GetReadOnly(int32(job.Index())).job != job {
		return nil
	}
	return &m.entries.GetMutable(int32(job.Index())).state
}

func (m *jobMap[T]) removeJob(job tasks.JobHandle) {
	*m.entries.GetMutable(int32(job.Index())) = jobMapEntry[T]{}
	m.entries.RecordRemoval()
	if m.entries.IsReleaseDue() {
		m.entries.ReleaseUnusedPages((*jobMapEntry[T]).isUsed)
	}
}

func (m *jobMap[T]) Clone() jobMap[T] { return jobMap[T]{m.entries.Clone()} }
