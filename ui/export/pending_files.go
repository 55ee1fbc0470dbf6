package export

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"schedlab/internal/atomicfile"
	"schedlab/scenarios"
	"schedlab/scenarios/trace"
)

// PendingFiles are uncommitted output files. Creating them before a simulation detects an unwritable path early.
type PendingFiles []*atomicfile.File

// A Target is an output path, and the extension that matches its content. A Target with an empty Path is ignored.
type Target struct{ Path, Extension string }

// knownExtensions lists the extensions that imply a format. A path with any other extension accepts any format.
var knownExtensions = []string{
	".toml", ".star", ".csv", ".svg", ".html", ".json", ".swf", ".cast", ".sh",
	".png", ".jpg", ".jpeg", ".gif", ".pdf", ".xlsx", ".gz", ".zip",
}

// CreatePendingFiles creates a pending file for each of targets. To prevent accidental overwrites, it rejects a path
// that is repeated, that is an input of scenario, or whose extension implies another format.
func CreatePendingFiles(scenario *scenarios.Scenario, targets ...Target) (PendingFiles, error) {
	paths, err := validateTargets(scenario, targets)
	if err != nil {
		return nil, err
	}
	var files PendingFiles
	for _, path := range paths {
		file, err := atomicfile.Create(path)
		if err != nil {
			files.Discard()
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

// validateTargets returns the non-empty paths of targets, or an error for the first target that CreatePendingFiles
// rejects.
func validateTargets(scenario *scenarios.Scenario, targets []Target) ([]string, error) {
	inputPaths := []string{scenario.Path, scenario.TracePath}
	for _, file := range scenario.ListPolicyFiles() {
		inputPaths = append(inputPaths, file.Path)
	}
	var outputPaths []string
	for _, target := range targets {
		path, extension := target.Path, strings.ToLower(filepath.Ext(target.Path))
		switch {
		case path == "":
		case WouldOverwrite(path, inputPaths):
			return nil, fmt.Errorf("cannot write %s: the scenario is read from it; choose another name", path)
		case WouldOverwrite(path, outputPaths):
			return nil, fmt.Errorf("cannot write %s: the path is given for two outputs", path)
		case extension != target.Extension && slices.Contains(knownExtensions, extension):
			return nil, fmt.Errorf("cannot write %s: this output requires the extension %s", path, target.Extension)
		default:
			outputPaths = append(outputPaths, path)
		}
	}
	return outputPaths, nil
}

// WouldOverwrite reports whether writing to path would replace one of otherPaths. It is false for a device or a pipe.
func WouldOverwrite(path string, otherPaths []string) bool {
	fileInfo, err := os.Stat(path)
	fileExists := err == nil
	if fileExists && !fileInfo.Mode().IsRegular() {
		return false
	}
	return slices.ContainsFunc(otherPaths, func(otherPath string) bool {
		otherInfo, err := os.Stat(otherPath)
		if otherPath == trace.StdinPath {
			otherInfo, err = os.Stdin.Stat()
		}
		return filepath.Clean(path) == filepath.Clean(otherPath) || fileExists && err == nil &&
			os.SameFile(fileInfo, otherInfo)
	})
}

// A WriteFunc writes the content of one file.
type WriteFunc func(context.Context, io.Writer) error

// WriteAndCommit writes each file with the element of writeFuncs at its index. It commits only if all of them succeed.
func (files PendingFiles) WriteAndCommit(ctx context.Context, writeFuncs ...WriteFunc) error {
	for i, writeContent := range writeFuncs {
		if err := cmp.Or(writeContent(ctx, files[i]), ctx.Err()); err != nil {
			return err
		}
	}
	return files.Commit()
}

// Commit moves each file to its target path.
func (files PendingFiles) Commit() error {
	for _, file := range files {
		if err := file.Commit(); err != nil {
			return err
		}
	}
	return nil
}

// Discard removes the files that were not committed.
func (files PendingFiles) Discard() {
	for _, file := range files {
		file.Discard()
	}
}
