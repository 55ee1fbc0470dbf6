package atomicfile

import (
	"os"
	"path/filepath"
	"testing"
)

func TestCreateRemovesOnlyStaleTemporaryFiles(t *testing.T) {
	directory := t.TempDir()
	pendingFile, err := Create(filepath.Join(directory, "pending.csv"))
	if err != nil {
		t.Fatal(err)
	}
	defer pendingFile.Discard()
	lockedFile, err := os.Create(filepath.Join(directory, ".schedlab-"+getHostID()+"-0000000000000000.tmp"))
	if err != nil {
		t.Fatal(err)
	}
	defer lockedFile.Close() //nolint:errcheck // Nothing is written to it.
	defer lockFile(lockedFile)()
	isRetainedByName := map[string]bool{
		".schedlab-" + getHostID() + "-0123456789abcdef.tmp": false,
		".schedlab-ffffffff-0123456789abcdef.tmp":            true,
		filepath.Base(lockedFile.Name()):                     true,
		".schedlab-notes.tmp":                                true,
	}
	for fileName := range isRetainedByName {
		if err := os.WriteFile(filepath.Join(directory, fileName), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cleanupTimeByDirectory.Delete(directory)
	nextFile, err := Create(filepath.Join(directory, "next.csv"))
	if err != nil {
		t.Fatal(err)
	}
	defer nextFile.Discard()
	for fileName, shouldExist := range isRetainedByName {
		if _, err := os.Stat(filepath.Join(directory, fileName)); (err == nil) != shouldExist {
			t.Errorf("%s: exists = %t, expected %t", fileName, err == nil, shouldExist)
		}
	}
	if err := pendingFile.Commit(); err != nil {
		t.Errorf("the pending file of a live writer was removed: %v", err)
	}
}
