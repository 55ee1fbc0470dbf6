package svg

// A LegendEntry is a label, and a function that draws its symbol in a rectangle.
type LegendEntry struct {
	Label      string
	DrawSymbol func(Rect)
}

// NewSwatch returns a legend entry whose symbol is a rectangle filled with paint.
func (c *Canvas) NewSwatch(label, paint string) LegendEntry {
	return LegendEntry{Label: label, DrawSymbol: func(rect Rect) { c.FillRect(rect, paint) }}
}

// DrawLegend draws legendEntries from (leftX, topY), wrapping at c.Width, and returns the y coordinate below the last
// line.
func (c *Canvas) DrawLegend(leftX, topY Px, legendEntries []LegendEntry) Px {
	const symbolWidth, labelOffset, lineHeight, entryGap = 20, 26, 20, 16
	if len(legendEntries) == 0 {
		return topY
	}
	x := leftX
	for _, legendEntry := range legendEntries {
		label := TruncateText(legendEntry.Label, c.Width-leftX-symbolWidth-entryGap)
		width := labelOffset + MeasureText(label)
		if x > leftX && x+width > c.Width {
			x, topY = leftX, topY+lineHeight
		}
		legendEntry.DrawSymbol(Rect{Left: x, Top: topY + 4, Right: x + symbolWidth, Bottom: topY + 16})
		c.DrawText(x+labelOffset, topY+10, AlignLeft, label)
		x += width + entryGap
	}
	return topY + lineHeight
}
