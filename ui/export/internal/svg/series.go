package svg

import "fmt"

// A Series is the index of a data series. It selects a color, a marker shape and a dash pattern, so that series are
// also distinguishable in monochrome.
type Series int

var (
	// seriesColors is based on the color-blind-safe palette of Okabe and Ito.
	seriesColors = []string{"#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#3b3b3b", "#b3a400"}
	markerPaths  = []string{
		"m-3.8 0a3.8 3.8 0 1 0 7.6 0a3.8 3.8 0 1 0-7.6 0", // circle
		"m-3.4-3.4h6.8v6.8h-6.8z",                         // square
		"m0-4.6l4.4 7.8h-8.8z",                            // upward triangle
		"m0-4.8l4.4 4.8l-4.4 4.8l-4.4-4.8z",               // diamond
		"m0 4.6l4.4-7.8h-8.8z",                            // downward triangle
	}
	dashPatterns = []string{"none", "7 3", "2 3"}
)

// Color returns the color of s.
func (s Series) Color() string { return seriesColors[int(s)%len(seriesColors)] }

// FormatMarkerPath returns the path data of the marker of s, centered on (x, y).
func (s Series) FormatMarkerPath(x, y Px) string {
	return fmt.Sprintf("M%v %v%s", x, y, markerPaths[int(s)%len(markerPaths)])
}

// StrokePath draws path with the color and dash pattern of series.
func (c *Canvas) StrokePath(path string, series Series) {
	c.AddMarkup(
		`<path d="%s" fill="none" stroke="%s" stroke-width="1.8" stroke-dasharray="%s" stroke-linejoin="round"/>`,
		path, series.Color(), dashPatterns[int(series)%len(dashPatterns)])
}

// DrawShape draws the closed path in the color of series, with a tooltip. If isHollow is true, its fill is white.
func (c *Canvas) DrawShape(path string, series Series, isHollow bool, tooltip string) {
	fill := series.Color()
	if isHollow {
		fill = "#fff"
	}
	c.AddMarkup(`<path d="%s" fill="%s" stroke="%s" stroke-width="1.2"><title>%s</title></path>`,
		path, fill, series.Color(), EscapeText(tooltip))
}
