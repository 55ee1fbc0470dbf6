package scenarios

import (
	"cmp"
	"slices"

	"schedlab/scenarios/config"
	"schedlab/scenarios/machines"
	"schedlab/sim"
)

// expandJobs expands the templates among the listed jobs and the trace's jobs, sorts all jobs by submit time, and
// indexes them by id.
func (l *loader) expandJobs() error {
	scenario := l.scenario
	if expander, ok := scenario.adapter.(machines.JobExpander); ok {
		if err := l.expandTemplates(expander); err != nil {
			return cmp.Or(l.getValue("job").Position, scenario.Document.Position).WrapError("", err)
		}
	}
	slices.SortStableFunc(scenario.Jobs, func(a, b sim.Job) int { return cmp.Compare(a.Submit, b.Submit) })
	scenario.explicitJobByID = make(map[string]*sim.Job, len(scenario.Jobs))
	for i := range scenario.Jobs {
		job := &scenario.Jobs[i]
		if scenario.explicitJobByID[job.ID] != nil {
			position := cmp.Or(l.getValue("job").Position, scenario.Document.Position)
			return position.WrapError("job "+job.ID, errDuplicateID)
		}
		scenario.explicitJobByID[job.ID] = job
	}
	return nil
}

func (l *loader) expandTemplates(expander machines.JobExpander) (err error) {
	scenario := l.scenario
	if scenario.Trace != nil {
		var traceJobs []sim.Job
		for workload := scenario.Trace.NewWorkload(); workload.RemainingCount() > 0; {
			var job sim.Job
			if err := workload.ReadJob(&job); err != nil {
				return err
			}
			traceJobs = append(traceJobs, job)
			scenario.hasExpandedTrace = scenario.hasExpandedTrace || expander.IsTemplate(&job)
		}
		if scenario.hasExpandedTrace {
			scenario.Jobs = append(scenario.Jobs, traceJobs...)
		}
	}
	scenario.Jobs, err = expander.ExpandJobs(scenario.Jobs)
	if err != nil {
		return err
	}
	l.ensureUsedJobIDs()
	for _, job := range scenario.Jobs {
		l.usedJobIDs[job.ID] = true
	}
	return nil
}

// detectTimeUnits sets Clock.IsUnitless if the model supports it, and no job, generator or class has a time unit.
func (l *loader) detectTimeUnits() error {
	detector, ok := l.scenario.adapter.(machines.UnitDetector)
	if traceDetector, hasSheet := l.traceAdapter.(machines.UnitDetector); ok && hasSheet {
		ok = traceDetector.HasUnitlessTimes()
	}
	l.scenario.Model.Clock.IsUnitless = ok && detector.HasUnitlessTimes() &&
		!hasTimeUnit(l.getValue("generate")) && !hasTimeUnit(l.getValue("class"))
	return nil
}

func hasTimeUnit(rawValue config.Value) bool {
	hasUnit := func(field config.Field) bool { return hasTimeUnit(field.Value) }
	return machines.HasTimeUnit(rawValue.Text) || slices.ContainsFunc(rawValue.Items, hasTimeUnit) ||
		slices.ContainsFunc(rawValue.Table.Without("id", "name", "user", "class", "cpus", "memory"), hasUnit)
}
