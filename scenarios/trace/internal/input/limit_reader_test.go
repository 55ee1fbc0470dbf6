package input

import (
	"errors"
	"io"
	"strings"
	"testing"
)

// To avoid reading 16 GB, bytesRead starts at MaxFileBytes - 1.
func TestDecompressedSizeLimit(t *testing.T) {
	for content, expectedErr := range map[string]error{"1": nil, "12": errFileTooLarge} {
		reader := &sizeLimitReader{Reader: strings.NewReader(content), bytesRead: MaxFileBytes - 1}
		if _, err := io.ReadAll(reader); !errors.Is(err, expectedErr) {
			t.Errorf("%q: error = %v, expected %v", content, err, expectedErr)
		}
	}
}
