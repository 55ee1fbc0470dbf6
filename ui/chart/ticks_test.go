package chart_test

import (
	"strings"
	"testing"
	"time"

	"schedlab/sim"
	"schedlab/ui/chart"
)

func TestRoundUpDuration(t *testing.T) {
	for input, expected := range map[sim.Time]sim.Time{
		0:                     sim.Microsecond,
		300 * sim.Millisecond: 500 * sim.Millisecond,
		501 * sim.Millisecond: sim.Second,
		16 * sim.Minute:       30 * sim.Minute,
		13 * sim.Hour:         sim.Day,
		21 * sim.Day:          50 * sim.Day,
	} {
		if actual := chart.RoundUpDuration(input); actual != expected {
			t.Errorf("RoundUpDuration(%v) = %v, expected %v", input, actual, expected)
		}
	}
}

func TestTimeTicksAlignToRoundTimes(t *testing.T) {
	dateClock := sim.Clock{Epoch: time.Date(1996, time.September, 23, 7, 10, 0, 0, time.UTC)}
	for _, testCase := range []struct {
		clock    sim.Clock
		from, to sim.Time
		expected string
	}{
		{from: 5 * sim.Second, to: 2 * sim.Minute, expected: "0:30, 1:00, 1:30"},
		{clock: dateClock, to: sim.Day, expected: "Mon 12:00, Mon 18:00, Tue 00:00, Tue 06:00"},
		{clock: dateClock, to: sim.Year, expected: "Oct 1996, Jan 1997, Apr 1997, Jul 1997"},
		{from: sim.Hour, to: sim.Hour, expected: ""},
	} {
		var labels []string
		for _, tick := range chart.ListTimeTicks(testCase.clock, testCase.from, testCase.to, 60) {
			labels = append(labels, tick.Label)
		}
		if actual := strings.Join(labels, ", "); actual != testCase.expected {
			t.Errorf("ticks from %v to %v = %q, expected %q", testCase.from, testCase.to, actual, testCase.expected)
		}
	}
}

func TestTickCountIsBoundedAtEveryScale(t *testing.T) {
	for _, clock := range []sim.Clock{{}, {Epoch: time.Unix(1e9, 0).UTC()}} {
		for endTime := sim.MaxSimulationTime; endTime > 0; endTime /= 3 {
			for _, columnCount := range []int{1, 80, 300} {
				if ticks := chart.ListTimeTicks(clock, 0, endTime, columnCount); len(ticks) > columnCount/8+2 {
					t.Errorf("%d ticks for %v in %d columns", len(ticks), endTime, columnCount)
				}
			}
		}
	}
}
