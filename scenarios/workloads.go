package scenarios

import (
	"schedlab/scenarios/machines"
	"schedlab/sim"
)

// A mergedWorkload interleaves workloads by submit time. Ties are resolved by the order of the workloads.
type mergedWorkload []sim.Workload

func (m mergedWorkload) findEarliestSource() (earliestSource sim.Workload, earliestTime sim.Time) {
	earliestTime = sim.Never
	for _, source := range m {
		if submitTime := source.PeekSubmitTime(); submitTime < earliestTime {
			earliestSource, earliestTime = source, submitTime
		}
	}
	return earliestSource, earliestTime
}

func (m mergedWorkload) PeekSubmitTime() sim.Time {
	_, submitTime := m.findEarliestSource()
	return submitTime
}

func (m mergedWorkload) ReadJob(job *sim.Job) error {
	source, _ := m.findEarliestSource()
	return source.ReadJob(job)
}

func (m mergedWorkload) RemainingCount() int {
	remainingCount := 0
	for _, source := range m {
		remainingCount += source.RemainingCount()
	}
	return remainingCount
}

func (m mergedWorkload) Clone() sim.Workload {
	clonedWorkload := make(mergedWorkload, len(m))
	for i, source := range m {
		clonedWorkload[i] = source.Clone()
	}
	return clonedWorkload
}

// traceElasticity implements trace.elastic, which converts a fraction of a trace's jobs to elastic jobs. The selection
// depends only on the seed and the job's id, so a larger fraction selects a superset, and another time window of the
// trace selects the same jobs.
type traceElasticity struct {
	fraction  float64
	seed      uint64
	converter machines.ElasticConverter
}

func (e traceElasticity) isRandom() bool { return e.fraction > 0 && e.fraction < 1 }

func (e traceElasticity) convertJob(job *sim.Job) {
	stream := sim.NewRandStream(e.seed, job.ID)
	if stream.Float() < e.fraction {
		e.converter.MakeJobElastic(job)
	}
}

func (e traceElasticity) wrapWorkload(source sim.Workload) sim.Workload {
	if e.fraction == 0 {
		return source
	}
	return &elasticWorkload{Workload: source, elasticity: e}
}

// An elasticWorkload applies elasticity to each job that it reads.
type elasticWorkload struct {
	sim.Workload
	elasticity traceElasticity
}

func (w *elasticWorkload) ReadJob(job *sim.Job) error {
	err := w.Workload.ReadJob(job)
	w.elasticity.convertJob(job)
	return err
}

func (w *elasticWorkload) Clone() sim.Workload { return w.elasticity.wrapWorkload(w.Workload.Clone()) }
