package export

import (
	"fmt"
	"strings"

	"schedlab/sim"
	"schedlab/sim/view/raster"
	"schedlab/ui/export/internal/svg"
)

var singleLane = sim.NewNodeRange(0, 1)

// A timeSeries is a count over time, downsampled to constant memory.
type timeSeries struct{ density *raster.Density }

func newTimeSeries(startTime sim.Time) *timeSeries {
	return &timeSeries{density: raster.NewDensity(startTime, startTime, 1, 1)}
}

// addInterval increases the series by increment during [startTime, endTime).
func (s *timeSeries) addInterval(startTime, endTime sim.Time, increment float64) {
	s.density.AddRectangle(startTime, endTime, singleLane, raster.Channels{increment})
}

// drawAreaChart draws the series up to untilTime, with the horizontal extent and x axis of area, and sets
// canvas.Height. The y axis has the title of area.YAxis, and extends at least to its Max.
func (s *timeSeries) drawAreaChart(canvas *svg.Canvas, area svg.PlotArea, untilTime sim.Time, series svg.Series) {
	_, columns := s.density.ComputeMeans(untilTime)
	maxCount := area.YAxis.Max
	for _, means := range columns {
		maxCount = max(maxCount, means[0][0])
	}
	area.Top, area.Bottom = 8, 128
	area.YAxis = newCountAxis(maxCount, 5, area.YAxis.Title)
	canvas.DrawYAxis(area)
	computeX := func(columnIndex int) svg.Px { return area.ValueToX(float64(s.density.ColumnToTime(columnIndex))) }
	var path strings.Builder
	fmt.Fprintf(&path, "M%v %v", computeX(0), area.Bottom)
	for columnIndex, means := range columns {
		fmt.Fprintf(&path, "V%vH%v", area.ValueToY(means[0][0]), computeX(columnIndex+1))
	}
	canvas.AddMarkup(`<path d="%sV%vz" fill="%s" fill-opacity=".75"/>`, path.String(), area.Bottom, series.Color())
	canvas.DrawXAxis(area)
	canvas.Height = area.Bottom + svg.XAxisHeight
}
