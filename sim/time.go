package sim

import (
	"math"
	"strconv"
)

// Time is a simulation time or a duration, in microseconds.
type Time int64

// Units of time.
const (
	Microsecond Time = 1
	Millisecond      = 1000 * Microsecond
	Second           = 1000 * Millisecond
	Minute           = 60 * Second
	Hour             = 60 * Minute
	Day              = 24 * Hour
	Year             = 365 * Day
)

const (
	// MaxInputTime is the largest time that an input may contain.
	MaxInputTime = 1000 * Year
	// MaxSimulationTime is the latest time that a run may reach. It ensures that sums of times are less than Never.
	MaxSimulationTime = 100 * MaxInputTime
	// Never is later than every event.
	Never Time = 1 << 62
)

// Seconds converts seconds to the nearest microsecond, and saturates at MaxSimulationTime.
func Seconds(seconds float64) Time {
	// math.Floor compiles to one instruction, and math.Round does not.
	microseconds := float64(seconds*1e6) + 0.5 // the conversion prevents a fused multiply-add
	if microseconds < 0 {
		microseconds = math.Floor(microseconds)
	} else if microseconds > float64(MaxSimulationTime) {
		return MaxSimulationTime
	}
	return Time(microseconds)
}

// Seconds returns t in seconds, the unit of JSON and CSV output.
func (t Time) Seconds() float64 { return float64(t) / 1e6 }

// RoundUp returns the smallest multiple of resolution that is at least t. It returns t if resolution is 0.
func (t Time) RoundUp(resolution Time) Time {
	if resolution == 0 {
		return t
	}
	return (t + resolution - 1) / resolution * resolution
}

var unitsAboveSecond = []struct {
	suffix   string
	duration Time
}{{"d", Day}, {"h", Hour}, {"m", Minute}}

// String formats t exactly, in a form that ParseTime accepts: "1h30m", "1.5s", "250us".
func (t Time) String() string {
	switch {
	case t >= Never:
		return "never"
	case t < 0:
		return "-" + (-t).String()
	case t == 0:
		return "0s"
	case t < Millisecond:
		return strconv.Itoa(int(t)) + "us"
	case t < Second:
		return strconv.FormatFloat(float64(t)/1e3, 'f', -1, 64) + "ms"
	}
	formattedTime := ""
	for _, unit := range unitsAboveSecond {
		if t >= unit.duration {
			formattedTime += strconv.FormatInt(int64(t/unit.duration), 10) + unit.suffix
			t %= unit.duration
		}
	}
	if t > 0 {
		formattedTime += strconv.FormatFloat(t.Seconds(), 'f', -1, 64) + "s"
	}
	return formattedTime
}

// FormatApproximate rounds t to two units or three significant digits, for tables and labels: "2d3h", "1.25s".
func (t Time) FormatApproximate() string { return t.formatRounded(math.Round) }

// FormatRoundedDown is like FormatApproximate, for an upper bound that must not be overstated.
func (t Time) FormatRoundedDown() string { return t.formatRounded(math.Floor) }

func (t Time) formatRounded(roundValue func(float64) float64) string {
	resolution := Microsecond
	switch magnitude := max(t, -t); {
	case magnitude >= Never:
		return t.String()
	case magnitude >= 100*Day:
		resolution = Day
	case magnitude >= Day:
		resolution = Hour
	case magnitude >= Hour:
		resolution = Minute
	case magnitude >= Minute:
		resolution = Second
	default:
		for magnitude/resolution >= 1000 {
			resolution *= 10
		}
	}
	return (Time(roundValue(float64(t)/float64(resolution))) * resolution).String()
}
