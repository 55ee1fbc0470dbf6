package export

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"image"
	"image/color"
	"image/png"

	"schedlab/sim"
	"schedlab/sim/view/raster"
	"schedlab/ui/export/internal/svg"
)

// maxDensityRows, with raster.MaxDensityColumns, limits a PNG image to 3 MB even if it is incompressible.
const maxDensityRows = 340

// jobOpacities is cycled by job index, to distinguish adjacent jobs that have the same activity.
var jobOpacities = [...]float64{1, 0.86, 0.72}

// coverageChannel is the element of raster.Channels that sums coverage. The elements before it sum red, green and blue.
const coverageChannel = 3

// A densityImage is a rasterized Gantt chart. Each pixel blends the colors of its spans, weighted by their coverage.
type densityImage struct {
	density *raster.Density
	// firstLane is the lane of the machine that is lane 0 of density.
	firstLane int32
	// resource determines the coverage of a span that shares its lanes. It may be nil.
	resource *sim.Resource
	// colorsByJob colors productive spans by job instead of by activity. It requires at most len(jobColors) jobs.
	colorsByJob bool
	// jobIDs, indexed like jobColors, and hasActivity record which colors are in use, for the legend.
	jobIDs      []string
	hasActivity [len(activityStyles)]bool
	hasSpans    bool
}

func newDensityImage(startTime, endTime sim.Time, lanes sim.Range, maxRowCount int) *densityImage {
	return &densityImage{
		density:   raster.NewDensity(startTime, endTime, lanes.Len(), min(lanes.Len(), maxRowCount)),
		firstLane: lanes.Lo,
		jobIDs:    make([]string, len(jobColors)),
	}
}

func (d *densityImage) addSpan(span sim.Span, isExcluded bool) {
	spanColor, opacity := activityStyles[span.Activity].densityColor, 1.0
	switch {
	case isExcluded:
		spanColor = excludedJobColor
	case span.Job == nil || !span.Activity.IsProductive():
		d.hasActivity[span.Activity] = true
	case d.colorsByJob:
		spanColor = selectJobColor(span.Job.Index)
		d.jobIDs[span.Job.Index%len(jobColors)] = span.Job.ID
	default:
		opacity = jobOpacities[span.Job.Index%len(jobOpacities)]
		d.hasActivity[span.Activity] = true
	}
	channels := raster.Channels{coverageChannel: 1}
	for i, component := range spanColor.splitComponents() {
		channels[i] = 255 - opacity*(255-component)
	}
	d.hasSpans = true
	if span.Amounts == nil || d.resource == nil {
		d.density.AddRectangle(span.From, span.To, d.convertLanes(span.Lanes), channels)
		return
	}
	for lanes, capacity := range d.resource.SplitLanes(span.Lanes) {
		fraction := sim.DivideOrZero(float64(span.Amounts[d.resource.Index]), float64(capacity))
		var scaledChannels raster.Channels
		scaledChannels.AddScaled(&channels, fraction)
		d.density.AddRectangle(span.From, span.To, d.convertLanes(sim.NodeSet{lanes}), scaledChannels)
	}
}

// convertLanes converts lanes of the machine to lanes of d.density.
func (d *densityImage) convertLanes(lanes sim.NodeSet) sim.NodeSet {
	if d.firstLane == 0 {
		return lanes
	}
	shiftedLanes := make(sim.NodeSet, len(lanes))
	for i, laneRange := range lanes {
		shiftedLanes[i] = sim.Range{Lo: laneRange.Lo - d.firstLane, Hi: laneRange.Hi - d.firstLane}
	}
	return shiftedLanes
}

// blendPixel fills the uncovered fraction of mean with idleColor. It quantizes each component to 6 bits, which halves
// the size of the PNG file.
func blendPixel(mean raster.Channels) color.RGBA {
	var components [3]uint8
	coverage := mean[coverageChannel]
	for i, idleComponent := range idleColor.splitComponents() {
		blendedComponent := (mean[i] + max(1-coverage, 0)*idleComponent) / max(coverage, 1)
		// 0.01 absorbs rounding errors at integers
		components[i] = uint8(min(max(blendedComponent+0.01, 0), 255))&^3 | 2
	}
	return color.RGBA{R: components[0], G: components[1], B: components[2], A: 255}
}

// renderPixels returns the image of the times before untilTime. It repeats each row to approximate displayHeight, so
// that lane edges remain sharp when a viewer interpolates.
func (d *densityImage) renderPixels(untilTime sim.Time, displayHeight int) *image.RGBA {
	columnCount, columns := d.density.ComputeMeans(untilTime)
	pixelsPerRow := max(displayHeight/d.density.RowCount(), 1)
	pixels := image.NewRGBA(image.Rect(0, 0, columnCount, d.density.RowCount()*pixelsPerRow))
	for columnIndex, means := range columns {
		for rowIndex, mean := range means {
			pixel := blendPixel(mean)
			for offset := range pixelsPerRow {
				pixels.SetRGBA(columnIndex, rowIndex*pixelsPerRow+offset, pixel)
			}
		}
	}
	return pixels
}

// drawImage embeds the times before untilTime in area, as a PNG image, and returns the legend entries.
func (d *densityImage) drawImage(canvas *svg.Canvas, area svg.PlotArea, untilTime sim.Time) []svg.LegendEntry {
	if !d.hasSpans {
		return nil
	}
	var encodedPNG bytes.Buffer
	// png.Encode fails only for an empty image or a write error, and neither can occur here.
	_ = png.Encode(&encodedPNG, d.renderPixels(untilTime, int(area.Height())))
	leftX := area.ValueToX(float64(d.density.ColumnToTime(0)))
	canvas.AddMarkup(`<image x="%v" y="%v" width="%v" height="%v" preserveAspectRatio="none" `+
		`xlink:href="data:image/png;base64,%s"/>`,
		leftX, area.Top, area.Right-leftX, area.Height(), base64.StdEncoding.EncodeToString(encodedPNG.Bytes()))

	var legend []svg.LegendEntry
	for colorIndex, jobID := range d.jobIDs {
		if jobID != "" {
			legend = append(legend, canvas.NewSwatch(jobID, selectJobColor(colorIndex).String()))
		}
	}
	for activity, style := range activityStyles {
		if d.hasActivity[activity] {
			label := cmp.Or(style.legendLabel, sim.Activity(activity).String())
			legend = append(legend, canvas.NewSwatch(label, style.densityColor.String()))
		}
	}
	return legend
}
