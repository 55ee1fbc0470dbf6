package batch

// A TraceReplayer is a policy that reproduces the schedule of a trace. A job that it starts runs for its recorded
// runtime even beyond its time limit, if its sim.TraceRecord has MayOverrun.
type TraceReplayer interface {
	// ReplaysTrace is a marker method.
	ReplaysTrace()
}

// allowsOverrun reports whether job, if it starts now, is exempt from its time limit.
func (h *policyHost) allowsOverrun(job *Job) bool {
	return h.replaysTrace && job.spec.TraceRecord.MayOverrun
}
