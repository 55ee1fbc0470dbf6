// Package svg draws the elements of a chart: text, shapes, legends, axes and bars.
//
// It uses presentation attributes only, so that editors and converters render a chart as browsers do. Methods escape
// their text parameters; format, style, path and paint parameters are trusted markup.
package svg

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// The colors of text and lines, on a white background.
const (
	ForegroundColor = "#1f2430"
	SecondaryColor  = "#5c6573"
	GridColor       = "#e3e6eb"
)

// Px is a coordinate or a length in SVG user units.
type Px float64

// String rounds p to two decimal digits.
func (p Px) String() string { return strconv.FormatFloat(math.Round(float64(p)*100)/100, 'f', -1, 64) }

// A Rect is an axis-aligned rectangle.
type Rect struct{ Left, Top, Right, Bottom Px }

// Width returns the horizontal extent of r.
func (r Rect) Width() Px { return r.Right - r.Left }

// Height returns the vertical extent of r.
func (r Rect) Height() Px { return r.Bottom - r.Top }

// CenterX returns the horizontal center of r.
func (r Rect) CenterX() Px { return (r.Left + r.Right) / 2 }

// CenterY returns the vertical center of r.
func (r Rect) CenterY() Px { return (r.Top + r.Bottom) / 2 }

// FormatPath returns the outline of r as SVG path data.
func (r Rect) FormatPath() string {
	return fmt.Sprintf("M%v %vH%vV%vH%[1]vz", r.Left, r.Top, r.Right, r.Bottom)
}

// A Canvas accumulates the elements of one SVG image. The caller sets Height after drawing.
type Canvas struct {
	Width, Height Px
	// Title is the image's accessible name.
	Title string
	body  strings.Builder
}

// AddMarkup appends one formatted line. The caller must pass any user text in args through EscapeText.
func (c *Canvas) AddMarkup(format string, args ...any) { fmt.Fprintf(&c.body, format+"\n", args...) }

const documentFormat = `<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" ` +
	`width="%[1]v" height="%[2]v" viewBox="0 0 %[1]v %[2]v" role="img" aria-label="%[3]s" ` +
	`font-family="Helvetica, Arial, sans-serif" font-size="%[4]v" fill="%[5]s">
<rect width="%[1]v" height="%[2]v" fill="#fff"/>
%[6]s</svg>
`

// String returns the svg element, which is valid both as a file and inside an HTML page.
func (c *Canvas) String() string {
	return fmt.Sprintf(documentFormat,
		c.Width, c.Height, EscapeText(c.Title), FontSize, ForegroundColor, c.body.String())
}

// DrawColumn calls drawContent with the origin at leftX, and with c.Width set to width.
func (c *Canvas) DrawColumn(leftX, width Px, drawContent func()) {
	fullWidth := c.Width
	c.Width = width
	c.AddMarkup(`<g transform="translate(%v 0)">`, leftX)
	drawContent()
	c.AddMarkup(`</g>`)
	c.Width = fullWidth
}

// DrawLine draws a line from (x1, y1) to (x2, y2).
func (c *Canvas) DrawLine(x1, y1, x2, y2 Px, color string) {
	c.AddMarkup(`<path d="M%v %vL%v %v" stroke="%s"/>`, x1, y1, x2, y2, color)
}

// FillRect fills rect with paint.
func (c *Canvas) FillRect(rect Rect, paint string) {
	c.AddMarkup(`<path d="%s" fill="%s"/>`, rect.FormatPath(), paint)
}
