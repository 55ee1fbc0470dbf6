package explain

import (
	"fmt"

	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/format"
	"schedlab/sim/view"
)

// maxCurveSegments bounds the number of line segments in the plot of a speedup curve.
const maxCurveSegments = 64

// buildJobDetails formats diagnosis, followed by the policy's annotations.
// The names of the properties are also JSON keys of the why command.
func buildJobDetails(
	machine *batch.Machine, diagnosis *batch.JobDiagnosis, annotations batch.Annotations,
) *view.JobDetails {
	details := &view.JobDetails{
		Job:              diagnosis.Spec,
		State:            sim.Waiting,
		Reason:           diagnosis.Reason,
		HypotheticalSpan: diagnosis.HypotheticalSpan,
		Widgets:          annotations.Widgets,
	}
	if diagnosis.Allocation != nil {
		details.State = sim.Running
		details.Properties = listAllocationProperties(diagnosis.Allocation, machine.Clock, machine.Now())
	} else if diagnosis.QueuePosition > 0 {
		position := format.FormatOrdinal(diagnosis.QueuePosition) + " of " +
			format.GroupThousands(diagnosis.QueueLength)
		details.Properties = []view.Property{{Name: "place", Value: position}}
	}
	details.Properties = append(details.Properties, annotations.Properties...)
	if curve := diagnosis.Job.Curve(); curve != nil && curve.Min != curve.Max {
		details.Widgets = append(details.Widgets, buildSpeedupPlot(curve, diagnosis.Size))
	}
	return details
}

func listAllocationProperties(allocation *batch.Allocation, clock sim.Clock, now sim.Time) []view.Property {
	properties := []view.Property{
		{Name: "on", Value: allocation.Nodes().String()},
		{Name: "ends by", Value: clock.Format(allocation.PlannedEnd())},
	}
	if allocation.Job.Curve() != nil {
		progressPercent := 100 * (1 - allocation.RemainingFraction(now))
		properties = append(properties,
			view.Property{Name: "size now", Value: format.GroupThousands(allocation.Size())},
			view.Property{Name: "progress", Value: fmt.Sprintf("%.0f%%", progressPercent)})
	}
	if allocation.ResumeTime() > now {
		properties = append(properties,
			view.Property{Name: "paused until", Value: clock.Format(allocation.ResumeTime())})
	}
	return properties
}

// buildSpeedupPlot plots the speedup relative to curve.Min nodes, and highlights the point at highlightedSize.
func buildSpeedupPlot(curve *batch.SpeedupCurve, highlightedSize int) view.Plot {
	computePoint := func(size int) view.Point {
		speedup := sim.DivideOrZero(float64(curve.ComputeRuntime(curve.Min)), float64(curve.ComputeRuntime(size)))
		return view.Point{X: float64(size), Y: speedup}
	}
	var line view.Line
	for size := curve.Min; size < curve.Max; size += 1 + (curve.Max-curve.Min)/maxCurveSegments {
		line.Points = append(line.Points, computePoint(size))
	}
	line.Points = append(line.Points, computePoint(curve.Max))
	return view.Plot{
		XLabel: "nodes", YLabel: "speed-up", Lines: []view.Line{line},
		HighlightedPoints: []view.Point{computePoint(highlightedSize)},
	}
}
