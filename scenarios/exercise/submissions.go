package exercise

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const sheetExtension = ".toml"

// ListSubmissions returns the files to grade for paths. It replaces each directory with the sheets and the scripts
// below it, except keyPaths, and omits the printable copy of a listed sheet. notices names the other omitted files.
func ListSubmissions(paths, keyPaths []string) (submissionPaths, notices []string, err error) {
	var candidatePaths []string
	isFromDirectory := map[string]bool{}
	for _, path := range paths {
		if fileInfo, err := os.Stat(path); err != nil || !fileInfo.IsDir() {
			candidatePaths = append(candidatePaths, path)
			continue
		}
		filePaths, err := listVisibleFiles(path, keyPaths)
		if err != nil {
			return nil, nil, err
		}
		for _, filePath := range filePaths {
			isFromDirectory[filePath] = true
		}
		candidatePaths = append(candidatePaths, filePaths...)
	}
	for _, path := range candidatePaths {
		stem, isPrintable := strings.CutSuffix(path, ".html")
		switch {
		case isPrintable && slices.Contains(candidatePaths, stem+sheetExtension):
		case isFromDirectory[path] && !isScript(path) && !strings.EqualFold(filepath.Ext(path), sheetExtension):
			notices = append(notices, path+" is not graded: its name does not end in .toml, .star or .py")
		default:
			submissionPaths = append(submissionPaths, path)
		}
	}
	if submissionPaths == nil {
		return nil, nil, fmt.Errorf("%s: there is no .toml, .star or .py file to grade, apart from the keys",
			strings.Join(paths, ", "))
	}
	return submissionPaths, notices, nil
}

// listVisibleFiles returns the files below directory, in lexical order. It skips excludedPaths, and the names that
// begin with "." or "__", such as __MACOSX and __pycache__.
func listVisibleFiles(directory string, excludedPaths []string) (filePaths []string, err error) {
	// With the separator, WalkDir follows directory if it is a symbolic link.
	rootPath := directory + string(filepath.Separator)
	err = filepath.WalkDir(rootPath, func(path string, directoryEntry fs.DirEntry, walkErr error) error {
		if walkErr != nil || path == rootPath {
			return walkErr
		}
		name := directoryEntry.Name()
		isSkipped := strings.HasPrefix(name, ".") || strings.HasPrefix(name, "__") ||
			slices.ContainsFunc(excludedPaths, func(excludedPath string) bool { return isSameFile(path, excludedPath) })
		switch {
		case isSkipped && directoryEntry.IsDir():
			return fs.SkipDir
		case !isSkipped && !directoryEntry.IsDir():
			filePaths = append(filePaths, path)
		}
		return nil
	})
	return filePaths, err
}

func isSameFile(firstPath, secondPath string) bool {
	firstInfo, firstErr := os.Stat(firstPath)
	secondInfo, secondErr := os.Stat(secondPath)
	return firstErr == nil && secondErr == nil && os.SameFile(firstInfo, secondInfo)
}
