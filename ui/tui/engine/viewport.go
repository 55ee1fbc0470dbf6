package engine

import (
	"cmp"
	"slices"

	"schedlab/scenarios/replay"
	"schedlab/sim"
	"schedlab/sim/view/raster"
	"schedlab/ui/tui/frame"
)

const (
	minSpan = 50 * sim.Microsecond
	// maxWholeRunJobs is the job count up to which the automatic zoom shows the whole run.
	maxWholeRunJobs = 24
	// maxSampledJobs is the number of jobs from which the automatic zoom is computed.
	maxSampledJobs = 2000
)

// A viewport is the range of time and lanes that the chart shows.
type viewport struct {
	startTime, span sim.Time
	// isFollowing scrolls the chart so that the current time is visible.
	isFollowing bool
	// isAutomatic is set until the user zooms.
	isAutomatic   bool
	showsWholeRun bool
	// hasPlan is set once a snapshot has had a plan. Half of the chart then shows the future.
	hasPlan bool
	// laneCount is 0 if all lanes are visible.
	firstLane, laneCount int
	// resourcePosition selects one of the machine's resources, modulo their number.
	resourcePosition int
	// clockResolution is the resolution of the times on the screen at the automatic zoom, or 0 for exact times.
	clockResolution sim.Time
}

// fitToSession sets the span to the whole of a small run, or else to seven median runtimes.
func (v *viewport) fitToSession(session *replay.Session) {
	jobs := session.Main.Jobs()
	endTime, isFinal := session.LastEventTime()
	runDuration := endTime - session.FirstEventTime()
	if runDuration <= minSpan {
		runDuration = sim.Minute
	}
	v.isAutomatic = true
	v.showsWholeRun = isFinal && len(jobs) <= maxWholeRunJobs
	if v.showsWholeRun {
		v.span = runDuration + runDuration/12
	} else {
		v.span = 7 * computeWeightedMedianRuntime(jobs[:min(len(jobs), maxSampledJobs)])
		if v.span == 0 || isFinal && v.span > runDuration {
			v.span = runDuration
		}
	}
	v.span = max(v.span, minSpan)
	v.clockResolution = chooseClockResolution(session, v.span)
}

// computeWeightedMedianRuntime returns the median runtime of the finished jobs, weighted by node-seconds, or 0.
func computeWeightedMedianRuntime(jobs []replay.JobTimes) sim.Time {
	getRuntime := func(job replay.JobTimes) sim.Time { return job.End - job.Start }
	getWeight := func(job replay.JobTimes) float64 { return float64(max(job.NodeCount, 1)) * float64(getRuntime(job)) }
	jobs = slices.DeleteFunc(slices.Clone(jobs), func(job replay.JobTimes) bool {
		return job.End == sim.Never || job.Start == sim.Never
	})
	slices.SortFunc(jobs, func(a, b replay.JobTimes) int { return cmp.Compare(getRuntime(a), getRuntime(b)) })
	remainingWeight := 0.0
	for _, job := range jobs {
		remainingWeight += getWeight(job) / 2
	}
	for _, job := range jobs {
		remainingWeight -= getWeight(job)
		if remainingWeight <= 0 {
			return getRuntime(job)
		}
	}
	return 0
}

// followTime scrolls to now if isFollowing is set. firstEventTime is the time of the first event.
func (v *viewport) followTime(firstEventTime, now sim.Time) {
	if !v.isFollowing {
		return
	}
	pastSpan := v.span - v.span/8
	if v.hasPlan {
		pastSpan = v.span / 2
	}
	v.startTime = max(firstEventTime, now-pastSpan)
	if v.showsWholeRun && now < firstEventTime+v.span {
		v.startTime = firstEventTime
	}
	v.startTime = min(v.startTime, now)
}

// computeGrid divides the viewport into raster cells, and returns the number of raster rows in each terminal row.
// Columns are aligned to multiples of their duration after firstEventTime, so that scrolling does not change their
// content.
func (v *viewport) computeGrid(
	firstEventTime sim.Time, layout *sim.Layout, size frame.ChartSize,
) (raster.Viewport, int) {
	totalLaneCount := layout.Lanes
	columnCount := sim.Time(size.ColumnCount)
	columnDuration := max((v.span+columnCount-1)/columnCount, 1)
	gridStartTime := v.startTime - (v.startTime-firstEventTime)%columnDuration
	visibleLaneCount := min(cmp.Or(v.laneCount, totalLaneCount), totalLaneCount)
	v.firstLane = min(max(v.firstLane, 0), totalLaneCount-visibleLaneCount)
	grid := raster.Viewport{
		From:        gridStartTime,
		To:          gridStartTime + columnDuration*columnCount,
		FirstLane:   v.firstLane,
		EndLane:     v.firstLane + visibleLaneCount,
		ColumnCount: size.ColumnCount,
		RowCount:    size.RowCount,
	}
	if visibleLaneCount <= size.RowCount {
		grid.RowCount -= size.RowCount % visibleLaneCount
	}
	if size.AllowsHalfRows && (visibleLaneCount > size.RowCount || len(layout.Resources) > 0) {
		grid.RowCount *= 2
		if evenLaneCount := visibleLaneCount + visibleLaneCount%2; visibleLaneCount > size.RowCount &&
			evenLaneCount <= grid.RowCount {
			// Each lane occupies exactly one half row, because lanes of unequal heights would distort the jobs' sizes.
			grid.EndLane, grid.RowCount = grid.FirstLane+evenLaneCount, evenLaneCount
		}
		return grid, 2
	}
	return grid, 1
}

func (v *viewport) setSpan(span sim.Time) {
	v.span = min(max(span, minSpan), sim.MaxSimulationTime/4)
	v.isAutomatic = false
	v.showsWholeRun = false
}

// A viewportRequest changes only the viewport, so the engine may apply it between the slices of a task.
type viewportRequest interface {
	Request
	isViewportRequest()
}

func (ZoomTime) isViewportRequest()    {}
func (ZoomLanes) isViewportRequest()   {}
func (Pan) isViewportRequest()         {}
func (ScrollLanes) isViewportRequest() {}

// ZoomTime multiplies the visible time span by Factor.
type ZoomTime struct {
	Factor float64
	// Anchor is the time whose screen position is fixed. The default is the current time or, after panning, the center.
	Anchor *sim.Time
}

func (r ZoomTime) applyToController(c *controller) error {
	chartViewport := &c.viewport
	anchor := c.getSession().Now()
	if r.Anchor != nil {
		anchor = *r.Anchor
	} else if !chartViewport.isFollowing {
		anchor = chartViewport.startTime + chartViewport.span/2
	}
	previousSpan := chartViewport.span
	chartViewport.setSpan(sim.Time(float64(chartViewport.span) * r.Factor))
	chartViewport.startTime = max(
		anchor-sim.Time(float64(anchor-chartViewport.startTime)*float64(chartViewport.span)/float64(previousSpan)), 0)
	return nil
}

// ZoomLanes multiplies the number of visible lanes by Factor.
type ZoomLanes struct {
	Factor float64
	// Anchor is the lane whose screen position is fixed. The default is the selected job's first lane, or the top lane.
	Anchor *int
}

func (r ZoomLanes) applyToController(c *controller) error {
	chartViewport, state := &c.viewport, c.getMainState()
	anchor := chartViewport.firstLane
	if r.Anchor != nil {
		anchor = *r.Anchor
	} else if lanes := state.outcome.Lanes; len(lanes) > 0 {
		anchor = int(lanes[0].Lo)
	}
	previousCount := cmp.Or(chartViewport.laneCount, state.layout.Lanes)
	chartViewport.laneCount = min(max(int(float64(previousCount)*r.Factor), 2), state.layout.Lanes)
	chartViewport.firstLane = anchor - (anchor-chartViewport.firstLane)*chartViewport.laneCount/previousCount
	return nil
}

// Pan moves the viewport by a fraction of its time span and by a number of lanes, and stops following.
type Pan struct {
	SpanFraction float64
	LaneCount    int
}

func (r Pan) applyToController(c *controller) error {
	chartViewport := &c.viewport
	chartViewport.startTime = min(max(chartViewport.startTime+sim.Time(r.SpanFraction*float64(chartViewport.span)), 0),
		sim.MaxSimulationTime)
	chartViewport.firstLane += r.LaneCount
	chartViewport.isFollowing = false
	return nil
}

// ScrollLanes moves the viewport by a quarter of the visible lanes. Direction is -1 (up) or 1 (down).
type ScrollLanes struct{ Direction int }

func (r ScrollLanes) applyToController(c *controller) error {
	c.viewport.firstLane += r.Direction * max(c.viewport.laneCount/4, 1)
	return nil
}

// SetZoom sets the visible time span, and follows the current time.
// A Span of 0 selects the automatic zoom, and sim.Never the whole run.
type SetZoom struct{ Span sim.Time }

func (r SetZoom) applyToController(c *controller) error {
	c.viewport.isFollowing = true
	switch r.Span {
	case 0:
		c.viewport.fitToSession(c.getSession())
		c.viewport.laneCount = 0
	case sim.Never:
		c.simulateToEnd()
		endTime, _ := c.getSession().LastEventTime()
		c.viewport.setSpan((endTime - c.getSession().FirstEventTime()) * 26 / 25)
		c.viewport.showsWholeRun = true
	default:
		c.viewport.setSpan(r.Span)
	}
	return nil
}
