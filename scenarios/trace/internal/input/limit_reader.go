package input

import (
	"errors"
	"fmt"
	"io"
)

var (
	errFileTooLarge     = fmt.Errorf("the text is larger than the limit of %d GB", MaxFileBytes>>30)
	errCompressionRatio = fmt.Errorf(
		"the file decompresses to more than %d times its size; if it is a trace, decompress it first",
		maxCompressionRatio)
)

// A sizeLimitReader enforces MaxFileBytes and maxCompressionRatio.
type sizeLimitReader struct {
	io.Reader
	bytesRead int64
	// compressed counts the bytes before decompression. It is nil for a file that is not gzipped.
	compressed *sizeLimitReader
}

func (r *sizeLimitReader) Read(buffer []byte) (int, error) {
	byteCount, err := r.Reader.Read(buffer)
	r.bytesRead += int64(byteCount)
	if r.bytesRead > MaxFileBytes {
		return byteCount, errFileTooLarge
	}
	if r.compressed != nil && r.bytesRead > max(uncheckedBytes, maxCompressionRatio*r.compressed.bytesRead) {
		return byteCount, errCompressionRatio
	}
	return byteCount, translateGzipError(err)
}

func translateGzipError(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the gzipped file is truncated")
	}
	return err
}

// A QuotaReader returns Err once more than RemainingBytes have been read. Resetting RemainingBytes before each record
// bounds the memory of a decoder that buffers an entire record.
type QuotaReader struct {
	io.Reader
	RemainingBytes int
	Err            error
}

func (r *QuotaReader) Read(buffer []byte) (int, error) {
	if r.RemainingBytes < 0 {
		return 0, r.Err
	}
	byteCount, err := r.Reader.Read(buffer)
	r.RemainingBytes -= byteCount
	return byteCount, err
}
