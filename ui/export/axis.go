package export

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/ui/chart"
	"schedlab/ui/export/internal/svg"
)

// roundUpStep returns the smallest value that is at least minStep, and is 1, 2 or 5 times a power of 10.
func roundUpStep(minStep float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(minStep)))
	for _, digit := range []float64{1, 2, 5} {
		if digit*power >= minStep*(1-1e-9) {
			return digit * power
		}
	}
	return 10 * power
}

// listLinearTicks returns a tick at each multiple of step from minValue to maxValue.
func listLinearTicks(minValue, maxValue, step float64) []svg.Tick {
	const maxTickCount = 50
	var ticks []svg.Tick
	for i := math.Ceil(minValue/step - 1e-9); i*step <= maxValue+step*1e-6 && len(ticks) < maxTickCount; i++ {
		ticks = append(ticks, newNumericTick(i*step))
	}
	return ticks
}

func newNumericTick(value float64) svg.Tick {
	if value == math.Trunc(value) && math.Abs(value) < 1e12 {
		return svg.Tick{Value: value, Label: format.GroupThousands(int(value))}
	}
	return svg.Tick{Value: value, Label: strconv.FormatFloat(value, 'g', 10, 64)}
}

// A timeUnit is a unit for the labels of an axis that spans at least minDuration.
type timeUnit struct {
	size, minDuration sim.Time
	name              string
}

// timeUnits is in decreasing order of size.
var timeUnits = []timeUnit{
	{size: sim.Year, minDuration: 3 * sim.Year, name: "years"},
	{size: sim.Day, minDuration: 4 * sim.Day, name: "days"},
	{size: sim.Hour, minDuration: 3 * sim.Hour, name: "hours"},
	{size: sim.Minute, minDuration: 7 * sim.Minute, name: "minutes"},
	{size: sim.Second, minDuration: sim.Second, name: "seconds"},
	{size: sim.Millisecond, minDuration: sim.Millisecond, name: "ms"},
	{size: sim.Microsecond, name: "µs"},
}

// selectTimeUnit returns the largest unit for an axis that spans duration. A unit above one second must also divide
// the time of each of ticks.
func selectTimeUnit(duration sim.Time, ticks []chart.TimeTick) timeUnit {
	for _, unit := range timeUnits {
		isFractional := func(tick chart.TimeTick) bool { return tick.At%unit.size != 0 }
		if duration >= unit.minDuration && (unit.size <= sim.Second || !slices.ContainsFunc(ticks, isFractional)) {
			return unit
		}
	}
	return timeUnits[len(timeUnits)-1]
}

// newTimeAxis returns an axis of the given width over [startTime, endTime], in microseconds. Its labels are dates if
// clock has dates and the interval is at least 10 minutes. Otherwise they are the time since startTime, in the unit of
// its title.
func newTimeAxis(clock sim.Clock, startTime, endTime sim.Time, width svg.Px) svg.Axis {
	if clock.HasDates() && endTime-startTime >= 10*sim.Minute {
		return newClockAxis(clock, startTime, endTime, width)
	}
	axis := svg.Axis{Min: float64(startTime), Max: float64(endTime)}
	columnCount := int(width / svg.CharacterWidth)
	ticks := chart.ListTimeTicks(sim.Clock{}, 0, endTime-startTime+1, columnCount)
	unit := selectTimeUnit(endTime-startTime, ticks)
	for _, tick := range ticks {
		label := newNumericTick(float64(tick.At) / float64(unit.size)).Label
		axis.Ticks = append(axis.Ticks, svg.Tick{Value: float64(startTime + tick.At), Label: label})
	}
	axis.Title = "time (" + unit.name + ")"
	if startTime > 0 {
		axis.Title += " after " + clock.Format(startTime)
	}
	return axis
}

// newClockAxis returns an axis of the given width over [startTime, endTime], in microseconds, with the labels of the
// workbench.
func newClockAxis(clock sim.Clock, startTime, endTime sim.Time, width svg.Px) svg.Axis {
	axis := svg.Axis{Min: float64(startTime), Max: float64(endTime), Title: "time"}
	if clock.HasDates() {
		axis.Title += ", from " + clock.ToDate(startTime).Format("Mon 2 Jan 2006 15:04")
	}
	for _, tick := range chart.ListTimeTicks(clock, startTime, endTime+1, int(width/svg.CharacterWidth)) {
		axis.Ticks = append(axis.Ticks, svg.Tick{Value: float64(tick.At), Label: tick.Label})
	}
	return axis
}

// newCountAxis returns an axis from 0 to maxCount, with at most stepCount integer steps.
func newCountAxis(maxCount float64, stepCount int, title string) svg.Axis {
	maxCount = max(maxCount, 1)
	step := max(roundUpStep(maxCount/float64(stepCount)), 1)
	return svg.Axis{Max: maxCount, Ticks: listLinearTicks(0, maxCount, step), Title: title}
}

// newMetricAxis returns an axis for values of metric from minValue to maxValue. It is logarithmic if allowLogScale is
// true and the values are positive and span more than two orders of magnitude. Otherwise it includes 0.
func newMetricAxis(metric sim.Metric, minValue, maxValue float64, allowLogScale bool) svg.Axis {
	unitSize, unitSuffix := selectDisplayUnit(metric.Unit, maxValue)
	minValue, maxValue = minValue/unitSize, maxValue/unitSize
	axis := newLinearAxis(min(minValue, 0), maxValue)
	if allowLogScale && minValue > 0 && maxValue > 100*minValue {
		axis = newLogAxis(minValue, maxValue)
		unitSuffix += logScaleSuffix
	}
	axis.Title = formatMetricName(metric.Name) + unitSuffix
	axis.Min, axis.Max = axis.Min*unitSize, axis.Max*unitSize
	for i := range axis.Ticks {
		axis.Ticks[i].Value *= unitSize
	}
	return axis
}

const logScaleSuffix = ", log scale"

// selectDisplayUnit returns the size of the unit in which to label values up to maxValue, and a suffix that names it.
func selectDisplayUnit(unit sim.Unit, maxValue float64) (size float64, titleSuffix string) {
	switch {
	case unit == sim.Duration:
		selectedUnit := selectTimeUnit(cmp.Or(sim.Seconds(maxValue), sim.Second), nil)
		return selectedUnit.size.Seconds(), " (" + selectedUnit.name + ")"
	case unit == sim.Fraction:
		return 0.01, " (%)"
	case unit == sim.PerSecond && maxValue < 0.1:
		return 1 / 3600.0, " (per hour)"
	case unit == sim.PerSecond:
		return 1, " (per second)"
	}
	return 1, ""
}

// newLinearAxis returns an axis between the round values that enclose minValue and maxValue.
func newLinearAxis(minValue, maxValue float64) svg.Axis {
	if maxValue <= minValue {
		maxValue = minValue + 1
	}
	step := roundUpStep((maxValue - minValue) / 6)
	axis := svg.Axis{Min: math.Floor(minValue/step) * step, Max: math.Ceil(maxValue/step-1e-9) * step}
	axis.Ticks = listLinearTicks(axis.Min, axis.Max, step)
	return axis
}

// newLogAxis returns an axis between the powers of 10 that enclose minValue and maxValue, which must be positive.
func newLogAxis(minValue, maxValue float64) svg.Axis {
	minExponent, maxExponent := int(math.Floor(math.Log10(minValue))), int(math.Ceil(math.Log10(maxValue)))
	axis := svg.Axis{Min: math.Pow10(minExponent), Max: math.Pow10(maxExponent), IsLogarithmic: true}
	for exponent := minExponent; exponent <= maxExponent; exponent++ {
		axis.Ticks = append(axis.Ticks, newNumericTick(math.Pow10(exponent)))
	}
	return axis
}
