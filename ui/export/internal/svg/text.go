package svg

import (
	"fmt"
	"html"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"schedlab/sim/format"
)

const (
	// FontSize is the default font size, in user units.
	FontSize = 12.0
	// CharacterWidth slightly exceeds the font's mean advance, so that MeasureText does not underestimate.
	CharacterWidth = 0.56 * FontSize
)

// The styles of DrawText. Each is a list of attributes, and they can be concatenated.
const (
	AlignLeft     = ""
	AlignCenter   = ` text-anchor="middle"`
	AlignRight    = ` text-anchor="end"`
	SecondaryText = ` fill="` + SecondaryColor + `"`
	BoldText      = ` font-weight="bold"`
)

// FormatRotation returns the style that rotates text about (x, y), so that it reads from bottom to top.
func FormatRotation(x, y Px) string { return fmt.Sprintf(` transform="rotate(-90 %v %v)"`, x, y) }

// EscapeText escapes text for XML. It replaces control characters and removes U+FFFE and U+FFFF, which XML forbids.
func EscapeText(text string) string {
	return html.EscapeString(strings.Map(func(char rune) rune {
		if char == 0xfffe || char == 0xffff {
			return -1
		}
		return char
	}, format.SanitizeText(text)))
}

// MeasureText estimates the width of text at FontSize.
func MeasureText(text string) Px {
	return Px(ansi.StringWidth(format.SanitizeText(text))) * CharacterWidth
}

// TruncateText shortens text to maxWidth, with an ellipsis. It also limits the number of runes, so that zero-width
// characters cannot make the output arbitrarily large.
func TruncateText(text string, maxWidth Px) string {
	maxCellCount := int(maxWidth/CharacterWidth + 0.01)
	return ansi.Truncate(format.SanitizeText(fmt.Sprintf("%.*s", 2*maxCellCount+1, text)), maxCellCount, "…")
}

// WrapText splits text into at most maxLineCount lines of maxWidth. The last line is truncated.
func WrapText(text string, maxWidth Px, maxLineCount int) []string {
	wrappedText := ansi.Wrap(TruncateText(text, maxWidth*Px(maxLineCount)), int(maxWidth/CharacterWidth), "")
	lines := strings.SplitN(wrappedText, "\n", maxLineCount)
	lines[len(lines)-1] = TruncateText(lines[len(lines)-1], maxWidth)
	return lines
}

// DrawText draws one line of text, anchored at x and vertically centered on y.
func (c *Canvas) DrawText(x, y Px, style, text string) {
	c.AddMarkup(`<text x="%v" y="%v"%s>%s</text>`, x, y+0.35*FontSize, style, EscapeText(text))
}

// DrawHeading draws title and subtitle at the top of c, and returns the y coordinate below them.
func (c *Canvas) DrawHeading(leftX Px, title, subtitle string) Px {
	c.DrawText(leftX, 18, ` font-size="15"`+BoldText, TruncateText(title, (c.Width-leftX)*FontSize/16))
	c.DrawText(leftX, 37, SecondaryText, TruncateText(subtitle, c.Width-leftX))
	return 54
}

// AppendFootnote draws text below c.Height, and increases c.Height by one line.
func (c *Canvas) AppendFootnote(leftX Px, text string) {
	c.DrawText(leftX, c.Height+4, SecondaryText+` font-size="11"`, text)
	c.Height += 16
}

// DrawFittedLabel draws label at the center of rect, in a font size of 7 to FontSize. It rotates label if label fits
// only vertically, and omits label if fewer than 10 characters fit.
func (c *Canvas) DrawFittedLabel(rect Rect, label string) {
	if label == "" || c.tryDrawLabel(rect, label, "", rect.Width(), rect.Height()) {
		return
	}
	if rect.Height() > 2*rect.Width() {
		c.tryDrawLabel(rect, label, FormatRotation(rect.CenterX(), rect.CenterY()), rect.Height(), rect.Width())
	}
}

// tryDrawLabel draws label if it fits a line of lineLength by lineHeight, and reports whether label was drawn.
func (c *Canvas) tryDrawLabel(rect Rect, label, style string, lineLength, lineHeight Px) bool {
	const minFontSize, minCharacters, maxCharacters = 7, 10, 32
	fontSize := Px(int(min(lineHeight-1, FontSize)))
	maxWidth := (lineLength - 3) * FontSize / fontSize
	if fontSize < minFontSize || maxWidth < min(MeasureText(label), minCharacters*CharacterWidth) {
		return false
	}
	if fontSize < FontSize {
		style += ` font-size="` + fontSize.String() + `"`
	}
	label = TruncateText(label, min(maxWidth, maxCharacters*CharacterWidth))
	c.DrawText(rect.CenterX(), rect.CenterY()-0.35*(FontSize-fontSize), AlignCenter+style, label)
	return true
}
