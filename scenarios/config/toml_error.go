package config

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/BurntSushi/toml"
)

var tableHeaderPattern = regexp.MustCompile(`^\[[\w-]+(\.[\w-]+)*\]\s*$`)

// unknownOffset is the offset of an error that has no position in the document.
const unknownOffset = -1

// A syntaxError is a violation of TOML's rules, or of a limit, at a byte offset of a document.
type syntaxError struct {
	offset  int
	message string
	// defaultFix is the correction to suggest if suggestSyntaxFix returns "".
	defaultFix string
	// decodableEnd, for an error of the outliner, is the length of the prefix that is safe to decode. The remaining
	// text has not been checked against the limits.
	decodableEnd int
}

// toError returns the error with its line number in documentText and, for a common mistake, a suggested correction.
func (e *syntaxError) toError(documentText string, source *Source) error {
	position := Position{Source: source}
	suggestedFix := e.defaultFix
	if e.offset != unknownOffset {
		offset := max(min(e.offset, len(documentText)-1), 0)
		position.Line = 1 + strings.Count(documentText[:offset], "\n")
		line, _, _ := strings.Cut(documentText[strings.LastIndexByte(documentText[:offset], '\n')+1:], "\n")
		suggestedFix = cmp.Or(suggestSyntaxFix(strings.Trim(line, " \t\r")), suggestedFix)
	}
	if suggestedFix == "" {
		return position.Errorf("%s", e.message)
	}
	return position.Errorf("%s (%s)", e.message, suggestedFix)
}

// checkEncoding rejects the bytes that are invalid anywhere in TOML. The decoder would report them at the preceding
// byte, which may be on the preceding line.
func checkEncoding(documentText string) *syntaxError {
	for offset, char := range documentText {
		switch {
		case char == utf8.RuneError && !strings.HasPrefix(documentText[offset:], string(utf8.RuneError)):
			return &syntaxError{offset: offset, message: fmt.Sprintf("invalid UTF-8 byte 0x%02x", documentText[offset])}
		case char == '\r' && !strings.HasPrefix(documentText[offset:], "\r\n"):
			return &syntaxError{offset: offset, message: "CR is not followed by LF"}
		case char < ' ' && char != '\t' && char != '\n' && char != '\r', char == 0x7f:
			return &syntaxError{offset: offset, message: fmt.Sprintf("invalid control character 0x%02x", char)}
		}
	}
	return nil
}

// convertDecoderError locates err at the last byte that the decoder read. The decoder's own line number is off by
// one for some errors at the end of a line.
func convertDecoderError(err error) *syntaxError {
	parseErr, ok := errors.AsType[toml.ParseError](err)
	if !ok {
		return &syntaxError{offset: unknownOffset, message: err.Error()}
	}
	const maxMessageLength = 200 // a message may quote an entire token
	message := strings.TrimSuffix(fmt.Sprintf("%.*s", maxMessageLength, parseErr.Message), ".")
	return &syntaxError{offset: max(parseErr.Position.Start+parseErr.Position.Len-1, 0), message: message}
}

// refineOutlineError returns the decoder's error for documentText up to outlineErr.decodableEnd, which is earlier or
// more specific than outlineErr. It returns outlineErr if that prefix is valid.
func refineOutlineError(documentText string, outlineErr *syntaxError) *syntaxError {
	endOffset := min(outlineErr.decodableEnd, len(documentText))
	for endOffset < len(documentText) && !utf8.RuneStart(documentText[endOffset]) {
		endOffset++
	}
	_, decoderErr := decodeDocument(documentText[:endOffset])
	if decoderErr == nil {
		return outlineErr
	}
	if decoderErr.offset >= outlineErr.offset {
		decoderErr.defaultFix = outlineErr.defaultFix
	}
	return decoderErr
}

// suggestSyntaxFix returns a correction for line, which has a syntax error, or "" if line matches no known mistake.
func suggestSyntaxFix(line string) string {
	key, valueText, isPair := strings.Cut(line, "=")
	valueText, _, _ = strings.Cut(valueText, "#")
	key, valueText = strings.TrimSpace(key), strings.TrimSpace(valueText)
	switch {
	case !utf8.ValidString(line):
		return "save the file as UTF-8"
	case strings.Contains(line, "\r"):
		return "save the file with Unix or Windows line endings"
	case strings.Contains(line, "\u00a0"):
		return "this line has a non-breaking space; replace it with an ASCII space"
	case strings.HasPrefix(line, "```"):
		return "delete the lines of backticks"
	case hasInvalidEscape(line):
		return `a backslash is literal only in single quotes, as in 'C:\logs'`
	case isTableHeader(line):
		return "write it once or, for a list such as the jobs, each time in double brackets"
	case strings.IndexAny(valueText, "“”„‘’") == 0:
		return "use straight quotes, not curly ones"
	case !isPair || len(valueText) > 60 || strings.ContainsAny(valueText, `"'[{`) || decodeScalar(valueText) != nil:
		return ""
	case valueText == "":
		return key + " has no value"
	case strings.Trim(valueText, "+-0123456789.,") == "":
		return "write a number like 1500 or 0.5"
	}
	return fmt.Sprintf("a string requires quotes, as in %s = %q", key, valueText)
}

// hasInvalidEscape reports whether line has an invalid double-quoted string that contains a backslash.
func hasInvalidEscape(line string) bool {
	tokens := tokenizer{text: line}
	for tokens.offset < len(line) {
		tokens.readWhile(func(char byte) bool { return char != '"' && char != '\'' })
		if !tokens.isAtQuote() {
			break
		}
		if token := tokens.readString(); strings.Contains(token, `\`) && decodeScalar(token) == nil {
			return token[0] == '"'
		}
	}
	return false
}

// isTableHeader reports whether line is a well-formed [header], whose likely error is a redefinition.
func isTableHeader(line string) bool {
	header, _, _ := strings.Cut(line, "#")
	return tableHeaderPattern.MatchString(header)
}
