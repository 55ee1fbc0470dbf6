package theme

import (
	"schedlab/sim"
	"schedlab/sim/view/raster"
	"schedlab/ui/tui/canvas"
)

// A CellStyle is the appearance of one raster cell.
type CellStyle struct {
	Glyph string
	Style canvas.Style
	// HalfCellColor represents the cell where it occupies half of a terminal cell.
	HalfCellColor canvas.Color
	// IsSolid reports that one job fills the cell, so that it can be drawn with an edge.
	IsSolid bool
}

// activityGlyphs distinguishes the activities without colour.
var activityGlyphs = [...]string{
	sim.Work: "█", sim.Backfill: "█", sim.Stolen: "▚", sim.Copy: "=", sim.Pause: "┄", sim.Hold: "▒",
	sim.Spin: "~", sim.Overhead: "+", sim.Suspended: "z", sim.Locked: "┼", sim.Down: "×",
	sim.Remote: "▞", sim.Deciding: "?", sim.Conflict: "!",
	sim.Planned: "▓", sim.Reserved: "░", sim.Window: "·",
}

// An Emphasis distinguishes a job from the others.
type Emphasis uint8

// The emphasis levels.
const (
	Normal Emphasis = iota
	Highlighted
	Muted
)

// minVisibleCoverage is the total coverage below which a cell is drawn as idle.
const minVisibleCoverage = 0.02

// IsAggregate reports whether cell contains so many spans that no span dominates it.
func IsAggregate(cell *raster.Cell) bool {
	return cell.DominantCoverage < raster.MinDominantFraction*cell.TotalCoverage
}

// NewLegendCell returns a cell that is completely covered by activity.
func NewLegendCell(activity sim.Activity) *raster.Cell {
	return &raster.Cell{Activity: activity, DominantCoverage: 1, TotalCoverage: 1}
}

func (t *Theme) getCellColor(cell *raster.Cell) canvas.Color {
	switch {
	case cell.Activity == sim.Window:
		return t.Success.Fg
	case cell.Activity == sim.Locked:
		return t.Warning.Fg
	case cell.Activity == sim.Down || cell.Activity == sim.Conflict:
		return t.Error.Fg
	case cell.Activity == sim.Overhead:
		return t.Faint.Fg
	case cell.Activity == sim.Deciding:
		return t.Accent.Fg
	case cell.Job == nil || IsAggregate(cell):
		return t.aggregateColor
	}
	return t.GetJobColor(cell.Job)
}

// ComputeCellStyle returns the appearance of cell. Its intensity is proportional to the cell's coverage.
func (t *Theme) ComputeCellStyle(cell *raster.Cell, emphasis Emphasis) CellStyle {
	if cell.TotalCoverage < minVisibleCoverage {
		return CellStyle{HalfCellColor: t.Background}
	}
	color, activity := t.getCellColor(cell), cell.Activity
	intensity := min(cell.TotalCoverage, 1)
	// A mixture of work and overhead is drawn as work, with the intensity of the work alone.
	isMixed := cell.WorkCoverage < 0.9*cell.TotalCoverage || !activity.IsProductive()
	if isMixed && activity < sim.Locked && cell.WorkCoverage >= 0.25*cell.TotalCoverage {
		activity, intensity = sim.Work, min(cell.WorkCoverage, 1)
	}
	if !t.CanBlend() {
		return computeGlyphStyle(activity, color, intensity)
	}
	switch emphasis {
	case Highlighted:
		color = color.Blend(t.Foreground, 0.12)
	case Muted:
		color = color.Blend(t.Background, 0.55)
	case Normal:
	}
	// Six intensity levels limit the number of escape sequences. The lowest level is still visible.
	computeShade := func(fraction float32) canvas.Color {
		return t.Background.Blend(color, fraction*(0.2+0.8*float32(int(intensity*5+0.5))/5))
	}
	newSolidStyle := func(background canvas.Color) CellStyle {
		isSolid := intensity > 0.9 && !IsAggregate(cell)
		return CellStyle{Style: canvas.Style{Bg: background}, HalfCellColor: background, IsSolid: isSolid}
	}
	newPatternStyle := func(glyph string, foregroundFraction, backgroundFraction float32) CellStyle {
		if t.is256Color() {
			foregroundFraction = 1
		}
		background := t.ComputeTint(computeShade(1), backgroundFraction)
		return CellStyle{
			Glyph:         glyph,
			Style:         canvas.Style{Fg: computeShade(foregroundFraction), Bg: background},
			HalfCellColor: computeShade(backgroundFraction * 1.3),
		}
	}
	glyph := activityGlyphs[activity]
	switch {
	case activity == sim.Work || activity == sim.Backfill:
		return newSolidStyle(computeShade(1))
	case activity == sim.Planned && t.is256Color():
		return newPatternStyle("▒", 1, 0.35)
	case activity == sim.Planned:
		return newSolidStyle(computeShade(0.45))
	case activity.IsProductive():
		style := canvas.Style{Fg: computeShade(0.6), Bg: computeShade(1)}
		return CellStyle{Glyph: glyph, Style: style, HalfCellColor: computeShade(0.8)}
	case activity == sim.Reserved:
		// A shade glyph would be indistinguishable from a partly covered cell, so reservations are hatched.
		return newPatternStyle("╱", 0.55, 0.16)
	case activity == sim.Hold:
		return newPatternStyle(glyph, 0.45, 0.2)
	case activity == sim.Window:
		return newPatternStyle(glyph, 0.7, 0.07)
	}
	return newPatternStyle(glyph, 0.75, 0.18)
}

// computeGlyphStyle encodes intensity in the height of the glyph, for a terminal that cannot blend colours.
func computeGlyphStyle(activity sim.Activity, color canvas.Color, intensity float32) CellStyle {
	cellStyle := CellStyle{
		Glyph:   activityGlyphs[activity],
		Style:   canvas.Style{Fg: color},
		IsSolid: activity.IsProductive() && intensity > 0.9,
	}
	if activity.IsProductive() && intensity < 0.75 {
		cellStyle.Glyph = [...]string{"▂", "▄", "▆"}[int(intensity*4)]
	}
	return cellStyle
}

// ComputeLabelStyle returns the style of text over cell, which is drawn with cellStyle.
func (t *Theme) ComputeLabelStyle(cell *raster.Cell, cellStyle CellStyle) canvas.Style {
	switch color := t.getCellColor(cell); {
	case t.IsMonochrome():
		return canvas.Style{Bold: true}
	case cell.Activity.IsProductive() && !t.CanBlend():
		return canvas.Style{Fg: t.jobLabelColor, Bg: color}
	case cell.Activity.IsProductive() && cell.TotalCoverage > 0.5:
		return canvas.Style{Fg: t.jobLabelColor, Bg: cellStyle.Style.Bg, Bold: true}
	case cell.Job == nil || !t.CanBlend():
		return canvas.Style{Fg: color, Bg: cellStyle.Style.Bg, Bold: true}
	}
	return canvas.Style{Fg: t.Foreground, Bg: cellStyle.Style.Bg}
}
