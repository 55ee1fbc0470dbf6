package replay

import (
	"schedlab/sim"
	"schedlab/sim/view/raster"
)

// A FilteredHistory draws the spans of the jobs that satisfy a predicate. It caches a thumbnail for each closed
// segment, so the predicate's result for a job must not change.
type FilteredHistory struct {
	player     *Player
	isMatch    func(*sim.Job) bool
	index      matchIndex
	thumbnails map[thumbnailKey]*raster.Thumbnail
}

// A thumbnailKey identifies a cached thumbnail. resourceIndex is 0 on a machine without resources.
type thumbnailKey struct {
	segment       *segment
	resourceIndex int
}

// NewFilteredHistory returns the history of the jobs of p for which isMatch is true.
func (p *Player) NewFilteredHistory(isMatch func(*sim.Job) bool) *FilteredHistory {
	return &FilteredHistory{
		player:     p,
		isMatch:    isMatch,
		index:      matchIndex{isMatch: isMatch, cursor: p.newJobCursor()},
		thumbnails: map[thumbnailKey]*raster.Thumbnail{},
	}
}

// DrawHistory is Player.DrawHistory for the matching jobs. Once shouldStop returns true, it omits the segments that
// have no thumbnail yet, and returns false. A later call draws the omitted segments.
func (h *FilteredHistory) DrawHistory(target *raster.Raster, endTime sim.Time, shouldStop StopFunc) (isComplete bool) {
	if endTime <= target.From {
		return true
	}
	isComplete = true
	openSegment := h.player.getOpenSegment()
	visibleSegments := h.player.listSegments(target.From, min(endTime, target.To))
	for _, visibleSegment := range visibleSegments {
		cacheKey := thumbnailKey{segment: visibleSegment}
		if target.Resource != nil {
			cacheKey.resourceIndex = target.Resource.Index
		}
		width := target.TimeToX(visibleSegment.endTime) - target.TimeToX(visibleSegment.startTime)
		switch {
		case visibleSegment == openSegment || len(visibleSegments) <= 2 || width > float64(thumbnailWidths[0]):
			h.DrawSpans(target, h.player.loadLog(visibleSegment).spans, endTime)
		case h.thumbnails[cacheKey] == nil && h.index.canSkipSegment(visibleSegment, shouldStop):
		case h.thumbnails[cacheKey] == nil && shouldStop():
			isComplete = false
		default:
			target.DrawThumbnail(h.loadThumbnail(cacheKey, target.Resource), endTime)
		}
	}
	if openSegment.startTime < endTime {
		for span := range h.player.furthestRun.Machine.ListOpenSpans() {
			span.From = max(span.From, openSegment.startTime)
			h.DrawSpans(target, []sim.Span{span}, endTime)
		}
	}
	return isComplete
}

// SkipUnmatchedSegments moves the backward search past the evicted segments that have no event of a matching job.
func (h *FilteredHistory) SkipUnmatchedSegments(search *EventSearch, shouldStop StopFunc) {
	for index := h.player.findSegmentIndex(search.From - 1); index > 0; index-- {
		candidate := h.player.segments[index]
		if !h.index.canSkipSegment(candidate, shouldStop) {
			return
		}
		search.From = candidate.startTime + 1
	}
}

// DrawSpans draws each element of spans whose job matches into target, clipped to the times before endTime.
func (h *FilteredHistory) DrawSpans(target *raster.Raster, spans []sim.Span, endTime sim.Time) {
	for i := range spans {
		if span := &spans[i]; span.Job != nil && span.To > target.From && h.isMatch(span.Job) {
			target.DrawSpan(span, endTime)
		}
	}
}

func (h *FilteredHistory) loadThumbnail(cacheKey thumbnailKey, resource *sim.Resource) *raster.Thumbnail {
	if h.thumbnails[cacheKey] == nil {
		laneCount := h.player.furthestRun.Machine.Layout().Lanes
		thumbnail := raster.NewAntialiased(raster.Viewport{
			From: max(cacheKey.segment.startTime, 0), To: max(cacheKey.segment.endTime, 1),
			EndLane:     laneCount,
			ColumnCount: thumbnailWidths[0], RowCount: min(laneCount, maxThumbnailRows),
		})
		thumbnail.Resource = resource
		h.DrawSpans(thumbnail, h.player.loadLog(cacheKey.segment).spans, sim.Never)
		thumbnail.DrawDeferredSpans()
		h.thumbnails[cacheKey] = raster.NewThumbnail(thumbnail)
	}
	return h.thumbnails[cacheKey]
}
