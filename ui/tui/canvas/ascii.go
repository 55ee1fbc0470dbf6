package canvas

import "strings"

// asciiSubstitutes maps groups of the workbench's glyphs to an ASCII character.
var asciiSubstitutes = []struct {
	glyphs string
	ascii  byte
}{
	{"█▇▆■▉▊", '#'}, {"▓▅▄▀", '='}, {"▒▚", '%'}, {"░", ':'}, {"·▁…", '.'}, {"▂▃", '_'},
	{"─━┄−–—", '-'}, {"╵│┃┆▏▎▍▌▋▐", '|'}, {"╭╮╰╯┌┐└┘├┤┬┴┼✓", '+'},
	{"╳✗×", 'x'}, {"╱", '/'}, {"▸▶→›»", '>'}, {"◂←«", '<'}, {"↑▲", '^'}, {"↓▼", 'v'},
	{"●◆•", '*'}, {"≠", '!'}, {"‖", '"'}, {"≈", '~'}, {"µμ", 'u'},
}

// convertToASCII returns the substitute for glyph, which must not be empty, or '?' if glyph has no substitute.
func convertToASCII(glyph string) byte {
	if glyph == continuationGlyph {
		return '?'
	}
	if glyph[0] < 0x80 {
		return glyph[0]
	}
	for _, substitute := range asciiSubstitutes {
		if strings.Contains(substitute.glyphs, glyph) {
			return substitute.ascii
		}
	}
	if glyph >= "\u2800" && glyph <= "\u28ff" { // Line charts use the Braille block.
		return '*'
	}
	return '?'
}
