package view

import (
	"schedlab/sim"
	"schedlab/sim/format"
)

// JobDetails is the inspector's content for one waiting or running job.
type JobDetails struct {
	Job   *sim.Job
	State sim.State
	// Reason is the job's pending or blocking reason. If it is nil, the inspector shows the start reason.
	Reason     sim.Reason
	Properties []Property
	// HypotheticalSpan is the span that a waiting job would occupy if it started now.
	HypotheticalSpan *sim.Span
	Widgets          []Widget
	// InspectProcess returns the details of the job's process on one of its Lanes. It is nil on a machine
	// without processes, and is valid only until the machine's next step.
	InspectProcess func(laneIndex int) *JobDetails
	Lanes          sim.NodeSet
}

// A Property is a name with a formatted value.
type Property struct{ Name, Value string }

// A RuntimeLabeler is a sim.Detail for which Job.Runtime is not the runtime of the whole job.
type RuntimeLabeler interface {
	// RuntimeName returns the label of Job.Runtime, such as "longest task".
	RuntimeName() string
}

// ListJobProperties formats the resource request of job, and its trace record.
func ListJobProperties(job *sim.Job, clock sim.Clock) []Property {
	properties := []Property{{"size", job.FormatSize()}}
	if job.Limit > 0 {
		properties = append(properties, Property{"limit", job.Limit.FormatApproximate()})
	}
	if job.Runtime > 0 {
		properties = append(properties, Property{getRuntimeLabel(job), clock.FormatDuration(job.Runtime)})
	}
	if job.Priority != 1 {
		properties = append(properties, Property{"priority", format.FormatNumber(job.Priority)})
	}
	if job.User != "" {
		properties = append(properties, Property{"user", job.User})
	}
	if job.Name != "" {
		properties = append(properties, Property{"name", job.Name})
	}
	if record := job.TraceRecord; record.InitialState != sim.Future {
		properties = append(properties, Property{"initial state", record.InitialState.String()})
	} else if record.HasStart {
		properties = append(properties, Property{"recorded wait", (record.Start - job.Submit).FormatApproximate()})
	}
	return properties
}

func getRuntimeLabel(job *sim.Job) string {
	if labeler, ok := job.Detail.(RuntimeLabeler); ok {
		return labeler.RuntimeName()
	}
	return "runtime"
}
