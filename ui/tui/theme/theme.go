// Package theme names every colour of the workbench by its role, and derives the style of each Gantt chart cell.
package theme

import (
	"cmp"

	"github.com/charmbracelet/colorprofile"

	"schedlab/sim"
	"schedlab/ui/tui/canvas"
)

// A Theme contains the styles for one terminal.
type Theme struct {
	profile colorprofile.Profile

	Text, Faint, Border, Accent canvas.Style
	Success, Warning, Error     canvas.Style
	Selected                    canvas.Style

	// Background and Foreground are the terminal's default colours. They are zero unless CanBlend.
	Background, Foreground canvas.Color
	// jobLabelColor is the colour of text on a job's colour.
	jobLabelColor canvas.Color
	// aggregateColor is the colour of a cell that contains many small jobs.
	aggregateColor canvas.Color
	jobColors      []canvas.Color
}

// New returns the theme for profile. background is the terminal's background colour, or zero if it is unknown.
func New(profile colorprofile.Profile, isDark bool, background canvas.Color) *Theme {
	var newTheme *Theme
	switch profile {
	case colorprofile.TrueColor, colorprofile.ANSI256:
		newTheme = newRGBTheme(isDark, background)
	case colorprofile.ANSI:
		newTheme = newBasicTheme(isDark)
	default:
		boldStyle := canvas.Style{Bold: true}
		newTheme = &Theme{Accent: boldStyle, Error: boldStyle, Selected: canvas.Style{Reverse: true},
			jobColors: []canvas.Color{0}}
	}
	newTheme.profile = profile
	if newTheme.is256Color() {
		newTheme.Selected.Bg = newTheme.Background.Blend(newTheme.Foreground, 0.16)
	}
	return newTheme
}

func newRGBTheme(isDark bool, background canvas.Color) *Theme {
	selectColor := func(darkThemeRGB, lightThemeRGB uint32) canvas.Color {
		if isDark {
			return canvas.NewRGBColor(darkThemeRGB)
		}
		return canvas.NewRGBColor(lightThemeRGB)
	}
	newStyle := func(darkThemeRGB, lightThemeRGB uint32) canvas.Style {
		return canvas.Style{Fg: selectColor(darkThemeRGB, lightThemeRGB)}
	}
	return &Theme{
		Faint:          newStyle(0x8b90a0, 0x6b7080),
		Border:         newStyle(0x474c5e, 0xb8bcc8),
		Accent:         newStyle(0x7fb4ff, 0x1d5fd0),
		Success:        newStyle(0x62d6a0, 0x12804c),
		Warning:        newStyle(0xf0c060, 0x9a6400),
		Error:          newStyle(0xff7a80, 0xc8202c),
		Selected:       canvas.Style{Bg: selectColor(0x2c3550, 0xdbe7fd), Bold: true},
		Background:     cmp.Or(background, selectColor(0x16161a, 0xffffff)),
		Foreground:     selectColor(0xf4f4f8, 0x181820),
		jobLabelColor:  canvas.NewRGBColor(0x14141c),
		aggregateColor: selectColor(0x6f93c8, 0x5b84c4),
		// Adjacent entries have distant hues, because consecutive jobs use adjacent entries.
		jobColors: []canvas.Color{
			selectColor(0x6ea8f0, 0x79aef2), selectColor(0xf0a45c, 0xf5ad66), selectColor(0x74c98a, 0x7fcf94),
			selectColor(0xd98ad6, 0xdd9ada), selectColor(0xe3cf62, 0xe6d05e), selectColor(0x58c7d0, 0x62ccd4),
			selectColor(0xee8490, 0xf2939d), selectColor(0xa795f0, 0xb1a1f4), selectColor(0xafcc62, 0xb2d066),
			selectColor(0xc9a489, 0xd0ad93), selectColor(0x8fb8c4, 0x98bfca),
		},
	}
}

// newBasicTheme lists ANSI colours explicitly, because rounding the RGB theme would map several roles to one colour.
func newBasicTheme(isDark bool) *Theme {
	newStyle := func(colorIndex uint8) canvas.Style { return canvas.Style{Fg: canvas.NewBasicColor(colorIndex)} }
	basicTheme := &Theme{
		Faint:          newStyle(8),
		Border:         newStyle(8),
		Accent:         newStyle(4),
		Success:        newStyle(2),
		Warning:        newStyle(3),
		Error:          newStyle(1),
		Selected:       canvas.Style{Reverse: true},
		jobLabelColor:  canvas.NewBasicColor(0),
		aggregateColor: canvas.NewBasicColor(4),
	}
	if isDark {
		basicTheme.Accent, basicTheme.Error = newStyle(12), newStyle(9)
	}
	for _, colorIndex := range []uint8{12, 11, 10, 13, 14, 9, 7} {
		basicTheme.jobColors = append(basicTheme.jobColors, canvas.NewBasicColor(colorIndex))
	}
	return basicTheme
}

// CanBlend reports whether the theme's colours are RGB values, which can be interpolated.
func (t *Theme) CanBlend() bool { return t.CanTint() || t.is256Color() }

// CanTint reports whether the terminal can show faint backgrounds, which the 256-colour palette does not have.
func (t *Theme) CanTint() bool { return t.profile == colorprofile.TrueColor }

// IsMonochrome reports whether the terminal has no colours.
func (t *Theme) IsMonochrome() bool { return !t.CanBlend() && t.profile != colorprofile.ANSI }

func (t *Theme) is256Color() bool { return t.profile == colorprofile.ANSI256 }

// GetJobColor returns the colour that identifies job in every pane.
func (t *Theme) GetJobColor(job *sim.Job) canvas.Color {
	return t.jobColors[job.Index%len(t.jobColors)]
}

// GetSeriesStyle returns the style of the plot line or the band at index.
func (t *Theme) GetSeriesStyle(index int) canvas.Style {
	return [...]canvas.Style{t.Accent, t.Warning, t.Success, t.Error}[index%4]
}

// ComputeTint blends the given fraction of color into the background. It returns zero unless CanTint.
func (t *Theme) ComputeTint(color canvas.Color, fraction float32) canvas.Color {
	if !t.CanTint() {
		return 0
	}
	return t.Background.Blend(color, fraction)
}

// ComputeExcludedStyle returns the appearance of a chart cell whose jobs the filter excludes.
func (t *Theme) ComputeExcludedStyle() CellStyle {
	if !t.CanBlend() {
		return CellStyle{Glyph: "─", Style: t.Border}
	}
	color := t.Background.Blend(t.Foreground, 0.11)
	return CellStyle{Style: canvas.Style{Bg: color}, HalfCellColor: color}
}

// ComputeLaneBorderColor returns the colour that separates two lanes of one job. It requires CanBlend.
func (t *Theme) ComputeLaneBorderColor(jobColor canvas.Color) canvas.Color {
	return jobColor.Blend(t.Background, 0.3)
}

// FillDefaultColors replaces the terminal's default colours in style by the theme's.
func (t *Theme) FillDefaultColors(style canvas.Style) canvas.Style {
	style.Fg, style.Bg = cmp.Or(style.Fg, t.Foreground), cmp.Or(style.Bg, t.Background)
	return style
}

// DimStyle returns style as it appears behind a dialog.
func (t *Theme) DimStyle(style canvas.Style) canvas.Style {
	if style.Bg != 0 {
		style.Bg = t.ComputeTint(style.Bg, 0.15)
	}
	return t.Border.WithBackground(style.Bg)
}
