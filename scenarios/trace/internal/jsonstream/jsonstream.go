// Package jsonstream adapts jsontext.Decoder to the JSON trace formats, whose files may be several gigabytes. It adds
// line numbers, size limits and a sticky error.
package jsonstream

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"iter"

	"schedlab/scenarios/trace/internal/input"
	"schedlab/scenarios/trace/internal/scalar"
)

// MaxNesting is the maximum depth of arrays and objects.
const MaxNesting = 100

var (
	errTruncated    = errors.New("the JSON ends unexpectedly; is the file truncated?")
	errValueTooLong = fmt.Errorf("a value is longer than the limit of %d MB", input.MaxLineBytes>>20)
)

// A Decoder reads one value at a time. After an error, every method returns a zero value and every iteration ends.
type Decoder struct {
	tokens *jsontext.Decoder
	source *lineCountingReader
	// key is a copy of the most recent object key.
	key []byte
	err error
}

// ReadObject calls readMember for each key of the top-level object in source. readMember must read or skip the value.
func ReadObject(source *input.Reader, readMember func(decoder *Decoder, key string)) error {
	d := &Decoder{source: &lineCountingReader{textReader: source}, key: []byte("the file")}
	// Job names may be in any encoding, and duplicate detection would store every key in memory.
	d.tokens = jsontext.NewDecoder(d.source, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	d.source.tokens = d.tokens
	for key := range d.IterateKeys() {
		readMember(d, string(key))
	}
	if d.err != nil {
		return d.err
	}
	d.PeekKind() // buffers any trailing text, so that the error has the correct line number
	lineNumber := d.FindNextLine()
	_, err := d.tokens.ReadToken()
	if _, isSyntaxError := errors.AsType[*jsontext.SyntacticError](err); err == nil || isSyntaxError {
		d.SetErrorAt(lineNumber, errors.New("unexpected text after the end of the JSON object"))
	} else if !errors.Is(err, io.EOF) {
		d.SetError(err)
	}
	return d.err
}

// SetError records err at the line of the most recent token. It is a no-op if err is nil or an error is already
// recorded.
func (d *Decoder) SetError(err error) {
	if err != nil {
		d.SetErrorAt(d.source.findLine(d.tokens.InputOffset()), err)
	}
}

// SetEntryError records err for the entry with id that starts at lineNumber. entryType is "job" or "profile". It is a
// no-op if err is nil.
func (d *Decoder) SetEntryError(lineNumber int, entryType, id string, err error) {
	if err != nil {
		d.SetErrorAt(lineNumber, fmt.Errorf("%s %.60q: %w", entryType, cmp.Or(id, "?"), err))
	}
}

// SetErrorAt records the non-nil err at lineNumber, unless an error is already recorded.
func (d *Decoder) SetErrorAt(lineNumber int, err error) {
	if d.err == nil {
		d.source.textReader.Position.Line = lineNumber
		d.err = d.source.textReader.WrapError(err)
	}
}

// setDecoderError records a non-nil error of the jsontext.Decoder.
func (d *Decoder) setDecoderError(err error) {
	lastLineNumber := d.source.newlineCount + 1
	if d.source.err != nil && !errors.Is(d.source.err, io.EOF) && errors.Is(err, d.source.err) {
		d.SetErrorAt(lastLineNumber, d.source.err)
		return
	}
	syntaxErr, isSyntaxError := errors.AsType[*jsontext.SyntacticError](err)
	if !isSyntaxError || errors.Is(err, io.ErrUnexpectedEOF) {
		d.SetErrorAt(lastLineNumber, errTruncated)
		return
	}
	d.SetErrorAt(d.source.findLine(syntaxErr.ByteOffset), fmt.Errorf("%.60s: %w", d.key, syntaxErr.Err))
}

// setTypeError records an error that the next value is not of expectedType.
func (d *Decoder) setTypeError(expectedType string) {
	lineNumber := d.FindNextLine()
	if token := d.readToken(); d.err == nil {
		d.SetErrorAt(lineNumber, fmt.Errorf("%.60s: expected %s, found %.20q", d.key, expectedType, token.String()))
	}
}

// FindNextLine returns the line on which the next value starts.
func (d *Decoder) FindNextLine() int {
	d.PeekKind()
	unreadBytes := d.tokens.UnreadBuffer()
	separatorLength := len(unreadBytes) - len(bytes.TrimLeft(unreadBytes, " \t\r\n,:"))
	return d.source.findLine(d.tokens.InputOffset() + int64(separatorLength))
}

// PeekKind returns the kind of the next token, or jsontext.KindInvalid after an error.
func (d *Decoder) PeekKind() jsontext.Kind {
	if d.err != nil {
		return jsontext.KindInvalid
	}
	return d.tokens.PeekKind()
}

// readToken reads one token, and enforces the limits.
func (d *Decoder) readToken() jsontext.Token {
	if d.err != nil {
		return jsontext.Null
	}
	startOffset := d.tokens.InputOffset()
	token, err := d.tokens.ReadToken()
	switch {
	case err != nil:
		d.setDecoderError(err)
	case d.tokens.StackDepth() > MaxNesting:
		d.SetError(fmt.Errorf("arrays and objects nest more than %d deep", MaxNesting))
	case d.tokens.InputOffset()-startOffset > input.MaxLineBytes && len(token.String())+len(`""`) > input.MaxLineBytes:
		d.SetError(errValueTooLong)
	}
	return token
}

// readScalar returns the next string, unquoted, or the text of the next number. The slice is valid until the next read.
func (d *Decoder) readScalar() []byte {
	rawValue, err := d.tokens.ReadValue()
	switch {
	case err != nil:
		d.setDecoderError(err)
		return nil
	case len(rawValue) > input.MaxLineBytes:
		d.SetError(errValueTooLong)
		return nil
	case rawValue[0] != '"':
		return rawValue
	case bytes.IndexByte(rawValue, '\\') < 0:
		return rawValue[1 : len(rawValue)-1]
	}
	unquotedValue, _ := jsontext.AppendUnquote(nil, rawValue) // fails only for invalid UTF-8, which is replaced
	return unquotedValue
}

// Consume reads the next token if it is of tokenKind, and reports whether a token was read.
func (d *Decoder) Consume(tokenKind jsontext.Kind) bool {
	if d.PeekKind() != tokenKind {
		return false
	}
	d.readToken()
	return d.err == nil
}

// openContainer reads the opening token beginKind, and reports whether it was present. A null is treated as an empty
// container.
func (d *Decoder) openContainer(beginKind jsontext.Kind, expectedType string) bool {
	if d.Consume(beginKind) {
		return true
	}
	if !d.Consume(jsontext.KindNull) {
		d.setTypeError(expectedType)
	}
	return false
}

// IterateItems yields once for each array element. The loop body must read or skip the element.
func (d *Decoder) IterateItems(yield func() bool) {
	if !d.openContainer(jsontext.KindBeginArray, "an array") {
		return
	}
	for {
		if tokenKind := d.PeekKind(); tokenKind == jsontext.KindEndArray || tokenKind == jsontext.KindInvalid {
			d.readToken() // the closing bracket, or an error
			return
		}
		if !yield() {
			return
		}
	}
}

// IterateKeys yields each key of an object. The loop body must read or skip the value, which invalidates the key.
func (d *Decoder) IterateKeys() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if !d.openContainer(jsontext.KindBeginObject, "an object") {
			return
		}
		for d.readKey() {
			if !yield(d.key) {
				return
			}
		}
	}
}

// readKey reads the next key of an object into d.key. At the end of the object, it reads the brace and returns false.
func (d *Decoder) readKey() bool {
	if d.PeekKind() != jsontext.KindString {
		d.readToken() // the closing brace, or an error
		return false
	}
	key := d.readScalar()
	d.key = append(d.key[:0], key...)
	return d.err == nil
}

// ReadNumber reads a finite number.
func (d *Decoder) ReadNumber() float64 {
	if d.PeekKind() != jsontext.KindNumber {
		d.setTypeError("a number")
		return 0
	}
	number, err := scalar.ParseNumber(string(d.readScalar()))
	if err != nil {
		d.SetError(fmt.Errorf("%.60s: %w", d.key, err))
	}
	return number
}

// ReadString reads a string, or the literal text of a number. It returns "" for a null.
func (d *Decoder) ReadString() string {
	switch d.PeekKind() {
	case jsontext.KindString, jsontext.KindNumber:
		return string(d.readScalar())
	case jsontext.KindNull:
		d.readToken()
	default:
		d.setTypeError("a string")
	}
	return ""
}

// SkipValue discards the next value. Unlike jsontext.Decoder.SkipValue, it enforces the size and nesting limits.
func (d *Decoder) SkipValue() {
	depth := d.tokens.StackDepth()
	d.readToken()
	for d.err == nil && d.tokens.StackDepth() > depth {
		d.readToken()
	}
}
