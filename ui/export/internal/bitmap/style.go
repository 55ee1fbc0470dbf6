package bitmap

import (
	"image"
	"image/color"
	"math"
	"math/cmplx"
	"strconv"
	"strings"
)

// A transform is a rotation and a uniform scaling, as one complex factor, followed by a translation.
type transform struct{ factor, offset complex128 }

func (t transform) mapPoint(source point) point {
	mappedPoint := t.factor*complex(source.x, source.y) + t.offset
	return point{real(mappedPoint), imag(mappedPoint)}
}

// composeWith returns the transform that applies innerTransform, and then t.
func (t transform) composeWith(innerTransform transform) transform {
	return transform{factor: t.factor * innerTransform.factor, offset: t.factor*innerTransform.offset + t.offset}
}

// parseTransform parses "translate(x y)", "rotate(degrees)" or "rotate(degrees x y)". Other text is the identity.
func parseTransform(transformText string) transform {
	functionName, argumentText, _ := strings.Cut(strings.TrimSuffix(transformText, ")"), "(")
	arguments := append(parseNumbers(argumentText), 0, 0, 0)
	if functionName == "rotate" {
		rotation, center := cmplx.Rect(1, arguments[0]*math.Pi/180), complex(arguments[1], arguments[2])
		return transform{factor: rotation, offset: center - rotation*center}
	}
	return transform{factor: 1, offset: complex(arguments[0], arguments[1])}
}

// A style stores the inherited presentation attributes of an element.
type style struct {
	// transform maps user units to pixels.
	transform                  transform
	fill, stroke               string
	fillOpacity, strokeOpacity float64
	strokeWidth                float64
	dashLengths                []float64
	fontSize                   float64
	isBold                     bool
	// anchorFraction is the fraction of a text's width that lies before its x coordinate.
	anchorFraction float64
}

func newDefaultStyle(scale float64) style {
	return style{
		transform: transform{factor: complex(scale, 0)},
		fill:      "#000", fillOpacity: 1, strokeOpacity: 1, strokeWidth: 1,
	}
}

var anchorFractionByName = map[string]float64{"middle": 0.5, "end": 1}

// applyAttributes returns s with the attributes of node.
func (s style) applyAttributes(node *element) style {
	for _, attribute := range node.Attributes {
		switch attribute.Name.Local {
		case "transform":
			s.transform = s.transform.composeWith(parseTransform(attribute.Value))
		case "fill":
			s.fill = attribute.Value
		case "stroke":
			s.stroke = attribute.Value
		case "fill-opacity":
			s.fillOpacity = parseNumber(attribute.Value)
		case "stroke-opacity":
			s.strokeOpacity = parseNumber(attribute.Value)
		case "stroke-width":
			s.strokeWidth = parseNumber(attribute.Value)
		case "stroke-dasharray":
			s.dashLengths = parseNumbers(attribute.Value)
		case "font-size":
			s.fontSize = parseNumber(attribute.Value)
		case "font-weight":
			s.isBold = attribute.Value == "bold"
		case "text-anchor":
			s.anchorFraction = anchorFractionByName[attribute.Value]
		}
	}
	return s
}

// parseNumber returns 0 if numberText is not a number.
func parseNumber(numberText string) float64 {
	number, _ := strconv.ParseFloat(numberText, 64)
	return number
}

// parseNumbers returns the whitespace-separated numbers in listText. It skips other tokens, such as "none".
func parseNumbers(listText string) []float64 {
	var numbers []float64
	for token := range strings.FieldsSeq(listText) {
		if number, err := strconv.ParseFloat(token, 64); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// parseColor parses "#rgb" or "#rrggbb".
func parseColor(colorText string, opacity float64) (parsedColor color.NRGBA, isValid bool) {
	digits, hasPrefix := strings.CutPrefix(colorText, "#")
	if len(digits) == 3 {
		digits = string([]byte{digits[0], digits[0], digits[1], digits[1], digits[2], digits[2]})
	}
	components, err := strconv.ParseUint(digits, 16, 24)
	parsedColor = color.NRGBA{
		R: uint8(components >> 16), G: uint8(components >> 8), B: uint8(components),
		A: uint8(math.Round(255 * opacity)),
	}
	return parsedColor, hasPrefix && err == nil
}

// tileOversampling is the resolution of a pattern's tile, relative to that of the target image.
const tileOversampling = 4

// A pattern is an unbounded image that repeats a tile.
type pattern struct {
	tile *image.RGBA
	// toTile maps a pixel of the target image to a pixel of the repeated tile.
	toTile transform
}

func newPattern(node *element, scale float64, fonts *fontSet) (*pattern, error) {
	tile, err := renderElement(node, scale*tileOversampling, fonts)
	rotation := parseTransform(node.getAttribute("patternTransform")).factor
	return &pattern{tile: tile, toTile: transform{factor: tileOversampling / rotation}}, err
}

// ColorModel implements image.Image.
func (*pattern) ColorModel() color.Model { return color.RGBAModel }

// Bounds implements image.Image.
func (*pattern) Bounds() image.Rectangle { return image.Rect(0, 0, math.MaxInt32, math.MaxInt32) }

// At implements image.Image.
func (p *pattern) At(x, y int) color.Color {
	position := p.toTile.mapPoint(point{float64(x) + 0.5, float64(y) + 0.5})
	pixel := image.Pt(int(math.Floor(position.x)), int(math.Floor(position.y))).Mod(p.tile.Rect)
	return p.tile.RGBAAt(pixel.X, pixel.Y)
}
