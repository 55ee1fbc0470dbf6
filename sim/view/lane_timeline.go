package view

import (
	"cmp"
	"slices"

	"schedlab/sim"
)

// A FreeStep is the free capacity of a lane from the time From until the next step.
type FreeStep struct {
	From sim.Time
	Free sim.Amounts
}

// getAllocatedAmounts returns the amounts allocated to span on a lane with the given capacity.
func getAllocatedAmounts(span *sim.Span, capacity sim.Amounts) sim.Amounts {
	if span.Amounts == nil {
		return capacity
	}
	return *span.Amounts
}

// GroupSpansByLane returns the spans of plan on each of lanes, except for backfill windows.
func GroupSpansByLane(plan []sim.Span, lanes sim.NodeSet) map[int][]*sim.Span {
	spansByLane := map[int][]*sim.Span{}
	for i := range plan {
		if span := &plan[i]; span.Activity != sim.Window {
			for laneIndex := range span.Lanes.Intersect(lanes).All() {
				spansByLane[laneIndex] = append(spansByLane[laneIndex], span)
			}
		}
	}
	return spansByLane
}

// ListFreeSteps returns the step function of a lane's capacity minus the amounts of spans, starting at now. The result
// has at least one step.
func ListFreeSteps(capacity sim.Amounts, spans []*sim.Span, now sim.Time) []FreeStep {
	type capacityChange struct {
		changeTime sim.Time
		delta      sim.Amounts
	}
	var changes []capacityChange
	for _, span := range spans {
		allocatedAmounts := getAllocatedAmounts(span, capacity)
		changes = append(changes, capacityChange{max(span.From, now), sim.Amounts{}.Subtract(allocatedAmounts)})
		if span.To < sim.Never {
			changes = append(changes, capacityChange{max(span.To, now), allocatedAmounts})
		}
	}
	slices.SortFunc(changes, func(a, b capacityChange) int { return cmp.Compare(a.changeTime, b.changeTime) })
	steps := []FreeStep{{From: now, Free: capacity}}
	for _, nextChange := range changes {
		if lastStep := steps[len(steps)-1]; nextChange.changeTime > lastStep.From {
			steps = append(steps, FreeStep{From: nextChange.changeTime, Free: lastStep.Free})
		}
		lastStep := &steps[len(steps)-1]
		lastStep.Free = lastStep.Free.Add(nextChange.delta)
	}
	return steps
}

// FindCollisions returns the parts of hypotheticalSpan that conflict with the spans of other jobs in plan. On a shared
// lane, a part's Label is the name of the first resource that is exceeded.
func FindCollisions(layout *sim.Layout, hypotheticalSpan *sim.Span, plan []sim.Span) []sim.Span {
	var otherSpans, collisions []sim.Span
	for _, span := range plan {
		startTime, endTime := max(span.From, hypotheticalSpan.From), min(span.To, hypotheticalSpan.To)
		isSameJob := span.Job != nil && span.Job.Index == hypotheticalSpan.Job.Index
		if startTime >= endTime || span.Activity == sim.Window || isSameJob {
			continue
		}
		switch lanes := span.Lanes.Intersect(hypotheticalSpan.Lanes); {
		case hypotheticalSpan.Amounts == nil:
			collisions = append(collisions, sim.Span{From: startTime, To: endTime, Lanes: lanes})
		case len(lanes) > 0:
			otherSpans = append(otherSpans, span)
		}
	}
	if hypotheticalSpan.Amounts == nil {
		return collisions
	}
	spansByLane := GroupSpansByLane(otherSpans, hypotheticalSpan.Lanes)
	for laneIndex := range hypotheticalSpan.Lanes.All() {
		steps := ListFreeSteps(layout.GetCapacities(laneIndex), spansByLane[laneIndex], hypotheticalSpan.From)
		collisions = appendLaneCollisions(collisions, layout, hypotheticalSpan, laneIndex, steps)
	}
	return collisions
}

// appendLaneCollisions appends the intervals in which hypotheticalSpan exceeds the free capacity in steps of laneIndex.
func appendLaneCollisions(
	collisions []sim.Span, layout *sim.Layout, hypotheticalSpan *sim.Span, laneIndex int, steps []FreeStep,
) []sim.Span {
	previousLabel := ""
	for i, step := range steps {
		label, endTime := "", hypotheticalSpan.To
		if i+1 < len(steps) {
			endTime = min(endTime, steps[i+1].From)
		}
		for _, resource := range slices.Backward(layout.Resources) {
			if hypotheticalSpan.Amounts[resource.Index] > step.Free[resource.Index] {
				label = resource.String()
			}
		}
		switch {
		case label == "" || step.From >= endTime:
		case label == previousLabel:
			collisions[len(collisions)-1].To = endTime
		default:
			lanes := sim.NewNodeRange(laneIndex, laneIndex+1)
			collisions = append(collisions, sim.Span{From: step.From, To: endTime, Lanes: lanes, Label: label})
		}
		previousLabel = label
	}
	return collisions
}
