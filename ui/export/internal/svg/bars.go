package svg

// A Bar is one value of a bar chart.
type Bar struct {
	Label, ValueLabel, Tooltip string
	// Margin is the half-width of the error bar around Value, or 0 for none.
	Value, Margin float64
	Series        Series
	IsHollow      bool
	// StartsGroup adds a gap above the bar.
	StartsGroup bool
}

// DrawBarChart draws bars below topY, horizontally so that long labels fit. It returns the y coordinate below the
// chart.
func (c *Canvas) DrawBarChart(topY Px, bars []Bar, xAxis Axis) Px {
	const rowHeight, barHeight, groupGap = 26, 16, 10
	var labelWidth, valueLabelWidth Px
	centerYs, bottomY := make([]Px, len(bars)), topY+4
	for i, bar := range bars {
		if bar.StartsGroup {
			bottomY += groupGap
		}
		centerYs[i] = bottomY + rowHeight/2
		bottomY += rowHeight
		labelWidth = max(labelWidth, min(MeasureText(bar.Label), 0.4*c.Width))
		valueLabelWidth = max(valueLabelWidth, MeasureText(bar.ValueLabel))
	}
	area := PlotArea{
		Rect:  Rect{Left: labelWidth + 20, Top: topY, Right: c.Width - valueLabelWidth - 16, Bottom: bottomY + 4},
		XAxis: xAxis,
	}
	c.DrawVerticalGrid(area)
	for i, bar := range bars {
		y := centerYs[i]
		rect := Rect{
			Left: area.ValueToX(0), Right: area.ValueToX(bar.Value),
			Top: y - barHeight/2, Bottom: y + barHeight/2,
		}
		c.AddMarkup(`<g fill-opacity=".6">`) // a translucent fill, so that the error bar is visible
		c.DrawShape(rect.FormatPath(), bar.Series, bar.IsHollow, bar.Tooltip)
		c.AddMarkup(`</g>`)
		if bar.Margin > 0 {
			c.AddMarkup(`<path d="M%v %vv8m0-4H%vm0-4v8" fill="none" stroke="%s"/>`,
				area.ValueToX(bar.Value-bar.Margin), y-4, area.ValueToX(bar.Value+bar.Margin), ForegroundColor)
		}
		c.DrawText(area.Left-8, y, AlignRight, TruncateText(bar.Label, labelWidth))
		c.DrawText(area.ValueToX(max(bar.Value+bar.Margin, 0))+7, y, AlignLeft, bar.ValueLabel)
	}
	c.DrawXAxis(area)
	return area.Bottom + XAxisHeight
}
