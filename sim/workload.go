package sim

// A Workload is a cursor over jobs in order of submit time.
type Workload interface {
	// PeekSubmitTime returns the submit time of the next job, or Never.
	PeekSubmitTime() Time
	// ReadJob stores the next job in *job and advances the cursor.
	ReadJob(job *Job) error
	// RemainingCount returns the number of jobs that have not been read.
	RemainingCount() int
	// Clone returns an independent cursor at the same position.
	Clone() Workload
}

// JobList is a Workload over a slice that is sorted by submit time.
type JobList struct{ Jobs []Job }

// PeekSubmitTime implements Workload.
func (l *JobList) PeekSubmitTime() Time {
	if len(l.Jobs) == 0 {
		return Never
	}
	return l.Jobs[0].Submit
}

// ReadJob implements Workload.
func (l *JobList) ReadJob(job *Job) error {
	*job = l.Jobs[0]
	l.Jobs = l.Jobs[1:]
	return nil
}

// RemainingCount implements Workload.
func (l *JobList) RemainingCount() int { return len(l.Jobs) }

// Clone implements Workload.
func (l *JobList) Clone() Workload { return &JobList{Jobs: l.Jobs} }
