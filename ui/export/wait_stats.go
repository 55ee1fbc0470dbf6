package export

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/ui/export/internal/svg"
)

const maxLongestWaits = 10

// waitStats accumulates the wait and response times of the measured jobs.
type waitStats struct {
	waits, responses []sim.Time
	// totalsBySizeClass is indexed by sim.SizeClass.
	totalsBySizeClass [32]struct {
		jobCount         int
		totalWaitSeconds float64
	}
	// longestWaits contains at most maxLongestWaits outcomes, sorted by compareWaitsDescending.
	longestWaits []sim.Outcome
}

func (s *waitStats) addOutcome(outcome sim.Outcome) {
	s.waits = append(s.waits, outcome.Wait())
	s.responses = append(s.responses, outcome.End-outcome.Job.Submit)
	totals := &s.totalsBySizeClass[sim.ClassifySize(countJobLanes(outcome))]
	totals.jobCount++
	totals.totalWaitSeconds += outcome.Wait().Seconds()
	if len(s.longestWaits) < maxLongestWaits || compareWaitsDescending(outcome, s.longestWaits[maxLongestWaits-1]) < 0 {
		s.longestWaits = append(s.longestWaits, outcome)
		slices.SortStableFunc(s.longestWaits, compareWaitsDescending)
		s.longestWaits = s.longestWaits[:min(len(s.longestWaits), maxLongestWaits)]
	}
}

// compareWaitsDescending orders outcomes by decreasing wait time, and then by decreasing response time.
func compareWaitsDescending(a, b sim.Outcome) int {
	return cmp.Or(cmp.Compare(b.Wait(), a.Wait()), cmp.Compare(b.End-b.Job.Submit, a.End-a.Job.Submit))
}

// selectAllPercentiles returns the 1st to the 100th percentile of durations.
func selectAllPercentiles(durations []sim.Time) []sim.Time {
	percents := make([]int, 100)
	for i := range percents {
		percents[i] = i + 1
	}
	return sim.SelectPercentiles(slices.Values([][]sim.Time{durations}), percents...)
}

// drawDistributions draws the cumulative distributions of wait and response times, and sets canvas.Height.
func (s *waitStats) drawDistributions(canvas *svg.Canvas) {
	curves := [][]sim.Time{selectAllPercentiles(s.waits), selectAllPercentiles(s.responses)}
	var legend []svg.LegendEntry
	for i, label := range []string{"wait", "response"} {
		legend = append(legend, svg.LegendEntry{Label: label, DrawSymbol: func(rect svg.Rect) {
			canvas.StrokePath(fmt.Sprintf("M%v %vH%v", rect.Left, rect.CenterY(), rect.Right), svg.Series(i))
		}})
	}
	area := svg.PlotArea{
		XAxis: newDurationAxis(slices.Concat(curves...)),
		YAxis: newMetricAxis(sim.Metric{Name: "jobs", Unit: sim.Fraction}, 0, 1, false),
	}
	area.Left, area.Right = area.YAxis.MeasureLeftMargin(), canvas.Width-16
	area.Top = canvas.DrawLegend(area.Left, 0, legend) + 10
	area.Bottom = area.Top + 190
	canvas.DrawYAxis(area)
	canvas.DrawXAxis(area)
	for i, percentiles := range curves {
		canvas.StrokePath(formatDistributionPath(area, percentiles), svg.Series(i))
	}
	canvas.Height = area.Bottom + svg.XAxisHeight
}

// formatDistributionPath returns the step function of percentiles in area. It starts at the fraction of zero values,
// which a logarithmic axis cannot show.
func formatDistributionPath(area svg.PlotArea, percentiles []sim.Time) string {
	computeY := func(percentileCount int) svg.Px {
		return area.ValueToY(float64(percentileCount) / float64(len(percentiles)))
	}
	zeroCount, _ := slices.BinarySearch(percentiles, sim.Microsecond)
	var path strings.Builder
	fmt.Fprintf(&path, "M%v %v", area.Left, computeY(zeroCount))
	for i := zeroCount; i < len(percentiles); i++ {
		fmt.Fprintf(&path, "H%vV%v", area.ValueToX(float64(percentiles[i])), computeY(i+1))
	}
	fmt.Fprintf(&path, "H%v", area.Right)
	return path.String()
}

// durationTicks lists the candidate ticks of a logarithmic duration axis, in increasing order.
var durationTicks = []sim.Time{
	sim.Microsecond, 10 * sim.Microsecond, 100 * sim.Microsecond,
	sim.Millisecond, 10 * sim.Millisecond, 100 * sim.Millisecond,
	sim.Second, 10 * sim.Second, sim.Minute, 10 * sim.Minute, sim.Hour, 6 * sim.Hour,
	sim.Day, 10 * sim.Day, 100 * sim.Day, 1000 * sim.Day, 10_000 * sim.Day, sim.MaxSimulationTime,
}

// newDurationAxis returns a logarithmic axis that encloses the positive values of durations. If that requires more than
// maxTickCount ticks, it omits the smallest ticks.
func newDurationAxis(durations []sim.Time) svg.Axis {
	const maxTickCount = 8
	maxDuration := slices.Max(durations)
	minDuration := maxDuration
	for _, duration := range durations {
		if duration > 0 {
			minDuration = min(minDuration, duration)
		}
	}
	firstIndex, _ := slices.BinarySearch(durationTicks, minDuration)
	lastIndex, _ := slices.BinarySearch(durationTicks, maxDuration)
	lastIndex = min(max(lastIndex, 1), len(durationTicks)-1)
	firstIndex = max(firstIndex-1, lastIndex+1-maxTickCount, 0)
	axis := svg.Axis{
		Min: float64(durationTicks[firstIndex]), Max: float64(durationTicks[lastIndex]), IsLogarithmic: true,
		Title: "duration" + logScaleSuffix,
	}
	for _, duration := range durationTicks[firstIndex : lastIndex+1] {
		axis.Ticks = append(axis.Ticks, svg.Tick{Value: float64(duration), Label: duration.String()})
	}
	return axis
}

// buildSizeClassBars returns a bar with the mean wait of each non-empty size class, and their axis. laneUnit is the
// noun for a job's size, such as "node".
func (s *waitStats) buildSizeClassBars(laneUnit string) ([]svg.Bar, svg.Axis) {
	meanWait := sim.Metric{Name: "mean wait", Unit: sim.Duration}
	var bars []svg.Bar
	maxValue := 0.0
	for i, totals := range s.totalsBySizeClass {
		if totals.jobCount == 0 {
			continue
		}
		sizeClass := sim.SizeClass(i)
		label := format.FormatCount(sizeClass.MaxNodes(), laneUnit)
		if sizeClass.MinNodes() < sizeClass.MaxNodes() {
			label = format.GroupThousands(sizeClass.MinNodes()) + "–" + label
		}
		meanWait.Value = totals.totalWaitSeconds / float64(totals.jobCount)
		maxValue = max(maxValue, meanWait.Value)
		bars = append(bars, svg.Bar{
			Label:      label,
			ValueLabel: meanWait.String(),
			Tooltip:    format.FormatCount(totals.jobCount, "job"),
			Value:      meanWait.Value,
		})
	}
	return bars, newMetricAxis(meanWait, 0, maxValue, false)
}
