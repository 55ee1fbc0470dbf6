package scenarios

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"sync"

	"schedlab/internal/textenc"
	"schedlab/scenarios/config"
	"schedlab/scenarios/trace"
)

// A fileCache is shared by all scenarios that are loaded from one origin, so that each file is read once.
type fileCache struct {
	mutex            sync.Mutex
	policyFileByName map[string]PolicyFile
	traceByKey       map[traceKey]*trace.File
}

type traceKey struct {
	path    string
	options trace.ReadOptions
}

// A fileReader is one scenario's handle on a fileCache. It is safe for concurrent use.
type fileReader struct {
	cache *fileCache
	// isUsed is the set of policy file names that this reader has read. It is guarded by cache.mutex.
	isUsed map[string]bool
}

// newFileReader returns a reader that shares the cache of parent, or has an empty cache if parent is nil.
func newFileReader(parent *fileReader) *fileReader {
	reader := &fileReader{isUsed: map[string]bool{}}
	if parent != nil {
		reader.cache = parent.cache
	} else {
		reader.cache = &fileCache{policyFileByName: map[string]PolicyFile{}, traceByKey: map[traceKey]*trace.File{}}
	}
	return reader
}

func (r *fileReader) listPolicyFiles(isUsedOnly bool) map[string]PolicyFile {
	r.cache.mutex.Lock()
	defer r.cache.mutex.Unlock()
	fileByName := maps.Clone(r.cache.policyFileByName)
	if isUsedOnly {
		maps.DeleteFunc(fileByName, func(fileName string, _ PolicyFile) bool { return !r.isUsed[fileName] })
	}
	return fileByName
}

// readPolicyFile returns the text of fileName, which is referenced at position. An entry of embeddedFiles takes
// precedence over the file system, unless the reference is in a flag or at the prompt.
func (r *fileReader) readPolicyFile(
	fileName string, position config.Position, embeddedFiles config.Table,
) (string, error) {
	r.cache.mutex.Lock()
	defer r.cache.mutex.Unlock()
	r.isUsed[fileName] = true
	if file, isCached := r.cache.policyFileByName[fileName]; isCached {
		return file.Text, nil
	}
	path := resolvePath(fileName, position.Dir())
	if isInFile(position) || !isExistingPath(path) {
		for _, field := range embeddedFiles {
			if field.Key == fileName {
				r.cache.policyFileByName[fileName] = PolicyFile{Text: field.Value.Text}
				return field.Value.Text, nil
			}
		}
	}
	content, err := ReadTextFile(path, MaxPolicyFileSize)
	if err != nil {
		return "", err
	}
	r.cache.policyFileByName[fileName] = PolicyFile{Path: path, Text: content}
	return content, nil
}

func (r *fileReader) replaceEmbeddedText(fileName, content string) {
	r.cache.mutex.Lock()
	defer r.cache.mutex.Unlock()
	file := r.cache.policyFileByName[fileName]
	file.embeddedText = content
	r.cache.policyFileByName[fileName] = file
}

func (r *fileReader) readTraceFile(path string, options trace.ReadOptions) (*trace.File, error) {
	r.cache.mutex.Lock()
	defer r.cache.mutex.Unlock()
	cacheKey := traceKey{path: path, options: options}
	if file := r.cache.traceByKey[cacheKey]; file != nil {
		return file, nil
	}
	file, err := trace.ReadFile(path, options)
	if err != nil {
		return nil, err
	}
	r.cache.traceByKey[cacheKey] = file
	return file, nil
}

// isInFile reports whether position is a line of a file, rather than a flag or the prompt.
func isInFile(position config.Position) bool { return position.Line > 0 }

func isExistingPath(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func resolvePath(path, baseDirectory string) string {
	if filepath.IsAbs(path) || baseDirectory == "" {
		return path
	}
	return filepath.Join(baseDirectory, path)
}

// ReadTextFile reads a regular file of at most maxBytes. It decodes the text as a trace is decoded.
func ReadTextFile(path string, maxBytes int64) (string, error) {
	if fileInfo, err := os.Stat(path); err == nil {
		switch {
		case !fileInfo.Mode().IsRegular(): // Opening a pipe or a device could block indefinitely.
			return "", fmt.Errorf("%s is not a regular file", path)
		case fileInfo.Size() > maxBytes:
			return "", newFileSizeError(path, maxBytes)
		}
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close() //nolint:errcheck // The file is read-only.
	content, err := io.ReadAll(textenc.NewReader(io.LimitReader(file, maxBytes)))
	return string(content), err
}

func newFileSizeError(fileName string, maxBytes int64) error {
	return fmt.Errorf("%s is larger than the limit of %d MB", fileName, maxBytes>>20)
}
