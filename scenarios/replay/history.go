package replay

import (
	"slices"
	"sort"

	"schedlab/sim"
	"schedlab/sim/view/raster"
)

const (
	// maxDrawnSpans is the span count above which DrawHistory uses thumbnails where their resolution suffices.
	maxDrawnSpans = 12_000
	// maxScannedSegments limits the segments that ListRecentEvents reads, because some machines emit few events.
	maxScannedSegments = 8
)

// DrawHistory draws the spans before endTime into target. Its cost depends on the viewport, not on the run's length. On
// a machine with resources, target.Resource must be one of those resources.
func (p *Player) DrawHistory(target *raster.Raster, endTime sim.Time) {
	if endTime <= target.From {
		return
	}
	visibleSegments, openSegment := p.listSegments(target.From, min(endTime, target.To)), p.getOpenSegment()
	spanCount := 0
	for _, historySegment := range visibleSegments {
		if historySegment.log != nil {
			spanCount += len(historySegment.log.spans)
		} else {
			spanCount += maxDrawnSpans
		}
	}
	for _, historySegment := range visibleSegments {
		width := target.TimeToX(historySegment.endTime) - target.TimeToX(historySegment.startTime)
		if historySegment == openSegment || spanCount <= maxDrawnSpans || width > float64(thumbnailWidths[0]) {
			target.DrawSpans(p.loadLog(historySegment).spans, endTime)
		} else {
			target.DrawThumbnail(historySegment.selectThumbnail(target.Resource, width), endTime)
		}
	}
	if openSegment.startTime < endTime {
		for span := range p.furthestRun.Machine.ListOpenSpans() {
			span.From = max(span.From, openSegment.startTime)
			target.DrawSpan(&span, endTime)
		}
	}
}

// ComputeMeanLoad returns the mean occupancy over [startTime, endTime], which must have been simulated.
func (p *Player) ComputeMeanLoad(startTime, endTime sim.Time) Load {
	if endTime <= startTime {
		return Load{}
	}
	startIntegral, endIntegral := p.findSegment(startTime).integrateLoad(startTime),
		p.findSegment(endTime).integrateLoad(endTime)
	return Load{
		BusyLanes:  max(endIntegral.BusyLanes-startIntegral.BusyLanes, 0) / float64(endTime-startTime),
		QueuedJobs: max(endIntegral.QueuedJobs-startIntegral.QueuedJobs, 0) / float64(endTime-startTime),
	}
}

// FindPreviousEventTime returns the time of the last step before simTime, or false if there is none.
func (p *Player) FindPreviousEventTime(simTime sim.Time) (sim.Time, bool) {
	for _, historySegment := range slices.Backward(p.segments[:p.findSegmentIndex(simTime-1)+1]) {
		samples := p.loadLog(historySegment).samples
		if sampleCount := sort.Search(len(samples),
			func(i int) bool { return samples[i].sampleTime >= simTime }); sampleCount > 0 {
			return samples[sampleCount-1].sampleTime, true
		}
	}
	return 0, false
}

// ListRecentEvents returns at most maxCount of the latest events at or before endTime, oldest first.
func (p *Player) ListRecentEvents(endTime sim.Time, maxCount int) []sim.Event {
	var recentEvents []sim.Event
	scannedCount := 0
	for _, historySegment := range slices.Backward(p.segments[:p.findSegmentIndex(endTime)+1]) {
		if len(recentEvents) >= maxCount || scannedCount >= maxScannedSegments {
			break
		}
		if historySegment.maxJobIndex >= 0 {
			scannedCount++
		} else if historySegment.log == nil {
			continue
		}
		events, _ := p.loadEventLog(historySegment).splitEvents(endTime)
		recentEvents = slices.Concat(events[max(len(events)+len(recentEvents)-maxCount, 0):], recentEvents)
	}
	return recentEvents
}

// ListJobEvents returns the events, at or before endTime, of the job whose Index is jobIndex. It replays an evicted
// segment only if that segment contains the job's submission, its start, or the earlier of its end and endTime.
func (p *Player) ListJobEvents(jobIndex int, endTime sim.Time) []sim.Event {
	if jobIndex >= len(p.jobs) {
		return nil
	}
	var jobEvents []sim.Event
	jobTimes := p.jobs[jobIndex]
	segments := p.listSegments(min(jobTimes.Submit, endTime), min(jobTimes.End, endTime))
	for i, historySegment := range segments {
		isRequired := i == 0 || i == len(segments)-1 || jobTimes.Start > historySegment.startTime &&
			jobTimes.Start <= historySegment.endTime
		if jobIndex < historySegment.minJobIndex || jobIndex > historySegment.maxJobIndex ||
			historySegment.log == nil && !isRequired {
			continue
		}
		events, _ := p.loadEventLog(historySegment).splitEvents(endTime)
		for _, event := range events {
			if event.Job != nil && event.Job.Index == jobIndex {
				jobEvents = append(jobEvents, event)
			}
		}
	}
	return jobEvents
}

// FindSubmittedJob returns the last job submitted at submitTime that satisfies isMatch, or nil. submitTime must have
// been simulated.
func (p *Player) FindSubmittedJob(submitTime sim.Time, isMatch func(*sim.Job) bool) *sim.Job {
	events, _ := p.loadEventLog(p.findSegment(submitTime)).splitEvents(submitTime)
	for _, event := range slices.Backward(events) {
		if event.At < submitTime {
			break
		}
		if event.Kind == sim.Submitted && isMatch(event.Job) {
			return event.Job
		}
	}
	return nil
}
