package replay

import (
	"slices"
	"sort"
	"time"

	"schedlab/scenarios"
	"schedlab/sim"
	"schedlab/sim/view/raster"
)

// thumbnailWidths lists the column counts of a segment's thumbnails, in decreasing order.
var thumbnailWidths = [...]int{32, 8, 2}

const (
	maxThumbnailRows = 64
	// maxSparseEventCount is the maximum number of events that a segment retains when its log is evicted.
	maxSparseEventCount = 128
)

// A segment is the history of the times in (startTime, endTime].
type segment struct {
	// checkpoint is the run at startTime. It is nil if it would be too large relative to the length of the history, or
	// after pruneCheckpoints has released it.
	checkpoint         *scenarios.Run
	startTime, endTime sim.Time
	initialSample      occupancySample
	// log is nil after evictLogs has released it. Player.loadLog rebuilds it.
	log        *segmentLog
	lastAccess int
	// isLogRead is true if Player.loadLog has returned the log.
	isLogRead bool
	// minJobIndex and maxJobIndex bound Job.Index in the segment's events. maxJobIndex is -1 if no event has a job.
	minJobIndex, maxJobIndex int

	// wallTime estimates the cost of replaying the segment. It increases while the segment is open.
	wallTime time.Duration

	// finalLogSize and the following fields summarize a closed segment, and are never evicted.
	finalLogSize logSize
	// thumbnails is indexed by sim.Resource.Index. A machine without resources uses index 0.
	thumbnails    [sim.MaxResources][]*raster.Thumbnail
	sparseSamples []occupancySample
	// sparseEventLog contains only events. It is nil if there are more than maxSparseEventCount.
	sparseEventLog *segmentLog
}

// getLastSample returns the latest occupancy sample. s.log must not be nil.
func (s *segment) getLastSample() occupancySample {
	if sampleCount := len(s.log.samples); sampleCount > 0 {
		return s.log.samples[sampleCount-1]
	}
	return s.initialSample
}

// recordStep steps run, whose sink must be s.log, and appends an occupancy sample.
func (s *segment) recordStep(run *scenarios.Run) error {
	err := run.Step()
	s.log.samples = append(s.log.samples, occupancySample{
		sampleTime: run.Now(),
		occupancy:  run.Machine.Occupancy(),
		integral:   s.getLastSample().extrapolateIntegral(run.Now()),
	})
	return err
}

// recordOpenSpans appends the spans of run that continue after the end of s, and returns their number.
func (s *segment) recordOpenSpans(run *scenarios.Run) (spanCount int) {
	for span := range run.Machine.ListOpenSpans() {
		spanCount++
		span.Lanes = slices.Clone(span.Lanes)
		s.log.RecordSpan(span)
	}
	return spanCount
}

// rebuildLog replays a closed segment. run must be at s.startTime.
func (s *segment) rebuildLog(run *scenarios.Run) {
	s.log = newSegmentLog(s.startTime, s.finalLogSize)
	run.Machine.SetSink(s.log)
	for run.NextEventTime() <= s.endTime {
		if s.recordStep(run) != nil {
			break
		}
	}
	run.Machine.AdvanceTo(s.endTime)
	s.recordOpenSpans(run)
}

// buildSummary computes the summary fields from s.log.
func (s *segment) buildSummary(layout sim.Layout) {
	samples := s.log.samples
	s.finalLogSize = logSize{spanCount: len(s.log.spans), eventCount: len(s.log.events), sampleCount: len(samples)}
	if len(s.log.events) <= maxSparseEventCount {
		s.sparseEventLog = &segmentLog{events: slices.Clone(s.log.events)}
	}
	if len(layout.Resources) == 0 {
		s.thumbnails[0] = s.buildThumbnails(layout.Lanes, nil)
	}
	for _, resource := range layout.Resources {
		s.thumbnails[resource.Index] = s.buildThumbnails(layout.Lanes, &resource)
	}
	for i := len(samples) - 1; i >= 0; i -= 1 + len(samples)/thumbnailWidths[0] {
		s.sparseSamples = append(s.sparseSamples, samples[i])
	}
	slices.Reverse(s.sparseSamples)
}

// buildThumbnails returns a thumbnail for each of thumbnailWidths. resource may be nil.
func (s *segment) buildThumbnails(laneCount int, resource *sim.Resource) []*raster.Thumbnail {
	var thumbnails []*raster.Thumbnail
	scratch := raster.NewAntialiased(raster.Viewport{})
	scratch.Resource = resource
	for i, width := range thumbnailWidths {
		scratch.Reset(raster.Viewport{
			From: max(s.startTime, 0), To: max(s.endTime, 1),
			EndLane:     laneCount,
			ColumnCount: width, RowCount: min(laneCount, maxThumbnailRows),
		})
		if i == 0 {
			scratch.DrawSpans(s.log.spans, sim.Never)
			scratch.DrawDeferredSpans()
		} else {
			scratch.DrawThumbnail(thumbnails[i-1], sim.Never)
		}
		thumbnails = append(thumbnails, raster.NewThumbnail(scratch))
	}
	return thumbnails
}

// selectThumbnail returns the smallest thumbnail of resource with at least minColumns columns, or the largest thumbnail
// if all are smaller. resource may be nil.
func (s *segment) selectThumbnail(resource *sim.Resource, minColumns float64) *raster.Thumbnail {
	thumbnails := s.thumbnails[0]
	if resource != nil {
		thumbnails = s.thumbnails[resource.Index]
	}
	for _, thumbnail := range slices.Backward(thumbnails) {
		if float64(thumbnail.ColumnCount) >= minColumns {
			return thumbnail
		}
	}
	return thumbnails[0]
}

// integrateLoad returns the integral of the occupancy from time 0 to simTime, which must be in s. If the log has been
// evicted, the integral is interpolated between sparseSamples.
func (s *segment) integrateLoad(simTime sim.Time) Load {
	samples := s.sparseSamples
	if s.log != nil {
		samples = s.log.samples
	}
	sampleIndex := sort.Search(len(samples), func(i int) bool { return samples[i].sampleTime > simTime })
	previousSample := s.initialSample
	if sampleIndex > 0 {
		previousSample = samples[sampleIndex-1]
	}
	if sampleIndex == len(samples) {
		return previousSample.extrapolateIntegral(simTime)
	}
	fraction := float64(simTime-previousSample.sampleTime) / float64(
		samples[sampleIndex].sampleTime-previousSample.sampleTime)
	startIntegral, endIntegral := previousSample.integral, samples[sampleIndex].integral
	return Load{
		BusyLanes:  startIntegral.BusyLanes + fraction*(endIntegral.BusyLanes-startIntegral.BusyLanes),
		QueuedJobs: startIntegral.QueuedJobs + fraction*(endIntegral.QueuedJobs-startIntegral.QueuedJobs),
	}
}
