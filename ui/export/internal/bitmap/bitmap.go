// Package bitmap rasterizes the SVG documents that package svg writes, so that a PNG image has the same layout.
//
// It is not a general renderer. It supports the elements svg, g, rect, circle, path, text, image and pattern with
// presentation attributes, and returns an error for any other element that would be visible.
package bitmap

import (
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"math"
	"strings"

	xdraw "golang.org/x/image/draw"
	"golang.org/x/image/vector"
)

// An element is a node of the document.
type element struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Children   []element  `xml:",any"`
	Text       string     `xml:",chardata"`
}

func (e *element) getAttribute(name string) string {
	for _, attribute := range e.Attributes {
		if attribute.Name.Local == name {
			return attribute.Value
		}
	}
	return ""
}

// getNumber returns the numeric value of the attribute name, or 0 if the attribute is missing.
func (e *element) getNumber(name string) float64 { return parseNumber(e.getAttribute(name)) }

func (e *element) getPoint(xName, yName string) point {
	return point{e.getNumber(xName), e.getNumber(yName)}
}

// A renderer draws elements on one image.
type renderer struct {
	target *image.RGBA
	// scale is the number of pixels per user unit.
	scale       float64
	patternByID map[string]*pattern
	fonts       *fontSet
	rasterizer  vector.Rasterizer
}

// Render returns document as an image that has scale pixels per user unit.
func Render(document string, scale float64) (*image.RGBA, error) {
	var root element
	if err := xml.Unmarshal([]byte(document), &root); err != nil {
		return nil, err
	}
	fonts, err := loadFonts()
	if err != nil {
		return nil, err
	}
	return renderElement(&root, scale, fonts)
}

// renderElement draws the children of root on a transparent image of root's width and height.
func renderElement(root *element, scale float64, fonts *fontSet) (*image.RGBA, error) {
	size := root.getPoint("width", "height").applyScale(scale)
	imageRenderer := &renderer{
		target: image.NewRGBA(image.Rect(0, 0, int(math.Ceil(size.x)), int(math.Ceil(size.y)))),
		scale:  scale, patternByID: map[string]*pattern{}, fonts: fonts,
	}
	return imageRenderer.target, imageRenderer.drawChildren(root, newDefaultStyle(scale).applyAttributes(root))
}

func (r *renderer) drawChildren(parent *element, inheritedStyle style) error {
	for i := range parent.Children {
		child := &parent.Children[i]
		if err := r.drawElement(child, inheritedStyle.applyAttributes(child)); err != nil {
			return fmt.Errorf("%s: %w", child.XMLName.Local, err)
		}
	}
	return nil
}

func (r *renderer) drawElement(node *element, nodeStyle style) (err error) {
	var outline path
	switch node.XMLName.Local {
	case "title":
		return nil
	case "g", "defs":
		return r.drawChildren(node, nodeStyle)
	case "pattern":
		r.patternByID[node.getAttribute("id")], err = newPattern(node, r.scale, r.fonts)
		return err
	case "image":
		return r.drawImage(node, nodeStyle)
	case "rect":
		outline = newRectangle(node.getPoint("x", "y"), node.getPoint("width", "height"))
	case "circle":
		outline = newCircle(node.getPoint("cx", "cy"), node.getNumber("r"))
	case "path":
		outline, err = parsePath(node.getAttribute("d"))
	case "text":
		outline, err = r.fonts.traceText(node.Text, node.getPoint("x", "y"), nodeStyle)
	default:
		return fmt.Errorf("the element %s is not supported", node.XMLName.Local)
	}
	if err != nil {
		return err
	}
	r.fillPath(outline, nodeStyle.transform, r.selectPaint(nodeStyle.fill, nodeStyle.fillOpacity))
	if strokePaint := r.selectPaint(nodeStyle.stroke, nodeStyle.strokeOpacity); strokePaint != nil {
		strokeOutline := outline.splitDashes(nodeStyle.dashLengths).traceStroke(nodeStyle.strokeWidth)
		r.fillPath(strokeOutline, nodeStyle.transform, strokePaint)
	}
	return nil
}

// selectPaint returns the color or the pattern that paintText names, or nil for "none".
func (r *renderer) selectPaint(paintText string, opacity float64) image.Image {
	if patternID, isPattern := strings.CutPrefix(paintText, "url(#"); isPattern {
		if tiling := r.patternByID[strings.TrimSuffix(patternID, ")")]; tiling != nil {
			return tiling
		}
	}
	if fillColor, isColor := parseColor(paintText, opacity); isColor {
		return image.NewUniform(fillColor)
	}
	return nil
}

// fillPath fills outline with paint, which may be nil. It rasterizes only the bounding box of outline.
func (r *renderer) fillPath(outline path, toPixels transform, paint image.Image) {
	if paint == nil {
		return
	}
	outline = outline.applyTransform(toPixels)
	bounds := outline.computeBounds().Intersect(r.target.Rect)
	if bounds.Empty() {
		return
	}
	r.rasterizer.Reset(bounds.Dx(), bounds.Dy())
	for _, subpath := range outline {
		for i, vertex := range subpath {
			x, y := float32(vertex.x-float64(bounds.Min.X)), float32(vertex.y-float64(bounds.Min.Y))
			if i == 0 {
				r.rasterizer.MoveTo(x, y)
			} else {
				r.rasterizer.LineTo(x, y)
			}
		}
		r.rasterizer.ClosePath()
	}
	r.rasterizer.Draw(r.target, bounds, paint, bounds.Min)
}

// drawImage stretches the embedded PNG image of node to its width and height.
func (r *renderer) drawImage(node *element, nodeStyle style) error {
	_, encodedPNG, _ := strings.Cut(node.getAttribute("href"), "base64,")
	source, err := png.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encodedPNG)))
	if err != nil {
		return err
	}
	outline := newRectangle(node.getPoint("x", "y"), node.getPoint("width", "height"))
	bounds := outline.applyTransform(nodeStyle.transform).computeBounds()
	xdraw.BiLinear.Scale(r.target, bounds, source, source.Bounds(), draw.Over, nil)
	return nil
}
