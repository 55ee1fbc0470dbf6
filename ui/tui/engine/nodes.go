package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"schedlab/internal/suggest"
	"schedlab/sim"
	"schedlab/sim/view"
	"schedlab/ui/tui/frame"
)

// ErrNoResources is the error of an action that requires shared lanes, on a machine without resources.
var ErrNoResources = errors.New("this requires shared nodes: set machine.cpus, machine.memory or machine.gpus")

// getResource returns the resource of layout by which the chart is divided, or nil if layout has no resources.
func (v *viewport) getResource(layout *sim.Layout) *sim.Resource {
	if len(layout.Resources) == 0 {
		return nil
	}
	return &layout.Resources[v.resourcePosition%len(layout.Resources)]
}

// CycleResource divides the chart by the machine's next resource.
type CycleResource struct{}

func (CycleResource) applyToController(c *controller) error {
	if len(c.getMainState().layout.Resources) == 0 {
		return ErrNoResources
	}
	c.viewport.resourcePosition++
	return nil
}

// selectResource divides the chart by the resource called name.
func selectResource(c *controller, name string) error {
	var resourceNames []string
	for _, resource := range c.getMainState().layout.Resources {
		resourceNames = append(resourceNames, resource.Key())
	}
	if resourceNames == nil {
		return ErrNoResources
	}
	position, err := suggest.MatchName("resource", name, resourceNames)
	if err == nil {
		c.viewport.resourcePosition = position
	}
	return err
}

// SelectNode selects the shared lane Lane, and scrolls the chart to it. The job selection is unchanged.
type SelectNode struct{ Lane int }

func (r SelectNode) applyToController(c *controller) error {
	c.selection.nodeLane, c.selection.hasNode = r.Lane, true
	if chartViewport := &c.viewport; chartViewport.laneCount > 0 {
		chartViewport.firstLane = min(max(chartViewport.firstLane, r.Lane-chartViewport.laneCount+1), r.Lane)
	}
	return nil
}

// moveNodeSelection moves by offset, -1 or 1, in the cycle of no node and each of laneCount nodes.
func moveNodeSelection(c *controller, offset, laneCount int) error {
	position := 0
	if c.selection.hasNode {
		position = c.selection.nodeLane + 1
	}
	position = (position + offset + laneCount + 1) % (laneCount + 1)
	if position == 0 {
		c.selection.hasNode = false
		return nil
	}
	return SelectNode{Lane: position - 1}.applyToController(c)
}

// selectNodeByName selects the lane whose name, or else whose index, is name.
func selectNodeByName(c *controller, name string) error {
	layout := &c.getMainState().layout
	if !c.getMainState().hasNodeView() {
		return ErrNoResources
	}
	laneIndex := slices.IndexFunc(layout.LaneNames,
		func(laneName string) bool { return strings.EqualFold(laneName, name) })
	if parsedIndex, err := strconv.Atoi(strings.TrimPrefix(name, layout.LanePrefix)); laneIndex < 0 && err == nil {
		laneIndex = parsedIndex
	}
	if laneIndex < 0 || laneIndex >= layout.Lanes {
		return fmt.Errorf("%q is neither the name of a %s nor an index from 0 to %d", name, layout.Unit, layout.Lanes-1)
	}
	return SelectNode{Lane: laneIndex}.applyToController(c)
}

func (s *runState) hasNodeView() bool { return s.snapshot.BuildNodeView != nil }

// getNodeView returns the cached node view of s, which tests the selected waiting job or else the default job. It
// requires hasNodeView.
func (s *runState) getNodeView(hasSelectedJob bool) *view.NodeView {
	if s.nodeView != nil {
		return s.nodeView
	}
	var waitingJob *sim.Job
	if details := s.snapshot.Selected; details != nil && details.State == sim.Waiting {
		waitingJob = details.Job
	} else if row := findDefaultWaitingJob(s); row != nil && !hasSelectedJob {
		waitingJob = row.Job
	}
	if s.hidesDecisions {
		s.nodeView = view.NewNodeView(&s.layout, s.snapshot.Plan, s.now)
	} else {
		s.nodeView = s.snapshot.BuildNodeView(waitingJob)
	}
	return s.nodeView
}

// buildNodeDetails returns nil unless a node of the machine is selected.
func buildNodeDetails(currentSelection *selection, state *runState) *frame.NodeDetails {
	if !currentSelection.hasNode || !state.hasNodeView() || currentSelection.nodeLane >= state.layout.Lanes {
		return nil
	}
	nodeView := state.getNodeView(currentSelection.jobID != "")
	details := &frame.NodeDetails{
		Lane: currentSelection.nodeLane, State: nodeView.Nodes[currentSelection.nodeLane], WaitingJob: nodeView.Job,
	}
	for _, span := range state.snapshot.Plan {
		if span.Activity != sim.Window && span.Lanes.Contains(currentSelection.nodeLane) {
			span.Lanes = nil
			details.Spans = append(details.Spans, span)
		}
	}
	slices.SortStableFunc(details.Spans, func(a, b sim.Span) int {
		return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To))
	})
	return details
}
