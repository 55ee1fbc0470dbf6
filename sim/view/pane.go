package view

// A Pane is a titled list of widgets, in which a machine or a policy displays its own state.
type Pane struct {
	Title   string
	Widgets []Widget
}

// A Widget is a Text, a Table, Bars or a Plot.
type Widget interface{ isWidget() }

// Text is a paragraph.
type Text string

// A Table has a header, and rows with one cell for each header column.
type Table struct {
	Header []string
	Rows   [][]string
}

// Bars is a horizontal bar chart.
type Bars []Bar

// A Bar has a length proportional to Value, and is annotated with Text.
type Bar struct {
	Label string
	Value float64
	Text  string
}

// A Plot is a line chart.
type Plot struct {
	XLabel, YLabel string
	Lines          []Line
	// HighlightedPoints are drawn with a marker, such as a job's current size on its speedup curve.
	HighlightedPoints []Point
	HasLogYAxis       bool
}

// A Line is a series of points in ascending order of X.
type Line struct {
	Name   string
	Points []Point
}

// A Point is a pair of coordinates on a Plot.
type Point struct{ X, Y float64 }

func (Text) isWidget()  {}
func (Table) isWidget() {}
func (Bars) isWidget()  {}
func (Plot) isWidget()  {}
