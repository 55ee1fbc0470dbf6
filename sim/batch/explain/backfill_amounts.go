package explain

import (
	"cmp"
	"slices"
	"strings"

	"schedlab/sim"
	"schedlab/sim/resource"
	"schedlab/sim/view"
)

// A snapshot lists the maxListedWindows largest backfill windows, and labels the spans of the maxLabeledWindows
// largest.
const maxListedWindows, maxLabeledWindows = 8, 64

// A nodeWindow contains the amounts that remain free on one node for duration.
type nodeWindow struct {
	freeAmounts sim.Amounts
	// increment is the part of freeAmounts that the node's next longer window does not include.
	increment sim.Amounts
	duration  sim.Time
}

// listNodeWindows returns the backfill windows of the node at nodeIndex, shortest first. steps is its free capacity
// over time.
func (n *nodeInspector) listNodeWindows(nodeIndex int, steps []view.FreeStep, maxLimit sim.Time) []nodeWindow {
	var windows []nodeWindow
	// Every job requires a CPU, if the machine declares CPUs.
	requiredKind := n.layout.Resources[0].Index
	isUsable := func(freeAmounts sim.Amounts) bool {
		return freeAmounts[requiredKind] > 0 || requiredKind != int(resource.CPU) && freeAmounts != sim.Amounts{}
	}
	freeAmounts := n.computeUsableAmounts(nodeIndex, steps[0].Free)
	for _, step := range steps[1:] {
		if !isUsable(freeAmounts) || step.From-n.now >= maxLimit {
			break
		}
		var remainingAmounts sim.Amounts
		for resourceIndex := range freeAmounts {
			remainingAmounts[resourceIndex] = max(min(freeAmounts[resourceIndex], step.Free[resourceIndex]), 0)
		}
		if !isUsable(remainingAmounts) {
			remainingAmounts = sim.Amounts{}
		}
		if remainingAmounts != freeAmounts {
			windows = append(windows,
				nodeWindow{freeAmounts, freeAmounts.Subtract(remainingAmounts), step.From - n.now})
			freeAmounts = remainingAmounts
		}
	}
	if isUsable(freeAmounts) {
		windows = append(windows, nodeWindow{freeAmounts, freeAmounts, maxLimit})
	}
	return windows
}

// buildWindows returns the largest backfill windows, and a span for every window. Nodes with equal windows share one
// span.
func (n *nodeInspector) buildWindows() ([]view.BackfillWindow, []sim.Span) {
	nodes, maxLimit := n.getAllocatedNodes(), n.dryRun.FindMaxLimit()
	spansByLane := view.GroupSpansByLane(n.plan, n.listReservedNodes())
	var windows []nodeWindow
	rangesByWindow := map[nodeWindow][]sim.Range{}
	for nodeIndex := range nodes {
		node := &nodes[nodeIndex]
		if node.Activity != sim.Idle || maxLimit <= 0 {
			continue
		}
		steps := []view.FreeStep{{From: n.now, Free: node.ComputeFree()}}
		if spans := spansByLane[nodeIndex]; spans != nil {
			steps = view.ListFreeSteps(node.Capacity, spans, n.now)
		}
		for _, window := range n.listNodeWindows(nodeIndex, steps, maxLimit) {
			if rangesByWindow[window] == nil {
				windows = append(windows, window)
			}
			rangesByWindow[window] = append(rangesByWindow[window],
				sim.Range{Lo: int32(nodeIndex), Hi: int32(nodeIndex) + 1})
		}
	}
	slices.SortStableFunc(windows, func(a, b nodeWindow) int {
		return cmp.Or(slices.Compare(b.freeAmounts[:], a.freeAmounts[:]), cmp.Compare(b.duration, a.duration))
	})
	var listedWindows []view.BackfillWindow
	spans := make([]sim.Span, len(windows))
	for i := range windows {
		window, lanes := &windows[i], sim.MergeRanges(rangesByWindow[windows[i]])
		spans[i] = sim.Span{
			Lanes: lanes, From: n.now, To: min(n.now+window.duration, sim.Never),
			Amounts: &window.increment, Activity: sim.Window,
		}
		// Formatting is the main cost on a large machine, where no label fits in the chart.
		if i < maxLabeledWindows {
			description := n.describeWindow(window, lanes)
			spans[i].Label = description.FormatOnNode()
			listedWindows = append(listedWindows, description)
		}
	}
	return listedWindows[:min(len(listedWindows), maxListedWindows)], spans
}

func (n *nodeInspector) describeWindow(window *nodeWindow, lanes sim.NodeSet) view.BackfillWindow {
	firstNode := int(lanes[0].Lo)
	var amountTexts []string
	for _, resourceInfo := range n.layout.Resources {
		if amount := window.freeAmounts[resourceInfo.Index]; amount > 0 {
			amountTexts = append(amountTexts, resourceInfo.FormatAmount(amount))
		} else if resourceInfo.Index == int(resource.Memory) && resourceInfo.GetCapacity(firstNode) > 0 {
			amountTexts = append(amountTexts, "no memory")
		}
	}
	description := view.BackfillWindow{
		Nodes: lanes.Len(), Duration: window.duration, Resources: strings.Join(amountTexts, ", "),
	}
	if description.Nodes == 1 {
		description.NodeName = n.layout.FormatLane(firstNode)
	}
	return description
}
