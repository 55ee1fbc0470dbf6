package config

import "strings"

// A residualText is a document without its plain pairs, which have a bare key and a value that needs no decoding. The
// outline of such a pair is complete and valid. They are most of a large document, and the decoder would spend
// several times the memory and time of the outliner on them.
type residualText struct {
	strings.Builder
	// copiedOffset is the offset in the document up to which text has been copied or omitted.
	copiedOffset int
}

// omitRange copies documentText up to startOffset, and skips it up to endOffset.
func (r *residualText) omitRange(documentText string, startOffset, endOffset int) {
	r.WriteString(documentText[r.copiedOffset:startOffset])
	r.copiedOffset = endOffset
}

// finishText returns the residual text of documentText.
func (r *residualText) finishText(documentText string) string {
	if r.copiedOffset == 0 {
		return documentText
	}
	r.omitRange(documentText, len(documentText), len(documentText))
	return r.String()
}

// findPlainPairEnd returns the offset after the plain pair at the start of text, including its separator. It returns
// 0 if there is none. A pair of an inline table ends with a comma, or before the closing brace.
func findPlainPairEnd(text string, isInline bool) int {
	tokens := tokenizer{text: text}
	if tokens.readBareKey() == "" || !tokens.consumeToken("=") {
		return 0
	}
	tokens.skipSpaces()
	if tokens.isAtQuote() {
		if _, isPlain := unquotePlainString(tokens.readString()); !isPlain {
			return 0
		}
	} else if !isPlainNumber(tokens.readLiteral()) {
		return 0
	}
	tokens.skipSpaces()
	switch {
	case isInline && (strings.HasPrefix(text[tokens.offset:], "}") || tokens.consumeToken(",")):
		return tokens.offset
	case !isInline && strings.IndexAny(text[tokens.offset:min(tokens.offset+1, len(text))], "\r\n#") == 0:
		return tokens.offset
	}
	return 0
}

// unquotePlainString returns the content of token if that is a single-line string with no backslash.
func unquotePlainString(token string) (content string, isPlain bool) {
	if len(token) < 2 || token[len(token)-1] != token[0] {
		return "", false
	}
	content = token[1 : len(token)-1]
	return content, strings.IndexByte(content, token[0]) < 0 && strings.IndexByte(content, '\\') < 0
}

// isPlainNumber reports whether literal is an unsigned decimal number like 0, 12 or 0.5 that cannot overflow.
func isPlainNumber(literal string) bool {
	const maxLength = 18
	integerPart, fraction, hasFraction := strings.Cut(literal, ".")
	hasLeadingZero := len(integerPart) > 1 && integerPart[0] == '0'
	return len(literal) <= maxLength && isDigits(integerPart) && !hasLeadingZero && (!hasFraction || isDigits(fraction))
}

func isDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(char rune) bool { return char < '0' || char > '9' })
}

// decodeString returns the content of the string token, and whether token is valid.
func decodeString(token string) (content string, isValid bool) {
	if content, isPlain := unquotePlainString(token); isPlain {
		return content, true
	}
	content, isValid = decodeScalar(token).(string)
	return content, isValid
}
