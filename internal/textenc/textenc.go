// Package textenc normalizes the encoding and line endings of every text file that the program reads.
package textenc

import (
	"bufio"
	"bytes"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader returns the text of content as UTF-8 in which every line ends in LF or CRLF.
func NewReader(content io.Reader) io.Reader {
	return lineEndReader{source: bufio.NewReader(NewUTF8Reader(content))}
}

// NewUTF8Reader removes a byte order mark from content, and transcodes UTF-16 if the mark indicates it.
func NewUTF8Reader(content io.Reader) io.Reader {
	return transform.NewReader(content, unicode.BOMOverride(transform.Nop))
}

// A lineEndReader replaces each bare CR line ending with LF.
type lineEndReader struct{ source *bufio.Reader }

func (r lineEndReader) Read(buffer []byte) (int, error) {
	const lookaheadBytes = len("\r\n")
	byteCount, err := r.source.Read(buffer)
	for remainingBytes := buffer[:byteCount]; ; {
		crIndex := bytes.IndexByte(remainingBytes, '\r')
		if crIndex < 0 {
			return byteCount, err
		}
		followingBytes := remainingBytes[crIndex+1:]
		if len(followingBytes) < lookaheadBytes {
			bufferedBytes, _ := r.source.Peek(lookaheadBytes) // the next Read returns any error again
			followingBytes = slices.Concat(followingBytes, bufferedBytes)
		}
		// CR CR LF is one line ending, produced by writing CRLF in text mode on Windows.
		if !bytes.HasPrefix(followingBytes, []byte("\n")) && !bytes.HasPrefix(followingBytes, []byte("\r\n")) {
			remainingBytes[crIndex] = '\n'
		}
		remainingBytes = remainingBytes[crIndex+1:]
	}
}
