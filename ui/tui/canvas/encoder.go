package canvas

import (
	"fmt"
	"image/color"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
)

// The first SGR parameter of the foreground colours and of the background colours.
const (
	foregroundBase = 30
	backgroundBase = 40
)

// An Encoder converts canvases to text for one terminal.
type Encoder struct {
	Profile colorprofile.Profile
	// ASCII replaces every non-ASCII character.
	ASCII bool
	// sequenceCache stores the SGR sequence of each style that has been encoded.
	sequenceCache map[Style]string
}

// Encode returns the rows of source without trailing blanks. With colorprofile.NoTTY, the rows contain no escape
// sequences.
func (e *Encoder) Encode(source *Canvas) []string {
	lines := make([]string, source.height)
	buffer := make([]byte, 0, 8*source.width)
	for y := range lines {
		buffer = buffer[:0]
		cells := source.cells[y*source.width : (y+1)*source.width]
		for len(cells) > 0 && cells[len(cells)-1] == (cell{}) {
			cells = cells[:len(cells)-1]
		}
		var style Style
		for i := range cells {
			if cells[i].style != style && e.Profile != colorprofile.NoTTY {
				style = cells[i].style
				buffer = append(buffer, e.encodeStyle(style)...)
			}
			buffer = e.appendGlyph(buffer, cells[i].glyph)
		}
		if style != (Style{}) {
			buffer = append(buffer, "\x1b[0m"...)
		}
		lines[y] = string(buffer)
	}
	return lines
}

func (e *Encoder) appendGlyph(buffer []byte, glyph string) []byte {
	switch {
	case glyph == "":
		return append(buffer, ' ')
	case e.ASCII:
		return append(buffer, convertToASCII(glyph))
	case glyph == continuationGlyph:
		return buffer
	}
	return append(buffer, glyph...)
}

func (e *Encoder) encodeStyle(style Style) string {
	if sequence, isCached := e.sequenceCache[style]; isCached {
		return sequence
	}
	sequence := "\x1b[0"
	if style.Bold {
		sequence += ";1"
	}
	if style.Reverse {
		sequence += ";7"
	}
	sequence += e.encodeColor(style.Fg, foregroundBase) + e.encodeColor(style.Bg, backgroundBase) + "m"
	if e.sequenceCache == nil {
		e.sequenceCache = map[Style]string{}
	}
	e.sequenceCache[style] = sequence
	return sequence
}

// encodeColor returns the SGR parameters of cellColor, each after a semicolon. baseParameter is foregroundBase or
// backgroundBase.
func (e *Encoder) encodeColor(cellColor Color, baseParameter int) string {
	rgb := color.RGBA{R: uint8(cellColor >> 16), G: uint8(cellColor >> 8), B: uint8(cellColor), A: 0xff}
	switch {
	case cellColor == 0:
		return ""
	case cellColor&basicFlag != 0:
		colorIndex := int(uint8(cellColor))
		return fmt.Sprintf(";%d", baseParameter+colorIndex%8+60*(colorIndex/8))
	case e.Profile == colorprofile.TrueColor:
		return fmt.Sprintf(";%d;2;%d;%d;%d", baseParameter+8, rgb.R, rgb.G, rgb.B)
	}
	return fmt.Sprintf(";%d;5;%d", baseParameter+8, int(ansi.Convert256(rgb)))
}
