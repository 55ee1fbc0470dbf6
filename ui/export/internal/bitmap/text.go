package bitmap

import (
	"cmp"
	"slices"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
)

// outlineSize is the font size at which glyphs are loaded. It is large, so that fixed-point rounding is negligible.
var outlineSize = fixed.I(1024)

// A fontSet stores the Go fonts, whose character widths are close to those of Helvetica. It is not safe for concurrent
// use.
type fontSet struct {
	regularFont, boldFont *sfnt.Font
	buffer                sfnt.Buffer
}

func loadFonts() (*fontSet, error) {
	regularFont, regularErr := sfnt.Parse(goregular.TTF)
	boldFont, boldErr := sfnt.Parse(gobold.TTF)
	return &fontSet{regularFont: regularFont, boldFont: boldFont}, cmp.Or(regularErr, boldErr)
}

// traceText returns the outlines of line, with its baseline through anchor. A character without a glyph is drawn as a
// box.
func (f *fontSet) traceText(line string, anchor point, textStyle style) (path, error) {
	typeface := f.regularFont
	if textStyle.isBold {
		typeface = f.boldFont
	}
	var outline path
	var lineWidth float64
	for _, char := range line {
		glyphIndex, indexErr := typeface.GlyphIndex(&f.buffer, char)
		advance, advanceErr := typeface.GlyphAdvance(&f.buffer, glyphIndex, outlineSize, font.HintingNone)
		segments, loadErr := typeface.LoadGlyph(&f.buffer, glyphIndex, outlineSize, nil)
		if err := cmp.Or(indexErr, advanceErr, loadErr); err != nil {
			return nil, err
		}
		outline.appendGlyph(segments, lineWidth)
		lineWidth += float64(advance)
	}
	scale := textStyle.fontSize / float64(outlineSize)
	leftX := anchor.x - textStyle.anchorFraction*lineWidth*scale
	return outline.applyTransform(transform{factor: complex(scale, 0), offset: complex(leftX, anchor.y)}), nil
}

var pointCountByOperator = [...]int{
	sfnt.SegmentOpMoveTo: 1, sfnt.SegmentOpLineTo: 1, sfnt.SegmentOpQuadTo: 2, sfnt.SegmentOpCubeTo: 3,
}

// appendGlyph appends segments, translated by offsetX.
func (p *path) appendGlyph(segments sfnt.Segments, offsetX float64) {
	for _, segment := range segments {
		controlPoints := []point{p.getLastVertex()}
		for _, argument := range segment.Args[:pointCountByOperator[segment.Op]] {
			controlPoints = append(controlPoints, point{offsetX + float64(argument.X), float64(argument.Y)})
		}
		switch segment.Op {
		case sfnt.SegmentOpMoveTo:
			p.moveTo(controlPoints[1])
		case sfnt.SegmentOpLineTo:
			p.lineTo(controlPoints[1])
		default:
			for step := 1; step <= curveSegmentCount; step++ {
				p.lineTo(evaluateBezier(controlPoints, float64(step)/curveSegmentCount))
			}
		}
	}
}

// evaluateBezier returns the point of a Bézier curve at parameter, from 0 to 1, by de Casteljau's algorithm.
func evaluateBezier(controlPoints []point, parameter float64) point {
	points := slices.Clone(controlPoints)
	for pointCount := len(points) - 1; pointCount > 0; pointCount-- {
		for i := range pointCount {
			points[i] = interpolatePoints(points[i], points[i+1], parameter)
		}
	}
	return points[0]
}
