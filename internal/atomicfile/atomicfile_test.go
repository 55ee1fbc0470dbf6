//go:build unix

package atomicfile_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"schedlab/internal/atomicfile"
)

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// writeText writes content to path through a callback that returns callbackErr.
func writeText(path, content string, callbackErr error) error {
	return atomicfile.WriteFile(path, func(output io.Writer) error {
		_, err := io.WriteString(output, content)
		return errors.Join(err, callbackErr)
	})
}

// assertOnlyFile asserts that path contains expectedContent, and that its directory has no other file.
func assertOnlyFile(t *testing.T, path, expectedContent string) {
	t.Helper()
	content, err := os.ReadFile(path)
	requireNoError(t, err)
	dirEntries, err := os.ReadDir(filepath.Dir(path))
	requireNoError(t, err)
	if string(content) != expectedContent || len(dirEntries) != 1 {
		t.Errorf("content = %q in %d files, expected %q in 1 file", content, len(dirEntries), expectedContent)
	}
}

func TestFileIsReplacedOnlyOnSuccess(t *testing.T) {
	// The long name selects the portable implementation, which Windows always uses.
	for _, fileName := range []string{"jobs.csv", strings.Repeat("x", 250)} {
		path := filepath.Join(t.TempDir(), fileName)
		requireNoError(t, writeText(path, "old", nil))
		requireNoError(t, os.Chmod(path, 0o640))
		if err := writeText(path, "partial", io.ErrShortWrite); !errors.Is(err, io.ErrShortWrite) {
			t.Errorf("error = %v, expected the callback's error", err)
		}
		assertOnlyFile(t, path, "old")
		requireNoError(t, writeText(path, "new", nil))
		assertOnlyFile(t, path, "new")
		fileInfo, err := os.Stat(path)
		requireNoError(t, err)
		if fileInfo.Mode().Perm() != 0o640 {
			t.Errorf("mode = %v, expected 0640", fileInfo.Mode())
		}
	}
}

func TestSymlinkTargetIsReplaced(t *testing.T) {
	targetPath, linkPath := filepath.Join(t.TempDir(), "target"), filepath.Join(t.TempDir(), "link")
	requireNoError(t, writeText(targetPath, "old", nil))
	requireNoError(t, os.Symlink(targetPath, linkPath))
	requireNoError(t, writeText(linkPath, "new", nil))
	assertOnlyFile(t, targetPath, "new")
}

func TestErrorIncludesRequestedPath(t *testing.T) {
	path := filepath.Join(t.TempDir(), "missing", "jobs.csv")
	expectedError := "cannot write " + path + ": no such file or directory"
	if _, err := atomicfile.Create(path); err == nil || err.Error() != expectedError {
		t.Errorf("error = %v, expected %s", err, expectedError)
	}
}
