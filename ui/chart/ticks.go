// Package chart selects and labels the ticks of a time axis, for both the workbench and the exported charts.
package chart

import (
	"slices"
	"time"

	"schedlab/sim"
)

const (
	// minTickColumns is the minimum distance between ticks, and labelPadding the minimum gap between their labels.
	// Both are in characters.
	minTickColumns = 12
	labelPadding   = 5
	// minCalendarStep is the smallest step at which the ticks of a date axis are at the starts of months.
	minCalendarStep = 50 * sim.Day
)

// A TimeTick is a labeled position on a time axis.
type TimeTick struct {
	At    sim.Time
	Label string
}

// clockSteps lists the round durations from one second to half a day, in increasing order.
var clockSteps = []sim.Time{
	sim.Second, 2 * sim.Second, 5 * sim.Second, 10 * sim.Second, 15 * sim.Second, 30 * sim.Second,
	sim.Minute, 2 * sim.Minute, 5 * sim.Minute, 10 * sim.Minute, 15 * sim.Minute, 30 * sim.Minute,
	sim.Hour, 2 * sim.Hour, 3 * sim.Hour, 6 * sim.Hour, 12 * sim.Hour,
}

// RoundUpDuration returns the smallest round duration that is at least minDuration. Below one second and above
// 12 hours, the round durations are 1, 2 or 5 times a power of 10 of microseconds and of days respectively.
func RoundUpDuration(minDuration sim.Time) sim.Time {
	unit := sim.Microsecond
	if stepIndex, _ := slices.BinarySearch(clockSteps, minDuration); stepIndex == len(clockSteps) {
		unit = sim.Day
	} else if minDuration > sim.Second/2 {
		return clockSteps[stepIndex]
	}
	return roundUpDecimal(minDuration, unit)
}

// roundUpDecimal returns the smallest of 1, 2 and 5 times unit times a power of 10 that is at least minDuration.
func roundUpDecimal(minDuration, unit sim.Time) sim.Time {
	for ; ; unit *= 10 {
		for _, step := range []sim.Time{unit, 2 * unit, 5 * unit} {
			if step >= minDuration {
				return step
			}
		}
	}
}

// ListTimeTicks returns the ticks in [startTime, endTime) for an axis that is columnCount characters wide. The step is
// a round duration at which the labels do not overlap. If clock has dates, ticks align to midnight or to the starts of
// months.
func ListTimeTicks(clock sim.Clock, startTime, endTime sim.Time, columnCount int) []TimeTick {
	if endTime <= startTime || columnCount <= 0 {
		return nil
	}
	step := selectStep(clock, endTime-startTime, columnCount, minTickColumns)
	labelWidth := len(formatTickLabel(clock, endTime-endTime%step, step))
	step = selectStep(clock, endTime-startTime, columnCount, max(labelWidth+labelPadding, minTickColumns))
	if clock.HasDates() && step >= minCalendarStep {
		return listMonthTicks(clock, startTime, endTime, step)
	}
	var timeOfDay sim.Time
	if clock.HasDates() {
		timeOfDay = (sim.Time(clock.Epoch.UnixMicro())%sim.Day + sim.Day) % sim.Day
	}
	var ticks []TimeTick
	for tickTime := (startTime+timeOfDay+step-1)/step*step - timeOfDay; tickTime < endTime; tickTime += step {
		ticks = append(ticks, TimeTick{At: tickTime, Label: formatTickLabel(clock, tickTime, step)})
	}
	return ticks
}

// selectStep returns the smallest round step that spans tickColumns of the columnCount columns that show duration.
func selectStep(clock sim.Clock, duration sim.Time, columnCount, tickColumns int) sim.Time {
	divisor, factor := sim.Time(columnCount), sim.Time(min(tickColumns, columnCount))
	// The quotient and the remainder are scaled separately, because duration*factor can overflow.
	minStep := duration/divisor*factor + (duration%divisor*factor+divisor-1)/divisor
	if clock.IsUnitless {
		return roundUpDecimal(minStep, sim.Microsecond)
	}
	return RoundUpDuration(minStep)
}

// listMonthTicks returns ticks at the starts of months in [startTime, endTime), approximately step apart.
func listMonthTicks(clock sim.Clock, startTime, endTime, step sim.Time) []TimeTick {
	monthCount := int(min((step+15*sim.Day)/(30*sim.Day), 6))
	if step > sim.Year {
		monthCount = 12 * int((step+sim.Year/2)/sim.Year)
	}
	var ticks []TimeTick
	january := time.Date(clock.ToDate(startTime).Year(), time.January, 1, 0, 0, 0, 0, time.UTC)
	for date, endDate := january, clock.ToDate(endTime); date.Before(endDate); date = date.AddDate(0, monthCount, 0) {
		if tickTime := sim.Time(date.UnixMicro() - clock.Epoch.UnixMicro()); tickTime >= startTime {
			ticks = append(ticks, TimeTick{At: tickTime, Label: formatTickLabel(clock, tickTime, step)})
		}
	}
	return ticks
}

// formatTickLabel formats tickTime, omitting the units that are smaller than step.
func formatTickLabel(clock sim.Clock, tickTime, step sim.Time) string {
	switch {
	case clock.HasDates() && step >= minCalendarStep:
		return clock.ToDate(tickTime).Format("Jan 2006")
	case clock.HasDates() && step >= sim.Day:
		return clock.ToDate(tickTime).Format("Mon 2 Jan")
	case clock.HasDates() && step >= sim.Minute:
		return clock.ToDate(tickTime).Format("Mon 15:04")
	case step >= sim.Hour && tickTime > 0 && !clock.IsUnitless:
		return tickTime.String()
	}
	return clock.Format(tickTime)
}
