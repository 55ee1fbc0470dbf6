// Package canvas is a buffer of terminal cells. Drawing and encoding a full screen takes less than a millisecond,
// and drawn text cannot send control characters to the terminal.
package canvas

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"schedlab/sim/format"
)

// MaxSize is the maximum number of columns or rows of a canvas.
const MaxSize = 1000

// A Canvas is a grid of cells.
type Canvas struct {
	width, height int
	cells         []cell
}

type cell struct {
	// glyph is one grapheme cluster, "" for a blank, or continuationGlyph.
	glyph string
	style Style
}

// continuationGlyph marks the second cell of a double-width character.
const continuationGlyph = "\x00"

// Reset resizes and clears the canvas, and returns its whole area.
func (c *Canvas) Reset(width, height int) Area {
	c.width, c.height = max(width, 0), max(height, 0)
	c.cells = slices.Grow(c.cells[:0], c.width*c.height)[:c.width*c.height]
	clear(c.cells)
	return Area{canvas: c, W: c.width, H: c.height}
}

// An Area is a rectangle of a canvas. Its methods use coordinates relative to its top-left corner, and clip to its
// bounds.
type Area struct {
	canvas     *Canvas
	X, Y, W, H int
}

// Sub returns the intersection of a with the rectangle of width by height cells at x and y.
func (a Area) Sub(x, y, width, height int) Area {
	leftX, topY := min(max(x, 0), a.W), min(max(y, 0), a.H)
	return Area{
		canvas: a.canvas,
		X:      a.X + leftX,
		Y:      a.Y + topY,
		W:      max(min(x+width, a.W)-leftX, 0),
		H:      max(min(y+height, a.H)-topY, 0),
	}
}

// InsetRegion removes marginX columns and marginY rows from each side.
func (a Area) InsetRegion(marginX, marginY int) Area {
	return a.Sub(marginX, marginY, a.W-2*marginX, a.H-2*marginY)
}

// CenterRegion returns the centered rectangle of at most width by height cells.
func (a Area) CenterRegion(width, height int) Area {
	width, height = min(width, a.W), min(height, a.H)
	return a.Sub((a.W-width)/2, (a.H-height)/2, width, height)
}

// SplitTop returns the first rowCount rows, and the remaining rows.
func (a Area) SplitTop(rowCount int) (topArea, bottomArea Area) {
	return a.Sub(0, 0, a.W, rowCount), a.Sub(0, rowCount, a.W, a.H-rowCount)
}

// SplitLeft returns the first columnCount columns, and the remaining columns.
func (a Area) SplitLeft(columnCount int) (leftArea, rightArea Area) {
	return a.Sub(0, 0, columnCount, a.H), a.Sub(columnCount, 0, a.W-columnCount, a.H)
}

// Contains reports whether the area contains the canvas coordinates x and y.
func (a Area) Contains(x, y int) bool { return x >= a.X && x < a.X+a.W && y >= a.Y && y < a.Y+a.H }

// computeIndex returns the index of x and y in Canvas.cells, and whether they are inside the area.
func (a Area) computeIndex(x, y int) (int, bool) {
	return (a.Y+y)*a.canvas.width + a.X + x, x >= 0 && x < a.W && y >= 0 && y < a.H
}

// SetCell draws glyph, which must be a trusted single-width character. Use DrawText for any other text.
func (a Area) SetCell(x, y int, glyph string, style Style) {
	cellIndex, isInside := a.computeIndex(x, y)
	if !isInside {
		return
	}
	// Overwriting one half of a double-width character clears the other half.
	cells := a.canvas.cells
	if cells[cellIndex].glyph == continuationGlyph {
		cells[cellIndex-1].glyph = ""
	} else if cellIndex+1 < len(cells) && cells[cellIndex+1].glyph == continuationGlyph {
		cells[cellIndex+1].glyph = ""
	}
	cells[cellIndex] = cell{glyph, style}
}

// GetStyle returns the style at x and y, or the zero Style outside the area.
func (a Area) GetStyle(x, y int) Style {
	if cellIndex, isInside := a.computeIndex(x, y); isInside {
		return a.canvas.cells[cellIndex].style
	}
	return Style{}
}

// Fill draws glyph in every cell.
func (a Area) Fill(glyph string, style Style) {
	for y := range a.H {
		for x := range a.W {
			a.SetCell(x, y, glyph, style)
		}
	}
}

// Clear resets every cell to an unstyled blank.
func (a Area) Clear() { a.Fill("", Style{}) }

// TransformStyles replaces the style of every cell by the result of transform.
func (a Area) TransformStyles(transform func(Style) Style) {
	for y := range a.H {
		for x := range a.W {
			cellIndex, _ := a.computeIndex(x, y)
			a.canvas.cells[cellIndex].style = transform(a.canvas.cells[cellIndex].style)
		}
	}
}

// DrawText sanitizes text, draws it on row y, truncates it with … if necessary, and returns the next column.
func (a Area) DrawText(x, y int, text string, style Style) int {
	text = format.SanitizeText(text)
	for text != "" && x < a.W {
		glyph, width := text[:1], 1
		if text[0] >= utf8.RuneSelf || len(text) > 1 && text[1] >= utf8.RuneSelf {
			glyph, width = ansi.FirstGraphemeCluster(text, ansi.GraphemeWidth)
		}
		text = text[len(glyph):]
		if x+width > a.W || x+width == a.W && text != "" {
			a.SetCell(x, y, "…", style)
			return a.W
		}
		if cellIndex, isInside := a.computeIndex(x, y); isInside && width > 0 {
			a.SetCell(x+width-1, y, "", style)
			a.SetCell(x, y, glyph, style)
			if width > 1 {
				a.canvas.cells[cellIndex+1].glyph = continuationGlyph
			}
		}
		x += min(width, 2)
	}
	return x
}

// DrawTextRight draws text so that it ends before endColumn, and returns its first column.
func (a Area) DrawTextRight(endColumn, y int, text string, style Style) int {
	x := max(endColumn-MeasureWidth(text), 0)
	a.Sub(0, 0, endColumn, a.H).DrawText(x, y, text, style)
	return x
}

// MeasureWidth returns the number of cells that text occupies.
func MeasureWidth(text string) int { return ansi.StringWidth(format.SanitizeText(text)) }

// WrapText breaks text into lines of at most maxWidth cells, at spaces where possible.
func WrapText(text string, maxWidth int) []string {
	var lines []string
	line, lineWidth := "", 0
	for word := range strings.FieldsSeq(format.SanitizeText(text)) {
		for fragment := range strings.SplitSeq(ansi.Hardwrap(word, max(maxWidth, 2), false), "\n") {
			switch width := ansi.StringWidth(fragment); {
			case lineWidth == 0:
				line, lineWidth = fragment, width
			case lineWidth+1+width <= maxWidth:
				line += " " + fragment
				lineWidth += 1 + width
			default:
				lines = append(lines, line)
				line, lineWidth = fragment, width
			}
		}
	}
	if lineWidth > 0 {
		lines = append(lines, line)
	}
	return lines
}
