package canvas

import "image/color"

// A Color is the terminal's default (zero), one of the 16 ANSI colours, or an RGB value.
type Color uint32

const (
	rgbFlag   Color = 1 << 24
	basicFlag Color = 1 << 25
)

// NewRGBColor returns the colour 0xrrggbb.
func NewRGBColor(hex uint32) Color { return rgbFlag | Color(hex) }

// NewBasicColor returns the ANSI colour at index, from 0 to 15.
func NewBasicColor(index uint8) Color { return basicFlag | Color(index) }

// ConvertColor returns the RGB value of source.
func ConvertColor(source color.Color) Color {
	r, g, b, _ := source.RGBA()
	return NewRGBColor(r>>8<<16 | g>>8<<8 | b>>8)
}

// Blend interpolates linearly from c (fraction 0) to targetColor (fraction 1). Both must be RGB values.
func (c Color) Blend(targetColor Color, fraction float32) Color {
	blendedColor := rgbFlag
	for shift := 0; shift < 24; shift += 8 {
		sourceComponent, targetComponent := float32(c>>shift&0xff), float32(targetColor>>shift&0xff)
		blendedColor |= Color(sourceComponent+(targetComponent-sourceComponent)*fraction+0.5) << shift
	}
	return blendedColor
}

// A Style contains the colours and attributes of a cell.
type Style struct {
	Fg, Bg        Color
	Bold, Reverse bool
}

// WithBackground returns s with Bg set to background.
func (s Style) WithBackground(background Color) Style {
	s.Bg = background
	return s
}

// WithBold returns s with Bold set.
func (s Style) WithBold() Style {
	s.Bold = true
	return s
}
