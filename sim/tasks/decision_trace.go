package tasks

import (
	"fmt"

	"schedlab/sim"
)

// Sink returns the machine's sink, which may be nil.
func (c PolicyContext) Sink() sim.Sink { return c.state.Sink() }

// TraceSelection reports to a sim.PassSink that a function of the policy has returned worker for task.
func (c PolicyContext) TraceSelection(task TaskHandle, worker int32) {
	if sink, isTraced := c.Sink().(sim.PassSink); isTraced && sink.SelectDecision(true) {
		description := fmt.Sprintf("task %d is sent to worker %d", task.Index, worker)
		job := c.state.jobs.findActiveRecord(task.Job).job
		sink.RecordDecision(sim.Decision{Job: job, Result: sim.Words{Text: description}})
	}
}

// ListTracedTasksInFlight returns the tasks that have been sent to each worker and have not arrived. It returns nil
// unless the machine's sink is a sim.PassSink, because it visits every entry.
func (i Inspector) ListTracedTasksInFlight() map[int32][]EntryView {
	if _, isTraced := i.state.Sink().(sim.PassSink); !isTraced {
		return nil
	}
	entriesByWorker := map[int32][]EntryView{}
	for entryID := range i.state.entries.getIDLimit() {
		if entry := i.state.entries.readByID(entryID); entry.state == TaskInFlight {
			entriesByWorker[entry.worker] = append(entriesByWorker[entry.worker], EntryView{i.state, entry})
		}
	}
	return entriesByWorker
}
