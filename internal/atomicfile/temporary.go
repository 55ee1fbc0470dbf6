package atomicfile

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"time"
)

const (
	// minCleanupInterval amortizes the directory scan of a process that writes many files.
	minCleanupInterval = 5 * time.Second
	// remoteStaleAge is the age at which another host's temporary file is stale. A lock on a network file system
	// may be visible only on its own host.
	remoteStaleAge = 7 * 24 * time.Hour
)

// temporaryNamePattern matches the name of a temporary file, and captures its host id.
var temporaryNamePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\.schedlab-([0-9a-f]{8})-[0-9a-f]{16}\.tmp$`)
})

// cleanupTimeByDirectory maps a directory to the time.Time of its last scan.
var cleanupTimeByDirectory sync.Map

var getHostID = sync.OnceValue(func() string {
	hostname, _ := os.Hostname() // An empty name is also a valid id.
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(hostname)))
})

// createReplacement opens a temporary file that replaces targetPath on commit. The file is locked while it is
// uncommitted, which distinguishes it from the file of a killed process.
func createReplacement(targetPath string) (*File, error) {
	directory := filepath.Dir(targetPath)
	candidatePaths := listCleanupCandidates(directory)
	removeStaleFiles(candidatePaths)
	temporaryPath := filepath.Join(directory, fmt.Sprintf(".schedlab-%s-%016x.tmp", getHostID(), rand.Uint64()))
	output, err := os.OpenFile(temporaryPath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, defaultPermissions)
	if err != nil {
		return nil, err
	}
	unlock := lockFile(output)
	// Windows can neither rename nor remove an open file, so both functions close it first.
	commitOutput := func() error {
		if err := cmp.Or(output.Sync(), output.Close()); err != nil {
			return err
		}
		return os.Rename(temporaryPath, targetPath)
	}
	releaseOutput := func() error {
		defer unlock()
		// A killed process holds its lock until the kernel has freed its memory.
		removeStaleFiles(candidatePaths)
		_ = output.Close() // already closed after commit
		return os.Remove(temporaryPath)
	}
	if _, err := os.Stat(temporaryPath); errors.Is(err, fs.ErrNotExist) {
		_ = releaseOutput() // Another process removed the file before it was locked.
		return createReplacement(targetPath)
	}
	return &File{output: output, commitOutput: commitOutput, releaseOutput: releaseOutput}, nil
}

// listCleanupCandidates returns the temporary files in directory that may belong to a killed process. It ignores
// errors, which do not affect the caller's own file.
func listCleanupCandidates(directory string) (paths []string) {
	lastCleanup, wasScanned := cleanupTimeByDirectory.Load(directory)
	if wasScanned && time.Since(lastCleanup.(time.Time)) < minCleanupInterval {
		return nil
	}
	cleanupTimeByDirectory.Store(directory, time.Now())
	dirEntries, _ := os.ReadDir(directory)
	for _, dirEntry := range dirEntries {
		if filepath.Ext(dirEntry.Name()) == ".tmp" && dirEntry.Type().IsRegular() && canBeStale(dirEntry) {
			paths = append(paths, filepath.Join(directory, dirEntry.Name()))
		}
	}
	return paths
}

func removeStaleFiles(candidatePaths []string) {
	for _, path := range candidatePaths {
		removeUnlessLocked(path)
	}
}

// canBeStale reports whether dirEntry is a temporary file of this host, or of another host and older than
// remoteStaleAge.
func canBeStale(dirEntry fs.DirEntry) bool {
	match := temporaryNamePattern().FindStringSubmatch(dirEntry.Name())
	fileInfo, err := dirEntry.Info()
	return match != nil && err == nil && (match[1] == getHostID() || time.Since(fileInfo.ModTime()) > remoteStaleAge)
}
