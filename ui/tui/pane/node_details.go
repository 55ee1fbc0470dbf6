package pane

import (
	"strings"

	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/view"
	"schedlab/ui/tui/frame"
	"schedlab/ui/tui/widget"
)

// drawNodeDetails draws the inspector's content for the selected node: its free capacity, jobs and reservations.
func drawNodeDetails(flow *widget.FlowLayout, currentFrame *frame.Frame) {
	node, layout := currentFrame.Selection.Node, &currentFrame.MainRun().Layout
	flow.AddProperties(listNodeProperties(layout, &node.State))
	if job, fit := node.WaitingJob, &node.State.Fit; job != nil && fit.IsFeasible() {
		flow.AddText(strings.TrimSuffix(job.ID+" fits here: "+fit.Note, ": ")+".", flow.Theme.Success)
	} else if job != nil {
		flow.AddText("For "+job.ID+": "+describeFit(layout, fit)+".", flow.Theme.Error)
	}
	flow.AddSpacer()
	table := view.Table{Header: []string{"", "", ""}}
	for _, span := range node.Spans {
		name, amounts := span.Label, "whole "+layout.Unit
		if span.Job != nil {
			name = span.Job.ID
		}
		if span.Amounts != nil {
			amounts = layout.FormatAmounts(*span.Amounts)
		}
		table.Rows = append(table.Rows, []string{name, amounts, describeInterval(&span, currentFrame)})
	}
	if len(table.Rows) == 0 {
		flow.AddText("It has no job and no reservation.", flow.Theme.Faint)
	}
	flow.AddTable(table)
}

func listNodeProperties(layout *sim.Layout, node *view.NodeState) []view.Property {
	var properties []view.Property
	for _, resource := range layout.Resources {
		if capacity := node.Capacity[resource.Index]; capacity > 0 {
			usageText := resource.FormatQuantity(node.Allocated[resource.Index]) + "/" +
				resource.FormatQuantity(capacity)
			properties = append(properties, view.Property{Name: resource.String(), Value: usageText})
		}
	}
	var devices []string
	isAnyDeviceShared := false
	for _, fraction := range node.Devices {
		devices = append(devices, format.FormatNumber(float64(fraction)))
		isAnyDeviceShared = isAnyDeviceShared || fraction > 0 && fraction < 1
	}
	if !isAnyDeviceShared {
		devices = nil
	}
	for _, property := range []view.Property{
		{Name: "by device", Value: strings.Join(devices, " ")},
		{Name: "stranded", Value: layout.FormatAmounts(node.Stranded)},
		{Name: "fragmented", Value: layout.FormatAmounts(node.Fragmented)},
	} {
		if property.Value != "" {
			properties = append(properties, property)
		}
	}
	return properties
}

// describeInterval returns "until 5:00", "reserved 5:00" or "suspended".
func describeInterval(span *sim.Span, currentFrame *frame.Frame) string {
	clock := currentFrame.Clock()
	switch {
	case span.Activity == sim.Reserved || span.From > currentFrame.Now:
		return span.Activity.String() + " " + clock.Format(span.From)
	case span.To >= sim.Never && span.Activity != sim.Planned:
		return span.Activity.String()
	}
	return "until " + clock.Format(span.To)
}
