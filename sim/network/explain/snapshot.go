// Package explain converts the state of a network machine into display data.
package explain

import (
	"cmp"
	"slices"

	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/network"
	"schedlab/sim/view"
)

// maxTableRows limits the rows of the table of coflows, and of a coflow's links.
const maxTableRows = 256

// BuildSnapshot returns the display data of machine, with the details of the job selectedID if that job is active.
func BuildSnapshot(machine *network.Machine, selectedID string) view.Snapshot {
	config := machine.Config()
	snapshot := view.Snapshot{QueueLength: machine.Occupancy().QueuedCount}
	table := view.Table{Header: []string{"job", "MB/s", "sent MB", "bottleneck"}}
	totalRate := 0.0
	for _, coflow := range machine.InspectCoflows() {
		row := view.JobRow{Job: coflow.Job, Since: coflow.Since, PriorRunTime: coflow.PriorRunTime,
			Reason: coflow.Reason}
		if coflow.IsSending {
			snapshot.Running = append(snapshot.Running, row)
		} else {
			snapshot.Waiting = append(snapshot.Waiting, row)
		}
		totalRate += coflow.Reason.Rate
		if len(table.Rows) < maxTableRows {
			table.Rows = append(table.Rows, []string{
				coflow.Job.ID, format.FormatNumber(coflow.Reason.Rate), format.FormatNumber(coflow.SentMegabytes),
				computeRemainingBottleneck(coflow, config).FormatApproximate(),
			})
		}
		if coflow.Job.ID == selectedID {
			snapshot.Selected = buildDetails(coflow, config)
		}
	}
	snapshot.Panes = []view.Pane{{Title: "Coflows", Widgets: []view.Widget{table}}}
	if totalRate > 0 {
		snapshot.Status = format.FormatNumber(totalRate) + " MB/s"
	}
	return snapshot
}

func compareByRemainingSize(a, b network.LinkLoad) int {
	return cmp.Compare(b.RemainingMegabytes, a.RemainingMegabytes)
}

func computeRemainingBottleneck(coflow network.CoflowInfo, config network.Config) sim.Time {
	return sim.Seconds(slices.MinFunc(coflow.Links, compareByRemainingSize).RemainingMegabytes / config.Bandwidth)
}

func buildDetails(coflow network.CoflowInfo, config network.Config) *view.JobDetails {
	jobDetails := &view.JobDetails{
		Job: coflow.Job, State: sim.Waiting, Reason: coflow.Reason,
		Properties: []view.Property{
			{Name: "sent", Value: format.FormatNumber(coflow.SentMegabytes) + " MB"},
			{Name: "remaining bottleneck", Value: computeRemainingBottleneck(coflow, config).FormatApproximate()},
		},
	}
	if coflow.IsSending {
		jobDetails.State = sim.Running
	}
	slices.SortStableFunc(coflow.Links, compareByRemainingSize)
	table := view.Table{Header: []string{"link", "remaining MB", "MB/s"}}
	for _, load := range coflow.Links[:min(len(coflow.Links), maxTableRows)] {
		table.Rows = append(table.Rows, []string{
			config.FormatLink(int(load.Link)), format.FormatNumber(load.RemainingMegabytes),
			format.FormatNumber(load.Rate),
		})
	}
	jobDetails.Widgets = []view.Widget{table}
	return jobDetails
}
