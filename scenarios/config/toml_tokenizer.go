package config

import "strings"

// A tokenizer finds the boundaries of the tokens in TOML text. It does not validate their content.
type tokenizer struct {
	text   string
	offset int
}

// readWhile consumes and returns the bytes for which isIncluded is true.
func (t *tokenizer) readWhile(isIncluded func(char byte) bool) string {
	startOffset := t.offset
	for t.offset < len(t.text) && isIncluded(t.text[t.offset]) {
		t.offset++
	}
	return t.text[startOffset:t.offset]
}

func (t *tokenizer) skipSpaces() {
	t.readWhile(func(char byte) bool { return char == ' ' || char == '\t' })
}

// skipToNextItem skips spaces, line endings and comments, and reports whether any text remains.
func (t *tokenizer) skipToNextItem() bool {
	for {
		t.readWhile(func(char byte) bool { return char <= ' ' })
		if !t.consumeToken("#") {
			return t.offset < len(t.text)
		}
		t.readWhile(func(char byte) bool { return char != '\n' })
	}
}

// consumeToken skips spaces, then consumes token if it is next, and reports whether it did.
func (t *tokenizer) consumeToken(token string) bool {
	t.skipSpaces()
	if !strings.HasPrefix(t.text[t.offset:], token) {
		return false
	}
	t.offset += len(token)
	return true
}

// isAtLineStart reports whether only spaces precede the current offset on its line.
func (t *tokenizer) isAtLineStart() bool {
	precedingText := strings.TrimRight(t.text[:t.offset], " \t")
	return precedingText == "" || precedingText[len(precedingText)-1] == '\n'
}

func (t *tokenizer) isAtQuote() bool {
	return t.offset < len(t.text) && (t.text[t.offset] == '"' || t.text[t.offset] == '\'')
}

func isBareKeyChar(char byte) bool {
	isLetter := char >= 'a' && char <= 'z' || char >= 'A' && char <= 'Z'
	return isLetter || char >= '0' && char <= '9' || char == '_' || char == '-'
}

func (t *tokenizer) readBareKey() string { return t.readWhile(isBareKeyChar) }

// readLiteral returns a number, boolean or date. A date may contain a space.
func (t *tokenizer) readLiteral() string {
	literal := t.readWhile(func(char byte) bool { return isBareKeyChar(char) || strings.IndexByte("+.: ", char) >= 0 })
	return strings.TrimRight(literal, " ")
}

// readString returns the string that starts at the current offset, with its quotes. An unterminated string ends at the
// end of the line or, if it is a multi-line string, at the end of the text.
func (t *tokenizer) readString() string {
	startOffset := t.offset
	quote := t.text[startOffset]
	delimiter := t.text[startOffset : startOffset+1]
	isMultiline := strings.HasPrefix(t.text[startOffset:], `"""`) || strings.HasPrefix(t.text[startOffset:], "'''")
	if isMultiline {
		delimiter = t.text[startOffset : startOffset+3]
	}
	t.offset += len(delimiter)
	for t.offset < len(t.text) && (isMultiline || t.text[t.offset] != '\n') {
		switch char := t.text[t.offset]; {
		case char == '\\' && quote == '"':
			t.offset = min(t.offset+2, len(t.text))
		case char != quote || !strings.HasPrefix(t.text[t.offset:], delimiter):
			t.offset++
		case isMultiline:
			// The content may end in quotes, directly before the closing delimiter.
			t.readWhile(func(char byte) bool { return char == quote })
			return t.text[startOffset:t.offset]
		default:
			t.offset++
			return t.text[startOffset:t.offset]
		}
	}
	return t.text[startOffset:t.offset]
}
