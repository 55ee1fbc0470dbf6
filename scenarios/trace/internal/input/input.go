// Package input opens the text of a trace: it decompresses and transcodes it, enforces the size limits, and tracks
// the current line for error messages.
package input

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"time"

	"schedlab/internal/textenc"
	"schedlab/scenarios/config"
)

// Size limits of an input file.
const (
	// MaxFileBytes is the maximum size of the text, after decompression.
	MaxFileBytes = 16 << 30
	// MaxLineBytes is the maximum length of a line or, in JSON, of a string.
	MaxLineBytes = 1 << 20

	// maxCompressionRatio is enforced after uncheckedBytes of decompressed text. A trace whose jobs differ only in
	// their ids has a ratio of about 100.
	maxCompressionRatio = 250
	uncheckedBytes      = 16 << 20

	// headBytes is the length of the prefix that is used to detect the format.
	headBytes = 64 << 10
)

// ErrLineTooLong reports a line of more than MaxLineBytes.
var ErrLineTooLong = fmt.Errorf("the line is longer than the limit of %d MB", MaxLineBytes>>20)

// A Revision is the version of the trace parsing rules. A recording stores its revision, so that a parser fix does not
// change its schedule. A fix that changes the jobs of a previously accepted file must be conditional on the revision. A
// fix that only accepts more files is unconditional.
type Revision int

// The parser revisions.
const (
	Revision1 Revision = 1 + iota
	Revision2
	LatestRevision = Revision2
)

// Options are the keys of [trace] that apply while a file is parsed.
type Options struct {
	Revision Revision
	// Cluster is the name of the cluster whose records are selected, or "" for no filter.
	Cluster string
	// TimeZone is the time zone of timestamps without a UTC offset, or nil.
	TimeZone *time.Location
}

// A Reader reads the UTF-8 text of a trace.
type Reader struct {
	*bufio.Reader
	Options
	// Position is the current line. ReadNextLine increments it; callers of Read must update it.
	Position config.Position
	// Head is a copy of the first 64 KB of the text.
	Head []byte
	// SizeHint is the estimated length of the text in bytes, or 0 if it is unknown.
	SizeHint int64
	// Checksum is the running checksum of the text read so far.
	Checksum hash.Hash32
}

// NewReader opens content, which may be gzipped or have a byte order mark. fileName is used in error messages. fileSize
// is the length of content, or 0 if unknown.
func NewReader(content io.Reader, fileName string, fileSize int64, options Options) (*Reader, error) {
	const typicalCompressionRatio = 7
	rawReader := bufio.NewReaderSize(content, headBytes)
	limitedReader := &sizeLimitReader{Reader: rawReader}
	sizeHint := fileSize
	if magic, _ := rawReader.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		limitedReader.compressed = &sizeLimitReader{Reader: rawReader}
		gzipReader, err := gzip.NewReader(limitedReader.compressed)
		if err != nil {
			return nil, translateGzipError(err)
		}
		limitedReader.Reader = gzipReader
		sizeHint *= typicalCompressionRatio
	} else if fileSize > MaxFileBytes {
		return nil, errFileTooLarge
	}
	newDecoder := textenc.NewReader
	if options.Revision == Revision1 {
		newDecoder = textenc.NewUTF8Reader
	}
	checksum := crc32.NewIEEE()
	textReader := bufio.NewReaderSize(io.TeeReader(newDecoder(limitedReader), checksum), MaxLineBytes)
	head, err := textReader.Peek(headBytes)
	if err != nil && len(head) == 0 && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if err := validateHead(head); err != nil {
		return nil, err
	}
	position := config.Position{Source: &config.Source{Name: fileName}}
	return &Reader{
		Reader: textReader, Options: options, Position: position,
		Head: bytes.Clone(head), SizeHint: sizeHint, Checksum: checksum,
	}, nil
}

// validateHead returns an error if head is binary or empty.
func validateHead(head []byte) error {
	switch {
	case bytes.IndexByte(head, 0) >= 0 || bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return errors.New("the file is binary; a trace must be text or gzipped text (save a spreadsheet as CSV)")
	case len(bytes.TrimSpace(head)) == 0 && len(head) < headBytes:
		return errors.New("the file is empty")
	}
	return nil
}

// ReadSample returns Head, followed by up to MaxLineBytes of unread text, without advancing the reader.
func (r *Reader) ReadSample() string {
	unreadBytes, _ := r.Peek(MaxLineBytes) // the next read returns any error again
	return string(r.Head) + "\n" + string(unreadBytes)
}

// EstimateLineCount extrapolates the number of lines from Head and SizeHint, with a margin of 10%.
func (r *Reader) EstimateLineCount() int {
	const minLineBytes, margin = 30, 1.1
	linesPerByte := min(float64(bytes.Count(r.Head, []byte("\n")))/float64(len(r.Head)), 1.0/minLineBytes)
	return int(float64(r.SizeHint) * linesPerByte * margin)
}

// ReadNextLine returns the next line without its line ending, or io.EOF. The line is valid until the next call.
func (r *Reader) ReadNextLine() ([]byte, error) {
	line, err := r.ReadSlice('\n')
	r.Position.Line++
	switch {
	case err == nil:
		line = line[:len(line)-1]
	case errors.Is(err, bufio.ErrBufferFull):
		return nil, ErrLineTooLong
	case !errors.Is(err, io.EOF) || len(line) == 0:
		return nil, err
	}
	for len(line) > 0 && line[len(line)-1] == '\r' {
		line = line[:len(line)-1]
	}
	return line, nil
}

// WrapError adds the current position to err. It returns nil if err is nil.
func (r *Reader) WrapError(err error) error { return r.Position.WrapError("", err) }
