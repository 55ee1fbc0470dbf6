package jsonstream

import (
	"bytes"
	"encoding/json/jsontext"

	"schedlab/scenarios/trace/internal/input"
)

// maxReadBytes bounds the decoder's unread buffer, and therefore the cost of findLine.
const maxReadBytes = 2 << 10

// A lineCountingReader is the input of a jsontext.Decoder. It maps byte offsets to line numbers, and limits the token
// length.
type lineCountingReader struct {
	textReader *input.Reader
	tokens     *jsontext.Decoder
	// byteCount and newlineCount count all text returned by Read.
	byteCount    int64
	newlineCount int
	// err is the first error of Read. Subsequent calls return it again.
	err error
}

func (r *lineCountingReader) Read(buffer []byte) (int, error) {
	if r.err != nil {
		return 0, r.err
	}
	// The pending bytes include the whitespace before the token. The Decoder checks the exact length afterwards.
	if pendingBytes := r.byteCount - r.tokens.InputOffset(); pendingBytes > 2*input.MaxLineBytes {
		r.err = errValueTooLong
		return 0, r.err
	}
	byteCount, err := r.textReader.Read(buffer[:min(len(buffer), maxReadBytes)])
	r.byteCount += int64(byteCount)
	r.newlineCount += bytes.Count(buffer[:byteCount], []byte("\n"))
	r.err = err
	return byteCount, err
}

// findLine returns the line of offset, which must be in the decoder's unread buffer or at its end.
func (r *lineCountingReader) findLine(offset int64) int {
	unreadBytes := r.tokens.UnreadBuffer()
	byteIndex := min(max(offset-r.tokens.InputOffset(), 0), int64(len(unreadBytes)))
	return 1 + r.newlineCount - bytes.Count(unreadBytes[byteIndex:], []byte("\n"))
}
