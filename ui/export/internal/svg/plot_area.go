package svg

import (
	"math"

	"schedlab/sim"
)

// XAxisHeight is the height of the labels and the title below a plot area.
const XAxisHeight = 42

// An Axis maps the values from Min to Max to one side of a PlotArea.
type Axis struct {
	Min, Max      float64
	IsLogarithmic bool
	Ticks         []Tick
	Title         string
}

// A Tick is a labeled value on an Axis.
type Tick struct {
	Value float64
	Label string
}

// normalizeValue clamps value to the axis, and returns its position from 0 to 1.
func (a Axis) normalizeValue(value float64) Px {
	value = min(max(value, a.Min), a.Max)
	if a.IsLogarithmic {
		return Px(sim.DivideOrZero(math.Log(value/a.Min), math.Log(a.Max/a.Min)))
	}
	return Px(sim.DivideOrZero(value-a.Min, a.Max-a.Min))
}

// MeasureLeftMargin returns the width of the labels and the title of a, if it is drawn as a y axis.
func (a Axis) MeasureLeftMargin() Px {
	var maxWidth Px
	for _, tick := range a.Ticks {
		maxWidth = max(maxWidth, MeasureText(tick.Label))
	}
	return maxWidth + 36
}

// A PlotArea is a rectangle with XAxis along its bottom edge and YAxis along its left edge.
type PlotArea struct {
	Rect
	XAxis, YAxis Axis
}

// ValueToX converts a value of a.XAxis to a coordinate.
func (a PlotArea) ValueToX(value float64) Px { return a.Left + a.Width()*a.XAxis.normalizeValue(value) }

// ValueToY converts a value of a.YAxis to a coordinate.
func (a PlotArea) ValueToY(value float64) Px {
	return a.Bottom - a.Height()*a.YAxis.normalizeValue(value)
}

// DrawXAxis draws the x axis of area. It omits each label that would overlap the previous label.
func (c *Canvas) DrawXAxis(area PlotArea) {
	c.DrawLine(area.Left, area.Bottom, area.Right, area.Bottom, ForegroundColor)
	var minLabelLeft Px
	for _, tick := range area.XAxis.Ticks {
		x, halfWidth := area.ValueToX(tick.Value), MeasureText(tick.Label)/2
		c.DrawLine(x, area.Bottom, x, area.Bottom+4, ForegroundColor)
		if labelX := min(x, c.Width-halfWidth); tick.Label != "" && labelX-halfWidth >= minLabelLeft {
			c.DrawText(labelX, area.Bottom+14, AlignCenter, tick.Label)
			minLabelLeft = labelX + halfWidth + 3
		}
	}
	c.DrawText(area.CenterX(), area.Bottom+32, AlignCenter+SecondaryText, TruncateText(area.XAxis.Title, area.Width()))
}

// DrawVerticalGrid draws a grid line at each tick of the x axis of area.
func (c *Canvas) DrawVerticalGrid(area PlotArea) {
	for _, tick := range area.XAxis.Ticks {
		x := area.ValueToX(tick.Value)
		c.DrawLine(x, area.Top, x, area.Bottom, GridColor)
	}
}

// DrawYAxis draws the y axis of area with a grid line at each tick. Call it before drawing the data.
func (c *Canvas) DrawYAxis(area PlotArea) {
	for _, tick := range area.YAxis.Ticks {
		y := area.ValueToY(tick.Value)
		c.DrawLine(area.Left, y, area.Right, y, GridColor)
		c.DrawText(area.Left-7, y, AlignRight, tick.Label)
	}
	c.DrawYAxisTitle(area, area.YAxis.Title)
}

// DrawYAxisTitle draws title, rotated, at the left edge of c and vertically centered on area.
func (c *Canvas) DrawYAxisTitle(area PlotArea, title string) {
	c.DrawText(12, area.CenterY(), FormatRotation(12, area.CenterY())+AlignCenter+SecondaryText, title)
}
