package export

import (
	"schedlab/sim"
	"schedlab/ui/export/internal/svg"
)

// A utilizationChart is the time series of the busy lanes, or of the allocated fraction of one resource.
type utilizationChart struct {
	*timeSeries
	// resource is nil if the chart counts lanes.
	resource      *sim.Resource
	totalCapacity float64
	title         string
	yAxis         svg.Axis
}

// newUtilizationCharts returns a chart for each resource of layout, or a single chart of the lanes if layout has no
// resources.
func newUtilizationCharts(layout sim.Layout, startTime sim.Time) []utilizationChart {
	if len(layout.Resources) == 0 {
		yAxis := svg.Axis{Max: float64(layout.Capacity()), Title: "busy " + layout.Unit + "s"}
		return []utilizationChart{{timeSeries: newTimeSeries(startTime), title: "Utilization", yAxis: yAxis}}
	}
	var charts []utilizationChart
	for _, resource := range layout.Resources {
		charts = append(charts, utilizationChart{
			timeSeries:    newTimeSeries(startTime),
			resource:      &resource,
			totalCapacity: float64(resource.ComputeTotalCapacity()),
			title:         "Utilization of " + resource.String(),
			yAxis:         svg.Axis{Max: 100, Title: "% allocated"},
		})
	}
	return charts
}

func (c *utilizationChart) addSpan(span sim.Span) {
	switch {
	case !span.Activity.IsProductive():
	case c.resource == nil:
		c.addInterval(span.From, span.To, float64(span.Lanes.Len()))
	default:
		amount := c.resource.SumAmounts(span.Lanes, span.Amounts)
		c.addInterval(span.From, span.To, 100*sim.DivideOrZero(float64(amount), c.totalCapacity))
	}
}
