package raster

import "schedlab/sim"

// MinDominantFraction is the fraction of a cell's total coverage from which its dominant job is displayed.
const MinDominantFraction = 0.3

// A Thumbnail is a compact, immutable copy of an antialiased Raster, for a history that stores thousands of rasters.
type Thumbnail struct {
	Viewport
	// cells is in row-major order. It has no pointers, so the garbage collector does not scan it.
	cells []thumbnailCell
	// contents is indexed by thumbnailCell.contentIndex. Its first element is empty.
	contents []cellContent
}

type thumbnailCell struct {
	dominantCoverage, totalCoverage, workCoverage float32
	jobNumber                                     int32
	contentIndex                                  uint16
	activity                                      sim.Activity
}

type cellContent struct {
	job   *sim.Job
	label string
}

// NewThumbnail converts source, which must have fewer than 65,536 cells. It retains only the jobs that can be
// displayed, and copies them: a machine allocates jobs in blocks, and a reference to one job would retain its whole
// block.
func NewThumbnail(source *Raster) *Thumbnail {
	thumbnail := &Thumbnail{
		Viewport: source.Viewport,
		cells:    make([]thumbnailCell, len(source.Cells)),
		contents: make([]cellContent, 1),
	}
	indexByContent := map[cellContent]uint16{{}: 0}
	for i := range source.Cells {
		cell := &source.Cells[i]
		content := cellContent{job: cell.Job, label: cell.Label}
		if cell.DominantCoverage < MinDominantFraction*cell.TotalCoverage {
			content.job = nil
		}
		contentIndex, isStored := indexByContent[content]
		if !isStored {
			contentIndex = uint16(len(thumbnail.contents))
			indexByContent[content] = contentIndex
			if content.job != nil {
				content.job = new(*content.job)
			}
			thumbnail.contents = append(thumbnail.contents, content)
		}
		thumbnail.cells[i] = thumbnailCell{
			dominantCoverage: cell.DominantCoverage, totalCoverage: cell.TotalCoverage, workCoverage: cell.WorkCoverage,
			jobNumber: cell.jobNumber, contentIndex: contentIndex, activity: cell.Activity,
		}
	}
	return thumbnail
}

func (t *Thumbnail) expandCell(compactCell *thumbnailCell) Cell {
	content := &t.contents[compactCell.contentIndex]
	return Cell{
		Job: content.job, Label: content.label, jobNumber: compactCell.jobNumber, Activity: compactCell.activity,
		DominantCoverage: compactCell.dominantCoverage, TotalCoverage: compactCell.totalCoverage,
		WorkCoverage: compactCell.workCoverage,
	}
}

// DrawThumbnail resamples the cells of source into r, clipped to the times before untilTime.
func (r *Raster) DrawThumbnail(source *Thumbnail, untilTime sim.Time) {
	originX, originY := r.TimeToX(source.From), r.LaneToY(source.FirstLane)
	maxX := r.TimeToX(min(untilTime, source.To))
	cellWidth := (r.TimeToX(source.To) - originX) / float64(source.ColumnCount)
	cellHeight := (r.LaneToY(source.EndLane) - originY) / float64(source.RowCount)
	for rowIndex := range source.RowCount {
		topY, bottomY := originY+float64(rowIndex)*cellHeight, originY+float64(rowIndex+1)*cellHeight
		r.rows = appendCoverage(r.rows[:0], topY, bottomY, r.RowCount)
		for columnIndex := 0; columnIndex < source.ColumnCount && len(r.rows) > 0; columnIndex++ {
			if compactCell := &source.cells[rowIndex*source.ColumnCount+columnIndex]; compactCell.totalCoverage > 0 {
				leftX, rightX := originX+float64(columnIndex)*cellWidth, originX+float64(columnIndex+1)*cellWidth
				r.columns = appendCoverage(r.columns[:0], leftX, min(rightX, maxX), r.ColumnCount)
				cell := source.expandCell(compactCell)
				r.fillRectangle(&cell)
			}
		}
	}
}
